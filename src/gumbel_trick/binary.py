"""The binary Concrete distribution: the Gumbel-softmax of two classes is a sigmoid."""

import torch
from torch import Tensor

from ._backend.dispatch import dispatch
from ._backend.formula import StraightThrough
from ._compat import fx_leaf
from ._validation import (
    Tau,
    Values,
    as_log_odds,
    as_masked_tensor,
    as_noise,
    as_tau,
    check_flag,
)
from .sampling import standard_gumbel


def compute_soft_bernoulli(h: Tensor, noise: Tensor, tau: Tau, dim: None) -> Tensor:
    """y = sigmoid((h + g1 - g2) / tau), where `noise` is g1 - g2."""
    return torch.sigmoid((h + noise) / tau)


def compute_hard_bernoulli(h: Tensor, noise: Tensor, dim: None) -> Tensor:
    """z = 1 if h + g1 - g2 > 0, and 0 otherwise."""
    return (h + noise).detach().clamp(0, 1).ceil()  # Unlike `> 0`, this keeps NaN.


@fx_leaf
def gumbel_sigmoid(
    logits: Values,
    tau: Values = 1.0,
    hard: bool = False,
    *,
    generator: torch.Generator | None = None,
    noise: Values | None = None,
) -> Tensor:
    """Draw relaxed Bernoulli samples y or, if `hard`, 0s and 1s with y's gradient.

    Each entry y = sigmoid((logits + g1 - g2) / tau) is independent, and is above 1/2
    with probability sigmoid(logits).

    Args:
        logits: Log-odds of any shape, **not probabilities**. A mask (-inf, -1e9 or
            less, or the dtype's lowest value) always gives 0, and +inf always gives 1.
        tau: A positive number, or a tensor with one value or with the logits' axes.
        hard: Return exact 0s and 1s, with the straight-through gradient.
        generator: The source of randomness. The default is torch's global one.
        noise: Standard *logistic* noise of the logits' shape, instead of a new draw:
            the difference g1 - g2 of two standard Gumbel draws.

    Returns:
        A tensor with the shape, dtype and device of `logits`.

    Raises:
        ValueError: If `tau` is not positive and finite, or a logit is NaN. In float16,
            when compiled, and on an accelerator, a NaN logit gives NaN instead.

    Example:
        >>> gumbel_sigmoid([-2.0, 0.0, 2.0], tau=0.5, noise=[1.0, -0.5, -1.0])
        tensor([0.1192, 0.2689, 0.8808])
    """
    h = as_log_odds(as_masked_tensor(logits))
    tau = as_tau(tau, h, dim=None)
    check_flag(hard, "hard")
    if noise is None:
        noise = standard_gumbel(h, generator) - standard_gumbel(h, generator)
    else:
        noise = as_noise(noise, h, generator)
    if hard:
        formula = StraightThrough(compute_hard_bernoulli, compute_soft_bernoulli)
        return dispatch(formula, h, noise, None, tau, center=False)
    return dispatch(compute_soft_bernoulli, h, noise, None, tau, center=False)
