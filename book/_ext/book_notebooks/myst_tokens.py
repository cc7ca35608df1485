"""Parse MyST with markdown-it. Binder has no Sphinx, so this avoids myst-parser."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins import colon_fence, deflist, dollarmath, myst_blocks, myst_role

# Emphasis, entities and HTML stay text, so inline tokens convert back to their source.
PARSER = MarkdownIt().use(dollarmath.dollarmath_plugin).use(myst_role.myst_role_plugin)
PARSER.use(colon_fence.colon_fence_plugin).use(deflist.deflist_plugin)
PARSER.use(myst_blocks.myst_block_plugin)
PARSER.disable(["autolink", "emphasis", "entity", "html_inline", "image", "newline"])
PARSER.disable("text_join")
OPTION = re.compile(r":([\w-]+):(.*)\n")


def parse_blocks(text: str, recursive: bool = False) -> Iterator[Token]:
    """Yield the block tokens, and if ``recursive`` also those inside directives."""
    for token in PARSER.parse(text):
        if token.type.endswith("fence") and token.info.startswith("{"):
            # The name goes in tag, the argument in info, and the options in meta.
            token.tag, _, argument = token.info[1:].partition("}")
            token.type, token.info = "directive", argument.strip()
            while option := OPTION.match(token.content):
                token.meta[option[1]] = option[2].strip()
                token.content = token.content[option.end() :]
        yield token
        if recursive and token.type == "directive" and token.tag != "code-cell":
            yield from parse_blocks(token.content, recursive)
