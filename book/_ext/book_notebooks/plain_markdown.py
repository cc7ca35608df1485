"""Convert the book's MyST to the Markdown that JupyterLab renders with no extension."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent, indent

# MyST requires a longer fence around a nested directive, so a backreference suffices.
BLOCK = re.compile(
    r"^(?P<indent> *)(?P<fence>:{3,}|`{3,})(?:\{(?P<name>[\w:-]+)\})?"
    r" *(?P<argument>.*)\n"
    r"(?P<options>(?: *:[\w-]+:.*\n)*)(?P<body>(?s:.*?))^(?P=indent)(?P=fence) *$",
    re.MULTILINE,
)
DISPLAY_MATH = re.compile(r"\$\$(?P<tex>[^$]+)\$\$(?: *\((?P<label>[\w-]+)\))?")
NUMBERED_DIRECTIVE = re.compile(
    r"\{(?:prf:(?!proof)|(?=exercise\}))(?P<kind>\w+)\}.*\n"
    r"(?: *:(?!label)[\w-]+:.*\n)*(?: *:label: *(?P<label>\S+))?"
)
INLINE = re.compile(
    r"\{(?P<role>[\w:]+)\}`(?P<target>[^`]+)`"
    r"|(?P<code>`[^`]+`)"
    r"|(?P<math>\$\$[^$]+\$\$(?: *\([\w-]+\))?|\$[^$]+\$)"
    r"|\]\((?=[\w-]+\.md|#)(?:(?P<page>[\w-]+)\.md)?(?:#(?P<fragment>[^)]+))?\)"
    r"|^(?P<target_line>\([\w-]+\)=\n)",
    re.MULTILINE,
)
DEFINITION = re.compile(r"^(?P<term>\S.*)\n: +(?P<definition>.*(?:\n  +.*)*)", re.M)
ADMONITIONS = {"admonition", "important", "note", "seealso", "tip", "warning"}

type LinkResolver = Callable[[str, str], str]
type DirectiveRenderer = Callable[[str], str]


def quote(title: str, body: str) -> str:
    return indent(f"**{title}**\n\n{body}", "> ", lambda line: True)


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
        text = path.read_text()
        self.references: dict[str, str] = {}
        for match in NUMBERED_DIRECTIVE.finditer(text):
            self.references[match["label"]] = self.allocate_name(match["kind"])
        labels = filter(None, (match["label"] for match in DISPLAY_MATH.finditer(text)))
        for index, label in enumerate(labels, start=1):
            self.references[label] = f"({self.number_prefix}{index})"
        self.counts.clear()

    def allocate_name(self, kind: str) -> str:
        """Return the next name of this ``kind``, such as "Theorem 5.1"."""
        self.counts[kind] += 1
        return f"{kind.capitalize()} {self.number_prefix}{self.counts[kind]}"

    def convert(self, text: str) -> str:
        parts, offset = [], 0
        for block in BLOCK.finditer(text):
            parts.append(self.convert_prose(text[offset : block.start()]))
            parts.append(self.convert_directive(block) if block["name"] else block[0])
            offset = block.end()
        parts.append(self.convert_prose(text[offset:]))
        return re.sub(r"\n{3,}", "\n\n", "".join(parts)).strip()

    def convert_directive(self, block: re.Match[str]) -> str:
        name, source = block["name"], dedent(block["body"])
        if name in self.renderers:
            return self.renderers[name](source)
        if name == "include":
            return self.convert((self.path.parent / block["argument"]).read_text())
        title = self.convert_prose(block["argument"])
        if numbered := NUMBERED_DIRECTIVE.match(f"{{{name}}}\n"):
            suffix = f" ({title})" if title else ""
            title = self.allocate_name(numbered["kind"]) + suffix
        body = self.convert(source)
        if numbered or name in ADMONITIONS:
            markdown = quote(title or name.capitalize(), body)
        elif name == "prf:proof":
            before = " " if re.match(r"[^\W\d]", body) else "\n\n"
            after = " " if body.endswith(".") else "\n\n"
            markdown = f"**Proof.**{before}{body}{after}∎"
        elif name == "dropdown":
            markdown = (
                f"<details><summary>\n\n{title}\n\n</summary>\n\n{body}\n\n</details>"
            )
        elif name == "solution":
            markdown = body
        else:
            raise ValueError(f"{self.path.name}: no Markdown form for directive {name}")
        return indent(f"\n{markdown}\n", block["indent"])

    def convert_prose(self, text: str) -> str:
        text = DEFINITION.sub(r"- **\g<term>**: \g<definition>", text)
        return INLINE.sub(self.convert_inline, text)

    def convert_inline(self, match: re.Match[str]) -> str:
        if match["code"]:
            return match[0]
        if match["target_line"]:
            return ""
        if match["role"]:
            return self.convert_role(match["role"], match["target"])
        if match["math"]:
            # In a block quote, each further line would put a ">" into the formula.
            tex = " ".join(match[0].split())
            display = DISPLAY_MATH.fullmatch(tex)
            if display and display["label"]:
                number = self.references[display["label"]].strip("()")
                return rf"$${display['tex']}\tag{{{number}}} $$"
            return tex
        page = match["page"] or self.path.stem
        return f"]({self.resolve_link(page, match['fragment'] or '')})"

    def convert_role(self, role: str, target: str) -> str:
        if explicit := re.fullmatch(r"(.+?) *<[^<>]+>", target, re.DOTALL):
            return explicit[1]
        if target not in self.references:
            raise ValueError(
                f"{self.path.name}: {{{role}}}`{target}` must name an equation, "
                "theorem or exercise on the same page; otherwise use a Markdown link"
            )
        return self.references[target]
