"""Shift the rows and columns of logits, so that their sum with noise is accurate."""

import numpy as np
from torch import Tensor

from .._ops.masks import MODERATE_LIMIT, mask_logits, zero_masks
from .._validation import cast, get_working_dtype, is_within
from .._validation.matrices import check_matchings
from .matching import compute_support_mask, reduce_scores
from .matrix_operator import Array, define_operator


def center_matrices(logits: Tensor) -> Tensor:
    """Check and shift `logits`. Entries in no perfect matching become -inf."""
    if is_within(logits, MODERATE_LIMIT):
        return cast(logits, get_working_dtype(logits.dtype))
    h = mask_logits(logits, -1)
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
