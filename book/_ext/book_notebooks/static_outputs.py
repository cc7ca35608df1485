"""Remove the outputs that need a kernel: widget state and progress bars."""

from docutils import nodes
from myst_nb.core.render import WIDGET_VIEW_MIMETYPE
from sphinx.application import Sphinx


def remove_kernel_widgets(app: Sphinx, doctree: nodes.document) -> None:
    # This is internal to myst-nb, which is why its version is pinned.
    app.env.nb_metadata[app.env.docname].pop("js_files", None)
    for output in list(doctree.findall(nodes.container)):
        if output.get("nb_element") == "mime_bundle":
            mime_types = {child["mime_type"] for child in output}
            if WIDGET_VIEW_MIMETYPE in mime_types and "text/html" not in mime_types:
                output.parent.remove(output)


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", remove_kernel_widgets)
