"""Convert the book's MyST to the Markdown that JupyterLab renders with no extension."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from textwrap import indent

from markdown_it.token import Token

from .myst_tokens import PARSER, parse_blocks

INTERNAL_URL = re.compile(r"(?:(?P<page>[\w-]+)\.md|(?=#))#?(?P<fragment>.*)")
NUMBERED_DIRECTIVE = re.compile(r"exercise|prf:(?!proof)\w+")
ADMONITIONS = {"admonition", "important", "note", "seealso", "tip", "warning"}

type LinkResolver = Callable[[str, str], str]
type DirectiveRenderer = Callable[[str], str]


class MarkdownConverter:
    """Convert the Markdown cells of the page at ``path``, in order.

    ``resolve_link(page, fragment)`` returns the URL of a link within the book, and
    ``renderers`` maps the name of a further directive to a function of its body.
    """

    def __init__(
        self,
        path: Path,
        resolve_link: LinkResolver,
        renderers: dict[str, DirectiveRenderer],
    ) -> None:
        self.path, self.resolve_link, self.renderers = path, resolve_link, renderers
        chapter = re.match(r"\d+", path.stem)
        self.number_prefix = f"{int(chapter[0])}." if chapter else ""
        self.counts: Counter[str] = Counter()

        # A reference may precede its target, so number every label first.
        self.references: dict[str | None, str] = {}
        for token in parse_blocks(path.read_text(), recursive=True):
            if token.type == "math_block_label":
                self.references[token.info] = f"({self.allocate_number('equation')})"
            elif NUMBERED_DIRECTIVE.fullmatch(token.tag):
                self.references[token.meta.get("label")] = self.allocate_name(token.tag)
        self.counts.clear()

    def allocate_number(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{self.number_prefix}{self.counts[kind]}"

    def allocate_name(self, kind: str) -> str:
        """Return the next name of this ``kind``, such as "Theorem 5.1"."""
        return f"{kind.removeprefix('prf:').title()} {self.allocate_number(kind)}"

    def convert(self, text: str) -> str:
        """Replace the source lines of each MyST token, and keep all other lines."""
        lines = [f"{line}\n" for line in text.split("\n")]
        for token in parse_blocks(text):
            start, end = token.map or (0, 0)
            source = "".join(lines[start:end])
            prefix = source[: source.find(token.markup)]
            match token.type:
                case "inline" if source:
                    markdown = self.convert_inline(source)
                case "directive":
                    markdown = indent(f"\n{self.convert_directive(token)}\n\n", prefix)
                case "math_block" | "math_block_label":
                    markdown = f"{prefix}{self.convert_math(token)}\n"
                case "dt_open":  # With no newline, the term joins its ": definition".
                    markdown = f"- **{self.convert_inline(lines[start].strip())}**"
                    end += 1 if lines[start + 1].strip() else 2
                case "myst_target":
                    markdown = ""
                case _:
                    continue
            lines[start:end] = [markdown] + [""] * (end - start - 1)
        return re.sub(r"\n{3,}", "\n\n", "".join(lines)).strip()

    def convert_directive(self, token: Token) -> str:
        name = token.tag
        if name in self.renderers:
            return self.renderers[name](token.content)
        if name == "include":
            return self.convert((self.path.parent / token.info).read_text())
        title = self.convert_inline(token.info)
        if is_numbered := NUMBERED_DIRECTIVE.fullmatch(name):
            title = self.allocate_name(name) + (f" ({title})" if title else "")
        body = self.convert(token.content)
        if is_numbered or name in ADMONITIONS:
            markdown = f"**{title or name.capitalize()}**\n\n{body}"
            return indent(markdown, "> ", lambda line: True)
        if name == "prf:proof":
            before = " " if re.match(r"[^\W\d]", body) else "\n\n"
            after = " " if body.endswith(".") else "\n\n"
            return f"**Proof.**{before}{body}{after}∎"
        if name == "dropdown":
            summary = f"<summary>\n\n{title}\n\n</summary>"
            return f"<details>{summary}\n\n{body}\n\n</details>"
        if name == "solution":
            return body
        raise ValueError(f"{self.path.name}: no Markdown form for directive {name}")

    def convert_inline(self, text: str) -> str:
        parts = []
        for token in PARSER.parseInline(text)[0].children:
            match token.type:
                case "code_inline":
                    padding = " " if "`" in token.content else ""
                    parts += token.markup, padding, token.content, padding, token.markup
                case "math_inline":
                    parts.append(self.convert_math(token))
                case "myst_role":
                    parts.append(self.convert_role(token.meta["name"], token.content))
                case "link_open":
                    parts.append("[")
                    url = token.attrs["href"]
                    if link := INTERNAL_URL.fullmatch(url):
                        page = link["page"] or self.path.stem
                        url = self.resolve_link(page, link["fragment"])
                case "link_close":
                    parts.append(f"]({url})")
                case _:  # Text, or a backslash escape, whose source is its markup.
                    parts.append(token.markup or token.content)
        return "".join(parts)

    def convert_math(self, token: Token) -> str:
        # In a block quote, each further line would put a ">" into the formula.
        tex = re.sub(r"\s+", " ", token.content)
        if token.type == "math_block_label":
            tex += rf"\tag{{{self.references[token.info].strip('()')}}} "
        return f"{token.markup}{tex}{token.markup}"

    def convert_role(self, role: str, target: str) -> str:
        if explicit := re.fullmatch(r"(.+?) *<[^<>]+>", target, re.DOTALL):
            return explicit[1]
        if target not in self.references:
            raise ValueError(
                f"{self.path.name}: {{{role}}}`{target}` must name an equation, "
                "theorem or exercise on the same page; otherwise use a Markdown link"
            )
        return self.references[target]
