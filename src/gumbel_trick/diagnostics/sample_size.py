"""Reject a comparison whose estimates depend on events too rare for its sample size.

A run that misses rare, large estimates reports a false bias and too small a variance.
"""

import numpy as np
import torch
from torch import Tensor

from .._validation import Loss
from .losses import evaluate_loss_in_float64
from .outcomes import (
    OutcomeBlocks,
    can_enumerate,
    enumerate_outcomes,
    format_row,
    sample_stratified_outcomes,
)

_MIN_NEAR_TIE_COUNT = 40
# Lindeberg's condition at a finite sample size. An outlier is an outcome whose square
# is over 50 times the mean square, and over 1/20 of the whole run's sum of squares.
_MIN_OUTLIER_RATIO = 50
_MIN_EXPECTED_COUNT = 20
_MAX_OUTLIER_FRACTION = 0.2


@torch.no_grad()
def check_rare_classes(
    loss: Loss,
    logits: Tensor,
    log_p: Tensor,
    dim: int,
    samples_per_trial: float,
    trials: int,
) -> None:
    """Raise if outliers carry much of the mean square of (L(z) - E[L]) (z - p)."""
    p, blocks = log_p.exp(), []
    for z, weights in _generate_outcomes(log_p, dim, trials):
        squared_scores = (z - p).square().flatten(1).sum(1)
        losses = evaluate_loss_in_float64(loss, z.to(logits.dtype).to(logits.device))
        blocks.append(torch.stack([weights, losses, squared_scores]))
    weights, losses, squared_scores = torch.cat(blocks, 1)
    weights = weights / weights.sum()
    losses = losses - losses[weights.argmax()]  # A constant loss becomes exactly 0.
    squares = (losses - weights @ losses).square() * squared_scores
    ratios = (squares / (weights @ squares)).nan_to_num(0.0)
    max_ratio = samples_per_trial * trials / _MIN_EXPECTED_COUNT
    fractions = weights * ratios * (ratios > max(max_ratio, _MIN_OUTLIER_RATIO))
    if fractions.sum() <= _MAX_OUTLIER_FRACTION:
        return

    # Name the class whose frequency among the outliers most exceeds its probability.
    excess = torch.zeros_like(p)
    for (z, _), block_fractions in zip(
        _generate_outcomes(log_p, dim, trials),
        fractions.split([block.shape[1] for block in blocks]),
        strict=True,
    ):
        excess += torch.tensordot(block_fractions, z - p, 1)
    entry = int(excess.argmax())
    row_index = [int(i) for i in np.unravel_index(entry, p.shape)]
    class_index = row_index.pop(dim)
    min_trials = trials * float(fractions @ ratios / fractions.sum()) / max_ratio
    raise ValueError(
        f"trials={trials} is too few for this loss: {fractions.sum():.0%} of the "
        f"variance comes from rare outcomes, chiefly with class {class_index} in "
        f"{format_row(row_index)} of logits (class probability "
        f"{p.flatten()[entry]:.2g}). Mask that class, raise samples, or raise trials "
        f"above {min_trials:,.0f}"
    )


def _generate_outcomes(log_p: Tensor, dim: int, trials: int) -> OutcomeBlocks:
    """Return the same weighted outcomes at every call: all of them, or a sample."""
    if can_enumerate(log_p, dim):
        return enumerate_outcomes(log_p, dim)
    # At most as many loss evaluations as the reference gradient takes.
    count = min(max(16 * log_p.numel(), 4096), 32 * trials)
    generator = torch.Generator().manual_seed(0)
    return sample_stratified_outcomes(log_p, dim, count, generator)


def check_near_ties(
    log_p: Tensor, tau: float, samples_per_trial: float, trials: int
) -> None:
    """Raise if the expected number of near ties at `tau` is below the minimum."""
    p = log_p.exp()
    ties_per_trial = samples_per_trial * float((p * (1 - p)).sum()) / 2
    if trials * ties_per_trial < _MIN_NEAR_TIE_COUNT:
        raise ValueError(
            f"trials={trials} is too few for these logits at tau={tau:g}, where the "
            "gradient comes from rare near ties. Raise tau, or raise trials above "
            f"{_MIN_NEAR_TIE_COUNT / ties_per_trial:,.0f}"
        )
