"""Shift the rows and columns of logits, so that their sum with noise is accurate."""

import numpy as np
import torch
from torch import Tensor

from .._validation import cast, get_working_dtype
from .._validation.logits import MODERATE_LIMIT, check_rows, get_mask_level, zero_masks
from .._validation.matrices import check_matchings
from .matching import compute_support_mask, reduce_scores
from .matrix_operator import Array, define_operator


def center_matrices(logits: Tensor) -> Tensor:
    """Check and shift `logits`. Entries in no perfect matching become -inf."""
    h, level = cast(logits, get_working_dtype(logits.dtype)), get_mask_level(logits)
    if not check_rows(logits, -1):
        return h
    # The offset makes a padding row ordinary, and an invalid row NaN.
    row_max = h.detach().amax(-1, keepdim=True)
    offset = row_max.masked_fill(row_max > level, 0) + (row_max - row_max)
    h = torch.threshold(h - offset, level, -np.inf)
    centered, finite = _center_scores(h), zero_masks(h)
    check_matchings(centered, logits)
    return centered + (finite - finite.detach())


@define_operator
def _center_scores(scores: Array) -> Array:
    if (scores == -np.inf).any():
        scores = scores + compute_support_mask(scores > -np.inf)
    is_large = ((np.abs(scores) > MODERATE_LIMIT) & (scores > -np.inf)).any((1, 2))
    if is_large.any():
        scores[is_large] = reduce_scores(scores[is_large])
    return scores
