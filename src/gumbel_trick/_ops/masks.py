"""Masks, and the shift that keeps large logits from rounding the noise away."""

import math

import torch
from torch import Tensor
from torch.nn.functional import hardshrink

from .._compat import is_exporting, is_plain_eager
from .._validation import (
    MASK_LEVELS,
    cast,
    check_row_maxima,
    get_working_dtype,
    is_within,
    raise_if_any,
    raises_on_invalid,
)

#: Below this magnitude, a logit plus noise loses only a few bits to rounding.
MODERATE_LIMIT = 32.0


def center_logits(
    logits: Tensor, dim: int, name: str = "logits", *, returns_indices: bool = False
) -> Tensor:
    """Check the rows, and return logits of the same distribution, ready for noise.

    The result is in the working dtype. Masks become -inf, invalid rows become NaN, and
    a large row maximum is subtracted: at 1e8, float32 would round the noise away.
    """
    dtype = get_working_dtype(logits.dtype)
    if is_within(logits, MODERATE_LIMIT):
        return cast(logits, dtype)
    row_max = cast(logits.detach().amax(dim, keepdim=True), dtype)
    if is_within(row_max, MODERATE_LIMIT):
        return replace_masks(logits)
    check_row_maxima(row_max, logits.dtype, dim, name, returns_indices=returns_indices)
    unmasked_max, offset = split_row_max(row_max, logits.dtype)
    h = replace_masks(logits, offset)
    # Moderate rows are not shifted, so that no row's result depends on another row.
    shift = hardshrink(unmasked_max, MODERATE_LIMIT)
    return h.sub_(shift) if is_plain_eager(h) else h - shift


def mask_logits(logits: Tensor, dim: int) -> Tensor:
    """`center_logits` with no shift of a valid row, which would round small logits."""
    row_max = logits.detach().amax(dim, keepdim=True)
    row_max = cast(row_max, get_working_dtype(logits.dtype))
    check_row_maxima(row_max, logits.dtype, dim)
    return replace_masks(logits, split_row_max(row_max, logits.dtype)[1])


def split_row_max(row_max: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Return `row_max` with masks as 0, and the offset that is left.

    The offset moves a padding row, whose maximum is a finite mask of `dtype`, to 0.
    It makes an invalid row NaN, and is 0 for any other.
    """
    unmasked_max = torch.threshold(row_max, MASK_LEVELS[dtype], 0.0)
    return unmasked_max, row_max - unmasked_max


def replace_masks(logits: Tensor, offset: Tensor | None = None) -> Tensor:
    """Return `logits - offset` as a new tensor in the working dtype, masks as -inf."""
    level, dtype = MASK_LEVELS[logits.dtype], get_working_dtype(logits.dtype)
    h = logits.to(dtype, copy=True) if offset is None else logits - offset
    # A mask has weight 0 and so gradient 0. Autograd need not save `h` to find it.
    if not is_plain_eager(h):
        return h + torch.zeros_like(h).masked_fill(h <= level, -math.inf)
    torch.threshold_(h.detach(), level, -math.inf)
    return h


def zero_masks(values: Tensor) -> Tensor:
    """Replace -inf with 0, so that no 0 * inf can follow."""
    return torch.threshold(values, -math.inf, 0.0)


def prepare_log_odds(logits: Tensor) -> Tensor:
    """Check Bernoulli logits, and return them in the working dtype, with -inf masks."""
    if is_within(logits, MODERATE_LIMIT):
        return cast(logits, get_working_dtype(logits.dtype))
    if raises_on_invalid(logits):
        raise_if_any(logits.isnan(), None, "of logits is NaN")
    return replace_masks(logits)


def mark_invalid_indices(indices: Tensor, logits: Tensor, dim: int) -> Tensor:
    """When exporting, put each index of a masked class or invalid row out of range.

    ONNX drops assertions, so this is what stops an exported model.
    """
    if not is_exporting():
        return indices
    is_masked = replace_masks(logits).gather(dim, indices) == -math.inf
    is_invalid = (logits.isnan() | (logits == math.inf)).any(dim, keepdim=True)
    return indices.masked_fill(is_masked | is_invalid, logits.shape[dim])
