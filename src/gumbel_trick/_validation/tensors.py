"""Convert lists, arrays and tables to floating-point tensors."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from .._compat import (
    is_known,
    is_plain_eager,
    needs_grad,
    supports_float64,
)

type Values = Tensor | npt.ArrayLike | Sequence[Tensor]

# Torch has no arithmetic for 8-bit floats, so they are converted as integers are.
FLOAT_DTYPES = (torch.float32, torch.float64, torch.float16, torch.bfloat16)


def as_tensor(
    values: Values,
    name: str,
    dtype: torch.dtype | None = None,
    *,
    allow_masks: bool = False,
) -> Tensor:
    """Return a floating-point tensor. `dtype` is for input with no float dtype.

    With `allow_masks`, the masked entries of a NumPy array become -inf.
    """
    if not isinstance(values, Tensor):
        values = _convert(values, name, dtype, allow_masks)
    if values.dtype in FLOAT_DTYPES:
        return values
    if values.dtype is torch.bool or values.is_complex():
        raise TypeError(f"{name} must be real numbers, not {values.dtype}")
    if dtype is torch.float64 and not supports_float64(values.device):
        dtype = torch.float32
    return values.to(dtype or torch.get_default_dtype())


def as_masked_tensor(
    values: Values, name: str = "logits", dtype: torch.dtype | None = None
) -> Tensor:
    """Return `as_tensor(values)`, with the masked entries of NumPy arrays as -inf."""
    return as_tensor(values, name, dtype, allow_masks=True)


def _convert(
    values: Any, name: str, dtype: torch.dtype | None, allow_masks: bool
) -> Tensor:
    fallback_dtype = dtype or torch.get_default_dtype()
    if type(values) in (int, float):
        return torch.tensor(values, dtype=fallback_dtype, device="cpu")
    if isinstance(values, list | tuple) and _contains(values, Tensor):
        # Stacking keeps the gradients, which conversion through NumPy would lose.
        rows = [as_tensor(row, name, dtype, allow_masks=allow_masks) for row in values]
        if len({row.shape for row in rows}) > 1:
            raise ValueError(f"{name} has rows of different lengths")
        return torch.stack(rows)
    if torch.compiler.is_compiling():  # It cannot trace the NumPy calls below.
        has_dtype = isinstance(values, np.ndarray)
        return torch.as_tensor(values, dtype=None if has_dtype else dtype)

    is_masked = _contains(values, np.ma.MaskedArray)
    try:
        array = _stack_masked(values) if is_masked else np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths") from error
    if array.dtype.kind not in "iuf":
        actual = type(values).__name__ if array.ndim == 0 else f"{array.dtype} values"
        raise TypeError(f"{name} must be real numbers, not {actual}")
    # Torch cannot share memory that is read-only, reversed or byte-swapped.
    itemsize = min(array.itemsize, 8) if array.dtype.kind == "f" else 8
    copy = np.array(array, dtype=f"f{itemsize}", order="C")
    if np.ma.is_masked(array):
        if not allow_masks:
            raise ValueError(f"{name} has masked entries; fill or drop them first")
        copy[np.ma.getmaskarray(array)] = -math.inf
    tensor = torch.from_numpy(copy)
    if array.dtype.kind == "f" and (is_masked or hasattr(values, "__array__")):
        return tensor
    return tensor.to(fallback_dtype)


def _contains(values: Any, kind: type) -> bool:
    if isinstance(values, list | tuple):
        return any(_contains(each, kind) for each in values)
    return isinstance(values, kind)


def _stack_masked(values: Any) -> Any:
    """Stack nested lists of masked arrays. `np.asarray` would drop their masks."""
    if isinstance(values, list | tuple):
        return np.ma.stack([_stack_masked(each) for each in values])
    return np.ma.asarray(values)


def cast_bool_to_numeric(values: Any) -> Any:
    """Convert booleans to numbers. They are valid data and losses, but not logits."""
    if isinstance(values, list | tuple):
        return [cast_bool_to_numeric(each) for each in values]
    if isinstance(values, Tensor):
        return values.long() if values.dtype is torch.bool else values
    array = np.asanyarray(values)
    # A table with boolean and numeric columns has the dtype object.
    is_mixed = array.dtype == object and all(isinstance(x, Real) for x in array.flat)
    return array.astype(np.float64) if is_mixed or array.dtype == bool else values


def get_working_dtype(dtype: torch.dtype) -> torch.dtype:
    """Return float32 or float64: half precision cannot hold a logit plus noise."""
    return dtype if dtype is torch.float64 else torch.float32


def cast(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """Return `tensor.to(dtype)`, without the call's cost if the dtype matches."""
    return tensor if tensor.dtype is dtype else tensor.to(dtype)


