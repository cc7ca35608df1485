"""Convert class indices to int64 tensors that line up with rows of logits."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .checks import get_value_range, raise_if_any
from .keys import as_words
from .tensors import Values, can_broadcast, move_to


def as_indices(indices: Values, logits: Tensor) -> Tensor:
    """Return `indices` as int64, on the device of `logits`."""
    return move_to(as_words(indices, "indices"), logits.device, torch.int64)


def check_classes(indices: Tensor, class_count: int, dim: int) -> None:
    """Raise unless 0 <= `indices` < `class_count`."""
    if not are_classes(indices, class_count):
        is_outside = (indices < 0) | (indices >= class_count)
        raise_if_any(is_outside, dim, "of indices is outside the classes of logits")


def are_classes(indices: Tensor, class_count: int) -> bool:
    """Return True if `indices` can be read, and all lie in [0, `class_count`)."""
    bounds = get_value_range(indices)
    return bounds is not None and bounds[0] >= 0 and bounds[1] < class_count


def broadcast_rows(indices: Tensor, logits: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Broadcast every axis of both but `dim`, which is counted from the end."""
    shapes = [_replace_size(x.shape, dim, 1) for x in (indices, logits)]
    if not torch.compiler.is_compiling() and shapes[0] == shapes[1]:
        return indices, logits
    if not can_broadcast(*shapes):
        raise ValueError(
            f"the rows of indices {tuple(indices.shape)} and logits "
            f"{tuple(logits.shape)} must broadcast on every axis but dim={dim}"
        )
    rows = torch.broadcast_tensors(indices.narrow(dim, 0, 1), logits.narrow(dim, 0, 1))
    shape = _replace_size(rows[0].shape, dim, -1)
    return indices.expand(shape), logits.expand(shape)


def _replace_size(shape: Sequence[int], dim: int, size: int) -> list[int]:
    result = list(shape)
    result[dim] = size
    return result
