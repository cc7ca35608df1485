"""Show the package's real source in a notebook or a page of the book."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

Definition = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True, repr=False)
class Source:
    """Python code that Jupyter and the book highlight in their own theme."""

    code: str

    def __repr__(self) -> str:
        return self.code

    def _repr_html_(self) -> str:
        # Classes, not colors: JupyterLab and the book each style them for the theme.
        return highlight(self.code, PythonLexer(), HtmlFormatter())


def show_source(*objects: Callable[..., object]) -> Source:
    """Return the source of functions or classes, with one-line docstrings.

    The decorator ``fx_leaf`` is omitted, as it affects only tracing.

    Args:
        *objects: Functions or classes defined in Python files.

    Returns:
        The code, which displays itself when it is the last line of a cell.

    Raises:
        TypeError: If there is no object, or one is not written in Python.

    Example:
        >>> import textwrap
        >>> "def dedent(text):" in show_source(textwrap.dedent).code
        True
    """
    if not objects:
        raise TypeError("show_source needs at least one function or class")
    sources = (textwrap.dedent(inspect.getsource(definition)) for definition in objects)
    return Source("\n\n\n".join(map(_abridge_source, sources)))


def _abridge_source(code: str) -> str:
    """Shorten the docstrings in ``code``, and remove the decorator ``fx_leaf``."""
    lines = code.splitlines()
    replacements: list[tuple[ast.stmt | ast.expr, list[str]]] = []
    for node in ast.walk(ast.parse(code)):
        if not isinstance(node, Definition):
            continue
        if docstring := ast.get_docstring(node):
            indent = lines[node.body[0].lineno - 1][: node.body[0].col_offset]
            summary = f'{indent}"""{docstring.splitlines()[0]}"""'
            replacements.append((node.body[0], [summary]))
        replacements.extend(
            (decorator, [])
            for decorator in node.decorator_list
            if ast.unparse(decorator) == "fx_leaf"
        )
    # From the bottom up, so that an edit does not shift the remaining line numbers.
    for node, new_lines in sorted(replacements, key=lambda pair: -pair[0].lineno):
        lines[node.lineno - 1 : node.end_lineno] = new_lines
    return "\n".join(lines)
