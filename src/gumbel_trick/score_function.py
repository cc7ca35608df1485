"""The score-function estimator: an unbiased gradient from the loss's values alone."""

import torch
from torch import Tensor

from ._compat import fx_leaf
from ._ops.masks import center_logits
from ._validation import (
    Loss,
    Values,
    as_integer,
    as_logits,
    check_finite,
    evaluate_loss,
    get_working_dtype,
    normalize_dim,
)
from ._validation.logits import raises_on_invalid
from .temperature import gumbel_softmax


def compute_rloo_surrogate(losses: Tensor, log_p: Tensor) -> Tensor:
    """Return `losses`, with (L - b) grad log p added to their gradient."""
    baseline = (losses.sum(0) - losses) / (len(losses) - 1)  # The mean of the others.
    # Value 0, gradient that of log p. `expm1` keeps higher derivatives unbiased too.
    score_function = torch.expm1(log_p - log_p.detach())
    return losses + (losses - baseline.detach()) * score_function


@fx_leaf
def reinforce(
    loss: Loss,
    logits: Values,
    *,
    samples: int = 2,
    batch_dims: int = 0,
    dim: int = -1,
    generator: torch.Generator | None = None,
) -> Tensor:
    """The mean loss of one-hot samples, with the score-function (RLOO) gradient.

    Call `backward()` on the result. The logits get the mean of (L(z) - b) (z - p) over
    the samples, where b is the other samples' mean loss (Kool et al., 2019).
    Parameters inside `loss` get their ordinary gradient. Both are unbiased.

    Args:
        loss: Maps one-hot samples z of shape `(samples, *logits.shape)` to one value
            for each, of shape `(samples,)`. It need not be differentiable. A sample's
            value must not depend on the other samples.
        logits: Log-probabilities up to a constant, for one variable or for many
            independent ones. Masks are those of :func:`gumbel_softmax`.
        samples: How many samples to draw: at least 2, for the baseline.
        batch_dims: How many leading axes of `logits` count separate examples. With 1,
            `loss` returns shape `(samples, batch)` and each example is credited with
            its own loss alone, which removes the noise of the others.
        dim: The axis of the classes in `logits`.
        generator: The source of randomness. The default is torch's global one.

    Returns:
        The mean over samples and examples, as one number in the dtype of the losses.
        Losses with no float dtype of their own are taken in float64 on the CPU,
        and in float32 on an accelerator.

    Raises:
        ValueError: If `loss` returns another shape or a value that is not finite, if
            `samples` is below 2, if `batch_dims` includes the class axis, or if a row
            of `logits` holds NaN or +inf or is all -inf. In float16, when compiled,
            and on an accelerator, such a value or row gives a NaN gradient instead.

    Example:
        >>> h = torch.tensor([0.1, 0.3, 0.6]).log().requires_grad_()
        >>> rng = torch.Generator().manual_seed(0)
        >>> reinforce(lambda z: z[:, 2], h, samples=50_000, generator=rng).backward()
        >>> h.grad.round(decimals=2)
        tensor([-0.0600, -0.1800,  0.2400])
    """
    logits = as_logits(logits, dim)
    samples = as_integer(samples, "samples", minimum=2)
    if as_integer(batch_dims, "batch_dims", minimum=0) > dim % logits.ndim:
        raise ValueError(f"batch_dims={batch_dims} includes the class axis, dim={dim}")
    dim = normalize_dim(dim, logits)  # From the end: the samples go in front.
    shape = (samples, *logits.shape)

    log_p = center_logits(logits, dim).log_softmax(dim).expand(shape)
    z = gumbel_softmax(
        logits.detach().expand(shape), hard=True, dim=dim, generator=generator
    )
    log_p = log_p.gather(dim, z.argmax(dim, keepdim=True))
    log_p = log_p.flatten(1 + batch_dims).sum(-1)  # Over each example's variables.
    losses = evaluate_loss(loss, z, batch_dims)
    # A float16 overflow must reach the gradient, for `GradScaler` to skip the step.
    if raises_on_invalid(logits) and losses.dtype is not torch.float16:
        check_finite(losses, "the result of loss")
    return _compute_mean_surrogate(losses, log_p)


def _compute_mean_surrogate(losses: Tensor, log_p: Tensor) -> Tensor:
    """Return the mean RLOO surrogate, on the device of `log_p`."""
    keeps_dtype = losses.is_floating_point() and losses.device == log_p.device
    result_dtype = losses.dtype if keeps_dtype else log_p.dtype
    dtype = get_working_dtype(result_dtype)
    if losses.is_floating_point():
        losses = losses.to(get_working_dtype(losses.dtype))
    # A shift leaves L - b unchanged. Shifting before the cast keeps the differences
    # of large integers exact without float64, which the device may lack.
    offset = losses.detach()[0]
    differences, offset = (
        x.to(dtype).to(log_p.device) for x in (losses - offset, offset)
    )
    terms = offset + compute_rloo_surrogate(differences, log_p)
    return (terms.sum() / max(1, terms.numel())).to(result_dtype)
