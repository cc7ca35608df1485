"""Random 63-bit integers as a pure function of a key and an index.

The mapping is a stored format, which `sample_keyed_gumbel` documents. It is computed
in plain torch, and on the CPU also by NumPy's Philox, which is many times faster.
"""

import itertools
import threading
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._compat import is_exporting, is_plain_eager, is_wrapper_subclass
from .._ops.noise import scale_bits
from .block import Words, compute_philox_block

KEYED_BLOCK_NUMEL, PHILOX_ARRAY_MIN_ROWS, PHILOX_ARRAY_MAX_CLASSES = 3 << 16, 512, 24
_LOW_63_BITS = 2**63 - 1


def draw_keyed_noise(
    transform: Callable[[Tensor], Tensor], keys: Tensor, count: int, dtype: torch.dtype
) -> Tensor:
    """Return `transform(u - 1)` at the indices 0 to `count` - 1 of each key."""
    if is_plain_eager() and type(keys) is Tensor:
        if keys.is_cpu:
            return _draw_on_cpu(transform, keys, count, dtype)
        bits = compute_leading_bits(keys, count)
    elif is_exporting() or is_wrapper_subclass(keys):
        bits = compute_leading_bits(keys, count)
    else:
        bits = _draw_bits(keys, count)
    return transform(scale_bits(bits, dtype))


def compute_leading_bits(keys: Tensor, count: int) -> Tensor:
    """Return the integers at indices 0 to `count` - 1, with shape (*batch, count)."""
    blocks = torch.arange((count + 3) // 4, device=keys.device)
    words = torch.stack(_compute_blocks(keys, blocks), -1).flatten(-2)
    return words[..., :count] & _LOW_63_BITS


def compute_bits_at(keys: Tensor, indices: Tensor) -> Tensor:
    """Return one integer for each key, at the cost of one block."""
    indices = indices.unsqueeze(-1)
    if keys.is_cpu and is_plain_eager():
        rows = keys.reshape(-1, keys.shape[-1])
        bits = _read_bits(rows, 4, np.from_dlpack(indices.flatten()) >> 2)
        bits = bits.view(*keys.shape[:-1], 4)
    else:
        bits = torch.cat(_compute_blocks(keys, indices >> 2), -1) & _LOW_63_BITS
    return bits.gather(-1, indices & 3).squeeze(-1)


def _compute_blocks(keys: Words, blocks: Words) -> list[Words]:
    """Return the four words of each block. `blocks` broadcasts with (*batch, 1)."""
    key_length = keys.shape[-1]
    words = [keys[..., index : index + 1] for index in range(key_length)]
    zero = words[0] * 0
    length = zero + key_length
    words += [zero] * _count_padding(key_length)
    while len(words) > 4:
        words[:4] = compute_philox_block([zero + 1, length, *words[2:4]], words[:2])[:2]
    return compute_philox_block([blocks + 1, length, *words[2:]], words[:2])


def _count_padding(key_length: int) -> int:
    """Return how many zeros make the length even and at least 4."""
    return max(4 - key_length, key_length % 2)


class _NumpyPhilox(threading.local):
    """NumPy's Philox, one for each thread: a new one costs ten times a new state."""

    def __init__(self) -> None:
        self.generator = np.random.Philox(0)
        self.state: Any = {**self.generator.state, "buffer": [0] * 4}

    def read_words(self, keys: Words, count: int, first_blocks: Iterable[int]) -> Words:
        """Return `count` words of each row's stream, from the start of its block."""
        generator, state, length = self.generator, self.state, keys.shape[1]
        padding = [0] * _count_padding(length)
        rows = []
        for words, block in zip(
            keys.view(np.uint64).tolist(), first_blocks, strict=False
        ):
            words += padding
            # NumPy increments the counter before it computes a block.
            while len(words) > 4:
                state["state"] = {"counter": (0, length, *words[2:4]), "key": words}
                generator.state = state
                words[:4] = generator.random_raw(2).tolist()
            state["state"] = {
                "counter": (block, length, words[2], words[3]),
                "key": words,
            }
            generator.state = state
            rows.append(generator.random_raw(count))
        stacked = rows[0] if len(rows) == 1 else np.array(rows, np.uint64)
        return stacked.view(np.int64).reshape(len(rows), count)


_NUMPY_PHILOX = _NumpyPhilox()


def _read_bits(keys: Tensor, count: int, first_blocks: Words = None) -> Tensor:
    """Return `count` integers for each row of `keys`, a CPU tensor with two axes."""
    array = np.from_dlpack(keys)
    if len(array) >= PHILOX_ARRAY_MIN_ROWS and count <= PHILOX_ARRAY_MAX_CLASSES:
        # Blocks go on the first axis, so that NumPy's inner loops run across rows.
        blocks = np.arange((count + 3) // 4)[:, None, None]
        if first_blocks is not None:
            blocks = blocks + first_blocks[:, None]
        words = np.concatenate(_compute_blocks(array, blocks), -1).swapaxes(0, 1)
        words = np.ascontiguousarray(words.reshape(len(array), -1)[:, :count])
    else:
        starts = itertools.repeat(0) if first_blocks is None else first_blocks.tolist()
        words = _NUMPY_PHILOX.read_words(array, count, starts)
    words &= _LOW_63_BITS
    return torch.from_numpy(words)


def _draw_on_cpu(
    transform: Callable[[Tensor], Tensor], keys: Tensor, count: int, dtype: torch.dtype
) -> Tensor:
    def draw_block(block_keys: Tensor) -> Tensor:
        bits = _read_bits(block_keys, count)
        return transform(scale_bits(bits, dtype))

    rows_per_block = max(1, KEYED_BLOCK_NUMEL // count)
    if keys.ndim == 2 and keys.shape[0] <= rows_per_block:
        return draw_block(keys)
    result = keys.new_empty((*keys.shape[:-1], count), dtype=dtype)
    for block, block_keys in zip(
        result.view(-1, count).split(rows_per_block),
        keys.reshape(-1, keys.shape[-1]).split(rows_per_block),
        strict=True,
    ):
        block.copy_(draw_block(block_keys))
    return result


@torch.library.custom_op("gumbel_trick::keyed_bits", mutates_args=())
def _draw_bits(keys: Tensor, count: int) -> Tensor:
    """The bits as one operator, which spares the compiler hundreds of integer steps."""
    if not keys.is_cpu:
        return compute_leading_bits(keys, count).contiguous()
    bits = _read_bits(keys.reshape(-1, keys.shape[-1]), count)
    return bits.view(*keys.shape[:-1], count)


@_draw_bits.register_fake
def _(keys: Tensor, count: int) -> Tensor:
    return keys.new_empty(*keys.shape[:-1], count)


_draw_bits.register_vmap(
    lambda _, in_dims, keys, count: (_draw_bits(keys.movedim(in_dims[0], 0), count), 0)
)
