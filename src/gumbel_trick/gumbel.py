"""The Gumbel distribution: its CDF and its density."""

import math

import torch
from torch import Tensor

from ._compat import fx_leaf, is_plain_eager, needs_grad
from ._validation import (
    Extreme,
    Parameter,
    Values,
    as_gumbel_arguments,
    get_extreme_sign,
)

# Below this t the CDF and the PDF are 0 even in float64. Clamping here keeps
# exp(-t) finite, and with it the gradients.
_MIN_T = -10.0


@fx_leaf
def gumbel_cdf(
    x: Values, mu: Values = 0.0, beta: Values = 1.0, *, extreme: Extreme = "max"
) -> Tensor:
    """The CDF, P(X <= x) = exp(-exp(-t)), with t = (x - mu) / beta.

    Args:
        x: Points of any shape. Infinities are allowed.
        mu: The location. It broadcasts with `x`.
        beta: The scale, above 0. It broadcasts with `x`.
        extreme: `"max"`, or `"min"` for the mirrored CDF 1 - exp(-exp(t)).

    Raises:
        ValueError: If `x` holds NaN, `mu` is not finite, or `beta` is not positive
            and finite.

    Example:
        >>> gumbel_cdf([-1.0, 0.0, 3.0])
        tensor([0.0660, 0.3679, 0.9514], dtype=torch.float64)
    """
    x, mu, beta, dtype = as_gumbel_arguments("x", x, mu, beta)
    t = _standardize(x, mu, get_extreme_sign(extreme) * beta)
    log_cdf = -torch.exp(-t.clamp(min=_MIN_T))
    # The mirrored CDF is 1 - F(-t), and expm1 keeps its small values exact.
    return (log_cdf.exp() if extreme == "max" else -log_cdf.expm1()).to(dtype)


@fx_leaf
def gumbel_log_pdf(
    x: Values, mu: Values = 0.0, beta: Values = 1.0, *, extreme: Extreme = "max"
) -> Tensor:
    """The log of the density: -t - exp(-t) - log(beta), with t = (x - mu) / beta.

    The arguments and errors are those of :func:`gumbel_cdf`.

    Example:
        >>> gumbel_log_pdf([-5.0, 0.0])
        tensor([-143.4132,   -1.0000], dtype=torch.float64)
    """
    x, mu, beta, dtype = as_gumbel_arguments("x", x, mu, beta)
    t = _standardize(x, mu, get_extreme_sign(extreme) * beta)
    return _compute_log_density(t, beta).to(dtype)


@fx_leaf
def gumbel_pdf(
    x: Values, mu: Values = 0.0, beta: Values = 1.0, *, extreme: Extreme = "max"
) -> Tensor:
    """The density: exp(-t - exp(-t)) / beta, with t = (x - mu) / beta.

    The arguments and errors are those of :func:`gumbel_cdf`.

    Example:
        >>> gumbel_pdf([float("-inf"), 0.0, 3.0])
        tensor([0.0000, 0.3679, 0.0474], dtype=torch.float64)
    """
    x, mu, beta, dtype = as_gumbel_arguments("x", x, mu, beta)
    t = _standardize(x, mu, get_extreme_sign(extreme) * beta)
    return _compute_log_density(t, beta).exp().to(dtype)


def _compute_log_density(t: Tensor, beta: Parameter) -> Tensor:
    """-t - exp(-t) - log(beta). It may overwrite `t`."""
    # Where exp(-t) overflows the answer is -inf, but the formula gives inf - inf.
    min_t = 1e-5 - math.log(torch.finfo(t.dtype).max)
    out = t if is_plain_eager(t) and not needs_grad(t) else None
    minus_t = torch.neg(torch.threshold(t, min_t, math.inf), out=out)
    return torch.sub(torch.sub(minus_t, minus_t.exp(), out=out), _log(beta), out=out)


def _log(beta: Parameter) -> Parameter:
    if isinstance(beta, float) and torch.compiler.is_compiling():
        # `math.log` would recompile for every new value.
        beta = torch.ones((), dtype=torch.float64, device="cpu") * beta
    return beta.log() if isinstance(beta, Tensor) else math.log(beta)


def _standardize(x: Tensor, mu: Parameter, beta: Parameter) -> Tensor:
    """t = (x - mu) / beta, with an infinite x kept out of the gradient of beta."""
    if not needs_grad(beta):
        return (x - mu) / beta
    infinite = x.isinf()
    return torch.where(infinite, x, (x.masked_fill(infinite, 0) - mu) / beta)
