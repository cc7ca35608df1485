"""ReinMax: a one-hot sample whose gradient is exact for a quadratic loss."""

import torch
from torch import Tensor

from ._compat import fx_leaf, needs_grad, run_softmax_backward
from ._ops.argmax import one_hot_argmax
from ._ops.masks import center_logits, zero_masks
from ._ops.noise import add_noise
from ._ops.softmax import tempered_softmax
from ._validation import Tau, Values, as_logits, as_tau, cast
from .surrogate import straight_through


def reinmax_gradient(grad: Tensor, z: Tensor, h: Tensor, tau: Tau, dim: int) -> Tensor:
    """(2 D(q) - D(p) / 2) grad, where D(p) = diag(p) - p p^T."""
    p, p_tau = [tempered_softmax(h.clone(), t, dim) for t in (1.0, tau)]
    q = (z + p_tau) / 2  # Halfway from the sample to its mean.
    # `run_softmax_backward(v, p, dim)` is D(p) v, without forming the matrix.
    first, second = [run_softmax_backward(grad, x, dim) for x in (q, p)]
    return 2 * first - second / 2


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

    h = center_logits(logits, dim)
    z = one_hot_argmax(add_noise(h.detach(), generator), dim)
    if not needs_grad(h, tau):
        return cast(z, logits.dtype)
    # The matrix of `reinmax_gradient` is symmetric. So applying it to h - h.detach()
    # gives zeros that have that matrix as their Jacobian.
    finite = zero_masks(h)
    zeros = finite - finite.detach()
    if isinstance(tau, Tensor):  # `DistributedDataParallel` needs tau's zero gradient.
        zeros, tau = zeros + 0 * tau, tau.detach()
    surrogate = reinmax_gradient(zeros, z, h.detach(), tau, dim)
    return cast(straight_through(z, surrogate), logits.dtype)
