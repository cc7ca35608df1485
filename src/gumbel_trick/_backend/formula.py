"""What a formula is, and how it is applied to logits and noise.

A formula is a function `(h, g, tau, dim)`, or `(h, g, dim)` if it has no temperature.
It is written in plain torch, and treats each row on its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._compat import needs_grad
from .._straight_through import straight_through
from .._validation.logits import shift_logits
from .dtypes import cast, get_working_dtype
from .in_place import make_in_place

type Formula = Callable[..., Tensor]


class StraightThrough(NamedTuple):
    """The value of one formula, with the gradient of another."""

    hard: Formula  # (h, g, dim)
    soft: Formula  # (h, g, tau, dim)


def with_vjp[Function](vjp: Formula) -> Callable[[Function], Function]:
    """Give a formula its gradient in `h` and `g`, as `vjp(grad, y, tau, dim)`.

    A driver then keeps only the result `y` for the backward pass.
    """

    def attach(formula: Function) -> Function:
        formula.vjp = vjp  # type: ignore[attr-defined]
        return formula

    return attach


def evaluate(
    formula: Formula | StraightThrough,
    shifts: bool,
    logits: Tensor,
    g: Tensor,
    tau: Any,
    dim: Any,
) -> Tensor:
    """Apply `formula`, to `shift_logits(logits)` if `shifts` is True."""
    h = (
        logits
        if logits.dtype is g.dtype and not shifts
        else _prepare(logits, shifts, dim)
    )
    if isinstance(formula, StraightThrough):
        y = formula.hard(h, g, dim)
        if needs_grad(h, g):
            y = straight_through(y, formula.soft(h, g, tau, dim))
    else:
        y = formula(h, g, dim) if tau is None else formula(h, g, tau, dim)
    return y if y.dtype in (logits.dtype, torch.int64) else y.to(logits.dtype)


def _prepare(logits: Tensor, shifts: bool, dim: int) -> Tensor:
    if shifts:
        return shift_logits(logits, dim)
    return cast(logits, get_working_dtype(logits.dtype))


@dataclass(slots=True)
class BoundFormula:
    """`evaluate` with its first arguments bound, as a driver calls it."""

    formula: Formula | StraightThrough
    shifts: bool
    needs_grad: bool
    owns_noise: bool

    @property
    def vjp(self) -> Formula | None:
        """The formula's own gradient, if it has one and a gradient is needed."""
        soft = getattr(self.formula, "soft", self.formula)
        return getattr(soft, "vjp", None) if self.needs_grad else None

    def __call__(self, logits: Tensor, g: Tensor, tau: Any, dim: int) -> list[Tensor]:
        """Return the result and then, if `vjp` needs it, the soft sample."""
        formula = self.formula
        hard, soft = formula if isinstance(formula, tuple) else (None, formula)
        if not hasattr(soft, "vjp"):
            return [evaluate(formula, self.shifts, logits, g, tau, dim)]

        # Autograd records nothing here, so the last use of the noise may overwrite it.
        def reuse_noise(formula: Formula) -> Formula:
            return make_in_place(formula, 1) if self.owns_noise else formula

        h = _prepare(logits, self.shifts, dim)
        if hard is not None and not self.needs_grad:
            return [cast(reuse_noise(hard)(h, g, dim), logits.dtype)]
        z = None if hard is None else hard(h, g, dim)
        y = reuse_noise(soft)(h, g, tau, dim)
        result = cast(y if z is None else z, logits.dtype)
        return [result, y] if self.needs_grad and result is not y else [result]
