"""Add the repository and Binder buttons, if the repository is on GitHub or GitLab."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError
from sphinx.locale import get_translation

from .notebook_downloads import is_notebook

# A URL, which may have a port, or git's scp-like syntax, which cannot.
REMOTE = re.compile(
    r"(?P<scheme>(?:https?|ssh|git)://)?(?:[^/]+@)?(?:ssh\.|altssh\.|www\.)?"
    r"(?P<host>github\.com|gitlab\.com)(?(scheme)(?::\d+)?/|[:/])"
    r"(?P<project>[\w.-]+(?:/[\w.-]+?)+)(?:\.git)?/?"
)


def parse_remote(remote: str) -> str | None:
    """Return the web URL of a GitHub or GitLab remote, without its credentials."""
    match = REMOTE.fullmatch(remote.strip())
    if not match or (match["host"] == "github.com" and match["project"].count("/") > 1):
        return None
    return f"https://{match['host']}/{match['project']}"


def get_repository_url(checkout: Path) -> str | None:
    """Return the web URL of ``BOOK_REPO_URL`` if set, or else of the git remote."""
    if configured := os.environ.get("BOOK_REPO_URL"):
        if url := parse_remote(configured):
            return url
        raise ConfigError(
            "BOOK_REPO_URL must look like https://github.com/OWNER/NAME "
            "or https://gitlab.com/GROUP/NAME"
        )
    command = ["git", "-C", str(checkout), "remote", "get-url", "origin"]
    return parse_remote(subprocess.run(command, capture_output=True, text=True).stdout)


def format_binder_url(repository_url: str, branch: str, page: str) -> str:
    host, project = repository_url.removeprefix("https://").split("/", 1)
    spec = f"gh/{project}" if host == "github.com" else f"gl/{quote(project, safe='')}"
    return (
        f"https://mybinder.org/v2/{spec}/{quote(branch, safe='')}"
        f"?urlpath=lab/tree/notebooks/{page}.ipynb"
    )


def configure_repository(app: Sphinx, config: Config) -> None:
    options = config.html_theme_options
    url = get_repository_url(Path(app.srcdir))
    # Jupyter Book's own repository is the default, so it is always overwritten.
    options["repository_url"] = url or ""
    options["repository_branch"] = os.environ.get("BOOK_REPO_BRANCH", "main")
    options["use_repository_button"] = url is not None
    # The theme's Binder button opens the MyST source, and mishandles GitLab subgroups.
    options["launch_buttons"] = {}


def add_binder_button(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    options = app.config.html_theme_options
    if options["repository_url"] and is_notebook(app, docname):
        url = format_binder_url(
            options["repository_url"], options["repository_branch"], Path(docname).name
        )
        button = {
            "type": "link",
            "url": url,
            "text": "Binder",
            "tooltip": f"{get_translation('booktheme')('Launch on')} Binder",
            "icon": "fas fa-rocket",
            "label": "binder-button",
        }
        context["header_buttons"].insert(0, button)


def setup(app: Sphinx) -> None:
    app.connect("config-inited", configure_repository)
    # The theme creates header_buttons at priority 500.
    app.connect("html-page-context", add_binder_button, priority=600)
