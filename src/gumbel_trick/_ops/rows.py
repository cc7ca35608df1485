"""Arrange the rows of a large CPU tensor so that loops over them use SIMD."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from .._compat import is_plain_eager

#: From this many elements, an operation takes its CPU form.
LARGE_NUMEL = 1 << 12
#: A block of this size stays in the cache, with its temporaries.
BLOCK_NUMEL = 1 << 17
#: Torch's reductions are slow on rows shorter than this, the widest SIMD vector.
SIMD_WIDTH = 16


def is_large_cpu_tensor(tensor: Tensor) -> bool:
    """Return True if an operation on `tensor` should take its CPU form."""
    # A traced size is not compared, so that no threshold reaches a compiler's guards.
    if is_dynamo_compiling() or type(numel := tensor.numel()) is not int:
        return False
    return numel >= LARGE_NUMEL and tensor.is_cpu and is_plain_eager(tensor)


def has_short_rows(tensor: Tensor, dim: int) -> bool:
    """Return True for contiguous rows of 2 to `SIMD_WIDTH` - 1 classes."""
    is_short = 1 < tensor.shape[dim] < SIMD_WIDTH
    return is_short and tensor.stride(dim) == 1 and tensor.is_contiguous()


def map_transposed(kernel: Callable[..., Tensor], out: Tensor, *rows: Tensor) -> Tensor:
    """Write `kernel(*rows, 0)` into `out`, for blocks with the classes moved to axis 0.

    Each of `rows` is (row_count, class_count), and `out` has row_count rows too.
    """
    # The blocks of `rows` together fill half a block, which bounds the temporaries.
    row_count = BLOCK_NUMEL // (2 * len(rows) * rows[0].shape[1])
    step = row_count - row_count % SIMD_WIDTH
    for start in range(0, len(out), step):
        blocks = [_transpose(x[start : start + step]) for x in rows]
        out[start : start + step] = _transpose(kernel(*blocks, 0))
    return out


def _transpose(matrix: Tensor) -> Tensor:
    # On channels-last input, a channel shuffle is torch's only SIMD transposition.
    size, (row_count, column_count) = matrix.numel(), matrix.shape
    if row_count == 1 or column_count == 1:
        return matrix.T
    image = matrix.contiguous().as_strided((1, size, 1, 1), (size, 1, size, size))
    return torch.native_channel_shuffle(image, row_count).view(column_count, row_count)
