"""Offer each notebook page as a download that installs the package from the site.

The package is not on PyPI, where its name could belong to anyone, so the site serves a
wheel of the source that it was built from. ``BOOK_SITE_URL`` is the site's URL. In a
browser, book.js replaces it with the URL that the page was loaded from.
"""

import os
import shutil
from pathlib import Path
from typing import Any

import nbformat
from hatchling.builders.wheel import WheelBuilder
from sphinx.application import Sphinx
from sphinx.util import logging

from .plain_notebooks import convert_page

DEFAULT_SITE_URL = "http://localhost:8000"  # The URL of `make serve`.
INSTALL_CELL = """\
# This notebook needs Python {python_version} or later.
# Colab has Python 3.13, so it cannot install the package yet.
# The next line installs the book's package, with PyTorch, for this kernel.
%pip install --quiet "gumbel-trick[notebooks] @ {wheel_url}"
# After the first installation, reload this tab so that figures can sync with Python."""
logger = logging.getLogger(__name__)


def is_notebook(app: Sphinx, docname: str) -> bool:
    return "kernelspec" in app.env.metadata.get(docname, {})


def add_download_button(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    if is_notebook(app, docname):
        context["ipynb_source"] = f"{docname}.ipynb"


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    site_url = (os.environ.get("BOOK_SITE_URL") or DEFAULT_SITE_URL).rstrip("/") + "/"

    def resolve_link(page: str, fragment: str) -> str:
        slugs = app.env.metadata.get(f"book/{page}", {}).get("myst_slugs", {})
        anchor = slugs[fragment][1] if fragment in slugs else fragment
        return f"{site_url}book/{page}.html#{anchor}".removesuffix("#")

    wheel_directory = Path(app.outdir) / "wheels"
    shutil.rmtree(wheel_directory, ignore_errors=True)
    builder = WheelBuilder(str(app.srcdir))
    [wheel_path] = builder.build(directory=str(wheel_directory), versions=["standard"])
    install_source = INSTALL_CELL.format(
        python_version=builder.metadata.core.requires_python.removeprefix(">="),
        wheel_url=f"{site_url}wheels/{Path(wheel_path).name}",
    )
    for docname in sorted(app.env.found_docs):
        if not is_notebook(app, docname):
            continue
        try:
            notebook = convert_page(Path(app.env.doc2path(docname)), resolve_link)
        except ValueError as conversion_error:
            logger.warning("%s", conversion_error, location=docname)
            continue
        notebook.cells.insert(0, nbformat.v4.new_code_cell(install_source, id="pip"))
        notebook.metadata.site_url = site_url
        nbformat.write(notebook, Path(app.outdir) / "_sources" / f"{docname}.ipynb")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", add_download_button, priority=400)
    app.connect("build-finished", write_downloads)
