"""Choose how a formula runs. The choice changes its speed and nothing else.

On a plain CPU tensor it runs with the least overhead if the tensor is small, and over
blocks that fit the cache if it is large. `torch.compile` calls that driver too.
Anywhere else (exported, transformed, subclassed, on another device) it runs as it is.
"""

from typing import Any

import torch
from torch import Tensor

from .._compat import is_exporting, is_plain_eager, needs_grad
from .._validation.logits import (
    MODERATE_LIMIT,
    check_rows,
    mark_invalid_indices,
    shift_logits,
    zero_masks,
)
from . import compiled_driver, cpu_driver
from .dtypes import get_constant
from .formula import BoundFormula, Formula, StraightThrough, evaluate
from .in_place import make_in_place
from .noise import LazyNoise, draw_noise
from .thresholds import CPU_DRIVER_MIN_NUMEL
from .uniform import draw_small_uniform
from .vjp import run_with_vjp


def dispatch(
    formula: Formula | StraightThrough,
    logits: Tensor,
    noise: LazyNoise | Tensor,
    dim: int | None,
    tau: float | Tensor | None = None,
    *,
    center: bool = True,
    returns_indices: bool = False,
) -> Tensor:
    """Return `formula(h, g, tau, dim)`, with floats in the dtype of `logits`.

    Args:
        formula: It must depend on `tau` only through (h + g) / tau.
        logits: The source of `h`.
        noise: The noise `g`, or how to draw it.
        dim: The class axis, or None for an elementwise formula, which has no driver.
        tau: The temperature, or None if `formula` takes none.
        center: If True, `h` is `center_logits(logits)`. If False, the caller has
            prepared `logits` already.
        returns_indices: Whether the result is class indices, which cannot be NaN.
    """
    # The mode comes before any size, so that no threshold reaches a compiler's guards.
    if type(logits) is Tensor and logits.is_cpu and is_plain_eager():
        logits_dtype = logits.dtype
        dtype = logits_dtype if logits_dtype is torch.float64 else torch.float32
        is_constant = tau is None or type(tau) is float
        if type(tau) is float:
            tau = get_constant(tau, dtype)
        is_small = 0 < logits.numel() < CPU_DRIVER_MIN_NUMEL
        if is_small and is_constant and type(noise) is LazyNoise:
            # Each Python call costs a tiny input 3%, so the usual case skips most.
            low, high = logits.aminmax()
            if low.item() > -MODERATE_LIMIT and high.item() < MODERATE_LIMIT:
                u = draw_small_uniform(logits, dtype, noise.generator)
                g = make_in_place(noise.transform, 0)(u)
                is_soft = tau is not None and type(formula) is not StraightThrough
                if is_soft and logits_dtype is dtype:
                    return formula(logits, g, tau, dim)  # type: ignore[operator]
                return evaluate(formula, False, logits, g, tau, dim)

    shifts = (
        center
        and dim is not None
        and check_rows(logits, dim, returns_indices=returns_indices)
    )
    if isinstance(tau, Tensor) and needs_grad(tau):
        h = shift_logits(logits, dim) if shifts and dim is not None else logits
        noise, tau = _move_tau_gradient(h, draw_noise(noise, logits), tau, dim)

    if dim is not None and compiled_driver.accepts(formula, logits, noise):
        return compiled_driver.run(formula, logits, noise, tau, dim)
    if dim is not None and cpu_driver.accepts(logits, noise, tau):
        owns_noise = isinstance(noise, LazyNoise)
        bound = BoundFormula(formula, shifts, needs_grad(logits, noise), owns_noise)
        if bound.vjp is not None:
            return run_with_vjp(bound, dim, logits, noise, tau)
        return cpu_driver.run(bound, (logits, noise, tau), dim)[0]

    result = evaluate(formula, shifts, logits, draw_noise(noise, logits), tau, dim)
    if returns_indices and dim is not None and is_exporting():
        return mark_invalid_indices(result, logits, dim)
    return result


def map_rows(function: Formula, dim: int, *operands: Any) -> Tensor:
    """Return `function(*operands, dim)`, for a row-wise function with no noise."""
    if not cpu_driver.accepts(*operands):
        return function(*operands, dim)
    return cpu_driver.run(lambda *block: [function(*block)], operands, dim)[0]


def _move_tau_gradient(
    h: Tensor, g: Tensor, tau: Tensor, dim: int | None
) -> tuple[Tensor, Tensor]:
    """Return noise that carries the gradient of `tau`, and `tau` as a constant.

    (h + g) / tau equals (h + g) r / tau_0, where tau_0 is `tau` detached and
    r = tau_0 / tau is 1. A mask is left out of that product, so its -inf cannot meet
    a zero gradient and give NaN.
    """
    s, constant = h + g, tau.detach()
    if dim is None:  # Log-odds may be +inf too.
        finite = -zero_masks(-zero_masks(s))
    else:
        # Subtracting a row's maximum avoids cancellation in the sum over its classes.
        # A large one is left alone: top-k logits are centered on the k-th instead.
        best = map_rows(_compute_row_max, dim, s.detach())
        finite = zero_masks(s - best.masked_fill(best > 4 * MODERATE_LIMIT, 0))
    return torch.addcmul(g, finite, constant / tau - 1), constant


def _compute_row_max(values: Tensor, dim: int) -> Tensor:
    return values.amax(dim, keepdim=True)
