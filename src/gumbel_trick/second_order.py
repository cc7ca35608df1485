"""ReinMax: a one-hot sample whose gradient is exact for a quadratic loss."""

from functools import partial

import torch
from torch import Tensor

from ._backend.dispatch import dispatch
from ._backend.formula import StraightThrough
from ._compat import fx_leaf, needs_grad
from ._validation import Tau, Values, as_logits, as_tau, cast, zero_masks
from .sampling import get_gumbel_noise
from .temperature import compute_hard_sample, compute_softmax_vjp


def reinmax_gradient(grad: Tensor, z: Tensor, h: Tensor, tau: Tau, dim: int) -> Tensor:
    """(2 D(q) - D(p) / 2) grad, where D(p) = diag(p) - p p^T."""
    p = torch.softmax(h, dim)
    q = (z + torch.softmax(h / tau, dim)) / 2  # Halfway from the sample to its mean.
    D = partial(compute_softmax_vjp, grad, dim=dim)  # D(y, tau=t) is D(y) grad / t.
    return D(q, tau=1 / 2) - D(p, tau=2.0)


def compute_reinmax_surrogate(h: Tensor, g: Tensor, tau: Tau, dim: int) -> Tensor:
    """Zero, with the symmetric matrix of `reinmax_gradient` as its Jacobian in h."""
    s = zero_masks(h + g)
    z = compute_hard_sample(h, g, dim)
    return reinmax_gradient(s - s.detach(), z, h.detach(), tau, dim)


@fx_leaf
def reinmax(
    logits: Values,
    tau: Values = 1.0,
    *,
    dim: int = -1,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw a one-hot sample with the ReinMax gradient (Liu et al., 2023).

    For a quadratic loss the gradient is unbiased at tau = 1, and in general at no other
    tau; the authors use tau >= 1. The sample does not depend on tau, so a learnable
    tau gets a gradient of 0. The arguments and errors are those of
    :func:`gumbel_softmax`.

    Example:
        >>> reinmax([0.0, float("-inf"), -50.0])
        tensor([1., 0., 0.])
    """
    logits = as_logits(logits, dim)
    tau = as_tau(tau, logits, dim)
    g = get_gumbel_noise(logits, generator)
    formula = StraightThrough(compute_hard_sample, compute_reinmax_surrogate)
    if isinstance(tau, Tensor) and needs_grad(tau):
        z = dispatch(formula, logits, g, dim, tau.detach())
        return z + cast(0 * tau, z.dtype)  # `DistributedDataParallel` needs a gradient.
    return dispatch(formula, logits, g, dim, tau)
