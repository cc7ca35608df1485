"""Gumbel top-k: the k largest perturbed logits are a draw without replacement."""

import math

import torch
from torch import Tensor

from ._compat import fx_leaf, needs_grad
from ._ops.argmax import scatter_ones
from ._ops.masks import mark_invalid_indices
from ._ops.noise import add_noise, get_noise
from ._ops.softmax import divide_by_tau
from ._ops.top_k import center_ranking_logits, center_top_k_logits
from ._validation import (
    Tau,
    Values,
    as_integer,
    as_k,
    as_logits,
    as_tau,
    cast,
    check_flag,
)
from .surrogate import straight_through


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

    h = center_ranking_logits(logits, k, dim, allow_short_rows=is_padded)
    g = get_noise(logits, generator, noise).to(h.device)
    top, w = torch.topk(h + g, k, dim)
    if is_padded:
        return w.masked_fill(top == -math.inf, padding).to(logits.device)
    return mark_invalid_indices(w.to(logits.device), logits, dim)


def capped_softmax(s: Tensor, w: Tensor, tau: Tau, dim: int) -> Tensor:
    """y = min(1, c exp(s / tau)), which sums to k. `w` indexes the k largest of s."""
    k = w.shape[dim]
    s_k = s.detach().gather(dim, w.narrow(dim, k - 1, 1))
    # A weight of e^30 times the k-th is capped anyway, so it need not overflow.
    weights = divide_by_tau(s - s_k, tau, dim).clamp(max=30).exp()
    # If all but the last j of the k largest are capped, the rest must sum to j. The
    # right j is the one that needs the largest c.
    ascending = weights.gather(dim, w.flip(dim))
    others = weights.scatter(dim, w, 0.0).sum(dim, keepdim=True)
    ranks = torch.ones_like(ascending).cumsum(dim)
    j = 1 + (ranks / (others + ascending.cumsum(dim))).argmax(dim, keepdim=True)
    c = j / (others + (ascending * (ranks <= j)).sum(dim, keepdim=True))
    return (c * weights).clamp(max=1)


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

    s = add_noise(center_top_k_logits(logits, k, dim), generator, noise)  # s = h + g
    w = s.detach().topk(k, dim).indices
    z = scatter_ones(s.detach(), w, dim) if hard else None
    if z is not None and not needs_grad(s, tau):
        return cast(z, logits.dtype)
    y = capped_softmax(s, w, tau, dim).contiguous()
    return cast(y if z is None else straight_through(z, y), logits.dtype)
