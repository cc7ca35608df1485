"""Run the CPU driver from inside `torch.compile`, as one operator.

The compiler's own CPU code for the formula takes two to three times as long.
"""

import functools
import pkgutil
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from .._compat import is_exporting, is_transformed, needs_grad
from .._validation.checks import is_within
from .._validation.logits import MODERATE_LIMIT
from . import cpu_driver
from .dtypes import get_working_dtype
from .formula import BoundFormula, Formula, StraightThrough
from .noise import LazyNoise, draw_noise, draw_token

_resolve_name = functools.cache(pkgutil.resolve_name)


def accepts(formula: Formula | StraightThrough, logits: Tensor, noise: object) -> bool:
    """Return True when compiling a formula with a `vjp` for a plain CPU tensor."""
    return (
        is_dynamo_compiling()
        and not (is_exporting() or is_transformed())
        and type(logits) in (Tensor, torch.nn.Parameter)
        and logits.is_cpu
        and isinstance(noise, LazyNoise)
        and noise.generator is None
        and hasattr(formula.soft if isinstance(formula, tuple) else formula, "vjp")
    )


def run(
    formula: Formula | StraightThrough, logits: Tensor, noise: Any, tau: Any, dim: int
) -> Tensor:
    """Record the operator. Functions are passed to it by name."""
    hard, soft = formula if isinstance(formula, tuple) else (None, formula)
    hard_name, soft_name, transform_name = [
        "" if f is None else f"{f.__module__}:{f.__name__}"
        for f in (hard, soft, noise.transform)
    ]
    tau = logits.new_ones((), dtype=get_working_dtype(logits.dtype)) * tau
    names = hard_name, soft_name, transform_name
    results = _sample(draw_token(), logits, tau, dim, needs_grad(logits), *names)
    result: Tensor = results[0]
    return result


@torch.library.custom_op(
    "gumbel_trick::sample", mutates_args=(), tags=[torch.Tag.nondeterministic_seeded]
)
def _sample(
    token: Tensor,
    logits: Tensor,
    tau: Tensor,
    dim: int,
    needs_grad: bool,
    hard: str,
    soft: str,
    transform: str,
) -> list[Tensor]:
    formula = _resolve_name(soft)
    if hard:
        formula = StraightThrough(_resolve_name(hard), formula)
    shifts = not is_within(logits, MODERATE_LIMIT)
    bound = BoundFormula(formula, shifts, needs_grad, owns_noise=True)
    logits, noise = logits.detach(), LazyNoise(_resolve_name(transform), None)
    if cpu_driver.accepts(logits):
        results = cpu_driver.run(bound, (logits, noise, tau), dim)
    else:
        results = bound(logits, draw_noise(noise, logits), tau, dim)
    return [y.contiguous() for y in results]


@_sample.register_fake
def _allocate_results(
    token: Tensor,
    logits: Tensor,
    tau: Tensor,
    dim: int,
    needs_grad: bool,
    hard: str,
    *names: str,
) -> list[Tensor]:
    has_soft = needs_grad and (hard or logits.dtype is not tau.dtype)
    dtypes = [logits.dtype, tau.dtype] if has_soft else [logits.dtype]
    return [logits.new_empty(logits.shape, dtype=dtype) for dtype in dtypes]


def _save_soft_sample(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    _, _, tau, ctx.dim, _, _, ctx.soft, _ = inputs
    ctx.save_for_backward(output[-1], tau)
    ctx.mark_non_differentiable(*output[1:])


def _apply_vjp(ctx: Any, grads: list[Tensor]) -> tuple[Tensor | None, ...]:
    y, tau = ctx.saved_tensors
    grad = _resolve_name(ctx.soft).vjp(grads[0].to(y.dtype), y, tau, ctx.dim)
    return None, grad.to(grads[0].dtype), *[None] * 6


_sample.register_autograd(_apply_vjp, setup_context=_save_soft_sample)
