"""Convert a page of the book to a notebook that needs no JupyterLab extension."""

import re
from pathlib import Path

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .plain_markdown import DirectiveRenderer, LinkResolver, MarkdownConverter

KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
COLLAPSED_KEY = "jp-MarkdownHeadingCollapsed"
MAX_CELL_ID_LENGTH = 64
HEADING_OR_CODE = re.compile(r"^(?:```(?s:.*?)^```|#{1,3} (?P<title>.+))", re.MULTILINE)


def slugify(title: str) -> str:
    """Return the fragment by which MyST links to the heading ``title``."""
    return re.sub(r"[^\w -]", "", title.lower(), flags=re.ASCII).replace(" ", "-")


def split_at_headings(markdown: str) -> list[NotebookNode]:
    """Start a cell at each heading. Its id is the heading's slug, for links to use."""
    headings = [match for match in HEADING_OR_CODE.finditer(markdown) if match["title"]]
    offsets = [*(heading.start() for heading in headings), len(markdown)]
    cells = [new_markdown_cell(markdown[: offsets[0]].strip(), id="cell")]
    for heading, end in zip(headings, offsets[1:], strict=True):
        cell_id = slugify(heading["title"])[:MAX_CELL_ID_LENGTH] or "cell"
        cells.append(
            new_markdown_cell(markdown[heading.start() : end].strip(), id=cell_id)
        )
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
