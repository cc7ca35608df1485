"""Gumbel noise from uniform noise, through the inverse of the CDF."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ._compat import fx_leaf, needs_grad
from ._ops.noise import draw_gumbel
from ._validation import (
    Extreme,
    Parameter,
    Values,
    as_gumbel_arguments,
    as_template,
    cast,
    check_probability,
    get_extreme_sign,
)


def compute_gumbel_quantile(y: Tensor, extreme: Extreme) -> Tensor:
    """t = -log(-log y), or log(-log(1 - y)) for the distribution of minima."""
    if get_extreme_sign(extreme) > 0:
        return -torch.log(-torch.log(y))
    return torch.log(-torch.log1p(-y))


@fx_leaf
def inverse_gumbel_cdf(
    y: Values, mu: Values = 0.0, beta: Values = 1.0, *, extreme: Extreme = "max"
) -> Tensor:
    """The point at which the CDF equals y: x = mu - beta log(-log y).

    Args:
        y: Probabilities of any shape. The endpoints 0 and 1 give -inf and +inf.
        mu: The location. It broadcasts with `y`.
        beta: The scale, above 0. It broadcasts with `y`.
        extreme: `"max"`, or `"min"` for the mirrored mu + beta log(-log(1 - y)).

    Raises:
        ValueError: If `y` is outside [0, 1], `mu` is not finite, or `beta` is not
            positive and finite.

    Example:
        >>> inverse_gumbel_cdf([0.0, 0.5, 1.0])
        tensor([  -inf, 0.3665,    inf], dtype=torch.float64)
    """
    y, mu, beta, dtype = as_gumbel_arguments("y", y, mu, beta)
    check_probability(y, "y")
    t = compute_gumbel_quantile(_detach_endpoints(y), extreme)
    return _unstandardize(t, mu, beta).to(dtype)  # x = mu + beta t


def _detach_endpoints(y: Tensor) -> Tensor:
    """Return `y` with no gradient at 0 and 1, where the quantile is infinite."""
    return torch.where((y == 0) | (y == 1), y.detach(), y) if needs_grad(y) else y


def _unstandardize(t: Tensor, mu: Parameter, beta: Parameter) -> Tensor:
    """x = mu + beta t, with an infinite t kept out of the gradient of beta."""
    if not needs_grad(beta):
        return mu + beta * t
    infinite = t.isinf()
    return torch.where(infinite, t, mu + beta * t.masked_fill(infinite, 0))


@fx_leaf
def sample_gumbel(
    shape: int | Sequence[int],
    mu: Values = 0.0,
    beta: Values = 1.0,
    *,
    extreme: Extreme = "max",
    generator: torch.Generator | None = None,
    dtype: torch.dtype | None = None,
    device: torch.device | str | None = None,
) -> Tensor:
    """Draw independent Gumbel noise: mu + beta g, with g = -log(-log u).

    The noise is always finite, and its upper tail rests on 63 random bits or more.
    Gradients reach `mu` and `beta`.

    Args:
        shape: The shape of the result.
        mu: The location. It must broadcast to `shape`.
        beta: The scale, above 0. It must broadcast to `shape`.
        extreme: `"max"`, or `"min"` for the mirrored mu - beta g.
        generator: The source of randomness. The default is torch's global one.
        dtype: A float dtype. The default is that of `mu` and `beta` if they have
            one, and otherwise torch's.
        device: The default is that of `mu` and `beta`, or of `generator`, or torch's.

    Raises:
        ValueError: If `mu` is not finite, `beta` is not positive and finite, or
            either does not broadcast to `shape`.

    Example:
        >>> g = sample_gumbel(100_000, generator=torch.Generator().manual_seed(0))
        >>> round(g.mean().item(), 1)  # Euler's constant, 0.577...
        0.6
    """
    like, mu, beta = as_template(shape, mu, beta, generator, dtype, device)
    scale = get_extreme_sign(extreme) * beta
    g = draw_gumbel(like, generator)
    is_standard = isinstance(mu, float) and (mu, scale) == (0, 1)
    return cast(g if is_standard else mu + scale * g, like.dtype)
