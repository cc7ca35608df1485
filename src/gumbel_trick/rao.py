"""Gumbel-Rao: straight-through, averaged over noise that selects the same class."""

import torch
from torch import Tensor

from ._backend.dispatch import dispatch, map_rows
from ._backend.kernels import argmax
from ._backend.noise import LazyNoise, draw_repeated_noise, skip_repeated_noise
from ._compat import fx_leaf, needs_grad
from ._straight_through import straight_through
from ._validation import (
    Values,
    as_integer,
    as_logits,
    as_tau,
    cast,
    center_logits,
    normalize_dim,
    zero_masks,
)
from .posterior import truncate_gumbel
from .sampling import get_gumbel_noise, transform_uniform
from .temperature import compute_hard_sample, compute_soft_sample


def scores_given_winner(log_p: Tensor, winner: Tensor, g: Tensor, dim: int) -> Tensor:
    """s_k = -log(1 + exp(g_w - g_k) / p_k), and s_w = 0 for the given argmax w.

    These are perturbed logits less their maximum, a standard Gumbel g_w. Each other
    class has log p + g, truncated at g_w.
    """
    g_w = g.gather(dim, winner)
    return (truncate_gumbel(log_p + g, g_w) - g_w).scatter(dim, winner, 0.0)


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
    g = get_gumbel_noise(logits, generator)
    z = dispatch(compute_hard_sample, logits.detach(), g, dim)

    source = LazyNoise(transform_uniform, generator)
    if not needs_grad(logits, tau):  # Later draws must not depend on the grad mode.
        skip_repeated_noise(source, logits, draws)
        return z
    h, g = center_logits(logits, dim), draw_repeated_noise(source, logits, draws)

    # Noise conditioned on z: the perturbed logits given the argmax, less the logits.
    log_p = map_rows(torch.log_softmax, dim, h.detach())
    winner = argmax(z, dim).expand(draws, *[-1] * z.ndim)
    g = zero_masks(scores_given_winner(log_p, winner, g, dim) - zero_masks(log_p))
    tau = tau if isinstance(tau, float) else tau[None]
    y = dispatch(compute_soft_sample, h.expand_as(g), g, dim, tau, center=False)
    return straight_through(z, cast(y.mean(0), logits.dtype))
