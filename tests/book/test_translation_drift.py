"""The Chinese catalogues match the English text, and the check detects each fault."""

import subprocess
import sys

import pytest
from babel.messages import Catalog
from book_editions.editions import CATALOG_DIRECTORY
from book_editions.translation_drift import find_drift
from built_book import ROOT
from sphinx_intl.catalog import dump_po

SOURCE = (
    "**Watch out.** In 200 million draws of `u`, {count} have $g > 16$, or 0.5%; "
    "see {eq}`eq-cap` and [chapter 3](03-inverse-cdf.md#the-cap)."
)
TRANSLATION = (
    "**注意**。见[第 3 章](03-inverse-cdf.md#the-cap)和 {eq}`eq-cap`。"
    "在 `u` 的 2 亿次抽取中有 {count} 次满足 $g > 16$。占 0.5%。"
)


@pytest.fixture
def check_translation(tmp_path):
    """Return the faults of a one-message catalogue, given the current English text."""

    def list_faults(translation, source=SOURCE, current_source=None, flags=()):
        template, catalog = Catalog(), Catalog()
        template.add(current_source or source)
        catalog.add(source, translation, flags=flags)
        dump_po(tmp_path / "page.pot", template)
        dump_po(tmp_path / "page.po", catalog)
        return list(find_drift(tmp_path, tmp_path))

    return list_faults


def test_catalogs_match_the_english_text(tmp_path):
    # Sphinx runs in its own process, because it changes docutils' global state.
    code = "import pathlib, sys; from book_editions import catalogs; "
    code += "catalogs.write_templates(pathlib.Path(sys.argv[1]))"
    subprocess.run(
        [sys.executable, "-c", code, tmp_path], cwd=ROOT / "book/_ext", check=True
    )
    catalog_directory = ROOT / CATALOG_DIRECTORY
    expected = {path.stem for path in catalog_directory.rglob("*.po")}
    assert {path.stem for path in tmp_path.rglob("*.pot")} == expected
    faults = list(find_drift(tmp_path, catalog_directory))
    assert not faults, "\n".join(faults)


def test_faithful_translation_passes_in_any_order(check_translation):
    assert check_translation(TRANSLATION) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (TRANSLATION, "", "missing translation"),
        (TRANSLATION, SOURCE, "not in Chinese"),
        ("$g > 16$", "$g < 16$", "drops maths $g > 16$"),
        ("$g > 16$", "$g > 16$ $g > 16$", "adds maths $g > 16$"),
        ("0.5%", "0.05%", "adds number 0.05%"),
        ("0.5%", "0.5", "drops number 0.5%"),
        ("占 0.5%", "占-0.5%", "adds number -0.5%"),
        ("2 亿", "2 万", "drops number 200000000"),
        ("第 3 章", "第 4 章", "drops number 3"),
        ("#the-cap", "#the-end", "drops link 03-inverse-cdf.md#the-cap"),
        ("`eq-cap`", "`eq-cdf`", "drops link {eq}`eq-cap`"),
        ("`u`", "`v`", "drops code `u`"),
        ("{count}", "{total}", "drops placeholder {count}"),
        ("**注意**。", "**注意。**", "adds literal asterisk"),
    ],
)
def test_unfaithful_translation_fails_and_names_the_paragraph(
    check_translation, old, new, expected
):
    faults = check_translation(TRANSLATION.replace(old, new))
    assert any(expected in fault for fault in faults), faults
    assert all(fault.startswith("page.po") and SOURCE in fault for fault in faults)


def test_edited_english_fails_before_and_after_the_catalog_update(check_translation):
    edited_source = SOURCE.replace("Watch out", "Beware")
    [fault] = check_translation(TRANSLATION, current_source=edited_source)
    assert "edited in English" in fault
    assert edited_source in fault
    [fault] = check_translation(TRANSLATION, edited_source, flags=["fuzzy"])
    assert "outdated translation" in fault
