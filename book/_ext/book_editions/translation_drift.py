"""Find the translations that are missing, outdated or unfaithful to their source."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_role import myst_role_plugin
from sphinx_intl.catalog import load_po

PARSER = MarkdownIt().use(dollarmath_plugin).use(myst_role_plugin)
# Chinese counts in powers of ten thousand, so "200 million" equals "2 亿".
MULTIPLIERS = {"": 1, "万": 10**4, "million": 10**6, "亿": 10**8}
NUMBER = re.compile(
    r"((?:(?<![\w)])[-−])?\d+(?:,\d{3})*(?:\.\d+)?)(%?)(?: ?(万|million|亿))?", re.ASCII
)


def extract_text(message: str) -> str:
    """Return the text of ``message`` outside its maths, code, roles and URLs."""
    [inline] = PARSER.parseInline(message)
    return " ".join(token.content for token in inline.children if token.type == "text")


def count_invariants(message: str) -> Counter[str]:
    """Count the parts of ``message`` that a translation must keep, in any order."""
    parts = Counter[str]()
    [inline] = PARSER.parseInline(message)
    for token in inline.children:
        match token.type:
            case "math_inline":
                parts[f"maths ${token.content}$"] += 1
            case "code_inline":
                parts[f"code `{token.content}`"] += 1
            case "myst_role":
                parts[f"link {{{token.meta['name']}}}`{token.content}`"] += 1
            case "link_open":
                parts[f"link {token.attrs['href']}"] += 1
            case "em_open" | "strong_open":
                parts[f"emphasis {token.markup}"] += 1
    text = extract_text(message)
    for digits, percent, word in NUMBER.findall(text):
        value = Decimal(digits.replace(",", "").replace("−", "-")) * MULTIPLIERS[word]
        parts[f"number {value}{percent}"] += 1
    parts.update(f"placeholder {name}" for name in re.findall(r"\{\w+\}", text))
    # Markdown leaves the asterisks of "**粗体。**文字" in the text.
    parts["literal asterisk"] = text.count("*")
    return parts


def compare_translation(source: str, translation: str) -> Iterator[str]:
    expected, actual = count_invariants(source), count_invariants(translation)
    yield from (f"translation drops {part}" for part in expected - actual)
    yield from (f"translation adds {part}" for part in actual - expected)
    word_count = len(re.findall(r"[a-z]{2,}", extract_text(source)))
    if word_count > 3 and not re.search(r"[\u4e00-\u9fff]", translation):
        yield "translation is not in Chinese"


def find_drift(template_directory: Path, catalog_directory: Path) -> Iterator[str]:
    """Yield a line for each fault, with its catalogue and its English paragraph."""
    for template_path in sorted(template_directory.rglob("*.pot")):
        name = template_path.relative_to(template_directory).with_suffix(".po")
        catalog = load_po(catalog_directory / name)
        for source in filter(None, (each.id for each in load_po(template_path))):
            message = catalog.get(source)
            if message is None:
                faults = ["new or edited in English; run `make translations`"]
            elif not message.string:
                faults = ["missing translation"]
            elif message.fuzzy:
                faults = ["outdated translation; revise it and delete its fuzzy flag"]
            else:
                faults = compare_translation(source, message.string)
            yield from (f"{name}: {fault}: {source!r}" for fault in faults)
