"""Logits from which k classes are drawn."""

import math

import torch
from torch import Tensor

from .._compat import is_known, supports_float64
from .checks import is_within, raise_if_any
from .logits import (
    MODERATE_LIMIT,
    check_row_maxima,
    check_rows,
    raises_on_invalid,
    replace_masks,
    shift_logits,
    zero_masks,
)
from .parameters import as_integer

# No noise crosses a gap this wide.
_MAX_GAP = 1e5


def as_k(k: int, logits: Tensor, dim: int) -> int:
    """Return `k` as an integer from 1 to the number of classes."""
    k = as_integer(k, "k", minimum=1)
    if is_known(k > logits.shape[dim]):
        raise ValueError(
            f"k={k} is more than the {logits.shape[dim]} classes of logits"
        )
    return k


def prepare_top_k_logits(logits: Tensor, k: int, dim: int) -> Tensor:
    """Check the rows, and center them on their k-th largest logit."""
    if not check_rows(logits, dim):
        return logits
    h = shift_logits(logits, dim, k)
    if raises_on_invalid(logits):
        _raise_if_too_few(h.narrow(dim, 0, 1).isnan(), k, dim)
    return h


def prepare_ranking_logits(
    logits: Tensor, k: int, dim: int, *, allow_too_few: bool
) -> Tensor:
    """Check the rows, and return logits on which noise decides each of k ranks.

    No single shift makes all of (1e8, 1e8, 0, 0) small. So the wide gaps among the k
    largest logits are narrowed, in float64.
    """
    if is_within(logits, MODERATE_LIMIT):
        return logits
    h = replace_masks(logits)
    level = None if allow_too_few else -math.inf
    check_row_maxima(h.amax(dim, keepdim=True), dim, "logits", level)
    top, indices = h.topk(k, dim)
    if not allow_too_few:
        _raise_if_too_few(top == -math.inf, k, dim)
    if is_within(zero_masks(top), 8 * MODERATE_LIMIT):
        return h
    if not supports_float64(h.device):
        h, top, indices = h.cpu(), top.cpu(), indices.cpu()
    top = top.double()
    gaps = top.diff(dim=dim, prepend=top.narrow(dim, 0, 1))
    narrowed = torch.where(top > -math.inf, gaps.clamp(min=-_MAX_GAP).cumsum(dim), top)
    # The other classes keep their distance from the k-th, or are masks as it is.
    others = (h - zero_masks(top.narrow(dim, k - 1, 1))) + narrowed.narrow(
        dim, k - 1, 1
    )
    return others.scatter(dim, indices, narrowed)


def _raise_if_too_few(flags: Tensor, k: int, dim: int) -> None:
    raise_if_any(flags, dim, f"of logits has fewer than k={k} unmasked classes")
