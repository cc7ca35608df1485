"""Masks, invalid rows, and logits too large to add noise to.

A row is invalid if it holds NaN or +inf, or is all -inf. It raises an error where that
is possible and useful. Elsewhere it becomes NaN, and so do its sample and gradient.
"""

import math

import torch
from torch import Tensor

from .._backend.dtypes import cast, get_working_dtype
from .._compat import get_readable
from .checks import get_value_range, is_within, raise_if_any
from .parameters import as_integer
from .tensors import FLOAT_DTYPES, Values, as_masked_tensor

# Below this magnitude, a logit plus noise loses only a few bits to rounding.
MODERATE_LIMIT = 32.0
# -1e9 as bfloat16 rounds it, and float16's lowest value. Each leaves a margin for a
# mask that was added to a logit.
_MASK_LEVEL = -998_244_352.0
_FLOAT16_MASK_LEVEL = -65_000.0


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


def center_logits(logits: Tensor, dim: int, name: str = "logits") -> Tensor:
    """Check the rows, and return them as :func:`shift_logits` does."""
    if check_rows(logits, dim, name):
        return shift_logits(logits, dim)
    return cast(logits, get_working_dtype(logits.dtype))


def check_rows(
    logits: Tensor, dim: int, name: str = "logits", *, returns_indices: bool = False
) -> bool:
    """Raise on an invalid row. Return False if `shift_logits` would change nothing.

    An index cannot be NaN, so with `returns_indices` an invalid row always raises,
    and so does a padding row.
    """
    bounds = get_value_range(logits)
    if bounds and bounds[0] > -MODERATE_LIMIT and bounds[1] < MODERATE_LIMIT:
        return False
    level = get_mask_level(logits) if returns_indices else -math.inf
    if bounds and bounds[0] > level and bounds[1] < math.inf:
        return True
    if returns_indices or raises_on_invalid(logits):
        best = logits.detach().amax(dim, keepdim=True)
        best = cast(best, get_working_dtype(best.dtype))
        check_row_maxima(best, dim, name, level)
    return True


def check_row_maxima(best: Tensor, dim: int, name: str, level: float | None) -> None:
    """Raise if a row's maximum is NaN, +inf, or at most `level` (unless None)."""
    bounds = get_value_range(best)
    if bounds and (level is None or level < bounds[0]) and bounds[1] < math.inf:
        return
    raise_if_any(best.isnan(), dim, f"of {name} holds NaN")
    raise_if_any(best == math.inf, dim, f"of {name} holds +inf")
    if level is not None:
        raise_if_any(best <= level, dim, f"of {name} has every class masked")


def mark_invalid_indices(indices: Tensor, logits: Tensor, dim: int) -> Tensor:
    """Put out of range each index that is masked or comes from an invalid row.

    ONNX drops assertions, so this is what stops an exported model.
    """
    is_masked = replace_masks(logits).gather(dim, indices) == -math.inf
    is_invalid = (logits.isnan() | (logits == math.inf)).any(dim, keepdim=True)
    return indices.masked_fill(is_masked | is_invalid, logits.shape[dim])


def raises_on_invalid(logits: Tensor) -> bool:
    """Return False where an invalid row must give NaN instead of an error.

    Float16 overflows in ordinary training, and `GradScaler` needs a NaN gradient to
    skip that step.
    """
    return (
        get_readable(logits) is not None
        and logits.dtype is not torch.float16
        and not (
            torch.is_autocast_enabled("cpu")
            and torch.get_autocast_dtype("cpu") is torch.float16
        )
    )


def shift_logits(logits: Tensor, dim: int, k: int | None = None) -> Tensor:
    """Return logits of the same distribution, in the working dtype, ready for noise.

    Masks become -inf, and invalid rows become NaN. A padding row, whose classes all
    hold finite masks, becomes an ordinary row. If a row's maximum (or k-th largest
    logit) is large, it is subtracted: at 1e8, float32 would round the noise away.
    """
    level = get_mask_level(logits)
    h = cast(logits, get_working_dtype(logits.dtype))
    best = _replace_inf_with_nan(h.detach().amax(dim, keepdim=True))
    offset = best.masked_fill(best > level, 0)  # Nonzero for padding and invalid rows.
    pivot = best - offset
    if k is not None:
        kth = h.detach().topk(k, dim).values.amin(dim, keepdim=True) - offset
        pivot = kth.masked_fill(kth <= level, math.nan)  # Too few unmasked classes.
        h = h * (pivot - pivot + 1)  # A NaN factor makes the gradient NaN too.
    # Moderate rows are not shifted, so that no row's result depends on another row.
    shift = torch.nn.functional.hardshrink(pivot, MODERATE_LIMIT)
    return torch.threshold(h - offset, level, -math.inf) - shift


def as_log_odds(logits: Tensor) -> Tensor:
    """Check logits of Bernoulli variables, and return them with masks at -inf."""
    if is_within(logits, MODERATE_LIMIT):
        return logits
    if raises_on_invalid(logits):
        raise_if_any(logits.isnan(), None, "of logits is NaN")
    return cast(replace_masks(logits), logits.dtype)


def check_log_sample(log_y: Tensor, dim: int) -> None:
    """Raise unless `log_y` can be the logarithm of a point on the simplex."""
    bounds = get_value_range(log_y)
    if bounds is None or not bounds[1] <= 0.01:
        if raises_on_invalid(log_y):
            raise_if_any(log_y.isnan(), dim, "of log_y holds NaN")
        raise_if_any(
            log_y > 0.01, dim, "of log_y is positive: pass the log of the sample"
        )


def get_mask_level(logits: Tensor) -> float:
    """Return the value at or below which a logit is a mask."""
    return _FLOAT16_MASK_LEVEL if logits.dtype is torch.float16 else _MASK_LEVEL


def replace_masks(logits: Tensor) -> Tensor:
    """Return a copy of `logits` in the working dtype, with every mask as -inf."""
    h = cast(logits, get_working_dtype(logits.dtype))
    return torch.threshold(h, get_mask_level(logits), -math.inf)


def zero_masks(values: Tensor) -> Tensor:
    """Replace -inf with 0, so that no 0 * inf can follow."""
    return torch.threshold(values, -math.inf, 0.0)


def _replace_inf_with_nan(values: Tensor) -> Tensor:
    return values.nan_to_num(math.nan, math.nan, math.nan)
