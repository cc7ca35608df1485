"""The binary Concrete distribution on the unit interval."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributions import constraints
from torch.nn.functional import softplus

from .._ops.masks import prepare_log_odds
from .._ops.noise import add_logistic_noise
from .._ops.softmax import divide_by_tau
from .._validation import (
    Tau,
    Values,
    cast,
    check_probability,
    get_working_dtype,
    is_within,
)
from ..binary import compute_step
from ..surrogate import straight_through
from ._relaxed import (
    RelaxedDistribution,
    compute_log_probs,
    get_parameter,
    recover_log,
)
from ._sample import attach_unconstrained, get_unconstrained


def compute_logistic_log_pdf(t: Tensor) -> Tensor:
    """log sigmoid(t) + log sigmoid(-t)."""
    return t - 2 * softplus(t, threshold=40)


def compute_interval_log_density(x: Tensor, h: Tensor, tau: Tau) -> Tensor:
    """The log-density of y = sigmoid(x), where tau x - h is standard logistic."""
    log_tau = math.log(tau) if isinstance(tau, float) else tau.log()
    return compute_logistic_log_pdf(tau * x - h) + log_tau - compute_logistic_log_pdf(x)


class RelaxedBernoulli(RelaxedDistribution):
    """The distribution of :func:`~gumbel_trick.gumbel_sigmoid`'s samples.

    It replaces its namesake in `torch.distributions`. A sample carries its own logit,
    so `log_prob` is accurate even where it rounds to 0 or 1, under the conditions
    that :class:`RelaxedOneHotCategorical` gives.

    Args:
        temperature: A positive number, or a tensor that broadcasts with the parameter.
        probs: The probabilities of exceeding 1/2. With 0 or 1, the sample is that
            constant, and its `log_prob` is 0.
        logits: Log-odds, in place of `probs`.
        validate_args: Whether `log_prob` checks that a value is in the support.
        hard: Draw 0s and 1s with the straight-through gradient. Their `log_prob` is
            the Bernoulli one.

    Raises:
        ValueError: If `probs` is outside [0, 1], and as `gumbel_sigmoid` does.

    Example:
        >>> d = RelaxedBernoulli(0.005, logits=-5.0)
        >>> d.log_prob(d.rsample((3,))).isfinite()
        tensor([True, True, True])
    """

    arg_constraints = {  # noqa: RUF012
        "probs": constraints.unit_interval,
        "logits": constraints.real,
    }
    support: Any = constraints.unit_interval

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
            h = prepare_log_odds(parameter)
        else:
            check_probability(parameter, "probs")
            p = cast(parameter, get_working_dtype(parameter.dtype))
            h = compute_log_probs(p) - compute_log_probs(1 - p)
        super().__init__(temperature, h, parameter.dtype, 0, hard, validate_args)
        if hard:
            self.support = constraints.boolean

    @property
    def logits(self) -> Tensor:
        """The log-odds of exceeding 1/2."""
        return cast(self._h, self._dtype)

    @property
    def probs(self) -> Tensor:
        """The probability of exceeding 1/2."""
        return cast(self._h.sigmoid(), self._dtype)

    def rsample(
        self,
        sample_shape: Sequence[int] = (),
        *,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """Draw differentiable samples, with the noise that `gumbel_sigmoid` draws."""
        h = self._expand_logits(sample_shape)
        s = add_logistic_noise(h, generator)
        x = divide_by_tau(s, self._align_tau(h), None)  # x = logit y
        y = cast(x.sigmoid(), self._dtype)
        if self.hard:
            return straight_through(compute_step(s), y)
        return attach_unconstrained(y, x, "logit")

    def log_prob(self, value: Values) -> Tensor:
        """The log-density of each entry."""
        h = self._h
        x = None if self.hard else get_unconstrained(value, "logit")
        if x is None:
            value = self._as_value(value)
            if self.hard:
                return self._round_log_prob(self._compute_log_mass(value), value)
            x = torch.where(h.isinf() & (value == (h > 0)), h, _recover_logit(value))
        if is_within(x, math.inf) and is_within(h, math.inf):
            result = compute_interval_log_density(x, h, self._tau)
        else:
            density = compute_interval_log_density(
                _zero_inf(x), _zero_inf(h), self._tau
            )
            point_mass = torch.where(x == h, 0.0, -math.inf)
            result = torch.where(x.isinf() | h.isinf(), point_mass, density)
        return self._round_log_prob(result, value)

    def _compute_log_mass(self, z: Tensor) -> Tensor:
        h = self._h
        log_p, log_q = (_zero_inf(-softplus(x, threshold=40)) for x in (-h, h))
        result = z * log_p + (1 - z) * log_q
        return result.masked_fill(h.isinf() & (z != (h > 0)), -math.inf)


def _recover_logit(y: Tensor) -> Tensor:
    """logit y for a rounded sample. As in torch, 1 counts as 1 - eps."""
    complement = 1 - cast(y, get_working_dtype(y.dtype))
    return recover_log(y) - complement.clamp(min=torch.finfo(y.dtype).eps).log()


def _zero_inf(values: Tensor) -> Tensor:
    return values.masked_fill(values.isinf(), 0)
