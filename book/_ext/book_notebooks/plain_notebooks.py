"""Convert a page of the book to a notebook that needs no JupyterLab extension."""

import re
from itertools import pairwise
from pathlib import Path

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .myst_tokens import parse_blocks
from .plain_markdown import DirectiveRenderer, LinkResolver, MarkdownConverter

KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
COLLAPSED_KEY = "jp-MarkdownHeadingCollapsed"
MAX_CELL_ID_LENGTH = 64


def slugify(title: str) -> str:
    """Return the fragment by which MyST links to the heading ``title``."""
    return re.sub(r"[^\w -]", "", title.lower(), flags=re.ASCII).replace(" ", "-")


def split_at_headings(markdown: str) -> list[NotebookNode]:
    """Start a cell at each heading. Its id is the heading's slug, for links to use."""
    cell_ids = {0: "cell"}  # The keys are line numbers.
    for token, title in pairwise(parse_blocks(markdown)):
        if token.markup in ("#", "##", "###") and token.map and token.level == 0:
            slug = slugify(title.content)
            cell_ids[token.map[0]] = slug[:MAX_CELL_ID_LENGTH] or "cell"
    lines = markdown.split("\n")
    cells = [
        new_markdown_cell("\n".join(lines[start:end]).strip(), id=cell_ids[start])
        for start, end in pairwise([*cell_ids, len(lines)])
    ]
    return [cell for cell in cells if cell.source]


def convert_page(
    path: Path,
    resolve_link: LinkResolver,
    renderers: dict[str, DirectiveRenderer] | None = None,
) -> NotebookNode:
    """Return the page as a notebook. The arguments go to ``MarkdownConverter``."""
    converter = MarkdownConverter(path, resolve_link, renderers or {})
    cells = []
    for cell in jupytext.read(path, fmt="md:myst").cells:
        if cell.cell_type == "code":
            cells.append(new_code_cell(cell.source, id="cell"))
            if "hide-input" in cell.metadata.get("tags", []):
                cells[-1].metadata.jupyter = {"source_hidden": True}
        else:
            cells.extend(split_at_headings(converter.convert(cell.source)))
            if COLLAPSED_KEY in cell.metadata:
                cells[-1].metadata[COLLAPSED_KEY] = True
    cell_ids = set()
    for index, cell in enumerate(cells):
        if cell.id in cell_ids:
            cell.id = f"cell-{index}"
        cell_ids.add(cell.id)
    return new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC})
