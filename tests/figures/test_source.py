import pytest
from bs4 import BeautifulSoup

from gumbel_trick.figures.source import show_source


class Example:
    """A class.

    Its details.
    """

    def method(self):
        """A method.

        Its details.
        """
        return "</script><b>"  # A comment.


def test_only_docstrings_are_shortened():
    assert repr(show_source(Example)).splitlines() == [
        "class Example:",
        '    """A class."""',
        "",
        "    def method(self):",
        '        """A method."""',
        '        return "</script><b>"  # A comment.',
    ]


def test_only_the_tracing_decorator_is_omitted():
    def fx_leaf(function):
        return function

    @fx_leaf
    @staticmethod
    def formula():
        return 1

    assert show_source(formula).code == "@staticmethod\ndef formula():\n    return 1"


def test_objects_are_ordered_and_dedented():
    code = show_source(Example.method, Example).code
    assert code.startswith("def method(self):")
    assert code.endswith("\n\n\n" + show_source(Example).code)


def test_html_is_highlighted_and_escaped():
    source = show_source(Example)
    html = BeautifulSoup(source._repr_html_(), "html.parser")
    assert html.text.strip() == source.code
    assert html.select_one(".highlight .k").text == "class"


@pytest.mark.parametrize("objects", [(), (len,), ("gumbel_max",)])
def test_non_python_objects_are_rejected(objects):
    with pytest.raises(TypeError):
        show_source(*objects)
