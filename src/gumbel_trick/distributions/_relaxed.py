"""The arguments and sample handling that the two relaxed distributions share."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._compat import is_known
from .._validation import (
    Tau,
    Values,
    as_masked_tensor,
    as_tau,
    as_tensor,
    cast,
    check_flag,
    get_working_dtype,
    raise_if_any,
)
from .._validation.tensors import can_broadcast, move_to
from ._base import LogitDistribution


class RelaxedDistribution(LogitDistribution):
    """A distribution with a temperature, whose samples are soft or straight-through."""

    has_rsample = True

    def __init__(
        self,
        temperature: Values,
        h: Tensor,
        dtype: torch.dtype,
        event_dim: int,
        hard: bool,
        validate_args: bool | None,
    ) -> None:
        check_flag(hard, "hard")
        self.hard, self._dtype, self._temperature = hard, dtype, temperature
        self._tau: Tau
        if isinstance(temperature, int | float):
            self._tau = as_tau(temperature, h, None)
        else:
            tau = as_tensor(temperature, "temperature", h.dtype)
            h, tau = _broadcast_temperature(h, tau, event_dim)
            self._tau = as_tau(tau, h, -1 if event_dim else None)
        super().__init__(h, h.shape[h.ndim - event_dim :], validate_args)

    @property
    def temperature(self) -> Tensor:
        """The temperature as it was given, as a tensor."""
        return as_tensor(self._temperature, "temperature", self._h.dtype)

    def sample(
        self,
        sample_shape: Sequence[int] = (),
        *,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """Draw as `rsample` does, with no gradient."""
        with torch.no_grad():
            return self.rsample(sample_shape, generator=generator)

    def rsample(
        self,
        sample_shape: Sequence[int] = (),
        *,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        raise NotImplementedError

    def _align_tau(self, h: Tensor) -> Tau:
        """Return the temperature with as many axes as `h`."""
        if isinstance(self._tau, float) or self._tau.ndim == h.ndim:
            return self._tau
        return self._tau[(None,) * (h.ndim - self._tau.ndim)]

    def _as_value(self, value: Values) -> Tensor:
        value = as_tensor(value, "value", self._dtype)
        self._check_event_shape(value)
        self._check_support(value)
        return move_to(value, self._h.device, value.dtype)

    def _round_log_prob(self, log_prob: Tensor, value: Any) -> Tensor:
        dtype = torch.promote_types(self._dtype, getattr(value, "dtype", self._dtype))
        result = cast(log_prob, dtype)
        if dtype is torch.float16 and result.is_cpu:
            problem = "has a log-density past float16: pass float32 parameters"
            raise_if_any(log_prob.isfinite() & result.isinf(), None, problem)
        return result


def _broadcast_temperature(
    h: Tensor, tau: Tensor, event_dim: int
) -> tuple[Tensor, Tensor]:
    """Return `h` with the batch shape of both, and `tau` with as many axes."""
    shape = tuple(tau.shape)
    if event_dim and tau.ndim == h.ndim - 1 > 0 and is_known(shape[-1] != 1):
        tau = tau.unsqueeze(-1)  # One for each row, without the class axis.
    varies_by_class = event_dim and tau.ndim and is_known(tau.shape[-1] != 1)
    if varies_by_class or not can_broadcast(tau.shape, h.shape):
        raise ValueError(
            f"temperature of shape {shape} must broadcast with the batch shape "
            f"{tuple(h.shape[: h.ndim - event_dim])}"
        )
    h = torch.broadcast_tensors(h, tau)[0] if tau.ndim else h
    return h, tau[(None,) * (h.ndim - tau.ndim)]


def get_parameter(probs: Values | None, logits: Values | None) -> Tensor:
    """Return whichever of `probs` and `logits` is given, as a tensor."""
    if probs is not None and logits is None:
        return as_tensor(probs, "probs")
    if logits is not None and probs is None:
        return as_masked_tensor(logits)
    raise ValueError("exactly one of `probs` and `logits` must be given")


def compute_log_probs(probs: Tensor) -> Tensor:
    """log p in the working dtype, with gradient 0 rather than NaN where p is 0."""
    probs = cast(probs, get_working_dtype(probs.dtype))
    is_zero = probs == 0
    return probs.masked_fill(is_zero, 1).log().masked_fill(is_zero, -math.inf)


def recover_log(y: Tensor) -> Tensor:
    """log y for a rounded sample. A 0 counts as the smallest positive float."""
    limits = torch.finfo(y.dtype)
    floor = math.log(limits.tiny) + math.log(limits.eps)
    y = cast(y, get_working_dtype(y.dtype))
    # Below this the gradient 1 / y could overflow, so it is dropped.
    is_tiny = y < 1e8 * torch.finfo(y.dtype).tiny
    constant = y.detach().log().clamp(min=floor)
    return torch.where(is_tiny, constant, y.masked_fill(is_tiny, 1).log())
