"""The Concrete distribution on the simplex."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributions import constraints

from .._compat import needs_grad
from .._ops.argmax import one_hot_argmax
from .._ops.masks import center_logits, zero_masks
from .._ops.noise import add_noise
from .._ops.softmax import tempered_softmax
from .._validation import Values, as_logits, cast, is_within, raise_if_any
from ..concrete import log_density
from ..log_sample import compute_log_sample
from ..surrogate import straight_through
from ._relaxed import (
    RelaxedDistribution,
    compute_log_probs,
    get_parameter,
    recover_log,
)
from ._sample import attach_unconstrained, get_unconstrained


def compute_simplex_log_density(
    log_y: Tensor, h: Tensor, tau: Tensor, K: Tensor, dim: int
) -> Tensor:
    """The log-density of y: that of log y, less the log-Jacobian sum log y."""
    return log_density(log_y, h, tau, K, dim) - log_y.sum(dim, keepdim=True)


class RelaxedOneHotCategorical(RelaxedDistribution):
    """The distribution of :func:`~gumbel_trick.gumbel_softmax`'s samples.

    It replaces its namesake in `torch.distributions`. A sample carries its own log,
    so any such distribution's `log_prob` is accurate even where entries round to 0.
    Indexing, reshaping, stacking, `clone`, `detach` and `to` keep that log.
    Arithmetic and saving drop it, and a 0 then counts as the smallest positive float.
    The gradient of `log_prob` flows through that log, and not through the sample.

    Args:
        temperature: A positive number, or a tensor with one value, or one for each row.
        probs: Probabilities, up to a factor, on the last axis. A 0 is a mask.
        logits: Logits on the last axis, in place of `probs`.
        validate_args: Whether `log_prob` checks that a value is in the support.
        hard: Draw one-hot vectors z with the straight-through gradient. Their
            `log_prob` is the categorical one, sum z log p.

    Raises:
        ValueError: If `probs` is negative, and as `gumbel_softmax` does.

    Example:
        >>> d = RelaxedOneHotCategorical(0.05, logits=torch.zeros(4, 100))
        >>> d.log_prob(d.rsample()).isfinite()
        tensor([True, True, True, True])
    """

    arg_constraints = {  # noqa: RUF012
        "probs": constraints.simplex,
        "logits": constraints.real_vector,
    }
    support: Any = constraints.simplex

    def __init__(
        self,
        temperature: Values,
        probs: Values | None = None,
        logits: Values | None = None,
        validate_args: bool | None = None,
        *,
        hard: bool = False,
    ) -> None:
        parameter = get_parameter(probs, logits)
        if logits is not None:
            h = center_logits(as_logits(parameter), -1)
        else:
            raise_if_any(
                as_logits(parameter, name="probs") < 0, -1, "of probs is negative"
            )
            h = center_logits(compute_log_probs(parameter), -1, "probs")
        super().__init__(temperature, h, parameter.dtype, 1, hard, validate_args)
        if hard:
            self.support = constraints.one_hot

    @property
    def logits(self) -> Tensor:
        """The normalized logits, log p."""
        return cast(self._h.log_softmax(-1), self._dtype)

    @property
    def probs(self) -> Tensor:
        """The probabilities p of each class having the largest entry."""
        return cast(self._h.softmax(-1), self._dtype)

    def rsample(
        self,
        sample_shape: Sequence[int] = (),
        *,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """Draw differentiable samples, with the noise that `gumbel_softmax` draws."""
        h = self._expand_logits(sample_shape)
        s, tau = add_noise(h, generator), self._align_tau(h)
        if self.hard:
            z = one_hot_argmax(s, -1)
            if needs_grad(s, tau):
                z = straight_through(z, tempered_softmax(s, tau, -1))
            return cast(z, self._dtype)
        log_y = compute_log_sample(s, tau, -1, h.dtype)
        return attach_unconstrained(cast(log_y.exp(), self._dtype), log_y, "log")

    def log_prob(self, value: Values) -> Tensor:
        """The log-density on the simplex of the unmasked classes, for each row."""
        log_y = None if self.hard else get_unconstrained(value, "log")
        if log_y is not None:
            self._check_event_shape(log_y)
        else:
            value = self._as_value(value)
            if self.hard:
                return self._round_log_prob(self._compute_log_mass(value), value)
            is_masked = (value == 0) & (self._h == -math.inf)
            log_y = torch.where(is_masked, -math.inf, recover_log(value))
        return self._round_log_prob(self._compute_log_density(log_y), value)

    def _compute_log_mass(self, z: Tensor) -> Tensor:
        log_p = self._h.log_softmax(-1)
        is_impossible = ((z > 0) & (log_p == -math.inf)).any(-1)
        return (z * zero_masks(log_p)).sum(-1).masked_fill(is_impossible, -math.inf)

    def _compute_log_density(self, log_y: Tensor) -> Tensor:
        has_masks = not (is_within(log_y, math.inf) and is_within(self._h, math.inf))
        dtype = torch.promote_types(log_y.dtype, self._h.dtype)
        log_y, h = torch.broadcast_tensors(cast(log_y, dtype), cast(self._h, dtype))
        one = h.new_ones([1] * h.ndim)
        tau, K = one * self._align_tau(h), one * h.shape[-1]
        if not has_masks:
            return compute_simplex_log_density(log_y, h, tau, K, -1)[..., 0]
        is_masked = h == -math.inf
        K = K - is_masked.sum(-1, keepdim=True)
        result = compute_simplex_log_density(zero_masks(log_y), h, tau, K, -1)
        is_impossible = (is_masked != (log_y == -math.inf)).any(-1)
        return result[..., 0] + torch.where(is_impossible, -math.inf, 0.0)
