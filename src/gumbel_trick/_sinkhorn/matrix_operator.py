"""Run a NumPy solver on square matrices, as one operator that torch can trace.

A solver loops until its values meet a condition, which no traced graph can record.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from .._compat import is_plain_eager

type Array = npt.NDArray[Any]


def define_matrix_operator(
    name: str, solve: Callable[[Array], Array]
) -> Callable[[Tensor], Tensor]:
    """Return `solve` as a function of tensors (..., n, n), with no gradient.

    `solve` maps an array (batch, n, n) to another, and must not modify its input.
    It never receives a matrix that holds NaN: the result for that matrix is all NaN.
    """

    def run(matrices: Tensor) -> Tensor:
        batch = matrices.numpy(force=True).reshape(-1, *matrices.shape[-2:])
        is_valid = ~np.isnan(batch).any((1, 2))
        result = np.full(batch.shape, np.nan, batch.dtype)
        if is_valid.any():
            with np.errstate(under="ignore", over="ignore"):
                result[is_valid] = solve(batch[is_valid])
        return torch.from_numpy(result.reshape(matrices.shape)).to(matrices.device)

    operator = torch.library.custom_op(f"gumbel_trick::{name}", run, mutates_args=())
    operator.register_fake(lambda matrices: matrices.new_empty(matrices.shape))
    operator.register_vmap(
        lambda _, in_dims, matrices: (operator(matrices.movedim(in_dims[0], 0)), 0)
    )

    def call(matrices: Tensor) -> Tensor:
        # An operator's first call imports the compiler, which takes a second.
        if is_plain_eager() and type(matrices) is Tensor and not matrices.is_meta:
            return run(matrices)
        result: Tensor = operator(matrices.detach())
        return result

    return call
