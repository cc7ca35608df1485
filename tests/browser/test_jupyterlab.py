"""The chapters in real JupyterLab, opened as the Binder button opens them.

``LAB_PYTHON`` names another environment's Python to run JupyterLab and its kernels.
"""

import re
import subprocess
import sys
import time

import pytest
from built_book import CHAPTERS, ROOT, read_page_source
from jupyter_lab import KERNEL, run_lab_server
from playwright.sync_api import expect

EXECUTE = f"""async code => {{
    const kernel = {KERNEL};
    const request = kernel.requestExecute({{code, user_expressions: {{x: "answer"}}}});
    const {{content}} = await request.done;
    if (content.status !== "ok") throw new Error(content.evalue);
    return content.user_expressions.x.data["text/plain"];
}}"""

NOTEBOOK = "jupyterapp.shell.currentWidget.content"
SCROLL_TO_SOURCE = f"""text => {NOTEBOOK}.scrollToCell(
    {NOTEBOOK}.widgets.find(cell => cell.model.sharedModel.source.includes(text))
)"""
# JupyterLab renders a cell only once it is scrolled into view.
RENDER_CELLS = f"""async () => {{
    const cells = [];
    for (const cell of {NOTEBOOK}.widgets) {{
        if (cell.model.type !== "markdown" || cell.isHidden) continue;
        await {NOTEBOOK}.scrollToCell(cell);
        await cell.ready;
        const {{node}} = cell.renderer;
        const hasMath = cell.model.sharedModel.source.includes("$");
        const deadline = Date.now() + 60_000;
        while (!node.querySelector(hasMath ? "mjx-container" : "*")) {{
            if (Date.now() > deadline) throw new Error(`timeout: ${{cell.model.id}}`);
            await new Promise(requestAnimationFrame);
        }}
        const prose = node.cloneNode(true);
        for (const code of prose.querySelectorAll("code")) code.remove();
        cells.push({{
            text: node.textContent,
            prose: prose.textContent,
            hasMathError: !!node.querySelector("mjx-merror, [mathcolor=red]"),
            isCollapsed: cell.headingCollapsed,
        }});
    }}
    return cells;
}}"""

# Move a slider one step on each of 90 frames, with no pause.
SWEEP = """async slider => {
    for (let step = 0; step < 90; step++) {
        slider.stepUp();
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        await new Promise(requestAnimationFrame);
    }
}"""


@pytest.fixture(scope="module")
def lab_url(browser, tmp_path_factory):
    """The URL that a page has on Binder, with ``{}`` for its name."""
    home = tmp_path_factory.mktemp("lab")
    for name in ("book", "_config.yml"):
        (ROOT / name).copy_into(home)
    command = [sys.executable, "-m", "book_notebooks.lab_notebooks"]
    subprocess.run(command, cwd=home / "book/_ext", check=True)
    with run_lab_server(home) as url_template:
        yield url_template.format("notebooks/{}.ipynb")


@pytest.fixture
def open_notebook(page, lab_url):
    def open_by_name(name):
        page.set_default_timeout(60_000)
        page.goto(lab_url.format(name))
        page.wait_for_function(f"{KERNEL}?.status === 'idle'")
        return page.locator(".jp-Notebook:visible")

    return open_by_name


def evaluate_in_kernel(page, expression):
    return page.evaluate(EXECUTE, f"answer = {expression}")


@pytest.mark.parametrize("name", CHAPTERS)
def test_chapter_renders_with_its_solutions_folded(open_notebook, page, name):
    open_notebook(name)
    cells = page.evaluate(RENDER_CELLS)
    assert [cell["text"] for cell in cells if cell["hasMathError"]] == []
    text = "\n".join(cell["prose"] for cell in cells)
    assert re.findall(r".*(?::::|\$|\*\*|\\[a-z]).*", text) == []
    source = read_page_source(name)
    assert len(re.findall(r"Exercise [\d.]+ \(", text)) == source.count("{exercise}")
    assert sum(cell["isCollapsed"] for cell in cells) == source.count("{solution}")


@pytest.mark.parametrize(
    ("href", "expected_text"),
    [
        ("bibliography.ipynb#cell-id=jang2017", "Categorical reparameterization"),
        ("04-argmax.ipynb#cell-id=the-gumbel-max-trick", "The Gumbel-max trick"),
    ],
)
def test_link_scrolls_to_its_target(open_notebook, page, href, expected_text):
    open_notebook("05-temperature")
    path, fragment = href.split("#")
    page.evaluate(SCROLL_TO_SOURCE, href)
    page.locator(f"a[href*='{path}'][href$='{fragment}']:visible").first.click()
    page.wait_for_function(f"jupyterapp.shell.currentWidget.title.label === '{path}'")
    target = page.locator(".jp-Notebook:visible .jp-RenderedMarkdown")
    expect(target.get_by_text(expected_text).first).to_be_in_viewport()
    expect(page.locator(".jp-Dialog")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "expected_text"),
    [("api", "gumbel_softmax(logits"), ("performance", "Peak MB")],
)
def test_reference_page_has_its_generated_content(
    open_notebook, page, name, expected_text
):
    open_notebook(name)
    text = "\n".join(cell["text"] for cell in page.evaluate(RENDER_CELLS))
    assert expected_text in text
    assert not re.findall(r"```|\.\. auto|\|--", text)


def test_the_temperature_chapter_runs_and_its_figure_syncs_with_python(
    open_notebook, page
):
    notebook = open_notebook("05-temperature")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    cells = page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if "traceback" in o or o.get("name") == "stderr"] == []
    page.evaluate(SCROLL_TO_SOURCE, "show_source(")
    listing = notebook.locator(".jp-OutputArea .highlight", has_text="def ")
    expect(listing.first).to_be_visible()
    keyword = listing.first.locator(".k").first
    get_color = "node => getComputedStyle(node).color"
    assert keyword.evaluate(get_color) != listing.first.evaluate(get_color)
    is_collapsed = page.evaluate(f"{NOTEBOOK}.widgets.map(c => !!c.headingCollapsed)")
    assert sum(is_collapsed) == read_page_source("05-temperature").count("{solution}")

    first_figure = (
        "next(w for w in __import__('ipywidgets').widgets.widget._instances.values()"
        " if type(w).__name__ == 'TemperatureFigure')"
    )
    page.evaluate(SCROLL_TO_SOURCE, "TemperatureFigure(")
    figure = notebook.locator(".gt-live").first
    slider = figure.get_by_role("slider").first
    slider.scroll_into_view_if_needed()
    slider.hover()
    page.mouse.down()
    page.mouse.move(0, slider.bounding_box()["y"], steps=8)
    page.mouse.up()
    # Widget messages are throttled, so the last may arrive after the first query.
    deadline = time.monotonic() + 60
    while float(evaluate_in_kernel(page, f"{first_figure}.tau")) != 0.01:
        assert time.monotonic() < deadline, "the drag did not reach Python"

    names = ["cat", "dog", "fox", "owl"]
    evaluate_in_kernel(
        page, f"{first_figure}.update(logits=[0, 1, 2, 3], names={names})"
    )
    expect(figure.get_by_role("img")).to_contain_text("owl")

    evaluate_in_kernel(page, "(changes := [])")
    evaluate_in_kernel(page, f"{first_figure}.observe(changes.append, 'tau')")
    slider.evaluate(SWEEP)
    while int(evaluate_in_kernel(page, "len(changes)")) < 3:
        assert time.monotonic() < deadline, "an observer missed the middle of a drag"
