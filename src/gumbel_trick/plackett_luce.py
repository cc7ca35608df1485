"""The Plackett-Luce distribution: the probability of an ordered top-k draw."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from ._compat import fx_leaf, is_known, is_plain_eager, needs_grad
from ._ops.masks import MODERATE_LIMIT, mask_logits
from ._validation import (
    Values,
    as_k,
    as_logits,
    cast,
    get_working_dtype,
    is_within,
    normalize_dim,
    raise_if_any,
)
from ._validation.indices import are_classes, as_indices, broadcast_rows, check_classes

# A logit of weight 0 beside any unmasked one. Unlike -inf, it keeps derivatives finite.
_FLOOR = -(2.0**64)
# Above this k, float32 would give two draws the same multiple of `_FLOOR`.
_MAX_FLOAT32_COUNT = 2**24


def compute_log_prob(h: Tensor, indices: Tensor) -> Tensor:
    """-sum_i log(1 + R_i / exp(h_(w_i))), where R_i sums exp(h) over the classes left.

    R_i adds the later draws to the classes never drawn. Subtracting the earlier draws
    from the total would cancel when they hold nearly all of it. `h` must be moderate,
    with the classes on the last axis.
    """
    undrawn, is_repeat = _overwrite_drawn(h, indices, None)
    undrawn_sum = _exponentiate_(undrawn).sum(-1)
    # Derivatives hold powers of R_i / exp(h_(w_i)), which would overflow float32.
    dtype = torch.float64 if needs_grad(h) else h.dtype
    drawn = cast(_gather_drawn(h, indices), dtype).exp()
    R = torch.cat([undrawn_sum[None], drawn[1:].flip(0)]).cumsum(0).flip(0)
    log_prob = -torch.log1p(R / drawn).sum(0)
    return log_prob.masked_fill(is_repeat.any(-1), -math.inf)


def _compute_in_log_space(
    h: Tensor, indices: Tensor, is_padding: Tensor | None
) -> Tensor:
    """`compute_log_prob` for masks, padding, and logits whose exp would overflow."""
    undrawn, is_repeat = _overwrite_drawn(h, indices, is_padding)
    undrawn_max = undrawn.detach().amax(-1)
    undrawn_sum = _exponentiate_(undrawn, undrawn_max[..., None]).sum(-1)
    drawn = _gather_drawn(h, indices)
    is_impossible = is_repeat.movedim(-1, 0) | (drawn == -math.inf)
    if is_padding is not None:
        is_padding = is_padding.movedim(-1, 0)
        is_impossible = is_impossible & ~is_padding
        drawn = drawn.masked_fill(is_padding & ~drawn.isnan(), _FLOOR)
    drawn = torch.threshold(drawn, _FLOOR, _FLOOR)
    shifts, sums = _sum_suffixes(
        torch.cat([drawn, undrawn_max[None]])[1:],
        torch.cat([torch.ones_like(drawn), undrawn_sum[None]])[1:],
    )
    # R_i = sums_i exp(shifts_i). Subtract first: at 1e8, the logarithm would be lost.
    terms = -softplus((shifts - drawn) + sums.log(), threshold=40)
    log_prob = (terms if is_padding is None else terms * ~is_padding).sum(0)
    return log_prob.masked_fill(is_impossible.any(0) & ~log_prob.isnan(), -math.inf)


def _gather_drawn(h: Tensor, indices: Tensor) -> Tensor:
    """Return the drawn logits with shape (k, ...), so that loops run across rows."""
    return h.gather(-1, indices).movedim(-1, 0).contiguous()


def _overwrite_drawn(
    h: Tensor, indices: Tensor, is_padding: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Return a copy of `h` with at most `_FLOOR` at `indices`, and a repeat mask."""
    # Each draw writes its own multiple of `_FLOOR`, so a repeat overwrites another's.
    k = indices.shape[-1]
    ranks = torch.arange(1, k + 1, dtype=h.dtype, device=h.device)
    markers = (_FLOOR * ranks).expand_as(indices)
    if is_padding is not None:
        markers = markers.masked_fill(is_padding, _FLOOR)  # It repeats the first index.
    result = h.scatter(-1, indices, markers)
    return result, result.detach().gather(-1, indices) != markers


