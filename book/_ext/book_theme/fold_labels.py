"""Make a collapsed cell's accessible name its visible text, for voice control."""

from typing import Any

from sphinx.application import Sphinx

MYST_NB_SUMMARY = '<summary aria-label="Toggle hidden content">'


def remove_aria_labels(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    if "body" in context:
        context["body"] = context["body"].replace(MYST_NB_SUMMARY, "<summary>")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", remove_aria_labels)
