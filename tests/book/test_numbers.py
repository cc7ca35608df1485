"""Each decimal or percentage in the prose is printed by a cell, or is in its code."""

import re
from copy import copy
from decimal import Decimal

import pytest
from bs4 import BeautifulSoup
from built_book import NOTEBOOKS, parse_article

# Not part of a name, nor of a version such as 2.13.0.
NUMBER = re.compile(r"(?<![\d.])(\d*\.?\d+(?:e[-+]?\d+)?)(?!\.?\d)\s?(\\?%)?")
NOT_PROSE = ".cell, .caption-number, .section-number, .eqno, a, pre, code"


def parse_numbers(text):
    """Return (text, value) pairs. A Decimal value keeps the precision of its text."""
    text = re.sub(r"\s*\\times\s*10\^\{?(-?\d+)\}?", r"e\1", text)
    return [
        (match[0].strip(), Decimal(match[1]).scaleb(-2 if match[2] else 0))
        for match in NUMBER.finditer(text)
    ]


def rounds_to(value, quoted):
    return abs(value - quoted) <= Decimal("0.5").scaleb(quoted.as_tuple().exponent)


def find_uncomputed_numbers(page):
    cells = page.select(".cell pre, .cell_output table")
    # Highlighting splits a listing into spans, but only a table needs spaces between.
    texts = [cell.get_text(" " if cell.name == "table" else "") for cell in cells]
    computed = [value for text in texts for _, value in parse_numbers(text)]
    cited = page.select("p:has(a[href*='bibliography.html#'])")
    for element in cited + page.select(NOT_PROSE):
        element.extract()
    return [
        number_text
        for number_text, quoted in parse_numbers(page.get_text(" "))
        if re.search("[.%]", number_text)
        and not any(rounds_to(value, quoted) for value in computed)
    ]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_quoted_numbers_are_computed(name):
    assert find_uncomputed_numbers(copy(parse_article(name))) == []


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        (r"0.24, 24%, 24.0\% and 3.5 \times 10^{-8}, for 7 classes in 2.13.0.", []),
        (r"It is 0.25. Or 23%, or 0.2400, or 3.5.", ["0.25", "23%", "0.2400", "3.5"]),
        ("101.5, say <a href='bibliography.html#Jang2017'>Jang et al.</a>", []),
    ],
)
def test_only_uncomputed_numbers_are_reported(prose, expected):
    html = f"<p>{prose}</p><div class='cell'><pre>0.2396 3.507e-08</pre></div>"
    assert find_uncomputed_numbers(BeautifulSoup(html, "html.parser")) == expected
