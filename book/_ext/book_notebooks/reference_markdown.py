"""Render as Markdown what Sphinx generates: the bibliography and the API entries."""

import inspect
import pkgutil
import re
from pathlib import Path
from textwrap import dedent

from pybtex.database.input.bibtex import Parser
from pybtex.style.formatting.plain import Style

AUTODOC_DIRECTIVE = re.compile(
    r"^\.\. (?P<kind>currentmodule|auto\w+):: (?P<name>[\w.]+).*"
    r"(?:\n +:members:(?P<members>.*))?",
    re.MULTILINE,
)
DOCSTRING_SECTION = re.compile(r"^([A-Z][\w ]+):\n((?:(?:    .*)?(?:\n|\Z))+)", re.M)


def render_bibliography(paths: list[Path]) -> str:
    """Give each entry its key as a heading, which is the target of a citation."""
    entries = Style().format_bibliography(Parser().parse_files(paths))
    return "\n\n".join(
        f"### {entry.key}\n\n{entry.text.render_as('markdown')}" for entry in entries
    )


def render_docstring_section(section: re.Match[str]) -> str:
    title, body = section[1], dedent(section[2]).strip()
    if title.startswith("Example"):
        body = f"```python\n{body}\n```"
    else:
        body = re.sub(r"^(\*{0,2}\w+):", r"- `\1`:", body, flags=re.MULTILINE)
    return f"**{title}**\n\n{body}\n\n"


def render_entry(heading: str, name: str, documented: object) -> str:
    signature = ""
    if callable(documented):
        parameters = inspect.signature(documented).parameters.values()
        untyped = [each.replace(annotation=each.empty) for each in parameters]
        signature = f"```python\n{name}{inspect.Signature(untyped)}\n```\n\n"
    docstring = re.sub(r":\w+:`~?", "`", inspect.getdoc(documented) or "")
    body = DOCSTRING_SECTION.sub(render_docstring_section, docstring)
    return f"{heading} {name}\n\n{signature}{body}"


class AutodocRenderer:
    """Render the ``eval-rst`` blocks of one page, remembering its ``currentmodule``."""

    def __init__(self) -> None:
        self.module_prefix = ""

    def __call__(self, rst: str) -> str:
        entries = []
        for directive in AUTODOC_DIRECTIVE.finditer(rst):
            name, members = directive["name"], directive["members"]
            if directive["kind"] == "currentmodule":
                self.module_prefix = f"{name}."
                continue
            prefix = "" if name.startswith("gumbel_trick.") else self.module_prefix
            documented = pkgutil.resolve_name(prefix + name)
            entries.append(render_entry("###", name, documented))
            if members is None:
                continue
            for member in re.findall(r"\w+", members) or vars(documented):
                value = getattr(documented, member, None)
                is_code = inspect.isfunction(value) or isinstance(value, property)
                if is_code and not member.startswith("_"):
                    entries.append(render_entry("####", f"{name}.{member}", value))
        return "\n\n".join(entries)
