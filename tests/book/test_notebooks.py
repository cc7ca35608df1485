"""The plain notebooks: the site's downloads, and those of `make lab` and Binder."""

import re
import subprocess

import nbformat
import pytest
from book_notebooks import lab_notebooks
from book_notebooks.plain_markdown import MarkdownConverter
from built_book import (
    NOTEBOOKS,
    ROOT,
    SOURCE_PAGES,
    get_page_path,
    get_site_directory,
    parse_article,
    parse_page,
    read_page_source,
)
from nbformat.v4 import new_code_cell, new_notebook, new_output

MYST_SYNTAX = re.compile(r":::|\{[\w:-]+\}`|```\{|\)=$|^: |\]\([\w-]+\.md", re.M)
MYST_PAGE = r"""(label)=
See {prf:ref}`second`, {eq}`sum`, `{code}` and [this](04-argmax.md#the-proof).

::::{prf:theorem} First
:class: wide

$$
a +
b
$$ (sum)

:::{dropdown} Why $a$
Because.
:::
::::

:::{prf:theorem}
:label: second
Text.
:::
"""
PLAIN_PAGE = r"""See Theorem 7.2, (7.1), `{code}` and [this](04-argmax/the-proof).

> **Theorem 7.1 (First)**
>
> $$ a + b \tag{7.1} $$
>
> <details><summary>
>
> Why $a$
>
> </summary>
>
> Because.
>
> </details>

> **Theorem 7.2**
>
> Text."""


def get_markdown(notebook):
    return "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")


def read_download(page):
    link = parse_page(page).select_one("a.btn-download-notebook-button")
    return nbformat.read(get_page_path(page).parent / link["href"], as_version=4)


@pytest.fixture(scope="module")
def lab_pages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("notebooks")
    lab_notebooks.write_notebooks(directory)
    return {path.stem: nbformat.read(path, 4) for path in directory.iterdir()}


def test_nested_directives_and_forward_references_convert(tmp_path):
    path = tmp_path / "07-page.md"
    path.write_text(MYST_PAGE)
    converter = MarkdownConverter(path, lambda *parts: "/".join(parts), {})
    assert converter.convert(MYST_PAGE).replace("> \n", ">\n") == PLAIN_PAGE


@pytest.mark.parametrize(
    ("myst", "expected"),
    [
        (
            "Term\n: Its $a$.\n\nNext\n\n: More.",
            "- **Term**: Its $a$.\n\n- **Next**: More.",
        ),
        ("- Item\n\n  $$\n  a\n  $$", "- Item\n\n  $$ a $$"),
        ("It is $5.\n\nSee [$a$](#top).", "It is $5.\n\nSee [$a$](page/top)."),
        (r"\$1,  *a* &amp; `` `b` `` ![c](d.png) <https://example.org>", None),
        ("````md\n```{epigraph}\n[a](b.md)\n```\n````", None),
        ("~~~\n{eq}`a`\n~~~", None),
    ],
)
def test_only_myst_syntax_is_converted(tmp_path, myst, expected):
    path = tmp_path / "page.md"
    path.write_text(myst)
    converter = MarkdownConverter(path, lambda *parts: "/".join(parts), {})
    assert converter.convert(myst) == (expected or myst)


def test_role_that_targets_another_page_is_rejected(tmp_path):
    path = tmp_path / "page.md"
    path.write_text("See {eq}`elsewhere`.")
    with pytest.raises(ValueError, match=r"page\.md: \{eq\}`elsewhere`"):
        MarkdownConverter(path, max, {}).convert(path.read_text())


@pytest.mark.parametrize("page", NOTEBOOKS)
def test_download_has_an_install_cell_all_code_and_no_myst(page):
    notebook = read_download(page)
    nbformat.validate(notebook)
    python_version = (ROOT / ".python-version").read_text().strip()
    assert f"Python {python_version}" in notebook.cells[0].source
    code_cells = [cell for cell in notebook.cells[1:] if cell.cell_type == "code"]
    assert len(code_cells) == read_page_source(page).count("```{code-cell}")
    assert MYST_SYNTAX.findall(get_markdown(notebook)) == []


@pytest.mark.parametrize("page", NOTEBOOKS)
def test_download_numbers_equations_and_theorems_as_the_site_does(page):
    markdown, article = get_markdown(read_download(page)), parse_article(page)
    equations = [number.text.strip("()#") for number in article.select(".eqno")]
    assert re.findall(r"\\tag\{(.+?)\}", markdown) == equations
    titles = article.select(".admonition-title > .caption-number")
    names = re.findall(r"> \*\*([A-Z][a-z]+ [\d.]+)", markdown)
    assert names == [title.text.strip() for title in titles]


@pytest.mark.parametrize("page", NOTEBOOKS)
def test_download_links_resolve_on_the_site(page):
    notebook = read_download(page)
    site_url = re.escape(notebook.metadata.site_url)
    links = re.findall(rf"\({site_url}([^#)]+)#?([^)]*)\)", get_markdown(notebook))
    for path, anchor in links:
        html = (get_site_directory() / path).read_text()
        assert not anchor or f'id="{anchor}"' in html, (path, anchor)


@pytest.mark.parametrize("page", SOURCE_PAGES)
def test_lab_notebook_has_no_myst_and_its_links_resolve(lab_pages, page):
    markdown = get_markdown(lab_pages[page])
    assert MYST_SYNTAX.findall(markdown) == []
    links = re.findall(r"\(([\w-]+)\.ipynb(?:#cell-id=([^)]+))?\)", markdown)
    for target, cell_id in links:
        assert cell_id in ["", *(cell.id for cell in lab_pages[target].cells)], target


def test_lab_directory_is_ignored_by_git():
    path = lab_notebooks.OUTPUT_DIRECTORY / "index.ipynb"
    assert subprocess.run(["git", "check-ignore", path], cwd=ROOT).returncode == 0


@pytest.mark.parametrize(
    ("changes", "is_kept"),
    [
        ({"metadata": {"trusted": True}}, False),
        ({"source": "edited"}, True),
        ({"outputs": [new_output("stream", text="result")]}, True),
    ],
)
def test_lab_notebook_is_updated_unless_edited_or_run(tmp_path, changes, is_kept):
    path = tmp_path / "page.ipynb"
    notebook = new_notebook(cells=[new_code_cell("old")])
    lab_notebooks.write_unless_modified(notebook, path)
    notebook.cells[0].update(changes)
    nbformat.write(notebook, path)
    saved = path.read_text()
    lab_notebooks.write_unless_modified(
        new_notebook(cells=[new_code_cell("new")]), path
    )
    assert (path.read_text() == saved) == is_kept


def test_unreadable_lab_notebook_is_kept(tmp_path):
    path = tmp_path / "page.ipynb"
    path.write_text("{truncated")
    lab_notebooks.write_unless_modified(new_notebook(), path)
    assert path.read_text() == "{truncated"
