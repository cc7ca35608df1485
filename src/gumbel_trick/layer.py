"""The sampler as a layer, with a fixed, annealed or learnable temperature."""

import math
from collections.abc import Callable
from typing import Any, Literal, Self

import torch
from torch import Tensor, nn

from ._compat import fx_leaf, get_readable
from ._ops.argmax import one_hot_argmax
from ._ops.masks import center_logits
from ._validation import (
    Tau,
    Values,
    as_integer,
    as_logits,
    as_positive,
    cast,
    check_flag,
    get_working_dtype,
)
from .temperature import gumbel_softmax


class GumbelSoftmax(nn.Module):
    """:func:`gumbel_softmax` while training, and a one-hot vector in evaluation.

    Args:
        tau: The temperature, or its starting value.
        hard: Train on one-hot samples, with the straight-through gradient.
        dim: The axis of the classes.
        final_tau: Anneal geometrically from `tau` to this value, then stay there.
        anneal_steps: How many calls of :meth:`step` the annealing takes. The count so
            far is the buffer `steps` in the `state_dict`.
        learn_tau: Learn the temperature, as the parameter `log_tau`.
        evaluation: What `eval()` mode returns: `"sample"`, a hard sample, or
            `"argmax"`, the one-hot vector of the largest logit, with no noise.

    Raises:
        ValueError: If a temperature is not positive and finite, if only one of
            `final_tau` and `anneal_steps` is given, or if they come with `learn_tau`.

    Example:
        >>> layer = GumbelSoftmax(tau=2.0, final_tau=0.5, anneal_steps=2)
        >>> layer.step()
        >>> round(layer.tau, 6)
        1.0
        >>> GumbelSoftmax(evaluation="argmax").eval()([0.0, 2.0, 1.0])
        tensor([0., 1., 0.])
    """

    steps: Tensor | None
    log_tau: nn.Parameter | None

    def __init__(
        self,
        tau: float = 1.0,
        hard: bool = False,
        *,
        dim: int = -1,
        final_tau: float | None = None,
        anneal_steps: int | None = None,
        learn_tau: bool = False,
        evaluation: Literal["sample", "argmax"] = "sample",
    ) -> None:
        super().__init__()
        check_flag(hard, "hard")
        check_flag(learn_tau, "learn_tau")
        if (final_tau is None) != (anneal_steps is None):
            raise ValueError("annealing needs both final_tau and anneal_steps")
        if learn_tau and final_tau is not None:
            raise ValueError("learn_tau and final_tau conflict: learn tau or anneal it")
        if evaluation not in ("sample", "argmax"):
            raise ValueError(
                f'evaluation must be "sample" or "argmax", not {evaluation!r}'
            )
        self.hard, self.dim, self.evaluation = hard, as_integer(dim, "dim"), evaluation
        self.start_tau = _as_constant(tau, "tau")
        self.register_buffer("steps", None)
        self.register_parameter("log_tau", None)
        if final_tau is not None:
            self.final_tau = _as_constant(final_tau, "final_tau")
            self.anneal_steps = as_integer(anneal_steps, "anneal_steps", minimum=1)
            self.steps = torch.empty((), dtype=torch.int64)
        if learn_tau:
            self.log_tau = nn.Parameter(torch.empty(()))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Restore the starting temperature."""
        if self.steps is not None:
            self.steps.zero_()
        if self.log_tau is not None:
            nn.init.constant_(self.log_tau, math.log(self.start_tau))

    @property
    def tau(self) -> Tau:
        """The current temperature. It is a number, or a tensor if it is learned.

        For a schedule of your own, assign to a fixed layer's `tau` at every step.
        """
        if self.log_tau is not None:
            # In half precision the exponential would soon round to 0.
            return self.log_tau.to(get_working_dtype(self.log_tau.dtype)).exp()
        if self.steps is None:
            return self.start_tau
        return _anneal(self.steps, self.start_tau, self.final_tau, self.anneal_steps)

    @tau.setter
    def tau(self, value: float) -> None:
        if self.steps is not None or self.log_tau is not None:
            raise ValueError("tau cannot be set on a layer that anneals or learns it")
        self.start_tau = _as_constant(value, "tau")

    def __setattr__(self, name: str, value: Any) -> None:
        # `nn.Module` would register a parameter without calling the setter.
        (object.__setattr__ if name == "tau" else nn.Module.__setattr__)(
            self, name, value
        )

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        # `Module.type` casts integer buffers too, and bfloat16 cannot count past 256.
        steps = self.steps
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        if (
            steps is not None
            and self.steps is not None
            and self.steps.is_floating_point()
        ):
            self.steps = steps.to(self.steps.device, torch.int64)
        return self

    def step(self) -> None:
        """Advance the annealing, if there is any. Call it after `optimizer.step()`.

        `forward` does not count, because one update may call it many times.
        """
        if self.steps is not None:
            self.steps += 1

    def forward(
        self,
        logits: Values,
        *,
        generator: torch.Generator | None = None,
        noise: Values | None = None,
    ) -> Tensor:
        """Draw a sample. The arguments are those of :func:`gumbel_softmax`."""
        if not self.training and self.evaluation == "argmax":
            return _select_largest(logits, self.dim)
        hard = self.hard or not self.training
        if self.steps is None:
            tau = self.tau
        else:
            schedule = self.start_tau, self.final_tau, self.anneal_steps
            tau = _anneal(self.steps, *schedule, traced_input=logits)
        return gumbel_softmax(
            logits, tau, hard, dim=self.dim, generator=generator, noise=noise
        )

    def extra_repr(self) -> str:
        """The settings, for printing a model."""
        tau = "learned" if self.log_tau is not None else f"{self.start_tau:g}"
        if self.steps is not None:
            tau += f" to {self.final_tau:g} in {self.anneal_steps} steps"
        return (
            f"tau={tau}, hard={self.hard}, dim={self.dim}, evaluation={self.evaluation}"
        )


def _as_constant(tau: float | Tensor, name: str) -> float:
    if isinstance(tau, Tensor) and tau.requires_grad:
        raise TypeError(f"{name} must be a number; to learn tau, pass learn_tau=True")
    return as_positive(tau, name)


@fx_leaf
def _anneal(
    steps: Tensor, start: float, final: float, step_count: int, traced_input: Any = None
) -> Tau:
    """Interpolate geometrically. `traced_input` makes `torch.fx` record this call."""
    readable = get_readable(steps)
    # A number makes the sampler faster, where one can be read.
    if readable is not None and readable.ndim == 0:
        progress: Tau = min(int(readable), step_count) / step_count
    else:
        progress = steps.clamp(max=step_count) / step_count
    tau: Tau = start ** (1 - progress) * final**progress
    return tau


@fx_leaf
def _select_largest(logits: Values, dim: int) -> Tensor:
    logits = as_logits(logits, dim).detach()
    return cast(one_hot_argmax(center_logits(logits, dim), dim), logits.dtype)
