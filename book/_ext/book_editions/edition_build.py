"""Build the Chinese edition into a subdirectory of a finished English site.

Sphinx reads every page, so that navigation and cross references are complete, and takes
the cells' outputs from the English build's cache. Only the translated pages are
published. Their links to any other page or asset lead to the English site's copy.
"""

import argparse
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jupyter_book.sphinx import build_sphinx

from .editions import EDITION_DIRECTORY, LANGUAGE, list_translated_pages

GETTEXT_SETTINGS = {"locale_dirs": ["locale"], "gettext_compact": False}
# Besides its pages, the edition has its own copy of these paths only.
LOCALIZED_PATHS = [
    "index.html",
    "pagefind",
    "_static/documentation_options.js",
    "_static/exercises",
    "_static/translations.js",
]
URL_ATTRIBUTE = re.compile(
    r"(?P<prefix><(?P<tag>a|img|link|script)\b(?![^>]*hreflang)[^>]*?\s)"
    r'(?P<name>href|src)="(?P<url>[^"]*)"'
)


def run_sphinx(
    source_directory: Path,
    output_directory: Path,
    overrides: dict[str, Any],
    **options: Any,
) -> None:
    """Build with ``_config.yml`` and ``overrides``, and exit if the build fails."""
    status = build_sphinx(
        source_directory,
        output_directory,
        noconfig=True,
        path_config=source_directory / "_config.yml",
        confoverrides=GETTEXT_SETTINGS | {"latex_individualpages": False} | overrides,
        doctreedir=output_directory.with_name(f".doctrees-{output_directory.name}"),
        **options,
    )
    if status:
        sys.exit(f"Sphinx failed to build {output_directory}")


def redirect_missing_urls(page_path: Path, edition_root: Path) -> None:
    """Point each relative URL with no target in the edition at the English site."""

    def redirect_url(match: re.Match[str]) -> str:
        url = urlsplit(match["url"])
        target = (page_path.parent / url.path).resolve()
        if url.scheme or not url.path:
            return match[0]
        if target.is_relative_to(edition_root):
            if target.exists():
                return match[0]
            target = edition_root.parent / target.relative_to(edition_root)
        url = url._replace(path=os.path.relpath(target, page_path.parent))
        language = 'hreflang="en" ' if match["tag"] == "a" else ""
        return f'{match["prefix"]}{language}{match["name"]}="{url.geturl()}"'

    page_path.write_text(URL_ATTRIBUTE.sub(redirect_url, page_path.read_text()))


def publish_edition(build_root: Path, edition_root: Path, pages: list[str]) -> None:
    shutil.rmtree(edition_root, ignore_errors=True)
    page_names = [f"{page}.html" for page in pages]
    for name in [*page_names, *LOCALIZED_PATHS]:
        if (build_root / name).exists():
            (edition_root / name).parent.mkdir(parents=True, exist_ok=True)
            (build_root / name).copy(edition_root / name)
    for name in page_names:
        if (edition_root / name).exists():
            redirect_missing_urls(edition_root / name, edition_root.resolve())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source_directory", type=Path)
    parser.add_argument("site_directory", type=Path)
    parser.add_argument("toc_path")
    parser.add_argument("--warningiserror", action="store_true")
    arguments = parser.parse_args()

    # As a sibling of the English output, it shares the execution cache.
    build_root = arguments.site_directory.with_name(LANGUAGE)
    overrides = {
        "external_toc_path": arguments.toc_path,
        "language": LANGUAGE,
        "browser_exercise_runtime_root": "..",
    }
    run_sphinx(
        arguments.source_directory,
        build_root,
        overrides,
        warningiserror=arguments.warningiserror,
        quiet=True,
    )
    publish_edition(
        build_root,
        arguments.site_directory / EDITION_DIRECTORY,
        list_translated_pages(arguments.source_directory),
    )


if __name__ == "__main__":
    main()
