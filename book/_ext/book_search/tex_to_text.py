"""Approximate an inline TeX formula in Unicode, for search excerpts."""

import re
import unicodedata

from docutils.utils.math import tex2unichar

SYMBOLS = {
    **tex2unichar.mathalpha,
    **tex2unichar.mathbin,
    **tex2unichar.mathclose,
    **tex2unichar.mathop,
    **tex2unichar.mathopen,
    **tex2unichar.mathord,
    **tex2unichar.mathrel,
    **dict.fromkeys([",", ";", ":", "quad", "qquad", "operatorname"], " "),
    **dict.fromkeys(["|", "lVert", "rVert"], "‖"),
    **dict.fromkeys(["lvert", "rvert", "mid"], "|"),
}
FORMATTING = re.compile(r"!|[Bb]igg?[lr]?|left|right|math\w+|text\w*|boldsymbol")
ACCENTS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303"}
SCRIPTS = {
    "^": dict(zip("0123456789+-niT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱᵀ", strict=True)),
    "_": dict(zip("0123456789+-ijkmnt", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₘₙₜ", strict=True)),
}


def parenthesize(text: str) -> str:
    return text if text.isalnum() else f"({text})"


def consume_argument(tokens: list[str]) -> str:
    while tokens and tokens[0].isspace():
        del tokens[0]
    return consume_atom(tokens).strip() if tokens else ""


def consume_atom(tokens: list[str]) -> str:
    """Remove one group, command or character from ``tokens`` and return its text."""
    match token := tokens.pop(0):
        case "{":
            text = ""
            while tokens and tokens[0] != "}":
                text += consume_atom(tokens)
            del tokens[:1]
            return text
        case "^" | "_":
            script = consume_argument(tokens)
            if set(script) <= SCRIPTS[token].keys():
                return "".join(SCRIPTS[token][character] for character in script)
            return token + parenthesize(script)
        case r"\frac" | r"\tfrac" | r"\dfrac":
            return "/".join(parenthesize(consume_argument(tokens)) for _ in range(2))
        case r"\binom":
            return f"C({consume_argument(tokens)}, {consume_argument(tokens)})"
        case r"\sqrt":
            return "√" + parenthesize(consume_argument(tokens))
        case _ if not token.startswith("\\"):
            return token
    command = token[1:]
    if command in ACCENTS:
        return consume_argument(tokens) + ACCENTS[command]
    if FORMATTING.fullmatch(command):
        return ""
    # A command with no symbol, such as \log, keeps its name.
    return unicodedata.normalize("NFKC", SYMBOLS.get(command, command))


def convert_tex_to_text(tex: str) -> str:
    tokens = re.findall(r"\\[A-Za-z]+|\\.|.", "{" + tex + "}", re.DOTALL)
    return " ".join(consume_atom(tokens).split()).replace("( ", "(")
