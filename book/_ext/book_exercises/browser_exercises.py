"""Give each cell tagged ``browser-exercise`` an editor that runs it in the browser.

This needs npm at build time; without it the cells stay static. A translated edition
sets two options:

``browser_exercise_catalog``
    A {msgid: msgstr} mapping for the controls and for all verdicts, stored or live.
``browser_exercise_runtime_root``
    The relative URL of an edition whose copy of Pyodide this one uses, such as "..".
"""

import json
import shutil
import zipfile
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from gumbel_trick.diagnostics import numpy_checker
from gumbel_trick.diagnostics.numpy_checker.messages import _, translate_html
from gumbel_trick.diagnostics.numpy_checker.verdict import VERDICT_CLASS

from .pyodide_runtime import RUNTIME_NAME, WHEEL_NAME, install_runtime

ASSET_DIRECTORY = Path(__file__).parents[2] / "_exercises"

LABELS = {
    "editor": _("Python code"),
    "output": _("Output"),
    "run": _("Run"),
    "stop": _("Stop"),
    "reset": _("Reset"),
    "hint": _(
        "Runs in your browser, with NumPy but not PyTorch. Ctrl+Enter also runs it."
    ),
    "loading": _("Loading Python…"),
    "running": _("Running…"),
    "stopped": _("Stopped."),
    "restored": _("Starter code restored. Ctrl+Z undoes this."),
    "raised": _("The code raised an exception."),
    "finished": _("Finished. For a verdict, end with a call to check_sampler."),
    "crashed": _("Python failed to load, or crashed. Press Run to try again."),
}

FORM = """\
<form class="browser-exercise" hidden data-pagefind-ignore data-key="{key}"
 data-loading="{loading}" data-running="{running}" data-stopped="{stopped}"
 data-restored="{restored}" data-raised="{raised}" data-finished="{finished}"
 data-crashed="{crashed}">
<textarea aria-label="{editor}" aria-describedby="hint-{key}" translate="no"
 spellcheck="false" autocapitalize="off" autocomplete="off" autocorrect="off"
>{source}</textarea>
<div class="exercise-toolbar">
<button name="run" type="submit">{run}</button>
<button name="stop" type="button" aria-disabled="true">{stop}</button>
<button name="restore" type="button">{reset}</button>
<span role="status"></span>
</div>
<div class="exercise-hint" id="hint-{key}">{hint}</div>
<div class="exercise-output" role="group" aria-label="{output}" tabindex="0" hidden>\
</div>
<div class="exercise-verdict"></div>
</form>"""


def find_exercise_cells(doctree: nodes.document) -> list[nodes.container]:
    containers = doctree.findall(nodes.container)
    return [node for node in containers if "tag_browser-exercise" in node["classes"]]


def render_form(source: str, key: str, catalog: Mapping[str, str]) -> str:
    labels = {name: escape(label.translate(catalog)) for name, label in LABELS.items()}
    return FORM.format(source=escape(source), key=escape(key), **labels)


def add_editors(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if not app.config.browser_exercise_npm:
        return
    for index, cell in enumerate(find_exercise_cells(doctree)):
        # The reader's code is saved under the label of the exercise above the cell.
        previous = cell.previous_sibling()
        key = (previous and previous.get("label")) or str(index)
        source = next(cell.findall(nodes.literal_block)).astext()
        markup = render_form(source, key, app.config.browser_exercise_catalog)
        cell += nodes.raw(text=markup, format="html")


def translate_verdicts(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    catalog = app.config.browser_exercise_catalog
    for node in list(doctree.findall(nodes.raw)):
        if catalog and node.astext().startswith(f'<div class="{VERDICT_CLASS}"'):
            node[:] = [nodes.Text(translate_html(node.astext(), catalog))]


def record_exercise_page(app: Sphinx, doctree: nodes.document) -> None:
    if find_exercise_cells(doctree):
        app.env.metadata[app.env.docname]["has_browser_exercises"] = True


def needs_assets(app: Sphinx, page: str) -> bool:
    has_exercises = "has_browser_exercises" in app.env.metadata.get(page, {})
    return has_exercises and bool(app.config.browser_exercise_npm)


def link_assets(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    if needs_assets(app, page):
        app.add_css_file("exercises/exercises.css")
        app.add_js_file("exercises/exercises.js", type="module")


def write_python_archive(path: Path) -> None:
    """Write the checker as a package `gumbel_trick` that does not import torch."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(ASSET_DIRECTORY / "run_cell.py", "run_cell.py")
        archive.writestr(
            "gumbel_trick/__init__.py",
            "from .diagnostics.numpy_checker.check import check_sampler\n",
        )
        for module in sorted(Path(numpy_checker.__file__).parent.glob("*.py")):
            archive.write(module, module.relative_to(module.parents[3]))


def write_assets(app: Sphinx, env: object) -> None:
    if app.builder.format != "html":
        return
    if not any(needs_assets(app, page) for page in app.env.metadata):
        return
    static_directory = Path(app.outdir) / "_static"
    directory = static_directory / "exercises"
    directory.mkdir(parents=True, exist_ok=True)
    for pattern in ("*.js", "*.css"):
        for path in ASSET_DIRECTORY.glob(pattern):
            shutil.copy(path, directory)
    write_python_archive(directory / "python.zip")

    runtime_root = app.config.browser_exercise_runtime_root
    config = {
        "runtimeUrl": f"../../{runtime_root or '.'}/_static/{RUNTIME_NAME}/",
        "wheel": WHEEL_NAME,
        "catalog": app.config.browser_exercise_catalog,
    }
    (directory / "config.json").write_text(json.dumps(config))
    if not runtime_root:
        runtime = static_directory / RUNTIME_NAME
        cache = Path(app.outdir).parent / ".download_cache"
        install_runtime(app.config.browser_exercise_npm, cache, runtime)
        shutil.copytree(
            ASSET_DIRECTORY / "licenses", runtime / "licenses", dirs_exist_ok=True
        )


def setup(app: Sphinx) -> None:
    npm = shutil.which("npm") or ""
    if not npm:
        logging.getLogger(__name__).info("npm not found: omitting the Run buttons")
    # A change in any of these values makes Sphinx write every page again.
    app.add_config_value("browser_exercise_npm", npm, "html")
    app.add_config_value("browser_exercise_catalog", {}, "html")
    app.add_config_value("browser_exercise_runtime_root", "", "html")
    app.connect("doctree-read", record_exercise_page)
    app.connect("env-updated", write_assets)
    app.connect("doctree-resolved", add_editors)
    app.connect("doctree-resolved", translate_verdicts)
    app.connect("html-page-context", link_assets)