def _exponentiate_(x: Tensor, shift: Tensor | None = None) -> Tensor:
    """Return exp(x - shift). It may overwrite `x`."""
    if not is_plain_eager():  # Selective checkpointing rejects in-place operations.
        return (x if shift is None else x - shift).exp()
    # On the CPU, `exp` is many times slower than `exp2` where it underflows.
    return (x if shift is None else x.sub_(shift)).mul_(1 / math.log(2)).exp2_()


def _sum_suffixes(x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Return m_i = max_(j>=i) x_j and sum_(j>=i) weights_j exp(x_j - m_i), on axis 0.

    m is a constant and no exponent is positive, so derivatives of every order are
    finite. The second derivatives of `logcumsumexp` and `logaddexp` can be NaN.
    """
    k = length = x.shape[0]
    if torch.compiler.is_compiling():  # Extra passes add 0, so many k share one graph.
        length = 16
        while length < k:
            length *= length
    ranks = torch.arange(k, device=x.device)
    sources = [ranks + 2**power for power in range((length - 1).bit_length())]
    shifts = x.detach()
    for source in sources:
        shifts = shifts.maximum(shifts.index_select(0, source.clamp(max=k - 1)))
    sums = weights * _exponentiate_(x - shifts)
    for source in sources:
        index, is_inside = source.clamp(max=k - 1), source < k
        scales = _exponentiate_(shifts.index_select(0, index), shifts)
        scales = scales * is_inside.view(-1, *[1] * (x.ndim - 1)).to(x.dtype)
        sums = torch.addcmul(sums, scales, sums.index_select(0, index))
    return shifts, sums


@fx_leaf
def top_k_log_prob(indices: Values, logits: Values, *, dim: int = -1) -> Tensor:
    """The log-probability that :func:`gumbel_top_k` draws `indices`, in that order.

    It is the sum over the steps i of log p(w_i) - log(1 - p(w_1) - ... - p(w_(i-1))).
    A draw that repeats a class or holds a masked one gives -inf.

    Args:
        indices: Ordered draws, with size k on `dim`. Negative indices at the end of a
            row are padding, as from `padding_index=-1`, and add nothing.
        logits: As in :func:`gumbel_max`. Their other axes broadcast with `indices`.
        dim: The axis of the classes in `logits`.

    Returns:
        One value for each row, differentiable in `logits`.

    Raises:
        ValueError: If an index is too large or follows padding, if the shapes do not
            match, and for an invalid row as :func:`gumbel_softmax` does.

    Example:
        >>> top_k_log_prob([2, 1], torch.tensor([0.1, 0.3, 0.6]).log()).exp()
        tensor(0.4500)
    """
    logits = as_logits(logits, dim)
    dim, indices = normalize_dim(dim, logits), as_indices(indices, logits)
    if indices.ndim < -dim or is_known(indices.shape[dim] == 0):
        raise ValueError(
            f"indices of shape {tuple(indices.shape)} needs an axis of k >= 1 draws "
            f"at dim={dim}"
        )
    as_k(indices.shape[dim], logits, dim)
    indices, is_padding = _replace_padding(indices, logits.shape[dim], dim)
    is_extreme = not is_within(logits, MODERATE_LIMIT)
    h = mask_logits(logits, dim) if is_extreme else logits
    if h is logits and needs_grad(h):
        h = h.clone()  # `gather` saves its input, which the caller may overwrite.
    indices, h = broadcast_rows(indices, cast(h, get_working_dtype(h.dtype)), dim)
    if is_padding is not None:
        is_padding = is_padding.expand_as(indices).movedim(dim, -1)
    h, indices = h.movedim(dim, -1), indices.movedim(dim, -1)
    if is_known(indices.shape[-1] > _MAX_FLOAT32_COUNT):
        h = h.double()
    if is_extreme or is_padding is not None:
        log_prob = _compute_in_log_space(h, indices, is_padding)
    else:
        log_prob = compute_log_prob(h, indices)
    return cast(log_prob, logits.dtype)


def _replace_padding(
    indices: Tensor, class_count: int, dim: int
) -> tuple[Tensor, Tensor | None]:
    """Return `indices` with padding as its row's first index, and a padding mask."""
    if are_classes(indices, class_count):
        return indices, None
    is_padding = indices < 0
    follows_padding = ~is_padding & (is_padding.cumsum(dim) > 0)
    raise_if_any(follows_padding, dim, "of indices has a class after negative padding")
    indices = torch.where(is_padding, indices.narrow(dim, 0, 1).clamp(min=0), indices)
    check_classes(indices, class_count, dim)
    return indices, is_padding
