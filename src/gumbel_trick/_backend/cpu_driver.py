"""Run a row-wise function over a large CPU tensor, in blocks that fit the cache."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._compat import are_plain_tensors, is_plain_eager, is_view
from .dtypes import get_working_dtype
from .layout import RowFunction, apply_transposed, flatten_operand
from .memory import allocate
from .noise import LazyNoise, NoiseStream, draw_noise
from .thresholds import (
    BLOCK_NUMEL,
    CPU_DRIVER_MIN_NUMEL,
    SPLIT_MIN_NUMEL,
)


def accepts(first: Tensor, *others: object) -> bool:
    """Return True for large, plain, eager CPU tensors."""
    return (
        first.is_cpu
        and is_plain_eager()
        and first.numel() >= CPU_DRIVER_MIN_NUMEL
        and are_plain_tensors(first, *others)
    )


def run(function: RowFunction, operands: Sequence[Any], dim: int) -> list[Tensor]:
    """Return `function(*operands, dim)`, to rounding.

    The first operand has the full shape. The others are scalars, `LazyNoise`, or
    tensors that broadcast to it and have as many axes.
    """
    first = operands[0]
    shape, dim = first.shape, dim % first.ndim
    # Autograd would keep every block, so then blocks would save nothing.
    is_differentiable = torch.is_grad_enabled() and any(
        isinstance(x, Tensor) and x.requires_grad for x in operands
    )
    axis, step = (0, 0) if is_differentiable else _plan_blocks(shape, dim)
    is_flat = len(shape) == 2 and dim == 1
    flattened = []
    for operand in operands:
        if isinstance(operand, LazyNoise):
            if axis != 0:  # A stream serves blocks in row-major order only.
                operand = draw_noise(operand, first)
            else:
                stream = NoiseStream(operand, get_working_dtype(first.dtype))
                operand = stream if step else stream.read(shape)
        flattened.append(operand if is_flat else flatten_operand(operand, shape, dim))

    if step:
        return _run_blocks(function, flattened, shape, dim, axis, step)
    reshape = _Reshape.apply if is_differentiable else _reshape
    result_shape = (*shape[:dim], -1, *shape[dim + 1 :])
    return [
        y if is_flat and not is_view(y) else reshape(y, result_shape)
        for y in apply_transposed(function, flattened)
    ]


def _plan_blocks(shape: torch.Size, dim: int) -> tuple[int, int]:
    """Return the flattened axis to split and a block's length, or 0 for one block."""
    if shape.numel() < SPLIT_MIN_NUMEL:
        return 0, 0
    block_count = shape.numel() // BLOCK_NUMEL
    outer, inner = shape[:dim].numel(), shape[dim + 1 :].numel()
    axis, length = (2, inner) if outer < min(block_count, inner // 64) else (0, outer)
    step = -(-length // block_count)
    step += -step % (8 if step > 64 else 2)  # Even for the stream; 8 for `transpose`.
    return axis, step if step < length else 0


def _run_blocks(
    function: RowFunction,
    operands: Sequence[Any],
    shape: torch.Size,
    dim: int,
    axis: int,
    step: int,
) -> list[Tensor]:
    outer, _, *inner = operands[0].shape
    pieces = [
        x.split(step, axis)
        if isinstance(x, Tensor) and x.ndim and x.shape[axis] > 1
        else x
        for x in operands
    ]
    outputs: list[Tensor] = []
    targets: list[Sequence[Tensor]] = []
    for index, first in enumerate(pieces[0]):
        # Noise drawn into the output leaves an in-place formula nothing to copy.
        buffer = targets[-1][index] if targets else None
        block = [_get_block(x, index, first.shape, buffer) for x in pieces]
        results = apply_transposed(function, block)
        if index == 0:
            outputs = [
                allocate((*shape[:dim], y.shape[1], *shape[dim + 1 :]), y.dtype)
                for y in results
            ]
            targets = [x.view(outer, -1, *inner).split(step, axis) for x in outputs]
        for target, y in zip(targets, results, strict=True):
            target[index].copy_(y)
    return outputs


def _get_block(
    pieces: Any, index: int, shape: torch.Size, buffer: Tensor | None
) -> Any:
    if isinstance(pieces, NoiseStream):
        return pieces.read(shape, buffer)
    return pieces[index] if isinstance(pieces, tuple) else pieces


def _reshape(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    return tensor.reshape(shape).detach()  # `detach_` would fail on a view.


class _Reshape(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, shape: Any) -> Tensor:
        ctx.shape = tensor.shape
        return _reshape(tensor, shape)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return grad.reshape(ctx.shape), None
