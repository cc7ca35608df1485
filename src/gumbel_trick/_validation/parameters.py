"""Scalar arguments, and a sampler's temperature and noise."""

import math
import operator
from typing import Any

import torch
from torch import Tensor

from .._compat import is_known
from .checks import check_positive, check_range
from .tensors import (
    Values,
    as_tensor,
    can_expand,
    get_working_dtype,
    move_to,
    shapes_differ,
)

type Tau = float | Tensor

NOISE_LIMIT = 1e9
# Outside these ranges, (h + g) / tau could overflow or 1 / tau could round to 0.
_FLOAT32_TAU_RANGE, _FLOAT64_TAU_RANGE = (1e-29, 1e37), (1e-299, 1e307)


def as_integer(value: Any, name: str, minimum: int | None = None) -> int:
    """Return `value` as an integer that is at least `minimum`."""
    if type(value) is not int and not isinstance(value, torch.SymInt):
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise TypeError(f"{name} must be an integer, not {value!r}")
        value = operator.index(value)
    if minimum is not None and is_known(value < minimum):
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    integer: int = value
    return integer


def as_positive(value: Values, name: str) -> float:
    """Return `value` as one positive, finite number."""
    values = as_tensor(value, name, torch.float64).detach().cpu()
    if values.numel() != 1:
        raise ValueError(f"{name} must be one number, not {values.numel()}")
    check_positive(values, name)
    return float(values)


def check_flag(value: object, name: str) -> None:
    """Raise unless `value` is True or False, or None, which torch reads as False."""
    if value not in (False, True, None):
        raise TypeError(f"{name} must be True or False, not {value!r}")


def check_float_dtype(dtype: object) -> None:
    """Raise unless `dtype` is None or a torch float dtype."""
    is_float = isinstance(dtype, torch.dtype) and dtype.is_floating_point
    if dtype is not None and not is_float:
        raise TypeError(f"dtype must be a torch float dtype, not {dtype!r}")


def as_tau(tau: Values, logits: Tensor, dim: int | None) -> Tau:
    """Return a positive number, or a tensor that broadcasts with one value a row."""
    minimum, maximum = (
        _FLOAT64_TAU_RANGE if logits.dtype is torch.float64 else _FLOAT32_TAU_RANGE
    )
    if isinstance(tau, float) or type(tau) is int:
        if minimum <= tau <= maximum:
            return float(tau)
        if not 0 < tau < math.inf:
            raise ValueError(f"tau must be positive and finite, not {tau}")
        return minimum if tau < minimum else maximum
    dtype = get_working_dtype(logits.dtype)
    tau = as_tensor(tau, "tau", dtype if isinstance(tau, Tensor) else torch.float64)
    check_positive(tau, "tau")
    given_shape = tau.shape
    # A flat list could mean rows or classes, so it must hold one value.
    if tau.ndim != 1 or is_known(len(tau) == 1):
        tau = tau.reshape(()) if tau.ndim == 1 else tau
        tau = tau[(None,) * (logits.ndim - tau.ndim)]
    row_shape = list(logits.shape)
    if dim is not None:
        row_shape[dim] = 1
    if tau.ndim != logits.ndim or not can_expand(tau.shape, row_shape):
        raise ValueError(
            f"tau of shape {tuple(given_shape)} does not fit logits of shape "
            f"{tuple(logits.shape)}. Give one number, or give a tau for each row the "
            f"shape {tuple(row_shape)}, for example with tau.unsqueeze(dim)"
        )
    return move_to(tau, logits.device, dtype).clamp(minimum, maximum)


def as_noise(noise: Values, logits: Tensor, generator: object) -> Tensor:
    """Return `noise` in the working dtype: one finite value for each logit."""
    if generator is not None:
        raise ValueError("`noise` and `generator` are mutually exclusive")
    dtype = get_working_dtype(logits.dtype)
    noise = move_to(as_tensor(noise, "noise", dtype), logits.device, dtype)
    if shapes_differ(noise.shape, logits.shape):
        raise ValueError(
            f"noise has shape {tuple(noise.shape)} but logits has "
            f"{tuple(logits.shape)}: each class of each row needs its own noise"
        )
    check_range(noise, "noise", -NOISE_LIMIT, NOISE_LIMIT, "finite and within ±1e9")
    return noise
