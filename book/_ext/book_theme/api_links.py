"""Link each inline code span that names a documented function or class to its entry."""

import re
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode

# `name` or `name(arguments)`. `F.gumbel_softmax` matches, but has no entry.
NAME_OR_CALL = re.compile(r"(?P<name>[\w.]+)(?:\(.*\))?")
UNLINKABLE_ANCESTORS = (nodes.reference, nodes.title, addnodes.desc_signature)


def can_link(node: nodes.Element, target_id: str) -> bool:
    """Return False inside a link, a title, or the entry with id ``target_id``."""
    while (node := node.parent) is not None:
        if isinstance(node, UNLINKABLE_ANCESTORS):
            return False
        if isinstance(node, addnodes.desc) and target_id in node[0]["ids"]:
            return False
    return True


class LinkApiNames(SphinxPostTransform):
    default_priority = 20  # After explicit references are resolved.

    def run(self, **kwargs: Any) -> None:
        entries = {}
        for full_name, entry in self.env.get_domain("py").objects.items():
            if not entry.aliased and entry.objtype != "module":
                short_name = re.sub(r"^(?:[a-z_]+\.)+", "", full_name)
                entries[full_name] = entries[short_name] = entry
        for literal in list(self.document.findall(nodes.literal)):
            match = NAME_OR_CALL.fullmatch(literal.astext())
            entry = match and entries.get(match["name"])
            if entry and can_link(literal, entry.node_id):
                link = make_refnode(
                    self.app.builder,
                    self.env.docname,
                    entry.docname,
                    entry.node_id,
                    literal.deepcopy(),
                )
                literal.parent.replace(literal, link)


def setup(app: Sphinx) -> None:
    app.add_post_transform(LinkApiNames)
