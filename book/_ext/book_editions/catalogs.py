"""Extract the English messages, and merge them into the catalogues. No notebook runs.

=============  ===================================================================
``book/PAGE``  The page's prose. Create an empty file to start translating a page.
``sphinx``     Templates, navigation and the titles of the untranslated pages.
``figures``    The live figures, and the descriptions of the static plots.
``exercises``  The browser exercises' controls and verdicts.
=============  ===================================================================
"""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import jupytext
import yaml
from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from book_notebooks.myst_tokens import parse_blocks
from sphinx_external_toc.parsing import parse_toc_yaml
from sphinx_intl import basic
from sphinx_intl.catalog import dump_po, load_po

from .edition_build import run_sphinx
from .editions import CATALOG_DIRECTORY, LANGUAGE, list_translated_pages
from .translation_drift import extract_text, find_drift

ROOT = Path(__file__).parents[3]
FIGURE_DIRECTORY = ROOT / "src/gumbel_trick/figures"
EXERCISE_SOURCES = [
    *sorted(ROOT.glob("src/gumbel_trick/diagnostics/numpy_checker/*.py")),
    ROOT / "book/_ext/book_exercises/browser_exercises.py",
    ROOT / "book/_exercises/run_cell.py",
]
# The Chinese catalogues of Sphinx and its themes omit or mistranslate these.
THEME_MESSAGES = [
    "Color mode",
    "Link to this equation",
    "Link to this heading",
    "Main",
    "Page",
    "System Settings",
    "Toggle primary sidebar",
    "Toggle secondary sidebar",
    "next",
    "previous",
]


def read_messages(path: Path) -> list[str]:
    return [message.id for message in load_po(path) if message.id]


def extract_strings(method: str, paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        for _line, message, *_ in extract_from_file(method, path):
            yield message


def list_captions() -> list[str]:
    return [part.caption for part in parse_toc_yaml(ROOT / "_toc.yml").root.subtrees]


def extract_prose(page: str, sphinx_output: Path) -> Iterator[str]:
    """Yield the messages of ``page`` that contain words, with its exercises' titles."""
    for message in read_messages(sphinx_output / f"{page}.pot"):
        has_words = re.search("[A-Za-z]", extract_text(message))
        if has_words and message not in list_captions():
            yield message
    tokens = parse_blocks((ROOT / f"{page}.md").read_text(), recursive=True)
    yield from (each.info for each in tokens if each.tag == "exercise" and each.info)


def extract_plot_descriptions(page: str) -> Iterator[str]:
    """Yield ``alt`` of each ``Plot(alt)`` in ``page`` or a module that it imports."""
    cells = jupytext.read(ROOT / f"{page}.md").cells
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    for name in re.findall(r"figures\.(\w+_plots)", "\n".join(sources)):
        sources.append((FIGURE_DIRECTORY / f"{name}.py").read_text())
    for node in ast.walk(ast.parse("\n".join(sources))):
        match node:
            case ast.Call(ast.Name("Plot"), [ast.Constant(description), *_]):
                yield description
            case ast.Assign([ast.Name("alt")], ast.Constant(description)):
                yield description


def extract_interface(pages: list[str], sphinx_output: Path) -> Iterator[str]:
    yield from read_messages(sphinx_output / "sphinx.pot")
    yield from extract_strings(
        "python", [ROOT / "book/_ext/book_exercises/solutions.py"]
    )
    yield from THEME_MESSAGES
    config = yaml.safe_load((ROOT / "_config.yml").read_text())
    yield config["title"]
    yield config["sphinx"]["config"]["nb_code_prompt_show"]
    yield config["sphinx"]["config"]["nb_code_prompt_hide"]
    yield from list_captions()
    for path in sorted(ROOT.glob("book/*.md")):
        if f"book/{path.stem}" not in pages:
            pairs = pairwise(parse_blocks(path.read_text()))
            yield next(title.content for token, title in pairs if token.tag == "h1")


def extract_figure_text(pages: list[str]) -> Iterator[str]:
    scripts = sorted(FIGURE_DIRECTORY.glob("js/**/*.js"))
    yield from extract_strings("javascript", scripts)
    for page in pages:
        yield from extract_plot_descriptions(page)


def write_templates(directory: Path) -> None:
    """Write a ``.pot`` file for each catalogue into ``directory``."""
    pages = list_translated_pages(ROOT)
    with TemporaryDirectory() as build_directory:
        output = Path(build_directory, "gettext")
        overrides = {"nb_execution_mode": "off"}
        run_sphinx(ROOT, output, overrides, builder="gettext", really_quiet=True)
        domains = {page: extract_prose(page, output) for page in pages}
        domains["sphinx"] = extract_interface(pages, output)
        domains["figures"] = extract_figure_text(pages)
        domains["exercises"] = extract_strings("python", EXERCISE_SOURCES)
        for domain, messages in domains.items():
            template = Catalog(project="gumbel-trick", fuzzy=False)
            for message in messages:
                template.add(message)
            dump_po(directory / f"{domain}.pot", template)


def main() -> None:
    with TemporaryDirectory() as directory:
        write_templates(Path(directory))
        basic.update(
            ROOT / "locale", directory, [LANGUAGE], line_width=0, ignore_obsolete=True
        )
        for fault in find_drift(Path(directory), ROOT / CATALOG_DIRECTORY):
            print(fault)


if __name__ == "__main__":
    main()
