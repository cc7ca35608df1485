"""Draw noise for a tensor, from the fastest source that the current mode allows."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.compiler import is_compiling

from .._compat import is_exporting, is_plain_eager, is_wrapper_subclass
from .dtypes import get_working_dtype
from .in_place import make_in_place
from .memory import allocate
from .thresholds import BLOCK_NUMEL, CPU_DRIVER_MIN_NUMEL
from .uniform import (
    UniformStream,
    draw_bits,
    draw_bits_like,
    draw_small_uniform,
    scale_bits,
)

_CPU = torch.device("cpu")
# ONNX has neither random integers nor log1p, so there u can round to 0 or 1. The NaN
# and +inf that follow are replaced by the Gumbel quantiles at 2**-25 and 1 - 2**-25.
_FLOAT32_GUMBEL_RANGE = -math.log(25 * math.log(2)), 25 * math.log(2)


class LazyNoise(NamedTuple):
    """Noise that is not drawn yet, so that a driver can draw it block by block."""

    transform: Callable[[Tensor], Tensor]  # From u - 1, elementwise.
    generator: torch.Generator | None


class NoiseStream:
    """The values of `draw_noise` for a large CPU tensor, one block at a time."""

    def __init__(self, noise: LazyNoise, dtype: torch.dtype) -> None:
        self.transform = make_in_place(noise.transform, 0)
        self.uniform, self.dtype = UniformStream(noise.generator), dtype

    def read(self, shape: torch.Size, buffer: Tensor | None = None) -> Tensor:
        """Return the next block, in `buffer` if that has its shape and dtype."""
        if buffer is None or buffer.shape != shape or buffer.dtype is not self.dtype:
            buffer = torch.empty(shape, dtype=self.dtype, device=_CPU)
        return self.transform(self.uniform.fill(buffer))


def draw_noise(noise: LazyNoise | Tensor, like: Tensor) -> Tensor:
    """Return `noise` as a tensor with the shape, device and working dtype of `like`."""
    if isinstance(noise, Tensor):
        return noise
    transform, generator = noise
    dtype = get_working_dtype(like.dtype)
    if like.is_cpu and is_plain_eager() and not is_wrapper_subclass(like):
        return _draw_on_cpu(noise, like.shape, dtype)
    if is_exporting():
        bits = draw_bits(like.shape, like.device, generator)
        return transform(scale_bits(bits, dtype)).nan_to_num(*_FLOAT32_GUMBEL_RANGE)
    if is_wrapper_subclass(like):
        return transform(scale_bits(draw_bits_like(like, generator), dtype))
    if not like.is_cpu:
        return transform(
            scale_bits(draw_bits(like.shape, like.device, generator), dtype)
        )
    return transform(_draw_uniform(draw_token(), like.shape, dtype, generator))


def draw_token() -> Tensor:
    """Draw an empty random tensor, as the first input of a random operator.

    `torch.vmap` batches it if randomness="different". No two calls share one, so the
    compiler cannot merge them.
    """
    return torch.rand(0, device=_CPU)


def draw_repeated_noise(noise: LazyNoise, like: Tensor, count: int) -> Tensor:
    """Draw `count` independent copies of the noise, on a new first axis."""
    if _draws_one_copy_at_a_time(like):
        bits = [
            draw_bits(like.shape, like.device, noise.generator) for _ in range(count)
        ]
        dtype = get_working_dtype(like.dtype)
        return noise.transform(scale_bits(torch.stack(bits), dtype))
    return draw_noise(noise, like.expand(count, *like.shape))


def skip_repeated_noise(noise: LazyNoise, like: Tensor, count: int) -> None:
    """Advance the generator as `draw_repeated_noise` does, in little memory."""
    if _draws_one_copy_at_a_time(like):
        for _ in range(count):
            draw_bits(like.shape, like.device, noise.generator)
    elif like.is_cpu and not is_wrapper_subclass(like):
        # From this size on, a draw takes only a seed from the generator.
        numel = torch.sym_min(count * like.numel(), CPU_DRIVER_MIN_NUMEL)
        draw_noise(noise, like.new_empty(numel))
    else:
        draw_repeated_noise(noise, like, count)


def _draws_one_copy_at_a_time(like: Tensor) -> bool:
    return not (like.is_cpu or is_compiling() or is_wrapper_subclass(like))


def _draw_on_cpu(noise: LazyNoise, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    if math.prod(shape) < CPU_DRIVER_MIN_NUMEL:
        u = draw_small_uniform(torch.empty(shape, device=_CPU), dtype, noise.generator)
        return make_in_place(noise.transform, 0)(u)
    stream, result = NoiseStream(noise, dtype), allocate(shape, dtype)
    for block in result.view(-1).split(BLOCK_NUMEL):
        block.copy_(stream.read(block.shape, block))  # No copy if it ran in place.
    return result


@torch.library.custom_op(
    "gumbel_trick::draw_uniform",
    mutates_args=(),
    schema="(Tensor token, SymInt[] shape, ScalarType dtype, Generator? generator)"
    " -> Tensor",
    tags=[torch.Tag.nondeterministic_seeded],
)
def _draw_uniform(
    token: Tensor, shape: list[int], dtype: torch.dtype, generator: Any
) -> Tensor:
    """The eager CPU source as an operator, so a seed gives one sample in every mode.

    It also hides the size threshold from the compiler.
    """
    return _draw_on_cpu(LazyNoise(_keep_uniform, generator), shape, dtype)


def _keep_uniform(u_minus_one: Tensor) -> Tensor:
    return u_minus_one


@_draw_uniform.register_fake
def _(token: Tensor, shape: list[int], dtype: torch.dtype, generator: Any) -> Tensor:
    return token.new_empty(shape, dtype=dtype)


def _draw_batch(
    info: Any, in_dims: Any, token: Tensor, shape: list[int], *rest: Any
) -> tuple[Tensor, int]:
    return _draw_uniform(token, [info.batch_size, *shape], *rest), 0


_draw_uniform.register_vmap(_draw_batch)
