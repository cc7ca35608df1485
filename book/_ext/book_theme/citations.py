"""Let ``[Jang et al. (2017)](bibliography.md#Jang2017)`` cite an entry by its key.

A plain link, unlike a ``{cite}`` role, also works in the notebooks made from a page.
"""

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode

BIBLIOGRAPHY = "book/bibliography"


class LinkCitations(SphinxPostTransform):
    # After the bibliography is filled, and before MyST resolves links.
    default_priority = 8

    def run(self) -> None:
        keys = {c.citation_id: c.key for c in self.env.get_domain("cite").citations}
        for entry in list(self.document.findall(nodes.citation)):
            _label, text = entry.children
            ids = [keys[entry["ids"][0]]]
            entry.parent.replace(
                entry, nodes.container("", text, ids=ids, classes=["citation"])
            )
        for link in list(self.document.findall(pending_xref)):
            key = link.get("reftargetid")
            if link["reftarget"] == BIBLIOGRAPHY and key in keys.values():
                reference = make_refnode(
                    self.app.builder, link["refdoc"], BIBLIOGRAPHY, key, link.children
                )
                link.replace_self(reference)


def setup(app: Sphinx) -> None:
    app.add_post_transform(LinkCitations)
