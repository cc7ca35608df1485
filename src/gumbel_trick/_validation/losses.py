"""Evaluate a user's loss, and check that it returns one value for each sample."""

from collections.abc import Callable

import torch
from torch import Tensor

from .tensors import Values, as_tensor, cast_bool_to_numeric

type Loss = Callable[[Tensor], Values]


def evaluate_loss(loss: Loss, z: Tensor, batch_dims: int = 0) -> Tensor:
    """Return `loss(z)` as a tensor of shape `z.shape[: 1 + batch_dims]`.

    The result stays on the device where `loss` left it. Integers and booleans become
    float64 on the CPU, and int64 on an accelerator, which may lack float64.
    """
    if not callable(loss):
        raise TypeError(f"loss must be a function of z, not {type(loss).__name__}")
    result = cast_bool_to_numeric(loss(z.contiguous()))
    is_on_accelerator = isinstance(result, Tensor) and not result.is_cpu
    if is_on_accelerator and not (result.is_floating_point() or result.is_complex()):
        losses: Tensor = result.long()
    else:
        losses = as_tensor(result, "the result of loss", torch.float64)
    expected_shape = z.shape[: 1 + batch_dims]
    if losses.shape != expected_shape:
        hint = (
            "Sum over the other axes, or set batch_dims in reinforce to keep a batch"
            if losses.ndim > len(expected_shape)
            else "Do not sum or average over the samples or the batch"
        )
        raise ValueError(
            "loss must return one value for each sample on axis 0, and not mix the "
            f"samples: expected shape {tuple(expected_shape)} for z of shape "
            f"{tuple(z.shape)}, not {tuple(losses.shape)}. {hint}: for example, end "
            f"with .flatten({len(expected_shape)}).sum(-1) instead of .sum()"
        )
    return losses
