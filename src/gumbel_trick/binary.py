"""The binary Concrete distribution: the Gumbel-softmax of two classes is a sigmoid."""

import torch
from torch import Tensor

from ._compat import fx_leaf, needs_grad
from ._ops.masks import prepare_log_odds
from ._ops.noise import add_logistic_noise
from ._ops.softmax import divide_by_tau
from ._validation import Values, as_masked_tensor, as_tau, cast, check_flag
from .surrogate import straight_through


def compute_step(s: Tensor) -> Tensor:
    """z = 1 if s > 0, and 0 otherwise. Unlike `s > 0`, it keeps NaN."""
    return s.detach().clamp(0, 1).ceil()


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
    logits = as_masked_tensor(logits)
    tau = as_tau(tau, logits, dim=None)
    check_flag(hard, "hard")

    h = prepare_log_odds(logits)
    s = add_logistic_noise(h, generator, noise)  # s = h + g1 - g2
    if hard and not needs_grad(s, tau):
        return cast(compute_step(s), logits.dtype)
    y = torch.sigmoid(divide_by_tau(s, tau, dim=None))
    return cast(straight_through(compute_step(s), y) if hard else y, logits.dtype)
