"""The logarithm of a Gumbel-softmax sample, which does not round to 0."""

import math

import torch
from torch import Tensor

from ._compat import fx_leaf
from ._ops.masks import center_logits, zero_masks
from ._ops.noise import add_noise
from ._ops.softmax import divide_by_tau
from ._validation import Tau, Values, as_logits, as_tau, cast, is_within


def compute_log_sample(s: Tensor, tau: Tau, dim: int, dtype: torch.dtype) -> Tensor:
    """log y = log_softmax(s / tau), which is finite in `dtype` except at a mask."""
    log_y = torch.log_softmax(divide_by_tau(s, tau, dim), dim)
    floor = torch.finfo(dtype).min / 2
    log_y = torch.threshold(log_y, floor, floor)
    if is_within(s, math.inf):
        return log_y
    return log_y + (s.detach() - zero_masks(s.detach()))  # -inf at a mask, else 0.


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
    s = add_noise(center_logits(logits, dim), generator, noise)
    return cast(compute_log_sample(s, tau, dim, logits.dtype), logits.dtype)
