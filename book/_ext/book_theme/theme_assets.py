"""Remove the scripts and styles that Jupyter Book adds for unused features."""

import re
from typing import Any

from sphinx.application import Sphinx

UNUSED_ASSET = re.compile(
    "thebe|sphinx_highlight|toggle|design-tabs|exercise.css|proof.css", re.IGNORECASE
)


def remove_unused_assets(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    for assets in (context["script_files"], context["css_files"]):
        assets[:] = [
            asset
            for asset in assets
            if not UNUSED_ASSET.search(str(asset.filename or asset.attributes["body"]))
        ]


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", remove_unused_assets, priority=900)
