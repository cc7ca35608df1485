"""The Gumbel-softmax: the argmax of the trick, relaxed by a temperature."""

import math

import torch
from torch import Tensor

from ._compat import fx_leaf, needs_grad
from ._ops.argmax import one_hot_argmax
from ._ops.masks import center_logits
from ._ops.noise import add_noise, draw_gumbel
from ._ops.softmax import tempered_softmax
from ._validation import (
    Values,
    as_logits,
    as_noise_parameters,
    as_tau,
    as_tensor,
    cast,
    check_finite,
    check_flag,
)
from .surrogate import straight_through


@fx_leaf
def gumbel_softmax(
    logits: Values,
    tau: Values = 1.0,
    hard: bool = False,
    eps: float = 1e-10,
    dim: int = -1,
    *,
    generator: torch.Generator | None = None,
    noise: Values | None = None,
) -> Tensor:
    """Draw a soft sample y or, if `hard`, a one-hot z with the gradient of y.

    The largest entry of y = softmax((logits + g) / tau) falls on each class with
    probability softmax(logits). A seed selects the same class whatever `tau` and
    `hard` are.

    Args:
        logits: Log-probabilities up to a constant, **not probabilities**: passing
            probabilities gives the wrong distribution, and cannot be detected. A logit
            of -inf, of -1e9 or less, or of the dtype's lowest value is a mask.
        tau: The temperature: a positive number, or a tensor (it may be learnable)
            with one value, or one for each row and size 1 on `dim`.
        hard: Return the exact one-hot vector, with the straight-through gradient.
        eps: Has no effect, as in `torch.nn.functional.gumbel_softmax`.
        dim: The axis of the classes.
        generator: The source of randomness. The default is torch's global one.
        noise: Standard Gumbel noise of the logits' shape, instead of a new draw.
            It keeps a sample fixed while `tau` changes.

    Returns:
        A tensor with the shape, dtype and device of `logits`. Each row sums to 1.

    Raises:
        ValueError: If `tau` is not positive and finite or has the wrong shape, or if
            a row holds NaN or +inf or is all -inf. In float16, when compiled, and on
            an accelerator, such a row gives NaN instead.

    Example:
        >>> h, g = torch.tensor([0.1, 0.3, 0.6]).log(), torch.tensor([0.5, 1.0, 0.0])
        >>> gumbel_softmax(h, tau=0.5, noise=g)
        tensor([0.0258, 0.6320, 0.3421])
        >>> gumbel_softmax(h, tau=0.5, hard=True, noise=g)
        tensor([0., 1., 0.])
    """
    logits = as_logits(logits, dim)
    tau = as_tau(tau, logits, dim)
    check_flag(hard, "hard")

    s = add_noise(center_logits(logits, dim), generator, noise)  # s = h + g
    # Take argmax before dividing by tau: a large tau rounds the softmax to a tie.
    z = one_hot_argmax(s, dim) if hard else None
    if z is not None and not needs_grad(s, tau):
        return cast(z, logits.dtype)
    y = tempered_softmax(s, tau, dim)  # y = softmax(s / tau)
    return cast(y if z is None else straight_through(z, y), logits.dtype)


@fx_leaf
def gumbel_softmax_sampling(
    h: Values, mu: Values = 0, beta: Values = 1, tau: Values = 0.1
) -> Tensor:
    """The textbook form, softmax((h + g) / tau) with g from Gumbel(mu, beta).

    A single `mu` changes nothing. A `beta` other than 1 changes the distribution of the
    argmax to softmax(h / beta). The errors are those of :func:`gumbel_softmax`.

    Args:
        h: Logits of shape (N, K): the classes are on axis 1.
        mu: The location of the noise.
        beta: The scale of the noise.
        tau: The temperature.

    Example:
        >>> gumbel_softmax_sampling(torch.zeros(10, 3)).shape
        torch.Size([10, 3])
    """
    h = as_logits(h, 1, name="h")
    mu = _remove_row_shift(mu, 1 - h.ndim)  # A large mu would round the noise away.
    mu, beta = as_noise_parameters(mu, beta, h)
    g = mu + beta * draw_gumbel(h, generator=None)
    return gumbel_softmax(h, tau, dim=1, noise=g)


def _remove_row_shift(mu: Values, dim: int) -> Values:
    """Subtract each row's maximum from `mu`. `dim` counts from the end."""
    if isinstance(mu, (int, float)) and abs(mu) < math.inf:
        return 0
    mu = as_tensor(mu, "mu", torch.float64)
    check_finite(mu, "mu")
    return mu - (mu.amax(dim, keepdim=True) if mu.ndim >= -dim else mu).detach()
