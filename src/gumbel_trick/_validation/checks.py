"""Check a tensor's values, without making the host wait for an accelerator.

Where values cannot be read (see `get_readable`), a check that guards against a
plausible but wrong result becomes an asynchronous assertion. A check for NaN or
infinity is skipped there, since those values show in the result.
"""

import math

from torch import Tensor

from .._compat import assert_async, get_readable


def get_value_range(tensor: Tensor) -> tuple[float, float] | None:
    """Return the minimum and maximum (NaN if any value is), or None if unreadable."""
    values = get_readable(tensor)
    if values is None:
        return None
    if not values.numel():
        return 1.0, 1.0  # Passes every check.
    low, high = values.aminmax()
    return low.item(), high.item()


def is_within(tensor: Tensor, limit: float) -> bool:
    """Return True if the values can be read and all lie in (-limit, limit)."""
    bounds = get_value_range(tensor)
    return bounds is not None and -limit < bounds[0] and bounds[1] < limit


def check_range(
    values: Tensor, name: str, low: float, high: float, requirement: str
) -> None:
    """Raise unless low < values < high. `requirement` says so in words."""
    bounds = get_value_range(values)
    if bounds is None:
        assert_async((values > low) & (values < high), f"{name} must be {requirement}")
    for bound in bounds or ():
        if not low < bound < high:
            raise ValueError(f"{name} must be {requirement}, not {bound}")


def check_positive(values: Tensor, name: str) -> None:
    """Raise on zero, a negative number, NaN or infinity."""
    check_range(values, name, 0, math.inf, "positive and finite")


def check_finite(values: Tensor, name: str) -> None:
    """Raise on NaN or infinity, if the values can be read."""
    for bound in get_value_range(values) or ():
        if not math.isfinite(bound):
            raise ValueError(f"{name} must be finite, but holds {bound}")


def check_not_nan(values: Tensor, name: str) -> None:
    """Raise on NaN, if the values can be read."""
    if any(map(math.isnan, get_value_range(values) or ())):
        raise ValueError(f"{name} holds NaN")


def raise_if_any(flags: Tensor, dim: int | None, problem: str) -> None:
    """Raise an error that names the first flagged row, or entry if `dim` is None."""
    kind = "entry" if dim is None else "row"
    flags = flags if dim is None else flags.any(dim)
    values = get_readable(flags)
    if values is None:
        assert_async(~flags, f"{'an' if dim is None else 'a'} {kind} {problem}")
    elif values.any():
        index = tuple(int(i) for i in values.nonzero()[0]) or (0,)
        raise ValueError(f"{kind} {index if index[1:] else index[0]} {problem}")


def check_probability(values: Tensor, name: str) -> None:
    """Raise on a value outside [0, 1], if the values can be read."""
    for bound in get_value_range(values) or ():
        if not 0 <= bound <= 1:
            raise ValueError(
                f"{name} is a probability and must be in [0, 1], not {bound}"
            )
