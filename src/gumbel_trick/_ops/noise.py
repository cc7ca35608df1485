"""Gumbel noise, from uniform noise u that is stored as u - 1.

Floats are dense near 0, and large noise needs u near 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random.bit_generator import ISeedSequence
from torch import Tensor
from torch.compiler import is_compiling

from .._compat import (
    is_exporting,
    is_plain_eager,
    is_wrapper_subclass,
)
from .._validation import (
    Values,
    as_noise,
    check_generator,
    check_replay,
    get_working_dtype,
)
from .rows import BLOCK_NUMEL

#: From this many elements, CPU noise comes from NumPy's SFC64, which is faster than
#: torch's generator. Changing it changes which samples a seed gives.
SFC64_MIN_NUMEL = 1 << 12

_BITS_END = 2**63 - 1
# u - 1 = -(bits + 1/2) * step. The half keeps u below 1, and a step that is one unit
# in the last place too small keeps u above 0, whatever the bits are.
_SHRINK = {x: 1 - torch.finfo(x).eps / 2 for x in (torch.float, torch.double)}
_HALF_STEP = -(2.0**-64)
_HALF_STEPS = {x: torch.tensor(_HALF_STEP, dtype=x, device="cpu") for x in _SHRINK}
# ONNX has neither random integers nor log1p, so there u can round to 0 or 1. The NaN
# and +inf that follow are replaced by the Gumbel quantiles at 2**-25 and 1 - 2**-25.
_FLOAT32_GUMBEL_RANGE = -math.log(25 * math.log(2)), 25 * math.log(2)


def transform_uniform(u_minus_one: Tensor, out: Tensor | None = None) -> Tensor:
    """g = -log(-log u), computed from u - 1. Each step writes to `out`, if given."""
    # Large g comes from u near 1, where floats are sparse. They are dense near 0, so
    # the generator returns u - 1, and log1p turns it into log u without loss.
    E = torch.neg(torch.log1p(u_minus_one, out=out), out=out)  # E = -log u
    return torch.neg(torch.log(E, out=out), out=out)  # g = -log E


def get_noise(
    like: Tensor, generator: torch.Generator | None, noise: Values | None
) -> Tensor:
    """Return the caller's `noise`, checked, or else a new draw."""
    if noise is None:
        return draw_gumbel(like, generator)
    return as_noise(noise, like, generator)


def add_noise(
    h: Tensor, generator: torch.Generator | None, noise: Values | None = None
) -> Tensor:
    """s = h + g as a new tensor, where g is `noise` or else a new draw."""
    if noise is not None:
        return h + as_noise(noise, h, generator)
    g = draw_gumbel(h, generator)
    return g.add_(h) if is_plain_eager(h) else h + g


def add_logistic_noise(
    h: Tensor, generator: torch.Generator | None, noise: Values | None = None
) -> Tensor:
    """s = h + g1 - g2, where g1 - g2 is `noise` or else two new draws."""
    if noise is not None:
        return h + as_noise(noise, h, generator)
    return h + (draw_gumbel(h, generator) - draw_gumbel(h, generator))


def draw_gumbel(like: Tensor, generator: torch.Generator | None) -> Tensor:
    """Draw standard Gumbel noise with the shape, device and working dtype of `like`."""
    dtype, is_eager = get_working_dtype(like.dtype), is_plain_eager(like)
    if not is_eager and is_exporting():
        g = transform_uniform(scale_bits(draw_bits(like, generator), dtype))
        return g.nan_to_num(*_FLOAT32_GUMBEL_RANGE)
    # A compiled graph takes the CPU form at every size, so it has no guard on size.
    if (
        like.is_cpu
        and (is_eager or not is_wrapper_subclass(like))
        and ((is_compiling() and generator is None) or like.numel() >= SFC64_MIN_NUMEL)
    ):
        seed = draw_bits(torch.empty(3, device="cpu"), generator)
        noise: Tensor = torch.ops.gumbel_trick.expand_seed(seed, like.shape, dtype)
        return noise
    u_minus_one = scale_bits(draw_bits(like, generator), dtype)
    if is_eager and not like.is_cpu:  # The same logarithms, in half the kernels.
        return torch.xlogy(-1, torch.special.xlog1py(-1, u_minus_one))
    return transform_uniform(u_minus_one, u_minus_one if is_eager else None)


