"""Many independent estimates of one gradient, by any estimator."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from .._ops.masks import center_logits
from .._validation import (
    Loss,
    Values,
    as_integer,
    as_logits,
    as_positive,
    normalize_dim,
)
from ..rao import gumbel_rao
from ..score_function import reinforce
from ..second_order import reinmax
from ..temperature import gumbel_softmax
from .losses import check_loss_is_per_sample, evaluate_loss_in_float64, split_indices
from .outcomes import compute_log_probabilities

Sampler = Callable[..., Tensor]

#: The estimators that differentiate the loss through a sample.
SAMPLERS: dict[str, Sampler] = {
    "soft": gumbel_softmax,
    "straight-through": partial(gumbel_softmax, hard=True),
    "Gumbel-Rao": gumbel_rao,
    "ReinMax": reinmax,
}
REINFORCE = "REINFORCE"
MAX_VALUES = 2**25


@torch.inference_mode(False)
@torch.enable_grad()
def gradient_estimates(
    loss: Loss,
    logits: Values,
    estimator: str | Sampler,
    tau: float = 1.0,
    *,
    samples: int = 2,
    trials: int = 10_000,
    dim: int = -1,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw independent estimates of the gradient of E[loss(z)] in the logits.

    No `.grad` is modified. The arguments `loss`, `logits` and `dim` are those of
    :func:`exact_gradient`, with no limit on the outcomes.

    Args:
        estimator: `"soft"`, `"straight-through"`, `"Gumbel-Rao"` (with 10 draws),
            `"ReinMax"` or `"REINFORCE"`; or a sampler of your own, which is called as
            `sampler(logits, tau, dim=dim, generator=generator)`.
        tau: The temperature. REINFORCE does not use it.
        samples: How many evaluations of the loss go into each estimate. REINFORCE
            needs at least 2.
        trials: How many estimates to draw.
        generator: The source of randomness. The default is torch's global one.

    Returns:
        A tensor of shape `(trials, *logits.shape)`, in the dtype of `logits`.

    Raises:
        ValueError: If the result, or one trial's samples, would exceed 2**25 values; if
            the estimator needs a gradient that `loss` lacks; or if
            :func:`exact_gradient` would reject the loss or a row of the logits.

    Example:
        >>> gradient_estimates(lambda z: z[:, 0], [0.0, 1.0], "soft", trials=5).shape
        torch.Size([5, 2])
    """
    logits = as_logits(logits, dim).detach()
    sampler = _get_sampler(estimator)
    tau = as_positive(tau, "tau")
    samples = as_integer(samples, "samples", minimum=1 if sampler else 2)
    trials = as_integer(trials, "trials", minimum=1)
    if max(trials, samples) * max(1, logits.numel()) > MAX_VALUES:
        raise ValueError(
            f"trials={trials} and samples={samples}, each times the {logits.numel()} "
            f"logits, must not exceed {MAX_VALUES:,}. Reduce them, or use fewer "
            "variables"
        )
    dim = normalize_dim(dim, logits)
    check_loss_is_per_sample(loss, compute_log_probabilities(logits, dim), logits, dim)

    def compute_losses(z: Tensor) -> Tensor:
        losses = evaluate_loss_in_float64(loss, z.flatten(0, 1).to(logits.dtype))
        return losses.view(z.shape[:2])

    def compute_objective(h: Tensor) -> Tensor:
        """Return the sum of the objectives of the trials on axis 0 of `h`."""
        if sampler is None:
            return len(h) * reinforce(
                compute_losses,
                h,
                samples=samples,
                batch_dims=1,
                dim=dim,
                generator=generator,
            )
        z = sampler(h.expand(samples, *h.shape), tau, dim=dim, generator=generator)
        return compute_losses(z).sum()

    h = center_logits(logits, dim)
    estimates = logits.new_empty(trials, *h.shape)
    for block in split_indices(trials, h, samples):
        # Each trial has its own copy of the logits, and so its own gradient.
        copies = h.expand(len(block), *h.shape).clone().requires_grad_()
        gradient = _compute_gradient(compute_objective(copies), copies)
        if sampler is not None:
            gradient = gradient / samples  # After backward, to avoid float16 underflow.
        estimates[block] = gradient.to(logits.dtype)
    return estimates


def _get_sampler(estimator: str | Sampler) -> Sampler | None:
    """Return the function that draws the samples of `estimator`; None for REINFORCE."""
    if callable(estimator):
        return estimator
    names = [*SAMPLERS, REINFORCE]
    if estimator not in names:
        raise ValueError(
            f"estimator must be a sampler or one of {names}, not {estimator!r}"
        )
    return SAMPLERS.get(estimator)


def _compute_gradient(objective: Tensor, logits: Tensor) -> Tensor:
    if objective.requires_grad:
        (gradient,) = torch.autograd.grad(objective, logits, allow_unused=True)
    if not objective.requires_grad or gradient is None:
        raise ValueError(
            "loss has no gradient in z, so only reinforce can train it. To use the "
            "other estimators, write z @ table instead of table[z.argmax(-1)]"
        )
    if not gradient.isfinite().all():
        raise ValueError("the gradient of loss in z is not finite at some samples")
    return gradient
