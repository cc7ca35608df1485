"""The argmax and the one-hot vector, which torch does not vectorise on the CPU."""

import math

import torch
from torch import Tensor
from torch.compiler import is_compiling

from .._compat import fx_leaf, is_plain_eager, is_plain_tensor, is_wrapper_subclass
from . import cpu_driver
from .memory import view_as_array
from .thresholds import NUMPY_ARGMAX_MIN_CLASSES


def argmax(values: Tensor, dim: int) -> Tensor:
    """Return the index of each row's first maximum, with size 1 on `dim`."""
    if cpu_driver.accepts(values) and values.dtype.itemsize >= 4:
        values, class_count = values.detach(), values.shape[dim]
        if _has_long_last_axis(values, dim):
            return torch.from_numpy(
                view_as_array(values).argmax(-1, keepdims=True)
            ).clone()
        if class_count <= 2**24 and (marks := _mark_maxima(values, dim)) is not None:
            classes = _list_classes(values, dim).to(values.dtype)
            return marks.mul_(classes).amax(dim, keepdim=True).long()
    return values.argmax(dim, keepdim=True)


def one_hot(indices: Tensor, like: Tensor, dim: int) -> Tensor:
    """Return zeros with the shape and dtype of `like`, and a 1 at each index."""
    zeros = torch.zeros_like(like, memory_format=torch.contiguous_format)
    # `torch.vmap` and DTensor lack the in-place form.
    in_place = is_plain_eager() and is_plain_tensor(like)
    return (zeros.scatter_ if in_place else zeros.scatter)(dim, indices, 1.0)


@fx_leaf
def one_hot_argmax(values: Tensor, dim: int) -> Tensor:
    """Return the one-hot vector of each row's first maximum, or NaN for a NaN row."""
    values = values.detach()
    if is_plain_eager() and is_plain_tensor(values):
        is_short = cpu_driver.accepts(values) and not _has_long_last_axis(values, dim)
        if is_short and (marks := _mark_maxima(values, dim)) is not None:
            return marks
        zeros = values.clamp(0, 0).contiguous()  # NaN stays NaN.
        return zeros.scatter_(dim, argmax(values, dim), 1.0, reduce="add")
    best, index = values.max(dim, keepdim=True)
    if is_compiling() and not is_wrapper_subclass(values):  # A scatter would not fuse.
        return (index == _list_classes(values, dim)) + (best - best)
    return one_hot(index, values, dim) + (best - best)


def _has_long_last_axis(values: Tensor, dim: int) -> bool:
    is_last = dim % values.ndim == values.ndim - 1
    return is_last and values.shape[dim] >= NUMPY_ARGMAX_MIN_CLASSES


def _mark_maxima(values: Tensor, dim: int) -> Tensor | None:
    """Return 1 at each row's maximum, or None if a row has no unique finite one."""
    best = values.amax(dim, keepdim=True)
    marks = torch.empty_like(values, memory_format=torch.contiguous_format)
    torch.eq(values, best, out=marks)
    is_unique = best.numel() < 2**24 and marks.sum().item() == best.numel()
    return marks if is_unique and math.isfinite(best.sum()) else None


def _list_classes(values: Tensor, dim: int) -> Tensor:
    shape = [-1] + [1] * (values.ndim - 1 - dim % values.ndim)
    return torch.arange(values.shape[dim], device=values.device).view(shape)
