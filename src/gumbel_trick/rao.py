"""Gumbel-Rao: straight-through, averaged over noise that selects the same class."""

import torch
from torch import Tensor

from ._compat import fx_leaf, needs_grad
from ._ops.argmax import argmax, scatter_ones
from ._ops.masks import center_logits, zero_masks
from ._ops.noise import draw_gumbel_with_resamples
from ._ops.softmax import tempered_softmax
from ._validation import Values, as_integer, as_logits, as_tau, cast, normalize_dim
from .posterior import truncate_gumbel
from .surrogate import straight_through


def perturb_given_argmax(log_p: Tensor, w: Tensor, g: Tensor, dim: int) -> Tensor:
    """s_k = -log(1 + exp(g_w - g_k) / p_k), and s_w = 0 for the given argmax w.

    These are perturbed logits less their maximum, a standard Gumbel g_w. Each other
    class has log p + g, truncated at g_w.
    """
    g_w = g.gather(dim, w)
    return (truncate_gumbel(log_p + g, g_w) - g_w).scatter(dim, w, 0.0)


@fx_leaf
def gumbel_rao(
    logits: Values,
    tau: Values = 1.0,
    *,
    draws: int = 10,
    dim: int = -1,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw a one-hot sample with the Gumbel-Rao gradient (Paulus et al., 2021).

    The gradient is that of the mean of `draws` soft samples which all have the
    drawn argmax. It has the mean of `gumbel_softmax(..., hard=True)`'s and less
    variance, for `draws` times the time and memory. The other arguments and the
    errors are those of :func:`gumbel_softmax`.

    Example:
        >>> gumbel_rao([0.0, float("-inf"), -50.0], tau=0.1)
        tensor([1., 0., 0.])
    """
    logits = as_logits(logits, dim)
    tau = as_tau(tau, logits, dim)
    draws = as_integer(draws, "draws", minimum=1)
    dim = normalize_dim(dim, logits)

    h = center_logits(logits, dim)
    g, resamples = draw_gumbel_with_resamples(h, generator, draws, needs_grad(h, tau))
    w = argmax(h.detach() + g, dim)
    z = scatter_ones(h.detach(), w, dim)
    if resamples is None:
        return cast(z, logits.dtype)

    log_p = h.detach().log_softmax(dim)
    s = perturb_given_argmax(log_p, w.expand(draws, *w.shape), resamples, dim)
    # As s = h + g for a constant g, it has the gradient of h.
    finite = zero_masks(h)
    y = tempered_softmax(s + (finite - finite.detach()), tau, dim)
    return cast(straight_through(z, y.mean(0)), logits.dtype)