def draw_gumbel_with_resamples(
    like: Tensor, generator: torch.Generator | None, count: int, needs_resamples: bool
) -> tuple[Tensor, Tensor | None]:
    """Draw noise for `like`, and `count` more copies on a new first axis if needed.

    The generator advances alike in both cases, so that later draws do not depend on
    the grad mode, which differs between a checkpoint's two passes.
    """
    if is_compiling() and generator is None:  # The compiler drops an unused draw.
        g = draw_gumbel(like.expand(1 + count * needs_resamples, *like.shape), None)
        return g[0], g[1:] if needs_resamples else None
    g = draw_gumbel(like, generator)
    if not (like.is_cpu or is_wrapper_subclass(like)):  # One copy's memory at a time.
        draws = (draw_gumbel(like, generator) for _ in range(count))
        copies = [x for x in draws if needs_resamples]
        return g, torch.stack(copies) if needs_resamples else None
    if needs_resamples or is_wrapper_subclass(like):
        resamples = draw_gumbel(like.expand(count, *like.shape), generator)
        return g, resamples if needs_resamples else None
    # From `SFC64_MIN_NUMEL` elements on, a draw takes only a seed from the generator.
    draw_gumbel(like.new_empty(min(count * like.numel(), SFC64_MIN_NUMEL)), generator)
    return g, None


def draw_bits(like: Tensor, generator: torch.Generator | None) -> Tensor:
    """Draw a random 63-bit integer for each element of `like`."""
    if generator is not None:  # The overloads that take one cannot be compiled.
        draw = _draw_from_generator
        draw = torch.compiler.disable(draw) if is_compiling() else draw
        return draw(like, generator)
    if type(like) is not Tensor and is_wrapper_subclass(like):
        return torch.randint_like(like, _BITS_END, dtype=torch.int64)
    return torch.randint(_BITS_END, like.shape, device=like.device)


def _draw_from_generator(like: Tensor, generator: torch.Generator) -> Tensor:
    check_generator(generator, like.device)
    options: dict[str, Any] = {"generator": generator, "dtype": torch.int64}
    with check_replay(generator):
        if is_wrapper_subclass(like):
            return torch.randint_like(like, _BITS_END, **options)
        return torch.randint(_BITS_END, like.shape, device=like.device, **options)


def scale_bits(bits: Tensor, dtype: torch.dtype) -> Tensor:
    """Map 63-bit integers to values of u - 1, in (-1, 0)."""
    is_eager = is_plain_eager(bits)
    half = (
        _HALF_STEPS[dtype] if is_eager else bits.new_full((), _HALF_STEP, dtype=dtype)
    )
    return half.add(bits, alpha=-(2.0**-63) * _SHRINK[dtype])


def _expand_seed(seed: Tensor, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    """The CPU form: noise from SFC64, one block at a time.

    A value takes 32 bits, and more wherever its float can hold them. In float32 that
    is one value in 4,096. The values do not depend on the block size.
    """
    words = np.from_dlpack(seed).view(np.uint64)
    seeds: list[Any] = [_Seed(words), _Seed(~words)]
    high_bits, low_bits = map(np.random.SFC64, seeds)
    noise = seed.new_empty(shape, dtype=dtype)
    for block in noise.view(-1).split(BLOCK_NUMEL):
        values = np.from_dlpack(block)
        words = high_bits.random_raw((len(values) + 1) // 2).view(np.uint32)
        values[:] = words = words[: len(values)]
        tail = ... if dtype is torch.float64 else (words < 2**20).nonzero()
        # The set bit plays the part of the half step: it keeps u below 1.
        values[tail] += (low_bits.random_raw(values[tail].size) | 2**31) * 2.0**-64
        values *= -(2.0**-32) * _SHRINK[dtype]
        transform_uniform(block, out=block)
    return noise


@dataclass
class _Seed(ISeedSequence):
    """Three words from torch's generator, which need no hashing to seed SFC64."""

    words: Any

    def generate_state(self, n_words: int, dtype: Any = np.uint64) -> Any:
        return self.words[:n_words]


# The operator is pure, so a compiler may reorder or recompute it: the seed is the draw.
_NAME = "gumbel_trick::expand_seed"
torch.library.define(_NAME, "(Tensor seed, SymInt[] shape, ScalarType dtype) -> Tensor")
torch.library.impl(_NAME, "cpu", _expand_seed)
torch.library.register_fake(
    _NAME, lambda seed, shape, dtype: seed.new_empty(shape, dtype=dtype)
)
torch.library.register_vmap(
    _NAME,
    lambda info, in_dims, seeds, shape, dtype: (
        torch.ops.gumbel_trick.expand_seed(
            seeds.sum(in_dims[0]), [info.batch_size, *shape], dtype
        ),
        0,
    ),
)
