"""The exact gradient of an expected loss, as a sum over every outcome."""

import torch
from torch import Tensor

from .._validation import Loss, Values, as_logits, normalize_dim
from .losses import check_loss_is_per_sample, evaluate_loss_in_float64
from .outcomes import (
    MAX_ENTRIES,
    MAX_OUTCOMES,
    can_enumerate,
    compute_log_probabilities,
    enumerate_outcomes,
)


@torch.no_grad()
def exact_gradient(loss: Loss, logits: Values, *, dim: int = -1) -> Tensor:
    """The gradient of E[loss(z)] in the logits: the sum of P(z) L(z) (z - p).

    V variables of K classes have K**V outcomes, not counting masked classes. The limit
    is 2**20 outcomes, with 2**28 entries in all. They reach `loss` in blocks, and the
    sum is accumulated in float64 on the CPU. No `.grad` is modified.

    Args:
        loss: Maps one-hot samples z of shape `(N, *logits.shape)` to one value for
            each, of shape `(N,)`. It need not be differentiable.
        logits: Log-probabilities up to a constant, for one variable or for many
            independent ones. Masks are those of :func:`gumbel_softmax`.
        dim: The axis of the classes in `logits`.

    Returns:
        A tensor with the shape, dtype and device of `logits`.

    Raises:
        ValueError: If there are too many outcomes; if `loss` returns another shape or
            a value that is not finite, is random, or mixes the samples; or if a row
            of `logits` holds NaN or +inf or is all -inf.

    Example:
        >>> exact_gradient(lambda z: z[:, 2], torch.tensor([0.1, 0.3, 0.6]).log())
        tensor([-0.0600, -0.1800,  0.2400])
    """
    logits = as_logits(logits, dim)
    dim = normalize_dim(dim, logits)
    log_p = compute_log_probabilities(logits, dim)
    if not can_enumerate(log_p, dim):
        raise ValueError(
            f"logits of shape {tuple(logits.shape)} have too many outcomes to "
            f"enumerate: the limit is {MAX_OUTCOMES:,}, with {MAX_ENTRIES:,} entries "
            "in all. Use fewer variables, or estimate the gradient with reinforce"
        )
    check_loss_is_per_sample(loss, log_p, logits, dim)

    p, gradient, baseline = log_p.exp(), log_p.new_zeros(log_p.shape), None
    for z, probabilities in enumerate_outcomes(log_p, dim):
        scores = z - p  # Before calling `loss`, which may overwrite its argument.
        losses = evaluate_loss_in_float64(loss, z.to(logits.dtype).to(logits.device))
        # Any constant baseline is exact; the mode's loss minimises cancellation.
        baseline = losses[0].clone() if baseline is None else baseline
        gradient += torch.tensordot(probabilities * (losses - baseline), scores, 1)
    return gradient.to(logits.dtype).to(logits.device)
