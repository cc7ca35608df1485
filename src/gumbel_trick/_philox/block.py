"""Philox4x64-10, the counter-based generator of Salmon et al. (2011).

Torch has no unsigned 64-bit arithmetic, so a word is an int64 with the same bits.
Sums and products wrap around, as unsigned ones do.
"""

from collections.abc import Sequence
from typing import Any

# An int64 tensor or NumPy array. This module uses only operators that both have.
type Words = Any

_ROUND_COUNT = 10
_MULTIPLIERS = 0xD2E7470EE14C6C93, 0xCA5A826395121157
_KEY_INCREMENTS = 0x9E3779B97F4A7C15 - 2**64, 0xBB67AE8584CAA73B - 2**64
_LOW_HALF = 2**32 - 1


def compute_philox_block(counter: Sequence[Words], key: Sequence[Words]) -> list[Words]:
    """Return four random words for a counter of four words and a key of two."""
    (c0, c1, c2, c3), (k0, k1) = counter, key
    for _ in range(_ROUND_COUNT):
        high0, low0 = _multiply_wide(c0, _MULTIPLIERS[0])
        high2, low2 = _multiply_wide(c2, _MULTIPLIERS[1])
        c0, c1, c2, c3 = high2 ^ c1 ^ k0, low2, high0 ^ c3 ^ k1, low0
        k0, k1 = k0 + _KEY_INCREMENTS[0], k1 + _KEY_INCREMENTS[1]
    return [c0, c1, c2, c3]


def _multiply_wide(word: Words, multiplier: int) -> tuple[Words, Words]:
    """Return the high and low words of the unsigned product, for multiplier >= 2^63."""
    a, b = _get_high_half(word), word & _LOW_HALF
    c, d = multiplier >> 32, multiplier & _LOW_HALF
    # (a 2^32 + b)(c 2^32 + d) by long multiplication. No sum exceeds 64 bits.
    first = a * d + _get_high_half(b * d)
    second = b * c + (first & _LOW_HALF)
    high = a * c + _get_high_half(first) + _get_high_half(second)
    return high, word * (multiplier - 2**64)


def _get_high_half(word: Words) -> Words:
    return (word >> 32) & _LOW_HALF
