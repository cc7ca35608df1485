"""Logits, and their invalid rows.

A row is invalid if it holds NaN or +inf, or is all -inf. It raises an error where that
is possible and useful. Elsewhere it becomes NaN, and so do its sample and gradient.
"""

import math

import torch
from torch import Tensor

from .._compat import get_readable, is_known
from .checks import get_value_range, raise_if_any
from .parameters import as_integer
from .tensors import FLOAT_DTYPES, Values, as_masked_tensor

#: The value at or below which a logit is a mask: -1e9 as bfloat16 rounds it, or nearly
#: float16's lowest value. Each leaves a margin for a mask that was added to a logit.
MASK_LEVELS = dict.fromkeys(FLOAT_DTYPES, -998_244_352.0) | {torch.float16: -65_000.0}


def as_logits(logits: Values, dim: int = -1, name: str = "logits") -> Tensor:
    """Return a float tensor with at least one class on axis `dim`."""
    if not (isinstance(logits, Tensor) and logits.dtype in FLOAT_DTYPES):
        logits = as_masked_tensor(logits, name)
    shape = logits.shape
    if not shape:
        raise ValueError(f"{name} needs an axis of classes, but is a single number")
    if type(dim) is not int:
        dim = as_integer(dim, "dim")
    if not -len(shape) <= dim < len(shape):
        raise ValueError(f"dim={dim} is not an axis of {name} of shape {tuple(shape)}")
    if (shape[dim] == 0) is True:  # A size that is known only at run time passes.
        raise ValueError(f"{name} of shape {tuple(shape)} has no classes on dim={dim}")
    return logits


def as_k(k: int, logits: Tensor, dim: int) -> int:
    """Return `k` as an integer from 1 to the number of classes."""
    k = as_integer(k, "k", minimum=1)
    if is_known(k > logits.shape[dim]):
        raise ValueError(
            f"k={k} is more than the {logits.shape[dim]} classes of logits"
        )
    return k


def check_row_maxima(
    row_max: Tensor,
    dtype: torch.dtype,
    dim: int,
    name: str = "logits",
    *,
    returns_indices: bool = False,
) -> None:
    """Raise on an invalid row of logits of `dtype`, unless it must become NaN.

    An index cannot be NaN, so with `returns_indices` an invalid row always raises,
    and so does a padding row.
    """
    level = MASK_LEVELS[dtype] if returns_indices else -math.inf
    bounds = get_value_range(row_max)
    if bounds and level < bounds[0] and bounds[1] < math.inf:
        return
    if returns_indices or raises_on_invalid(row_max, dtype):
        raise_if_any(row_max.isnan(), dim, f"of {name} holds NaN")
        raise_if_any(row_max == math.inf, dim, f"of {name} holds +inf")
        raise_if_any(row_max <= level, dim, f"of {name} has every class masked")


def raises_on_invalid(values: Tensor, dtype: torch.dtype | None = None) -> bool:
    """Return False where an invalid row must give NaN instead of an error.

    Float16 overflows in ordinary training, and `GradScaler` needs a NaN gradient to
    skip that step. `dtype` is that of the caller's input, if `values` has another.
    """
    return (
        get_readable(values) is not None
        and (dtype or values.dtype) is not torch.float16
        and not (
            torch.is_autocast_enabled("cpu")
            and torch.get_autocast_dtype("cpu") is torch.float16
        )
    )


def check_log_sample(log_y: Tensor, dim: int) -> None:
    """Raise unless `log_y` can be the logarithm of a point on the simplex."""
    bounds = get_value_range(log_y)
    if bounds is None or not bounds[1] <= 0.01:
        if raises_on_invalid(log_y):
            raise_if_any(log_y.isnan(), dim, "of log_y holds NaN")
        raise_if_any(
            log_y > 0.01, dim, "of log_y is positive: pass the log of the sample"
        )