def move_to(tensor: Tensor, device: torch.device, dtype: torch.dtype) -> Tensor:
    """Return `tensor.to(device, dtype)`, without waiting for an accelerator."""
    return tensor.to(dtype).to(device, non_blocking=device.type != "cpu")


def shapes_differ(first: Sequence[int], second: Sequence[int]) -> bool:
    """Return `first != second`, also for sizes that are known only at run time."""
    if is_plain_eager():
        return first != second
    return len(first) != len(second) or any(
        is_known(a != b) for a, b in zip(first, second, strict=True)
    )


def can_broadcast(first: Sequence[int], second: Sequence[int]) -> bool:
    """Return False if the two shapes are known not to broadcast."""
    return not any(
        is_known(m != n) and is_known(m != 1) and is_known(n != 1)
        for m, n in zip(first[::-1], second[::-1], strict=False)
    )


def can_expand(shape: Sequence[int], target: Sequence[int]) -> bool:
    """Return False if `shape` is known not to broadcast to `target`."""
    return len(shape) <= len(target) and not any(
        is_known(m != n) and is_known(m != 1)
        for m, n in zip(shape[::-1], target[::-1], strict=False)
    )


def align_operands(
    values: Values, name: str, first: Tensor, first_name: str, dim: int
) -> tuple[Tensor, Tensor, int]:
    """Return `first` and `values` with equal `ndim`, and `dim` counted from the end."""
    dtype = torch.promote_types(first.dtype, torch.get_default_dtype())
    second = as_masked_tensor(values, name, dtype)
    second = move_to(second, first.device, second.dtype)
    dim = normalize_dim(dim, first)
    a, b = (
        x if x.ndim >= other.ndim else x[(None,) * (other.ndim - x.ndim)]
        for x, other in ((first, second), (second, first))
    )
    if is_known(a.shape[dim] != b.shape[dim]) or not can_broadcast(a.shape, b.shape):
        raise ValueError(
            f"{first_name} {tuple(first.shape)} and {name} {tuple(second.shape)} must "
            f"broadcast, with the same classes on dim={dim}"
        )
    return a, b, dim


def normalize_dim(dim: int, tensor: Tensor) -> int:
    """Return `dim` counted from the end, so that new leading axes leave it valid."""
    return dim % tensor.ndim - tensor.ndim


def as_straight_through_pair(hard: Values, soft: Values) -> tuple[Tensor, Tensor]:
    """Return both as tensors, with `hard` detached and converted to match `soft`."""
    if not (isinstance(soft, Tensor) and soft.dtype in FLOAT_DTYPES):
        soft = as_tensor(soft, "soft")
    if not isinstance(hard, Tensor) or hard.dtype is not soft.dtype:
        hard = as_tensor(cast_bool_to_numeric(hard), "hard", soft.dtype).to(soft.dtype)
    if shapes_differ(hard.shape, soft.shape):
        raise ValueError(
            f"hard has shape {tuple(hard.shape)} but soft has {tuple(soft.shape)}"
        )
    if hard.device != soft.device:
        hard = move_to(hard, soft.device, soft.dtype)
    return hard.detach() if needs_grad(hard) else hard, soft
