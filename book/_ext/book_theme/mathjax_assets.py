"""Serve MathJax from the site itself, from its makers' npm packages.

Without npm, pages load it from the address that Sphinx uses by default.
"""

import shutil
import tarfile
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

from .pinned_downloads import download_file

VERSION = "4.1.3"
# For each package: its tarball's SHA-256, where it goes, and the paths that pages load.
PACKAGES = {
    "mathjax": (
        "b7109f516f3d842de62b95d653e35fa0976dc223706a2a77440e7f7723f0c54d",
        "mathjax",
        (
            "LICENSE",
            "a11y/assistive-mml.js",
            "core.js",
            "input/tex.js",
            "input/tex/extensions/boldsymbol.js",
            "output/chtml.js",
            "startup.js",
        ),
    ),
    "@mathjax/mathjax-tex-font": (
        "98eaefe05263ca997f42973701b2888ec395d666d4bc26e2cd8b7a51f0decb01",
        "mathjax/mathjax-tex-font",
        ("chtml.js", "chtml/woff2/"),
    ),
}
MATHJAX_CONFIG = {
    "loader": {
        "load": ["input/tex", "output/chtml", "a11y/assistive-mml"],
        "paths": {"fonts": "[mathjax]"},
    },
    "output": {"font": "mathjax-tex", "linebreaks": {"inline": False}},
}
FONT_LICENSE = Path(__file__).parents[2] / "_licenses" / "mathjax-fonts.txt"


def use_local_copy(app: Sphinx, config: Config) -> None:
    config.mathjax_path = "mathjax/startup.js"
    config.mathjax3_config = (config.mathjax3_config or {}) | MATHJAX_CONFIG


def install_mathjax(app: Sphinx) -> None:
    if app.builder.format != "html":
        return
    static_directory = Path(app.outdir) / "_static"
    cache_directory = Path(app.outdir).parent / ".download_cache"
    for package, (sha256, directory, paths) in PACKAGES.items():
        command = [
            shutil.which("npm"),
            "pack",
            "--ignore-scripts",
            f"{package}@{VERSION}",
        ]
        name = f"{package.removeprefix('@').replace('/', '-')}-{VERSION}.tgz"
        with tarfile.open(
            download_file(command, cache_directory / name, sha256)
        ) as archive:
            for member in archive:
                path = member.name.removeprefix("package/")
                if path.startswith(paths):
                    target = static_directory / directory
                    archive.extract(member.replace(name=path), target, filter="data")
    shutil.copy(FONT_LICENSE, static_directory / "mathjax" / "OFL.txt")


def setup(app: Sphinx) -> None:
    if shutil.which("npm"):
        app.connect("config-inited", use_local_copy)
        app.connect("builder-inited", install_mathjax)
    else:
        logging.getLogger(__name__).info("npm not found: MathJax will load from a CDN")
