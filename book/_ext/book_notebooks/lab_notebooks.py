"""Write each page into ``notebooks/``, for ``make lab`` and Binder.

A notebook that has been edited or run is never overwritten.
"""

import hashlib
import json
from pathlib import Path

import nbformat
import yaml

from .plain_notebooks import MAX_CELL_ID_LENGTH, convert_page
from .reference_markdown import AutodocRenderer, render_bibliography

ROOT = Path(__file__).parents[3]
OUTPUT_DIRECTORY = ROOT / "notebooks"


def resolve_link(page: str, fragment: str) -> str:
    cell_id = fragment.lower()[:MAX_CELL_ID_LENGTH]
    return f"{page}.ipynb#cell-id={cell_id}" if cell_id else f"{page}.ipynb"


def compute_checksum(notebook: nbformat.NotebookNode) -> str:
    """Hash sources and outputs only: merely opening a notebook changes its metadata."""
    cells = [(cell.source, cell.get("outputs")) for cell in notebook.cells]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()


def write_unless_modified(notebook: nbformat.NotebookNode, path: Path) -> None:
    notebook.metadata.generated_checksum = compute_checksum(notebook)
    if path.exists():
        try:
            existing = nbformat.read(path, as_version=4)
        except ValueError, nbformat.ValidationError:
            print(f"Kept {path}, which is not a valid notebook. Delete it to reset it.")
            return
        original_checksum = existing.metadata.get("generated_checksum")
        if original_checksum == notebook.metadata.generated_checksum:
            return
        if original_checksum != compute_checksum(existing):
            print(f"Kept your changes in {path}. Rename it to get the updated page.")
            return
    nbformat.write(notebook, path)


def write_notebooks(output_directory: Path) -> None:
    config = yaml.safe_load((ROOT / "_config.yml").read_text())
    bib_paths = [ROOT / name for name in config["bibtex_bibfiles"]]
    output_directory.mkdir(exist_ok=True)
    for path in sorted(ROOT.glob("book/*.md")):
        renderers = {
            "bibliography": lambda _: render_bibliography(bib_paths),
            "eval-rst": AutodocRenderer(),
        }
        notebook = convert_page(path, resolve_link, renderers)
        write_unless_modified(notebook, output_directory / f"{path.stem}.ipynb")


if __name__ == "__main__":
    write_notebooks(OUTPUT_DIRECTORY)
