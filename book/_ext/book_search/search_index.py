"""Index the prose of each section with Pagefind, in place of Sphinx's own search.

Each section and API entry is indexed as a document of its own, taken from the doctree.
A result therefore links to an anchor, and its excerpt has no code, figure or raw TeX.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from .search_aliases import build_aliases
from .tex_to_text import convert_tex_to_text

# Prose in a chapter outranks the same words in the glossary or the API.
CHAPTER_WEIGHT = 2
SKIPPED_NODES = (
    nodes.comment,
    nodes.doctest_block,
    nodes.field_name,
    nodes.figure,
    nodes.literal_block,
    nodes.raw,
    nodes.rubric,
    nodes.thead,
)
SKIPPED_CLASSES = {"cell", "toctree-wrapper"}
TERMINATORS = tuple(".,:;?!…。\uff0c\uff1a\uff1b\uff1f\uff01")
URL = re.compile(r"(?:URL: )?https?://\S+")
DOCUMENT = """\
<html><head>
<meta data-pagefind-meta="url[content]" content="{url}">
<meta data-pagefind-meta="title[content]" content="{title}">
<meta data-pagefind-meta="page[content]" content="{page}">
</head><body><p data-pagefind-weight="{weight}">{text}</p></body></html>
"""


class Record(TypedDict):
    url: str
    title: str
    page: str
    text: str
    weight: int


def is_record(node: nodes.Node) -> bool:
    """Return True for a section with a heading, or an API entry that is no member."""
    if isinstance(node, addnodes.desc):
        return not node[0].get("class")
    return isinstance(node, nodes.section) and isinstance(node.next_node(), nodes.title)


def extract_prose(node: nodes.Node) -> str:
    """Return the prose in ``node``, without that of nested sections and entries."""
    if isinstance(node, nodes.Text):
        return node.astext()
    if is_record(node) or isinstance(node, SKIPPED_NODES):
        return ""
    if isinstance(node, addnodes.desc_signature):
        return f"{node['fullname']}: "
    if SKIPPED_CLASSES.intersection(node["classes"]):
        return ""
    if isinstance(node, nodes.math):
        return convert_tex_to_text(node.astext())
    if isinstance(node, nodes.math_block):
        return "… "
    if isinstance(node, nodes.row):
        first, *rest = (extract_prose(cell).strip(". ") for cell in node.children)
        return f"{first}: {'; '.join(filter(None, rest))}. "
    text = "".join(map(extract_prose, node.children))
    if isinstance(node, nodes.TextElement) and not isinstance(node, nodes.Inline):
        # Punctuate titles and terms, so that they do not run together.
        text = text.strip()
        next_node = node.next_node(descend=False, siblings=True)
        if text and not text.endswith(TERMINATORS):
            text += "" if isinstance(next_node, nodes.math_block) else "."
        return text + " "
    return text


def extract_records(
    doctree: nodes.document, page_url: str, weight: int
) -> Iterator[Record]:
    page_title = None
    for node in doctree.findall(is_record):
        heading, *body = node.children
        if isinstance(node, nodes.section):
            title = "".join(map(extract_prose, heading.children))
            ids = node["ids"]
        else:
            title, ids = heading["fullname"], heading["ids"]
        page_title = page_title or title
        text = " ".join(URL.sub("", "".join(map(extract_prose, body))).split())
        if text and ids:
            url = f"{page_url}#{ids[0]}"
            yield Record(
                url=url, title=title, page=page_title, text=text, weight=weight
            )


def get_records_path(app: Sphinx, docname: str) -> Path:
    return Path(app.doctreedir) / f"{docname}.search.json"


def disable_sphinx_search(app: Sphinx) -> None:
    app.builder.search = False


def save_records(
    app: Sphinx,
    docname: str,
    template: str,
    context: dict[str, Any],
    doctree: nodes.document | None,
) -> None:
    """Save a page's records, which an incremental build reuses if it skips the page."""
    if doctree is not None:
        weight = CHAPTER_WEIGHT if docname in app.env.toc_secnumbers else 1
        records = extract_records(doctree, app.builder.get_target_uri(docname), weight)
        get_records_path(app, docname).write_text(json.dumps(list(records)))


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    records: list[Record] = [
        record
        for docname in sorted(app.env.found_docs)
        for record in json.loads(get_records_path(app, docname).read_text())
    ]
    output_directory = Path(app.outdir) / "pagefind"
    shutil.rmtree(output_directory, ignore_errors=True)
    with TemporaryDirectory() as input_directory:
        for index, record in enumerate(records):
            fields = {key: escape(str(value)) for key, value in record.items()}
            path = Path(input_directory, f"{index}.html")
            path.write_text(DOCUMENT.format_map(fields))
        command = [sys.executable, "-m", "pagefind", "--silent"]
        command += ["--site", input_directory, "--output-path", str(output_directory)]
        command += ["--force-language", app.config.language.replace("_", "-")]
        subprocess.run(command, check=True)
    for pattern in ("pagefind-*ui.*", "pagefind-highlight.js"):  # search.js is the UI.
        for path in output_directory.glob(pattern):
            path.unlink()
    text = " ".join(f"{record['title']} {record['text']}" for record in records)
    (output_directory / "aliases.json").write_text(json.dumps(build_aliases(text)))


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", disable_sphinx_search)
    app.connect("html-page-context", save_records)
    app.connect("build-finished", write_index)
