"""The argmax and the one-hot vector, which torch does not vectorise on the CPU."""

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_compiling

from .._compat import is_plain_eager, is_wrapper_subclass
from .rows import has_short_rows, is_large_cpu_tensor, map_transposed

#: From this many classes, NumPy's argmax is faster than comparing with the maximum.
NUMPY_MIN_CLASSES = 32


def argmax(s: Tensor, dim: int) -> Tensor:
    """Return the index of each row's first maximum, with size 1 on `dim`."""
    class_count = s.shape[dim]
    if not is_large_cpu_tensor(s) or class_count > 2**24:
        return s.argmax(dim, keepdim=True)
    s, shape = s.detach().contiguous(), list(s.shape)
    shape[dim] = 1
    indices = s.new_empty(shape, dtype=torch.int64)
    if s.stride(dim) > 1:
        return indices.copy_(_find_first_maximum(s, dim))
    rows, out = s.view(-1, class_count), indices.view(-1, 1)
    if class_count < NUMPY_MIN_CLASSES:
        map_transposed(_find_first_maximum, out, rows)
    else:
        out.copy_(torch.from_numpy(np.from_dlpack(rows).argmax(1, keepdims=True)))
    return indices


def _find_first_maximum(s: Tensor, dim: int) -> Tensor:
    """The argmax as a float, from operations that are vectorised across the rows."""
    last = s.shape[dim] - 1
    is_max = torch.eq(s, s.amax(dim, keepdim=True), out=torch.empty_like(s))
    distances = torch.arange(last, -1, -1, dtype=s.dtype, device=s.device)
    is_max.movedim(dim, -1).mul_(distances)
    return last - is_max.amax(dim, keepdim=True)


def one_hot_argmax(s: Tensor, dim: int) -> Tensor:
    """Return the one-hot vector of each row's first maximum, or NaN for a NaN row."""
    s = s.detach()
    if is_compiling() and not is_wrapper_subclass(s):  # A scatter would not fuse.
        row_max, indices = s.max(dim, keepdim=True)
        shape = [-1] + [1] * (s.ndim - 1 - dim % s.ndim)
        classes = torch.arange(s.shape[dim], device=s.device).view(shape)
        return (indices == classes) + (row_max - row_max)
    if is_large_cpu_tensor(s) and has_short_rows(s, dim):
        z, class_count = torch.empty_like(s), s.shape[dim]
        rows = [x.view(-1, class_count) for x in (z, s)]
        map_transposed(_mark_first_maximum, *rows)
        return z
    return scatter_ones(s, argmax(s, dim), dim)


def _mark_first_maximum(s: Tensor, dim: int) -> Tensor:
    """`one_hot_argmax` of a transposed block."""
    classes = torch.arange(len(s), dtype=s.dtype, device=s.device)[:, None]
    zeros = s[:1].clamp(0, 0)  # An invalid row is NaN in every class.
    z = torch.eq(classes, _find_first_maximum(s, dim), out=torch.empty_like(s))
    return z.add_(zeros)


def scatter_ones(s: Tensor, indices: Tensor, dim: int) -> Tensor:
    """Return 1 at `indices` and 0 elsewhere, or NaN where `s` is NaN."""
    zeros = s.clamp(0, 0).contiguous()
    if is_plain_eager(s):
        return zeros.scatter_(dim, indices, 1.0, reduce="add")
    return zeros + torch.zeros_like(zeros).scatter(dim, indices, 1.0)
