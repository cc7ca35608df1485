import json

import pytest
from book_search.search_aliases import build_aliases
from book_search.tex_to_text import convert_tex_to_text
from built_book import get_site_directory


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\tau \to 0", "τ → 0"),
        (r"-\log(-\log u_k)", "-log(-log uₖ)"),
        (r"\operatorname{softmax}\bigl(\frac{h + g}{\tau}\bigr)", "softmax((h + g)/τ)"),
        (r"\mathbb{E}[y^2] \le e^{-\Delta_{w}}", "E[y²] ≤ e^(-Δ_w)"),
        (r"\tfrac12 \in \{0, \sqrt{6}\}", "1/2 ∈ {0, √6}"),
    ],
)
def test_tex_converts_to_readable_text(tex, expected):
    assert convert_tex_to_text(tex) == expected


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("reparameterization", "reparameterisation"),
        ("reparametrization", "reparameterisation"),
        ("optimiser", "optimizer"),
        ("colors", "colours"),
        ("centered", "centred"),
        ("modeling", "modelling"),
        ("lambda", "λ"),
    ],
)
def test_alias_maps_to_the_word_in_the_text(query, word):
    assert build_aliases(f"A {word}, here.")[query] == [word]


def test_symbol_and_its_name_find_the_same_words():
    aliases = json.loads((get_site_directory() / "pagefind/aliases.json").read_text())
    assert {"tau", *aliases["tau"]} == {"τ", *aliases["τ"]} >= {"temperature"}
