"""Gumbel-Sinkhorn: a random permutation matrix, relaxed by a temperature."""

import torch
from torch import Tensor

from ._compat import fx_leaf, needs_grad
from ._ops.noise import get_noise
from ._ops.softmax import divide_by_tau
from ._sinkhorn.centering import center_matrices
from ._sinkhorn.gradient import sinkhorn
from ._sinkhorn.matching import find_best_matching
from ._validation import Values, check_flag
from ._validation.matrices import as_matrix_tau, as_square_logits
from .surrogate import straight_through


@fx_leaf
def gumbel_sinkhorn(
    logits: Values,
    tau: Values = 1.0,
    hard: bool = False,
    *,
    generator: torch.Generator | None = None,
    noise: Values | None = None,
) -> Tensor:
    """Draw a doubly stochastic y or, if `hard`, a permutation with the gradient of y.

    y is exp((logits + g) / tau), with its rows and columns scaled until each sums to 1
    within 1e-6 (1e-12 in float64), before rounding to the dtype of `logits`. As `tau`
    falls, y tends to the best matching of logits + g. The probability of a matching
    is **not** proportional to exp(sum of its logits).

    The gradient is implicit, so its memory does not grow with the iteration count.
    Unlike the other samplers, this one solves on the CPU: an accelerator synchronises
    with the host, an exported program needs this package, and ONNX is not supported.

    Args:
        logits: Shape (..., n, n). Entry (i, j) is the logit of matching row i to
            column j. A mask, as in :func:`gumbel_softmax`, forbids that pair. A pair
            that the masks exclude from every perfect matching has weight exactly 0.
            A constant in a row or a column, unless it is a mask, has no effect.
        tau: The temperature: a positive number, or a tensor (it may be learnable)
            with one value, or one for each matrix and the shape (..., 1, 1).
        hard: Return the best matching of logits + g as an exact permutation matrix,
            with the straight-through gradient.
        generator: The source of randomness. The default is torch's global one.
        noise: Standard Gumbel noise of the logits' shape, instead of a new draw.

    Returns:
        A tensor with the shape, dtype and device of `logits`.

    Raises:
        ValueError: If `logits` is not square, `tau` is not positive and finite or has
            the wrong shape, or a matrix holds NaN or +inf or has masks that leave no
            perfect matching. In float16, when compiled, and on an accelerator, such
            a matrix gives NaN instead.
        RuntimeError: If the sums do not reach the tolerance.

    Example:
        >>> h, g = torch.tensor([[1.0, 2.0], [0.0, 3.0]]), torch.zeros(2, 2)
        >>> gumbel_sinkhorn(h, noise=g)
        tensor([[0.7311, 0.2689],
                [0.2689, 0.7311]])
        >>> gumbel_sinkhorn(h, hard=True, noise=g)
        tensor([[1., 0.],
                [0., 1.]])
    """
    logits = as_square_logits(logits)
    tau = as_matrix_tau(tau, logits)
    check_flag(hard, "hard")

    # Shifting a row or a column keeps the result. Without it, a large constant would
    # round away the other logits and the noise.
    h = center_matrices(logits)
    g = get_noise(logits, generator, noise)
    s = h + g
    if hard and not needs_grad(s, tau):
        return find_best_matching(s).to(logits.dtype)
    y = sinkhorn(divide_by_tau(s, tau, dim=None))
    if hard:
        y = straight_through(find_best_matching(s), y)
    return y.to(logits.dtype)
