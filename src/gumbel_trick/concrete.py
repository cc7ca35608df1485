"""The density of the Concrete distribution, in log space."""

import math

import torch
from torch import Tensor

from ._compat import fx_leaf
from ._ops.masks import MODERATE_LIMIT, center_logits, zero_masks
from ._validation import (
    Values,
    align_operands,
    as_logits,
    as_tau,
    cast,
    check_log_sample,
    get_working_dtype,
    is_within,
    raise_if_any,
)


def log_density(log_y: Tensor, h: Tensor, tau: Tensor, K: Tensor, dim: int) -> Tensor:
    """log (K-1)! + (K-1) log tau + sum log_softmax(h - tau log y)."""
    terms = zero_masks(torch.log_softmax(h - tau * log_y, dim))
    return K.lgamma() + (K - 1) * tau.log() + terms.sum(dim, keepdim=True)


@fx_leaf
def log_concrete_log_prob(
    log_y: Values, logits: Values, tau: Values, *, dim: int = -1
) -> Tensor:
    """The log-density of log y, where y has the Concrete distribution.

    With K classes it is log (K-1)! + (K-1) log tau + sum log_softmax(h - tau log y).
    A class that is masked in `logits` and -inf in `log_y` does not count. If only
    one of the two rules a class out, the sample is impossible and the result -inf.

    Args:
        log_y: The **log** of a sample, as from :func:`log_gumbel_softmax`.
        logits: The logits h. They broadcast with `log_y`.
        tau: The temperature, as in :func:`gumbel_softmax`.
        dim: The axis of the classes in `log_y`.

    Returns:
        One value for each row.

    Raises:
        ValueError: If `log_y` holds NaN or is positive, if the shapes do not match,
            if float16 cannot hold the result, and as :func:`gumbel_softmax` does.

    Example:
        >>> log_concrete_log_prob(torch.tensor([0.5, 0.5]).log(), [0.0, 0.0], tau=1.0)
        tensor(-1.3863)
    """
    log_y = as_logits(log_y, dim, "log_y")
    log_y, logits, dim = align_operands(logits, "logits", log_y, "log_y", dim)
    dtype = torch.promote_types(log_y.dtype, logits.dtype)
    check_log_sample(log_y, dim)
    has_masks = not (is_within(log_y, math.inf) and is_within(logits, MODERATE_LIMIT))
    h = cast(center_logits(logits, dim), get_working_dtype(dtype))
    pair: tuple[Tensor, Tensor] = torch.broadcast_tensors(cast(log_y, h.dtype), h)
    log_y, h = pair
    one = h.new_ones([1] * h.ndim)
    tau = one * as_tau(tau, h, dim)

    if has_masks:
        K = (h > -math.inf).sum(dim, keepdim=True, dtype=h.dtype)
        result = log_density(zero_masks(log_y), h, tau, K, dim)
        # Another sampler leaves a mask of -1e9 finite, but far beyond the noise.
        conflicts = torch.where(h == -math.inf, tau * log_y > -1e4, log_y == -math.inf)
        result = result.masked_fill(conflicts.any(dim, keepdim=True), -math.inf)
    else:
        result = log_density(log_y, h, tau, one * h.shape[dim], dim)
    if dtype is torch.float16 and result.is_cpu:
        overflows = result.isfinite() & result.to(dtype).isinf()
        raise_if_any(
            overflows, dim, "has a log-density past float16: pass log_y.float()"
        )
    return cast(result.squeeze(dim), dtype)
