"""Arrange CPU tensors so that a reduction over the classes runs in SIMD loops."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._compat import is_plain_eager, is_plain_tensor
from .thresholds import SIMD_WIDTH

#: Maps operands and the class axis to one or more results, row by row.
type RowFunction = Callable[..., list[Tensor]]


def flatten_operand(operand: Any, shape: Sequence[int], dim: int) -> Any:
    """Reshape a tensor that broadcasts to `shape` as (outer, classes[, inner]).

    The inner axis is left out if its size is 1. A tensor that all rows share keeps
    size 1 on the other axes.
    """
    if not isinstance(operand, Tensor) or operand.ndim == 0:
        return operand
    class_count, inner = operand.shape[dim], math.prod(shape[dim + 1 :])
    if operand.numel() == class_count:
        return operand.reshape((1, class_count, 1) if inner > 1 else (1, class_count))
    if operand.shape != shape:
        operand = operand.expand(*shape[:dim], class_count, *shape[dim + 1 :])
    return operand.reshape((-1, class_count, inner) if inner > 1 else (-1, class_count))


def apply_transposed(function: RowFunction, operands: Sequence[Any]) -> list[Tensor]:
    """Apply `function` to flattened operands, transposed if that is faster."""
    outer, class_count, *inner = operands[0].shape
    is_short = (inner[0] if inner else class_count) < SIMD_WIDTH
    if not is_short or outer < SIMD_WIDTH:
        return function(*operands, 1)

    # The transposition kernel works on 8 x 8 tiles, so short rows go in groups.
    group_size = math.gcd(outer, 8) if class_count < 8 else 1
    group_count = outer // group_size

    def transpose_operand(operand: Any) -> Any:
        if not isinstance(operand, Tensor) or operand.ndim == 0:
            return operand
        if operand.shape[0] == 1:
            return operand.reshape(1, -1, 1)
        return transpose(operand, group_count, (group_size, operand.shape[1], -1))

    return [
        transpose(y, y.numel() // group_count, (outer, -1, *inner))
        for y in function(*map(transpose_operand, operands), 1)
    ]


def transpose(tensor: Tensor, row_count: int, shape: Sequence[int]) -> Tensor:
    """Transpose `tensor` as a matrix of `row_count` rows, into a tensor of `shape`."""
    if not (
        tensor.is_floating_point() and is_plain_tensor(tensor) and is_plain_eager()
    ):
        return tensor.reshape(1, row_count, -1).mT.contiguous().view(shape)
    if tensor.requires_grad and torch.is_grad_enabled():
        result: Tensor = _Transpose.apply(tensor, row_count, shape)
        return result
    # On channels-last input, a channel shuffle is torch's only SIMD transposition.
    size = tensor.numel()
    image = tensor.contiguous().as_strided((1, size, 1, 1), (size, 1, size, size))
    return torch.native_channel_shuffle(image, row_count).view(shape)


class _Transpose(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, row_count: int, shape: Any) -> Tensor:
        ctx.inverse = tensor.numel() // row_count, tensor.shape
        return transpose(tensor, row_count, shape).detach()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return transpose(grad, *ctx.inverse), None, None
