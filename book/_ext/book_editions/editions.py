"""Build the Chinese edition after the English one, and link the two on each page.

A page is translated if it has a catalogue under ``CATALOG_DIRECTORY``. The edition is
built whenever the English site is, so no language switch is a dead link.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ExtensionError

LANGUAGE = "zh_CN"
LANGUAGE_TAG = "zh-CN"
EDITION_DIRECTORY = "zh"  # Relative to the root of the English site.
CATALOG_DIRECTORY = Path("locale", LANGUAGE, "LC_MESSAGES")


def list_translated_pages(source_directory: Path) -> list[str]:
    """Return the docname of each page that has a catalogue."""
    paths = (source_directory / CATALOG_DIRECTORY).glob("book/*.po")
    return sorted(f"book/{path.stem}" for path in paths)


def add_language_switch(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Set ``language_switch``, which the templates render."""
    pages = list_translated_pages(Path(app.srcdir))
    if not pages:
        return
    root_url = context["content_root"]
    if app.config.language == LANGUAGE:
        language, url = "en", f"{root_url}../{docname}.html"
    else:
        target = docname if docname in pages else app.config.root_doc
        language, url = LANGUAGE_TAG, f"{root_url}{EDITION_DIRECTORY}/{target}.html"
    context["language_switch"] = {
        "language": language,
        "url": url,
        "is_translated": docname in pages,
    }
    if docname in pages:
        context["metatags"] += (
            f'<link rel="alternate" hreflang="{language}" href="{url}">'
        )


def add_edition_note(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    if app.config.language == LANGUAGE and "body" in context:
        note = app.builder.templates.render("edition-note.html", context)
        context["body"] = note + context["body"]


def configure_theme(app: Sphinx, config: Config) -> None:
    components = ["language-switch.html", "article-header-buttons.html"]
    config.html_theme_options["article_header_end"] = components


def redirect_untranslated_pages(app: Sphinx) -> None:
    """Give each untranslated page its English URL, in links and in search results."""
    if app.config.language != LANGUAGE:
        return
    pages = list_translated_pages(Path(app.srcdir))
    app.builder.get_target_uri = lambda docname, typ=None: (
        f"{docname}.html" if docname in pages else f"../{docname}.html"
    )


def build_edition(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.name != "html" or app.config.language == LANGUAGE:
        return
    if not list_translated_pages(Path(app.srcdir)):
        return
    # Sphinx's language and docutils' registries are global, so this needs a process.
    command = [sys.executable, "-m", "book_editions.edition_build"]
    command += [app.srcdir, app.outdir, app.config.external_toc_path]
    command += ["--warningiserror"] if app.warningiserror else []
    if subprocess.run(command, cwd=Path(__file__).parents[1]).returncode:
        raise ExtensionError(f"the {LANGUAGE} edition did not build")


def setup(app: Sphinx) -> None:
    app.add_css_file("editions.css", priority=900)
    app.connect("config-inited", configure_theme)
    app.connect("builder-inited", redirect_untranslated_pages)
    app.connect("html-page-context", add_language_switch)
    app.connect("html-page-context", add_edition_note)
    # After the English site is complete, because the edition links to its files.
    app.connect("build-finished", build_edition, priority=900)
