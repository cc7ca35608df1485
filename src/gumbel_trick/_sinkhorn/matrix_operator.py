"""Wrap a NumPy solver as one operator, since torch cannot trace its loops."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._compat import is_plain_eager

type Array = np.ndarray[Any, Any]


def define_operator(solve: Callable[[Array], Array]) -> Callable[[Tensor], Tensor]:
    """Return `solve` as a function of tensors (..., n, n), with no gradient.

    `solve` maps an array (batch, n, n) to another, and may overwrite its input.
    It never receives a matrix that holds NaN: the result for that matrix is all NaN.
    """

    def run_solver(matrices: Tensor) -> Tensor:
        batch = matrices.numpy(force=True).reshape(-1, *matrices.shape[-2:])
        is_valid = ~np.isnan(batch).any((1, 2))
        result = np.full(batch.shape, np.nan, batch.dtype)
        if is_valid.any():
            with np.errstate(under="ignore", over="ignore"):
                result[is_valid] = solve(batch[is_valid])
        return torch.from_numpy(result.reshape(matrices.shape)).to(matrices.device)

    name = f"gumbel_trick::{solve.__name__.lstrip('_')}"
    operator = torch.library.custom_op(name, run_solver, mutates_args=())
    operator.register_fake(lambda matrices: matrices.new_empty(matrices.shape))
    operator.register_vmap(
        lambda _, in_dims, matrices: (operator(matrices.movedim(in_dims[0], 0)), 0)
    )

    def call_operator(matrices: Tensor) -> Tensor:
        # An operator's first call imports the compiler, which takes a second.
        if is_plain_eager() and type(matrices) is Tensor and not matrices.is_meta:
            return run_solver(matrices)
        result: Tensor = operator(matrices.detach())
        return result

    return call_operator
