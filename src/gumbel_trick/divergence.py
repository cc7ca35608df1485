"""The KL divergence between categorical distributions."""

import math

import torch
from torch import Tensor

from ._compat import fx_leaf
from ._ops.masks import center_logits, zero_masks
from ._validation import Values, align_operands, as_logits, cast, is_within


def compute_kl(h: Tensor, prior: Tensor, dim: int) -> Tensor:
    """sum p (log p - log q), over the classes that neither distribution masks."""
    log_p, log_q = h.log_softmax(dim), prior.log_softmax(dim)
    terms = log_p.exp() * (zero_masks(log_p) - zero_masks(log_q))
    return terms.sum(dim, keepdim=True)


@fx_leaf
def categorical_kl(
    logits: Values, prior_logits: Values | None = None, *, dim: int = -1
) -> Tensor:
    """KL(p || q) = sum p (log p - log q), for p = softmax(logits) and a prior q.

    Args:
        logits: The logits of p. A masked class adds nothing.
        prior_logits: The logits of q, which broadcast with `logits`. The default is
            uniform over all the classes. Masking a class that p allows gives +inf.
        dim: The axis of the classes in `logits`.

    Returns:
        One value for each row, in nats.

    Raises:
        ValueError: If the shapes do not match, and for an invalid row as
            :func:`gumbel_softmax` does.

    Example:
        >>> categorical_kl(torch.tensor([0.1, 0.3, 0.6]).log())
        tensor(0.2007)
    """
    logits = as_logits(logits, dim)
    if prior_logits is None:
        shape = [1] * logits.ndim
        shape[dim] = logits.shape[dim]
        prior_logits = logits.new_zeros(shape)
    logits, prior, dim = align_operands(
        prior_logits, "prior_logits", logits, "logits", dim
    )
    dtype = torch.promote_types(logits.dtype, prior.dtype)
    h, prior = center_logits(logits, dim), center_logits(prior, dim, "prior_logits")
    kl = compute_kl(h, prior, dim)
    if not is_within(prior, math.inf):
        conflicts = (prior == -math.inf) & (h > -math.inf)
        kl = kl.masked_fill(conflicts.any(dim, keepdim=True), math.inf)
    return cast(kl.squeeze(dim), dtype)
