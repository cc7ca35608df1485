"""The extension, on a one-page book whose notebook has a stored verdict."""

import io
import json
import re
import sys

import nbformat
import pytest
from babel.messages.extract import extract_from_dir
from book_exercises.pyodide_runtime import RUNTIME_NAME, TARBALL_NAME
from book_theme.pinned_downloads import download_file
from built_book import ROOT, parse_html
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.docutils import docutils_namespace

from gumbel_trick import check_sampler

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

SOURCE = 'print("</textarea><b>&amp; {key}")'


@pytest.fixture
def build_page(tmp_path):
    """Build with the given settings; return the parsed page and `_static`."""
    markup = check_sampler(lambda h: h.argmax(-1))._repr_html_()
    output = nbformat.v4.new_output("display_data", {"text/html": markup})
    metadata = {"tags": ["browser-exercise"]}
    cells = [
        nbformat.v4.new_markdown_cell("# Title"),
        nbformat.v4.new_code_cell(SOURCE, metadata=metadata, outputs=[output]),
    ]
    notebook = nbformat.v4.new_notebook(cells=cells)
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, tmp_path / "index.ipynb")

    def build(**settings):
        settings["extensions"] = ["myst_nb", "book_exercises.browser_exercises"]
        settings["nb_execution_mode"] = "off"
        settings["exclude_patterns"] = ["_build"]
        site, warnings = tmp_path / "_build" / "html", io.StringIO()
        with docutils_namespace():
            doctrees = site.parent / "doctrees"
            Sphinx(
                tmp_path, None, site, doctrees, "html", settings, None, warnings
            ).build()
        assert warnings.getvalue() == ""
        return parse_html(site / "index.html"), site / "_static"

    return build


@pytest.mark.slow
def test_without_npm_the_cell_stays_static(build_page, monkeypatch):
    monkeypatch.setenv("PATH", "")
    page, static_directory = build_page()
    assert page.select_one(".cell_input").text.strip() == SOURCE
    assert page.select_one(".sampler-verdict p").text == "Failed: no noise."
    assert not page.select(".browser-exercise, script[src*=exercises]")
    assert not (static_directory / "exercises").exists()


@pytest.mark.slow
def test_translated_edition_reuses_outputs_and_runtime(build_page):
    catalog = {
        msgid: "«" + " ".join(re.findall(r"{\w+}", msgid)) + "»"
        for directory in ("book/_ext", "src/gumbel_trick/diagnostics")
        for _, _, msgid, *_ in extract_from_dir(ROOT / directory)
    }
    page, static_directory = build_page(
        browser_exercise_npm="unused",
        browser_exercise_catalog=catalog,
        browser_exercise_runtime_root="..",
    )
    form = page.select_one("form.browser-exercise")
    assert form.textarea.extract().text == SOURCE
    assert form["data-loading"] == "«»"
    for element in (form, page.select_one(".sampler-verdict")):
        assert "«»" in element.text
        assert not re.search("[A-Za-z]", element.text)
    config = json.loads((static_directory / "exercises" / "config.json").read_text())
    assert config["catalog"] == catalog
    assert config["runtimeUrl"] == f"../../../_static/{RUNTIME_NAME}/"
    assert not (static_directory / RUNTIME_NAME).exists()


def test_failed_or_altered_download_is_rejected_and_not_cached(tmp_path):
    path = tmp_path / TARBALL_NAME
    for program, cause in (
        ("raise SystemExit('no network')", "no network"),
        (f"open({path.name!r}, 'w').close()", "SHA-256"),
    ):
        with pytest.raises(ExtensionError, match=cause):
            download_file([sys.executable, "-c", program], path, "0" * 64)
        assert not path.exists()


def test_cached_download_is_reused(tmp_path):
    path = tmp_path / TARBALL_NAME
    path.touch()
    assert download_file([sys.executable, "-c", "1 / 0"], path, "") == path
