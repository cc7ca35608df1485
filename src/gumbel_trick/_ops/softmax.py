"""Division by the temperature, and the softmax."""

import functools
from typing import Any

import torch
from torch import Tensor

from .._compat import (
    is_batched_gradient,
    is_plain_eager,
    needs_grad,
    run_softmax_backward,
)
from .._validation import Tau
from .masks import MODERATE_LIMIT, zero_masks
from .rows import has_short_rows, is_large_cpu_tensor, map_transposed


def divide_by_tau(s: Tensor, tau: Tau, dim: int | None) -> Tensor:
    """s / tau, for a function that ignores a shift along `dim` (unless it is None)."""
    if isinstance(tau, Tensor):
        s, tau = detach_tau(s, tau, dim)
    return s / tau


def tempered_softmax(s: Tensor, tau: Tau, dim: int) -> Tensor:
    """softmax(s / tau). It may overwrite `s`."""
    if isinstance(tau, Tensor):
        s, tau = detach_tau(s, tau, dim)
    elif is_plain_eager(s):
        tau = _get_constant(tau, s.dtype)
    if is_large_cpu_tensor(s):
        y: Tensor = _InPlaceSoftmax.apply(s.contiguous(), tau, dim)
        return y
    return torch.softmax(s / tau, dim)


@functools.lru_cache(maxsize=16)
def _get_constant(value: float, dtype: torch.dtype) -> Tensor:
    """Torch converts a number in every operation, which doubles a small one's time."""
    with torch.inference_mode(False):  # Autograd may save the result.
        return torch.scalar_tensor(value, dtype=dtype, device="cpu")


def detach_tau(s: Tensor, tau: Tensor, dim: int | None) -> tuple[Tensor, Tensor]:
    """Return `s` with the gradient of `tau` moved into it, and `tau` as a constant.

    s / tau equals s r / tau_0, where tau_0 is `tau` detached and r = tau_0 / tau is 1.
    Masks are left out of that product, as -inf times a zero gradient would be NaN.
    """
    if not needs_grad(tau):
        return s, tau
    if dim is None:  # Log-odds may be +inf too.
        finite = -zero_masks(-zero_masks(s))
    else:
        # Subtracting a row's maximum avoids cancellation in the sum over its classes.
        # A large one is skipped: top-k logits are centered on the k-th instead.
        row_max = s.detach().amax(dim, keepdim=True)
        finite = zero_masks(s - row_max.masked_fill(row_max > 4 * MODERATE_LIMIT, 0))
    return torch.addcmul(s, finite, tau.detach() / tau - 1), tau.detach()


class _InPlaceSoftmax(torch.autograd.Function):
    """The CPU form. It allocates nothing forward, and only the gradient backward."""

    @staticmethod
    def forward(ctx: Any, s: Tensor, tau: Tau, dim: int) -> Tensor:
        ctx.tau, ctx.dim = tau, dim
        ctx.has_short_rows = has_short_rows(s, dim)
        s.div_(tau)
        if ctx.has_short_rows:
            rows = s.view(-1, s.shape[dim])
            map_transposed(torch.softmax, rows, rows)
        else:
            torch.softmax(s, dim, out=s)
        ctx.mark_dirty(s)
        ctx.save_for_backward(s)
        return s

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        (y,) = ctx.saved_tensors
        is_plain = is_plain_eager(grad) and not is_batched_gradient(grad)
        if torch.is_grad_enabled() or not is_plain:
            return run_softmax_backward(grad, y, ctx.dim) / ctx.tau, None, None
        if ctx.has_short_rows:
            result = torch.empty_like(y)
            rows = [x.reshape(-1, y.shape[ctx.dim]) for x in (result, grad, y)]
            map_transposed(run_softmax_backward, *rows)
        else:
            result = run_softmax_backward(grad, y, ctx.dim)
        return result.div_(ctx.tau), None, None
