"""The Plackett-Luce distribution: the probability of an ordered top-k draw."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from ._compat import fx_leaf, is_known, needs_grad, supports_float64
from ._ops.masks import MODERATE_LIMIT, replace_masks
from ._validation import (
    MASK_LEVELS,
    Values,
    as_k,
    as_logits,
    cast,
    check_row_maxima,
    get_working_dtype,
    is_within,
    normalize_dim,
    raise_if_any,
)
from ._validation.indices import are_classes, as_indices, broadcast_rows, check_classes

_MAX_FLOAT32_COUNT = 2**24


def compute_log_prob(h: Tensor, indices: Tensor, dim: int) -> Tensor:
    """-sum_i log(1 + R_i / exp(h_(w_i))), where R_i sums exp(h) over the classes left.

    R_i adds the later draws to the classes never drawn. Subtracting the earlier draws
    from the total would cancel when they hold nearly all of it.
    """
    chosen, others = h.gather(dim, indices), h.exp().scatter(dim, indices, 0.0)
    terms = _list_remaining(chosen.exp(), others.sum(dim, keepdim=True), dim)
    R = terms.cumsum(dim).flip(dim)
    log_prob = -torch.log1p(R * torch.exp(-chosen)).sum(dim, keepdim=True)
    # A repeated index leaves more than K - k classes.
    left_count = others.detach().sign().sum(dim, keepdim=True)
    has_repeat = left_count > h.shape[dim] - indices.shape[dim]
    return log_prob.masked_fill(has_repeat, -math.inf)


def _list_remaining(chosen: Tensor, rest: Tensor, dim: int) -> Tensor:
    """Return `rest`, followed by `chosen` from the last draw back to the second."""
    later = chosen.narrow(dim, 1, chosen.shape[dim] - 1)
    return torch.cat([rest, later.flip(dim)], dim)


def _compute_in_log_space(
    h: Tensor, indices: Tensor, is_padding: Tensor | None, dim: int
) -> Tensor:
    """`compute_log_prob` for masks, padding, and logits whose exp would overflow."""
    chosen, others = h.gather(dim, indices), h.scatter(dim, indices, -math.inf)
    is_impossible = (chosen == -math.inf) | _mark_repeats(h, indices, is_padding, dim)
    best = others.detach().amax(dim, keepdim=True)
    # The sum is at least 1, unless no class is left.
    total = (others - best.clamp(min=torch.finfo(h.dtype).min)).exp().sum(dim, True)

    # No shift makes all of (1e8, 1e8, 0, 0) small, so the k steps run in float64.
    dtype = torch.float64 if supports_float64(h.device) else h.dtype
    shift = cast(chosen.detach().narrow(dim, 0, 1), dtype).nan_to_num(math.nan, 0, 0)
    chosen = chosen - shift
    rest = (best - shift) + torch.threshold(total, 0, 1).log()
    if is_padding is not None:
        chosen = chosen.masked_fill(is_padding, -math.inf)
    # A finite floor in place of -inf keeps the gradients finite.
    floor = torch.finfo(dtype).min / 4
    chosen, rest = (torch.threshold(x, floor, floor) for x in (chosen, rest))
    log_R = _accumulate_log_sums(_list_remaining(chosen, rest, dim), dim).flip(dim)
    steps = -softplus(log_R - chosen, threshold=40)
    if is_padding is not None:
        steps = steps.masked_fill(is_padding & ~steps.isnan(), 0)
        is_impossible = is_impossible & ~is_padding
    log_prob = steps.sum(dim, keepdim=True)
    is_impossible = is_impossible.any(dim, keepdim=True) & ~log_prob.isnan()
    return log_prob.masked_fill(is_impossible, -math.inf)


def _accumulate_log_sums(x: Tensor, dim: int) -> Tensor:
    """`x.logcumsumexp(dim)`, whose backward pass fails for unbacked sizes."""
    length, step = x.shape[dim], 1
    while step < length:
        head, tail = x.split([step, length - step], dim)
        x = torch.cat([head, tail.logaddexp(x.narrow(dim, 0, length - step))], dim)
        step *= 2
    return x


def _mark_repeats(
    h: Tensor, indices: Tensor, is_padding: Tensor | None, dim: int
) -> Tensor:
    """Return True at all but one occurrence of each repeated index."""
    ranks = torch.ones_like(indices).cumsum(dim)
    if is_padding is not None:
        ranks = ranks.masked_fill(is_padding, 1)  # Padding repeats the first index.
    table = torch.empty_like(h, dtype=torch.int32).scatter(dim, indices, ranks.int())
    return table.gather(dim, indices) != ranks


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
    if is_extreme:
        check_row_maxima(logits.detach().amax(dim, keepdim=True), logits.dtype, dim)
    h = _prepare_extreme_logits(logits, dim) if is_extreme else logits
    if h is logits and needs_grad(h):
        h = h.clone()  # `gather` saves its input, which the caller may overwrite.
    indices, h = broadcast_rows(indices, cast(h, get_working_dtype(h.dtype)), dim)
    if is_extreme or is_padding is not None or h.shape[dim] > _MAX_FLOAT32_COUNT:
        is_padding = None if is_padding is None else is_padding.expand_as(indices)
        result = _compute_in_log_space(h, indices, is_padding, dim)
    else:
        result = compute_log_prob(h, indices, dim)
    return cast(result.squeeze(dim), logits.dtype)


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


def _prepare_extreme_logits(logits: Tensor, dim: int) -> Tensor:
    """`center_logits` with no shift of a valid row, which would round small logits."""
    best = logits.detach().amax(dim, keepdim=True)
    is_ordinary = best > MASK_LEVELS[logits.dtype]
    offset = best.masked_fill(is_ordinary, 0) + (best - best)  # NaN if invalid.
    return replace_masks(logits - offset)
