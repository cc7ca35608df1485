"""The location, scale and direction of a Gumbel distribution."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from .checks import check_finite, check_not_nan, check_positive
from .parameters import as_integer, check_float_dtype
from .tensors import (
    FLOAT_DTYPES,
    Values,
    as_tensor,
    can_broadcast,
    can_expand,
    get_working_dtype,
    move_to,
)

type Extreme = Literal["max", "min"]
type Parameter = float | Tensor


def get_extreme_sign(extreme: str) -> int:
    """Return +1 for the distribution of maxima, and -1 for that of minima."""
    if extreme not in ("max", "min"):
        raise ValueError(f'extreme must be "max" or "min", not {extreme!r}')
    return 1 if extreme == "max" else -1


def as_gumbel_arguments(
    name: str, values: Values, mu: Values, beta: Values
) -> tuple[Tensor, Parameter, Parameter, torch.dtype]:
    """Return `values`, `mu` and `beta` in the working dtype, and the result's dtype.

    Plain Python numbers take the dtype of the other arguments, or else float64.
    """
    x = as_tensor(values, name, torch.float64)
    check_not_nan(x, name)
    fallback = torch.get_default_dtype() if isinstance(values, Tensor) else x.dtype
    dtype = (
        _get_common_dtype(x if _has_float_dtype(values) else 0, mu, beta) or fallback
    )
    x = move_to(x, _get_accelerator(x, mu, beta) or x.device, get_working_dtype(dtype))
    mu, beta = _as_parameters(mu, beta, x)
    shapes = [p.shape for p in (mu, beta) if isinstance(p, Tensor)]
    if not all(can_broadcast(*pair) for pair in combinations([x.shape, *shapes], 2)):
        listed = ", ".join(str(tuple(shape)) for shape in (x.shape, *shapes))
        raise ValueError(f"{name}, mu and beta do not broadcast: {listed}")
    return x, mu, beta, dtype


def as_template(
    shape: int | Sequence[int],
    mu: Values,
    beta: Values,
    generator: torch.Generator | None,
    dtype: torch.dtype | None,
    device: torch.device | str | None,
) -> tuple[Tensor, Parameter, Parameter]:
    """Return a tensor with the metadata of the draws, and `mu` and `beta` checked."""
    sizes = shape if isinstance(shape, Iterable) else [shape]
    shape = tuple(as_integer(size, "shape", minimum=0) for size in sizes)
    check_float_dtype(dtype)
    if device is None:
        device = _get_accelerator(mu, beta) or getattr(generator, "device", None)
    dtype = dtype or _get_common_dtype(mu, beta)
    like = torch.empty_strided(shape, [0] * len(shape), dtype=dtype, device=device)
    mu, beta = as_noise_parameters(mu, beta, like)
    return like, mu, beta


def as_noise_parameters(
    mu: Values, beta: Values, like: Tensor
) -> tuple[Parameter, Parameter]:
    """Return `mu` and `beta` checked, for one draw for each element of `like`."""
    mu, beta = _as_parameters(mu, beta, like)
    for name, values in (("mu", mu), ("beta", beta)):
        if isinstance(values, Tensor) and not can_expand(values.shape, like.shape):
            raise ValueError(
                f"{name} of shape {tuple(values.shape)} does not broadcast to shape "
                f"{tuple(like.shape)}: each draw needs its own noise"
            )
    return mu, beta


def _as_parameters(
    mu: Values, beta: Values, like: Tensor
) -> tuple[Parameter, Parameter]:
    dtype = get_working_dtype(like.dtype)
    # Numbers that any dtype can hold stay numbers, which makes a call much faster.
    if (
        isinstance(mu, (int, float))
        and isinstance(beta, (int, float))
        and abs(mu) < 1e30
        and 1e-30 < beta < 1e30
    ):
        return float(mu), float(beta)
    mu = move_to(as_tensor(mu, "mu", dtype), like.device, dtype)
    beta = move_to(as_tensor(beta, "beta", dtype), like.device, dtype)
    check_finite(mu, "mu")
    check_positive(beta, "beta")
    return mu, beta


def _get_common_dtype(*arguments: Values) -> torch.dtype | None:
    """Return the widest float dtype. As in torch, a scalar does not widen an array."""
    typed = [as_tensor(x, "an argument") for x in arguments if _has_float_dtype(x)]
    deciding = [x for x in typed if x.ndim] or typed
    dtype = deciding[0].dtype if deciding else None
    for x in deciding[1:]:
        dtype = torch.promote_types(dtype or x.dtype, x.dtype)
    return dtype


def _has_float_dtype(values: Values) -> bool:
    if isinstance(values, Tensor):
        return values.dtype in FLOAT_DTYPES
    if torch.compiler.is_compiling():  # It cannot read the dtype of any other type.
        return (
            isinstance(values, np.ndarray)
            and torch.as_tensor(values).dtype in FLOAT_DTYPES
        )
    return getattr(getattr(values, "dtype", None), "kind", None) == "f"


def _get_accelerator(*arguments: Values) -> torch.device | None:
    """Return the first device other than the CPU."""
    devices = [x.device for x in arguments if isinstance(x, Tensor) and not x.is_cpu]
    return devices[0] if devices else None
