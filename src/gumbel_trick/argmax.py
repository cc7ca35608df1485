"""The Gumbel-max trick: add noise to the logits and take the largest."""

import torch
from torch import Tensor

from ._compat import fx_leaf
from ._ops.argmax import argmax
from ._ops.masks import center_logits, mark_invalid_indices
from ._ops.noise import add_noise
from ._validation import Values, as_logits


@fx_leaf
def gumbel_max(
    logits: Values,
    *,
    dim: int = -1,
    generator: torch.Generator | None = None,
    noise: Values | None = None,
) -> Tensor:
    """Draw a class from the categorical distribution softmax(logits).

    Args:
        logits: Log-probabilities up to a constant, **not probabilities**. A logit of
            -inf, of -1e9 or less, or of the dtype's lowest value is never drawn.
        dim: The axis of the classes.
        generator: The source of randomness. The default is torch's global one.
        noise: Standard Gumbel noise of the logits' shape, instead of a new draw.

    Returns:
        Class indices (int64), w = argmax(logits + g), shaped as `logits` without `dim`.

    Raises:
        ValueError: If a row holds NaN or +inf, or has every class masked.

    Example:
        >>> gumbel_max([[0.0, 1.0, 2.0]], noise=[[3.0, 0.0, 0.5]])
        tensor([0])
    """
    logits = as_logits(logits, dim).detach()
    h = center_logits(logits, dim, returns_indices=True)
    s = add_noise(h, generator, noise)  # s = h + g
    w = argmax(s, dim)
    return mark_invalid_indices(w, logits, dim).squeeze(dim)
