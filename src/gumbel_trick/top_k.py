"""Gumbel top-k: the k largest perturbed logits are a draw without replacement."""

import math
from functools import partial

import torch
from torch import Tensor

from ._backend.dispatch import dispatch
from ._backend.formula import StraightThrough
from ._backend.kernels import one_hot
from ._backend.noise import draw_noise
from ._compat import fx_leaf, is_exporting
from ._validation import (
    Tau,
    Values,
    as_integer,
    as_k,
    as_logits,
    as_tau,
    cast,
    check_flag,
    prepare_ranking_logits,
    prepare_top_k_logits,
)
from ._validation.logits import mark_invalid_indices
from .sampling import get_gumbel_noise


def select_top_k(h: Tensor, g: Tensor, dim: int, k: int) -> Tensor:
    """The indices of the k largest of h + g, largest first."""
    return torch.topk(h + g, k, dim).indices


@fx_leaf
def gumbel_top_k(
    logits: Values,
    k: int,
    *,
    padding_index: int | None = None,
    dim: int = -1,
    generator: torch.Generator | None = None,
    noise: Values | None = None,
) -> Tensor:
    """Draw k distinct classes from softmax(logits), without replacement.

    The ordered draw has the Plackett-Luce distribution. The other arguments are those
    of :func:`gumbel_max`.

    Args:
        k: How many classes to draw.
        padding_index: An index such as -1, which fills the rest of a row that has
            fewer than k unmasked classes. Without it, such a row is an error.

    Returns:
        Class indices (int64) in order of drawing, with size k on `dim`.

    Raises:
        ValueError: If a row holds NaN or +inf, or has too few unmasked classes and
            there is no `padding_index`.

    Example:
        >>> gumbel_top_k([0.0, 1.0, 2.0], 2, noise=[3.0, 0.0, 0.5])
        tensor([0, 2])
        >>> gumbel_top_k([-torch.inf, 1.0, -torch.inf], 2, padding_index=-1)
        tensor([ 1, -1])
    """
    logits = as_logits(logits, dim).detach()
    k = as_k(k, logits, dim)
    is_padded = padding_index is not None
    padding = as_integer(padding_index, "padding_index") if is_padded else 0
    h = prepare_ranking_logits(logits, k, dim, allow_too_few=is_padded)
    g = draw_noise(get_gumbel_noise(logits, generator, noise), logits).to(h.device)
    indices = dispatch(partial(select_top_k, k=k), h, g, dim, center=False)
    if is_exporting() and not is_padded:
        indices = mark_invalid_indices(indices, logits, dim)
    if is_padded:
        is_masked = h.gather(dim, indices) == -math.inf
        indices = indices.masked_fill(is_masked, padding)
    return indices.to(logits.device)


def capped_softmax(s: Tensor, best: Tensor, tau: Tau, dim: int) -> Tensor:
    """y = min(1, c exp(s / tau)), with c such that y sums to k = len(best)."""
    k = best.shape[dim]
    s_k = s.detach().gather(dim, best.narrow(dim, k - 1, 1))
    # A weight of e^30 times the k-th is capped anyway, so it need not overflow.
    weights = ((s - s_k) / tau).clamp(max=30).exp()
    # If all but the last j of the k best are capped, the rest must sum to j. The right
    # j is the one that needs the largest c.
    ascending = weights.gather(dim, best.flip(dim))
    others = weights.scatter(dim, best, 0.0).sum(dim, keepdim=True)
    ranks = torch.ones_like(ascending).cumsum(dim)
    j = 1 + (ranks / (others + ascending.cumsum(dim))).argmax(dim, keepdim=True)
    c = j / (others + (ascending * (ranks <= j)).sum(dim, keepdim=True))
    return (c * weights).clamp(max=1)


def compute_soft_k_hot(h: Tensor, g: Tensor, tau: Tau, dim: int, k: int) -> Tensor:
    """The capped softmax of h + g."""
    s = h + g
    return capped_softmax(s, s.detach().topk(k, dim).indices, tau, dim)


def compute_hard_k_hot(h: Tensor, g: Tensor, dim: int, k: int) -> Tensor:
    """1 at the k largest of h + g, and 0 elsewhere."""
    top, indices = torch.topk((h + g).detach(), k, dim)
    best = top.narrow(dim, 0, 1)
    return one_hot(indices, h, dim) + (best - best)  # A NaN row stays NaN.


@fx_leaf
def relaxed_top_k(
    logits: Values,
    k: int,
    tau: Values = 1.0,
    hard: bool = False,
    *,
    dim: int = -1,
    generator: torch.Generator | None = None,
    noise: Values | None = None,
) -> Tensor:
    """Draw a relaxed k-hot sample, y = min(1, c exp((logits + g) / tau)).

    Each row's c makes it sum to k, so y is a softmax that is capped at 1. With k = 1
    it is :func:`gumbel_softmax`, whose other arguments it shares. As tau falls it
    nears the k-hot vector of :func:`gumbel_top_k`, which `hard=True` returns exactly.

    Returns:
        A tensor like `logits`, with entries in [0, 1] and rows that sum to k.

    Raises:
        ValueError: As :func:`gumbel_softmax` does. A row with fewer than k unmasked
            classes is invalid too.

    Example:
        >>> relaxed_top_k([0.0, 1.0, 2.0], 2, tau=0.5, noise=[3.0, 0.0, 0.5])
        tensor([1.0000, 0.0474, 0.9526])
    """
    logits = as_logits(logits, dim)
    k, tau = as_k(k, logits, dim), as_tau(tau, logits, dim)
    check_flag(hard, "hard")
    h = prepare_top_k_logits(logits, k, dim)
    g = get_gumbel_noise(logits, generator, noise)
    soft = partial(compute_soft_k_hot, k=k)
    formula = StraightThrough(partial(compute_hard_k_hot, k=k), soft) if hard else soft
    y = dispatch(formula, h, g, dim, tau, center=False)
    return cast(y, logits.dtype).contiguous()
