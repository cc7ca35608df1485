"""Noise in the format of `sample_keyed_gumbel`, by NumPy on the CPU and else torch."""

import threading
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._compat import is_exporting, is_plain_eager, is_wrapper_subclass
from .._ops.noise import scale_bits, transform_uniform
from .block import Words, compute_philox_block

#: CPU noise is drawn in chunks of this size, whose 64-bit integers fit the cache.
CHUNK_NUMEL = 3 << 16
#: Array operations replace the loop over keys for many keys with few classes each.
ARRAY_MIN_ROWS, ARRAY_MAX_CLASSES = 512, 24
_LOW_63_BITS = 2**63 - 1


def draw_keyed_noise(keys: Tensor, class_count: int, dtype: torch.dtype) -> Tensor:
    """Return Gumbel noise of shape (*batch, class_count)."""
    is_eager = is_plain_eager() and type(keys) is Tensor
    if is_eager and keys.is_cpu:
        return _draw_on_cpu(keys, class_count, dtype)
    is_inlined = is_eager or is_exporting() or is_wrapper_subclass(keys)
    bits = (compute_leading_bits if is_inlined else _draw_bits)(keys, class_count)
    return transform_uniform(scale_bits(bits, dtype))


def compute_leading_bits(keys: Tensor, class_count: int) -> Tensor:
    """Return the first `class_count` integers of each key's stream."""
    blocks = torch.arange((class_count + 3) // 4, device=keys.device)
    words = torch.stack(_compute_blocks(keys, blocks), -1).flatten(-2)
    return words[..., :class_count] & _LOW_63_BITS


def compute_bits_at(keys: Tensor, indices: Tensor) -> Tensor:
    """Return one integer for each key, at the cost of one block."""
    indices = indices.unsqueeze(-1)
    if keys.is_cpu and is_plain_eager():
        bits = _read_bits(keys, 4, np.from_dlpack(indices.flatten()) >> 2)
    else:
        bits = torch.cat(_compute_blocks(keys, indices >> 2), -1) & _LOW_63_BITS
    return bits.gather(-1, indices & 3).squeeze(-1)


def _read_stream(philox: Any, words: list[Words], block: Words, size: int) -> Words:
    """Fold the key `words` to four words, and return their stream from `block` on."""
    length = len(words)
    words += [words[0] * 0] * max(4 - length, length % 2)
    while len(words) > 4:
        words[:4] = philox((0, length, words[2], words[3]), words, 2)
    return philox((block, length, words[2], words[3]), words, size)


def _compute_blocks(keys: Words, blocks: Words) -> Words:
    """Return the four words of each block. `blocks` broadcasts with (*batch, 1)."""
    words = [keys[..., index : index + 1] for index in range(keys.shape[-1])]
    return _read_stream(_compute_next_block, words, blocks, 4)


def _compute_next_block(counter: Words, key: Words, size: int) -> Words:
    """Increment `counter` as NumPy does, and return `size` words of that block."""
    return compute_philox_block([counter[0] + 1, *counter[1:]], key[:2])[:size]


class _NumpyPhilox(threading.local):
    """NumPy's Philox, one for each thread: a new one costs ten times a new state."""

    def __init__(self) -> None:
        generator = np.random.Philox(0)
        state: Any = {**generator.state, "buffer": [0] * 4}

        def read_words(counter: Words, key: Words, size: int) -> Words:
            state["state"] = {"counter": counter, "key": key}
            generator.state = state
            return generator.random_raw(size)

        self.read_words = read_words


_NUMPY_PHILOX = _NumpyPhilox()


def _read_bits(keys: Tensor, size: int, starts: Words = None) -> Tensor:
    """Return `size` integers for each CPU key, from its block in `starts` or from 0."""
    array = np.from_dlpack(keys).reshape(-1, keys.shape[-1])
    if len(array) >= ARRAY_MIN_ROWS and size <= ARRAY_MAX_CLASSES:
        # Blocks go on the first axis, so that NumPy's inner loops run across rows.
        blocks = np.arange((size + 3) // 4)[:, None, None]
        blocks = blocks if starts is None else blocks + starts[:, None]
        words = np.concatenate(_compute_blocks(array, blocks), -1).swapaxes(0, 1)
        words = np.ascontiguousarray(words.reshape(len(array), -1)[:, :size])
    else:
        starts = [0] * len(array) if starts is None else starts.tolist()
        pairs = zip(array.view(np.uint64).tolist(), starts, strict=True)
        philox = _NUMPY_PHILOX.read_words
        rows = [_read_stream(philox, key, start, size) for key, start in pairs]
        words = (rows[0] if len(rows) == 1 else np.array(rows, "u8")).view(np.int64)
    words &= _LOW_63_BITS
    return torch.from_numpy(words.reshape(*keys.shape[:-1], size))


def _draw_on_cpu(keys: Tensor, class_count: int, dtype: torch.dtype) -> Tensor:
    row_count = max(1, CHUNK_NUMEL // class_count)
    if keys.numel() <= row_count * keys.shape[-1]:
        u_minus_one = scale_bits(_read_bits(keys, class_count), dtype)
        return transform_uniform(u_minus_one, out=u_minus_one)
    result = keys.new_empty((*keys.shape[:-1], class_count), dtype=dtype)
    outputs, inputs = (x.flatten(0, -2).split(row_count) for x in (result, keys))
    for output, chunk in zip(outputs, inputs, strict=True):
        output.copy_(_draw_on_cpu(chunk, class_count, dtype))
    return result


@torch.library.custom_op("gumbel_trick::keyed_bits", mutates_args=())
def _draw_bits(keys: Tensor, class_count: int) -> Tensor:
    """The bits as one operator, so that the compiler does not trace Philox."""
    compute_bits = _read_bits if keys.is_cpu else compute_leading_bits
    return compute_bits(keys, class_count).contiguous()


_draw_bits.register_fake(lambda keys, size: keys.new_empty(*keys.shape[:-1], size))
_draw_bits.register_vmap(
    lambda _, in_dims, keys, size: (_draw_bits(keys.movedim(in_dims[0], 0), size), 0)
)
