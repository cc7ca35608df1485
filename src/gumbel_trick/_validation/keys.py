"""Convert keys and token ids to int64 tensors, with no loss of bits."""

import operator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._compat import is_known
from .parameters import as_integer, check_float_dtype
from .tensors import Values


def as_words(values: Values, name: str) -> Tensor:
    """Return integers as int64. One from 2^63 to 2^64 - 1 keeps its 64 bits."""
    if not isinstance(values, Tensor):
        values = _convert(values, name)
    if values.dtype is torch.int64:
        return values
    if values.is_floating_point() or values.is_complex() or values.dtype is torch.bool:
        raise TypeError(f"{name} must be integers, not {values.dtype}")
    return values.long()


def as_keys(keys: Values) -> Tensor:
    """Return int64 keys of shape (*batch, key_length), with key_length at least 1."""
    keys = as_words(keys, "keys")
    if keys.ndim == 0 or is_known(keys.shape[-1] == 0):
        raise ValueError(
            f"keys must have shape (*batch, key_length) with key_length >= 1, not "
            f"{tuple(keys.shape)}; for one seed, pass [seed]"
        )
    return keys


def as_token_ids(token_ids: Values, vocab_size: int) -> Tensor:
    """Return one sequence of ids in [0, `vocab_size`), on the CPU."""
    vocab_size = as_integer(vocab_size, "vocab_size", minimum=1)
    if isinstance(token_ids, Tensor) and not token_ids.numel():
        token_ids = token_ids.long()  # torch.tensor([]) has a float dtype.
    token_ids = as_words(token_ids, "token_ids").cpu()
    if token_ids.ndim != 1:
        raise ValueError(
            f"token_ids must be one sequence, not of shape {tuple(token_ids.shape)}; "
            "pass each row of a batch on its own"
        )
    for index in ((token_ids < 0) | (token_ids >= vocab_size)).nonzero()[:1]:
        raise ValueError(
            f"token_ids[{int(index)}] is {int(token_ids[index])}, outside the "
            f"vocabulary of ids 0 to {vocab_size - 1}"
        )
    return token_ids


def as_noise_dtype(dtype: torch.dtype | None) -> torch.dtype:
    """Return a float dtype, by default torch's."""
    check_float_dtype(dtype)
    return dtype or torch.get_default_dtype()


def _convert(values: Any, name: str) -> Tensor:
    if torch.compiler.is_compiling():  # It cannot trace the NumPy calls below.
        return torch.as_tensor(values)
    if isinstance(values, list | tuple) and any(isinstance(x, Tensor) for x in values):
        rows = [as_words(row, name) for row in values]
        if len({row.shape for row in rows}) > 1:
            raise ValueError(f"{name} has rows of different lengths")
        return torch.stack(rows)
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill or drop them first")
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return torch.from_numpy(values.astype(np.int64, order="C"))
    # Given a list that holds both 2^63 and -1, NumPy itself would round to float64.
    objects = np.array(values, dtype=object)
    words = [_convert_word(value, name) for value in objects.flat]
    return torch.from_numpy(np.array(words, np.int64).reshape(objects.shape))


def _convert_word(value: Any, name: str) -> int:
    if isinstance(value, list | tuple | np.ndarray):
        raise ValueError(f"{name} has rows of different lengths")
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be integers, not {type(value).__name__}")
    word = operator.index(value)
    if not -(2**63) <= word < 2**64:
        raise ValueError(f"each integer of {name} must fit in 64 bits")
    return word - 2**64 if word >= 2**63 else word
