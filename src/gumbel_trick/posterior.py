"""The Gumbel-max trick in reverse: the noise, given the class that it selected."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from ._compat import fx_leaf
from ._ops.masks import center_logits
from ._ops.noise import draw_gumbel
from ._validation import Values, as_logits, cast, normalize_dim, raise_if_any
from ._validation.indices import as_indices, broadcast_rows, check_classes
from ._validation.tensors import shapes_differ


def truncate_gumbel(g: Tensor, bound: Tensor) -> Tensor:
    """-log(exp(-g) + exp(-bound)): a Gumbel variable g, given that g < bound."""
    return g - softplus(g - bound, threshold=40)


def condition_noise(h: Tensor, w: Tensor, g: Tensor, dim: int) -> Tensor:
    """Turn fresh noise g into noise for which argmax(h + g) is w."""
    # The maximum of log p + g is a standard Gumbel variable, whichever class has it.
    bound = g.gather(dim, w) - torch.log_softmax(h, dim)
    return truncate_gumbel(g, bound).scatter(dim, w, bound.gather(dim, w))


def _separate_argmax(
    h: Tensor, w: Tensor, g: Tensor, logit: Tensor, dim: int, dtype: torch.dtype
) -> Tensor:
    """Raise g_w until rounding to `dtype` cannot let another class tie with w.

    `logit` is the caller's logit of class w, before `h` was centered.
    """
    # Rounding x to `dtype` moves it by less than unit * |x|.
    unit, working_eps = 0.6 * torch.finfo(dtype).eps, torch.finfo(g.dtype).eps
    s = (h + g).add(g.abs(), alpha=unit)
    second_largest = s.scatter(dim, w, -math.inf).amax(dim, keepdim=True)
    g_w = g.gather(dim, w)
    # The errors of both sums, of g_w, and of arithmetic on moderate logits.
    minimum = (
        (second_largest - h.gather(dim, w) + 128 * working_eps)
        .add((logit + g_w).abs(), alpha=2 * unit)
        .add(g_w.abs(), alpha=unit + 4 * working_eps)
    )
    return cast(g.scatter(dim, w, torch.maximum(g_w, minimum)), dtype)


@fx_leaf
def sample_posterior_gumbel(
    logits: Values,
    indices: Values,
    *,
    dim: int = -1,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw standard Gumbel noise g, given that argmax(logits + g) equals `indices`.

    Pass it as `noise=` with other logits to sample a counterfactual outcome (Oberst
    and Sontag, 2019). The equality survives rounding: where two sums could round to
    a tie, the selected class's noise is raised by about one unit in their last place.
    That is negligible unless the logits are very large for their dtype.

    Args:
        logits: The logits under which `indices` was drawn, as in :func:`gumbel_max`.
        indices: The observed class of each row, shaped as `logits` without `dim`.
            One of the two may broadcast to the other.
        dim: The axis of the classes in `logits`.
        generator: The source of randomness. The default is torch's global one.

    Returns:
        One value for each class of each row, in the dtype of `logits`, with no
        gradient. A masked class gets unconditioned noise.

    Raises:
        ValueError: If an index is out of range or selects a masked class, and for an
            invalid row as :func:`gumbel_softmax` does.

    Example:
        >>> h = torch.tensor([0.0, -50.0, 5.0])
        >>> (h + sample_posterior_gumbel(h, [1, 0, 1])).argmax(-1)
        tensor([1, 0, 1])
    """
    logits = as_logits(logits, dim).detach()
    dim = normalize_dim(dim, logits)
    w, logits = _align_indices(as_indices(indices, logits), logits, dim)
    check_classes(w, logits.shape[dim], dim)
    h = center_logits(logits, dim)
    if h is not logits:  # `logits` may contain masks.
        is_masked = h.gather(dim, w) == -math.inf
        raise_if_any(is_masked, dim, "of indices selects a masked class")
    logit = cast(logits.gather(dim, w), h.dtype)
    g = condition_noise(h, w, draw_gumbel(logits, generator), dim)
    return _separate_argmax(h, w, g, logit, dim, logits.dtype)


def _align_indices(indices: Tensor, logits: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Return `indices` with size 1 on `dim`, and `logits` with the same rows."""
    missing_count = logits.ndim - 1 - indices.ndim
    given = indices[(None,) * missing_count] if missing_count > 0 else indices
    given = given.unsqueeze(dim)
    w, expanded = broadcast_rows(given, logits, dim)
    # Indices (N, 1) beside logits (N, K) are a mistake, not a request for N * N rows.
    if shapes_differ(w.shape, given.shape) and shapes_differ(
        expanded.shape, logits.shape
    ):
        raise ValueError(
            f"indices of shape {tuple(indices.shape)} must have the shape of logits "
            f"{tuple(logits.shape)} without dim={dim}"
        )
    return w, expanded
