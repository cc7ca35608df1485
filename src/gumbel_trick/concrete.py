"""The Concrete distribution in log space, and the KL divergence of categoricals."""

import math
from functools import partial

import torch
from torch import Tensor

from ._backend.dispatch import dispatch, map_rows
from ._compat import fx_leaf
from ._validation import (
    MODERATE_LIMIT,
    Tau,
    Values,
    align_operands,
    as_logits,
    as_tau,
    cast,
    center_logits,
    check_log_sample,
    get_working_dtype,
    is_within,
    raise_if_any,
    zero_masks,
)
from .sampling import get_gumbel_noise


def compute_log_sample(
    h: Tensor, g: Tensor, tau: Tau, dim: int, floor: float
) -> Tensor:
    """log y = log_softmax((h + g) / tau), at least `floor` except at a mask."""
    log_y = torch.log_softmax((h + g) / tau, dim)
    masks = h.detach() - zero_masks(h.detach())  # -inf at a mask, and 0 elsewhere.
    return torch.threshold(log_y, floor, floor) + masks


@fx_leaf
def log_gumbel_softmax(
    logits: Values,
    tau: Values = 1.0,
    *,
    dim: int = -1,
    generator: torch.Generator | None = None,
    noise: Values | None = None,
) -> Tensor:
    """Draw the log of a soft sample, log y = log_softmax((logits + g) / tau).

    At a small tau most entries of y round to 0, but their logs are ordinary numbers.
    Only masked classes give -inf. The arguments and errors are those of
    :func:`gumbel_softmax`.

    Example:
        >>> log_gumbel_softmax([0.0, 1.0, 2.0], tau=0.01, noise=[3.0, 0.0, 0.0])
        tensor([   0., -200., -100.])
    """
    logits = as_logits(logits, dim)
    tau = as_tau(tau, logits, dim)
    g = get_gumbel_noise(logits, generator, noise)
    formula = partial(compute_log_sample, floor=torch.finfo(logits.dtype).min / 2)
    return dispatch(formula, logits, g, dim, tau)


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
    log_y = cast(log_y, h.dtype).expand(_get_broadcast_shape(h, log_y))
    h = h.expand_as(log_y)
    one = h.new_ones([1] * h.ndim)
    tau = one * as_tau(tau, h, dim)

    if has_masks:
        K = (h > -math.inf).sum(dim, keepdim=True, dtype=h.dtype)
        result = map_rows(log_density, dim, zero_masks(log_y), h, tau, K)
        # Another sampler leaves a mask of -1e9 finite, but far beyond the noise.
        conflicts = torch.where(h == -math.inf, tau * log_y > -1e4, log_y == -math.inf)
        result = result.masked_fill(conflicts.any(dim, keepdim=True), -math.inf)
    else:
        result = map_rows(log_density, dim, log_y, h, tau, one * h.shape[dim])
    if dtype is torch.float16 and result.is_cpu:
        overflows = result.isfinite() & result.to(dtype).isinf()
        raise_if_any(
            overflows, dim, "has a log-density past float16: pass log_y.float()"
        )
    return cast(result.squeeze(dim), dtype)


def compute_kl(h: Tensor, prior: Tensor, dim: int) -> Tensor:
    """sum p (log p - log q), over the classes that neither distribution masks."""
    log_p, log_q = h.log_softmax(dim), prior.log_softmax(dim)
    terms = h.softmax(dim) * (zero_masks(log_p) - zero_masks(log_q))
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
    h = h.expand(_get_broadcast_shape(h, prior))
    kl = map_rows(compute_kl, dim, h, prior)
    if not is_within(prior, math.inf):
        conflicts = (prior == -math.inf) & (h > -math.inf)
        kl = kl.masked_fill(conflicts.any(dim, keepdim=True), math.inf)
    return cast(kl.squeeze(dim), dtype)


def _get_broadcast_shape(first: Tensor, second: Tensor) -> torch.Size:
    # `torch.broadcast_shapes` is written in Python, and is much slower.
    shape: torch.Size = torch.broadcast_tensors(first, second)[0].shape
    return shape
