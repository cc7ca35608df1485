"""The book's pages, and the site built from them once for a whole test run."""

import functools
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from filelock import FileLock
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).parents[1]
PAGES = [Path(name).name for name in parse_toc_yaml(ROOT / "_toc.yml")]
CHAPTERS = [name for name in PAGES if name[0].isdigit()]
TRANSLATED_PAGES = sorted(path.stem for path in ROOT.glob("locale/*/*/book/*.po"))
CHINESE_PAGES = [f"../zh/book/{name}" for name in TRANSLATED_PAGES]  # From book/.


def read_page_source(name):
    return (ROOT / "book" / f"{name}.md").read_text()


SOURCE_PAGES = sorted(path.stem for path in ROOT.glob("book/*.md"))
NOTEBOOKS = [name for name in SOURCE_PAGES if "\nkernelspec:" in read_page_source(name)]


def build_book(book, **environment):
    """Build as ``make book`` does, and return the completed process."""
    command = [Path(sys.executable).with_name("jupyter-book"), "build", book, "-W"]
    return subprocess.run(
        command,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@functools.cache
def build_site_once():
    """Return the build's exit status and log. Only a run's first worker builds."""
    run_id = os.environ.get("PYTEST_XDIST_TESTRUNUID", uuid.uuid4().hex)
    result_path = ROOT / "_build" / ".test_runs" / f"{run_id}.json"
    with FileLock(result_path.with_name("lock")):
        if not result_path.exists():
            result = build_book(ROOT)
            result_path.write_text(
                json.dumps([result.returncode, result.stdout[-3000:]])
            )
        return json.loads(result_path.read_text())


def get_site_directory():
    """Return ``BOOK_SITE`` if set; otherwise build the site and return its path."""
    if built := os.environ.get("BOOK_SITE"):
        return Path(built).resolve()
    exit_status, log = build_site_once()
    if exit_status:
        pytest.fail(f"the book did not build:\n{log}", pytrace=False)
    return ROOT / "_build" / "html"


def parse_html(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def get_page_path(name):
    return get_site_directory() / "book" / f"{name}.html"


@functools.cache
def parse_page(name):
    """Return a tree that all tests share. Copy it before modifying it."""
    return parse_html(get_page_path(name))


def parse_article(name):
    return parse_page(name).select_one("article.bd-article")
