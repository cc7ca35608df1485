"""Map other spellings and the names of symbols to the words that the book uses."""

import re
import unicodedata
from collections import defaultdict

# Each pair is a pattern and its replacement, from UK to US spelling and back.
SPELLING_RULES = [
    (r"(?<=\w{3}[iy])s(?=e|ation|ing|able)", "z"),
    (r"(?<=\w{3}[iy])z(?=e|ation|ing|able)", "s"),
    (r"(?<=\w{3})our", "or"),
    (r"(?<=[a-z]t)re(?=s?$)", "er"),
    (r"(?<=[a-z]t)red$", "ered"),
    (r"(?<=\w{2}e)ll(?=ed|ing)", "l"),
    (r"^grey", "gray"),
    (r"(?<=paramet)er(?=i[sz])", "r"),
]
SYMBOL_MEANINGS = {"τ": "temperature", "tau": "temperature"}


def list_spellings(word: str) -> set[str]:
    """Return ``word`` and its other spellings. A Greek letter is spelled by name."""
    if re.fullmatch(r"[\u03b1-\u03c9]", word):
        name = unicodedata.name(word).split()[-1].lower()
        return {word, name.replace("lamda", "lambda")}
    spellings = {word}
    for pattern, replacement in SPELLING_RULES:
        spellings |= {re.sub(pattern, replacement, each) for each in spellings}
    return spellings


def build_aliases(text: str) -> dict[str, list[str]]:
    """Map each query word to the other words of ``text`` that it should also find."""
    words = set(re.findall(r"[^\W\d_]+", text.lower()))
    aliases = defaultdict(set)
    for word in words:
        for spelling in list_spellings(word) - {word}:
            aliases[spelling].add(word)
            if spelling in words:
                aliases[word].add(spelling)
    for symbol, meaning in SYMBOL_MEANINGS.items():
        if meaning in words:
            aliases[symbol].add(meaning)
    return {word: sorted(aliases[word]) for word in sorted(aliases)}
