"""Translate the text that Sphinx's own gettext support misses or damages."""

import html
import re
from pathlib import Path

from babel.messages.pofile import read_po
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.locale import get_translator
from sphinx.transforms import SphinxTransform, i18n
from sphinx_exercise.nodes import exercise_subtitle

from gumbel_trick.figures import translate_html

from .editions import CATALOG_DIRECTORY, LANGUAGE, list_translated_pages

# The settings whose values are shown to the reader.
TEXT_SETTINGS = ["html_title", "nb_code_prompt_show", "nb_code_prompt_hide"]
PLOT_DESCRIPTION = re.compile(r'(?<=class="gt-plot" role="img" aria-label=")[^"]*')


def read_translations(app: Sphinx, domain: str) -> dict[str, str]:
    """Return {msgid: msgstr} for the current translations in ``domain``."""
    with (app.srcdir / CATALOG_DIRECTORY / f"{domain}.po").open("rb") as file:
        messages = [each for each in read_po(file) if each.id and not each.fuzzy]
    return {message.id: message.string for message in messages if message.string}


class PrepareMessages(SphinxTransform):
    default_priority = i18n.Locale.default_priority - 1

    def apply(self) -> None:
        # Sphinx extracts a node only if it has a source.
        for title in self.document.findall(exercise_subtitle):
            title.source, title.rawsource = self.document["source"], title.astext()
        for formula in self.document.findall(nodes.math_block):
            formula["translatable"] = False
        metadata = self.env.metadata[self.env.docname]
        self.env.temp_data["myst_slugs"] = metadata.get("myst_slugs", {})


class RestoreHeadingSlugs(SphinxTransform):
    """Parsing a msgstr overwrites the slugs that links to this page's headings use."""

    default_priority = i18n.Locale.default_priority + 1

    def apply(self) -> None:
        slugs = self.env.temp_data["myst_slugs"]
        self.env.metadata[self.env.docname]["myst_slugs"] = slugs


def translate_navigation(app: Sphinx, doctree: nodes.document) -> None:
    """Translate the table of contents' captions, and an untranslated page's title."""
    translations = app.config.interface_catalog
    for toctree in doctree.findall(addnodes.toctree):
        toctree["caption"] = translations.get(toctree["caption"], toctree["caption"])
    title = doctree.next_node(nodes.title)
    if title and title.rawsource in translations:
        title[:] = [nodes.Text(translations[title.rawsource])]


def translate_figures(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Translate the live figures, and the descriptions of the static plots."""
    if docname not in list_translated_pages(Path(app.srcdir)):
        return
    translations = app.config.figure_catalog

    def translate_description(match: re.Match[str]) -> str:
        description = html.unescape(match[0])
        return html.escape(translations.get(description, description))

    for node in list(doctree.findall(nodes.raw)):
        markup = translate_html(node.astext(), translations)
        node[:] = [nodes.Text(PLOT_DESCRIPTION.sub(translate_description, markup))]


def configure_edition(app: Sphinx, config: Config) -> None:
    if config.language != LANGUAGE:
        return
    config.interface_catalog = read_translations(app, "sphinx")
    config.figure_catalog = read_translations(app, "figures")
    config.browser_exercise_catalog = read_translations(app, "exercises")
    for name in TEXT_SETTINGS:
        config[name] = config.interface_catalog.get(config[name], config[name])
    for incomplete_domain in ("booktheme", "exercise"):
        get_translator(incomplete_domain).add_fallback(get_translator("sphinx"))
    # Otherwise Sphinx gives all of a paragraph's links to one page the same anchor.
    i18n.EXCLUDED_PENDING_XREF_ATTRIBUTES += ("reftargetid",)
    # Before the titles and the table of contents are collected.
    app.connect("doctree-read", translate_navigation, priority=400)
    app.connect("doctree-resolved", translate_figures)


def setup(app: Sphinx) -> None:
    app.add_config_value("interface_catalog", {}, "env")
    app.add_config_value("figure_catalog", {}, "html")
    app.add_transform(PrepareMessages)
    app.add_transform(RestoreHeadingSlugs)
    app.connect("config-inited", configure_edition)
