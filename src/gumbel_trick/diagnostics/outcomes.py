"""Weighted one-hot outcomes of independent categorical variables.

Everything here is in float64 on the CPU. `dim` is the class axis, counted from the end.
"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from .._ops.masks import center_logits
from .losses import split_indices

MAX_OUTCOMES = 2**20
MAX_ENTRIES = 2**28

type OutcomeBlocks = Iterator[tuple[Tensor, Tensor]]


def compute_log_probabilities(logits: Tensor, dim: int) -> Tensor:
    """Return log softmax(`logits`), with masks at -inf. Raise on an invalid row."""
    log_p = center_logits(logits.detach().cpu(), dim).double().log_softmax(dim)
    # In float16 the samplers pass an invalid row on as NaN, but a measurement cannot.
    invalid_rows = log_p.isnan().any(dim).nonzero().tolist()
    if invalid_rows:
        raise ValueError(
            f"{format_row(invalid_rows[0])} of logits holds NaN or +inf, or has every "
            "class masked"
        )
    return log_p


def format_row(index: list[int]) -> str:
    """Return a row's name for an error message, such as "row 3" or "row (1, 2)"."""
    return f"row {tuple(index) if len(index) > 1 else sum(index)}"


def can_enumerate(log_p: Tensor, dim: int) -> bool:
    """Return True if the outcomes are within MAX_OUTCOMES and MAX_ENTRIES."""
    log2_count = float(log_p.isfinite().sum(dim).double().log2().sum())
    max_count = min(MAX_OUTCOMES, MAX_ENTRIES / max(1, log_p.numel()))
    return log2_count <= math.log2(max_count) + 1e-9


def enumerate_outcomes(log_p: Tensor, dim: int) -> OutcomeBlocks:
    """Yield blocks of all outcomes and their probabilities, starting at the mode."""
    ranked_log_p, ranked_classes = _flatten_rows(log_p, dim).sort(descending=True)
    radices = ranked_log_p.isfinite().sum(-1)
    rows = torch.arange(len(radices), device="cpu")
    for indices in split_indices(int(radices.prod()), log_p):
        # An outcome's index is a mixed-radix number, with one class rank a digit.
        ranks = indices[:, None] // (radices.cumprod(0) // radices) % radices
        probabilities = ranked_log_p[rows, ranks].sum(-1).exp()
        yield _encode_one_hot(ranked_classes[rows, ranks], log_p, dim), probabilities


def sample_stratified_outcomes(
    log_p: Tensor, dim: int, count: int, generator: torch.Generator
) -> OutcomeBlocks:
    """Yield blocks of `count` samples and their unnormalised importance weights.

    Each sample has one variable set to one class, and the (variable, class) pairs take
    equal turns, however improbable. So an outcome is proposed with its probability
    times sum(1 / p), over its classes, and its weight is the inverse of that sum.
    """
    p = _flatten_rows(log_p, dim).exp()
    pairs = (p > 0).nonzero()
    rows = torch.arange(len(p), device="cpu")
    for indices in split_indices(count, log_p):
        classes = p.multinomial(len(indices), replacement=True, generator=generator).T
        fixed_rows, fixed_classes = pairs[indices * len(pairs) // count].T
        classes[indices - indices[0], fixed_rows] = fixed_classes
        weights = 1 / p[rows, classes].reciprocal().sum(-1)
        yield _encode_one_hot(classes, log_p, dim), weights


def _flatten_rows(log_p: Tensor, dim: int) -> Tensor:
    return log_p.movedim(dim, -1).reshape(-1, log_p.shape[dim])


def _encode_one_hot(classes: Tensor, log_p: Tensor, dim: int) -> Tensor:
    """Turn `classes` of shape (N, rows) into samples of shape (N, *log_p.shape)."""
    z = log_p.new_zeros(*classes.shape, log_p.shape[dim])
    z.scatter_(-1, classes[..., None], 1.0)
    return z.view(len(z), *log_p.movedim(dim, -1).shape).movedim(-1, dim)
