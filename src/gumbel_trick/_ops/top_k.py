"""Center logits from which k classes are drawn."""

import math

import torch
from torch import Tensor
from torch.nn.functional import hardshrink

from .._compat import supports_float64
from .._validation import (
    MASK_LEVELS,
    cast,
    check_row_maxima,
    get_working_dtype,
    is_within,
    raise_if_any,
    raises_on_invalid,
)
from .masks import MODERATE_LIMIT, replace_masks, split_row_max, zero_masks

# Gaps above this exceed the range of the noise, so clamping them keeps the order.
_MAX_GAP = 1e5


def center_top_k_logits(logits: Tensor, k: int, dim: int) -> Tensor:
    """`center_logits`, but a row's k-th largest logit is the one that must be small."""
    dtype, level = get_working_dtype(logits.dtype), MASK_LEVELS[logits.dtype]
    if is_within(logits, MODERATE_LIMIT):
        return cast(logits, dtype)
    top = cast(logits.detach().topk(k, dim).values, dtype)
    row_max = top.amax(dim, keepdim=True)
    check_row_maxima(row_max, logits.dtype, dim)
    _, offset = split_row_max(row_max, logits.dtype)
    kth = top.amin(dim, keepdim=True) - offset
    if raises_on_invalid(logits):
        _raise_if_too_few(kth <= level, k, dim)
    kth = torch.threshold(kth, level, math.nan)
    # The factor is NaN in an invalid row, so that its gradient is NaN too.
    h = replace_masks(logits, offset + (kth - kth)) * (kth - kth + 1)
    return h - hardshrink(kth, MODERATE_LIMIT)


def center_ranking_logits(
    logits: Tensor, k: int, dim: int, *, allow_short_rows: bool
) -> Tensor:
    """Check the rows, and return logits on which noise decides each of k ranks.

    No single shift makes all of (1e8, 1e8, 0, 0) small. So the wide gaps among the k
    largest logits are narrowed, in float64.
    """
    if is_within(logits, MODERATE_LIMIT):
        return logits
    h = replace_masks(logits)
    top, indices = h.topk(k, dim)
    row_max = top.amax(dim, keepdim=True)
    row_max = zero_masks(row_max) if allow_short_rows else row_max
    check_row_maxima(row_max, h.dtype, dim, returns_indices=True)
    if not allow_short_rows:
        _raise_if_too_few(top == -math.inf, k, dim)
    if is_within(zero_masks(top), 8 * MODERATE_LIMIT):
        return h
    if not supports_float64(h.device):
        h, top, indices = h.cpu(), top.cpu(), indices.cpu()
    top = top.double()
    gaps = top.diff(dim=dim, prepend=top.narrow(dim, 0, 1))
    narrowed = torch.where(top > -math.inf, gaps.clamp(min=-_MAX_GAP).cumsum(dim), top)
    # The other classes keep their distance from the k-th, or are masks if it is one.
    kth, narrowed_kth = (x.amin(dim, keepdim=True) for x in (top, narrowed))
    return ((h - zero_masks(kth)) + narrowed_kth).scatter(dim, indices, narrowed)


def _raise_if_too_few(flags: Tensor, k: int, dim: int) -> None:
    # Formatting a symbolic k would compile one graph for each of its values.
    name = "k" if torch.compiler.is_compiling() else f"k={k}"
    raise_if_any(flags, dim, f"of logits has fewer than {name} unmasked classes")
