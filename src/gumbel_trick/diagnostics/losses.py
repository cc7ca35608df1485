"""Evaluate a loss in blocks, and check that it treats each sample on its own."""

import torch
from torch import Tensor

from .._validation import Loss, check_finite, evaluate_loss

_MAX_BLOCK_SAMPLES = 1 << 13
_MAX_BLOCK_NUMEL = 1 << 20
_PROBE_COUNT = 8


def evaluate_loss_in_float64(loss: Loss, z: Tensor) -> Tensor:
    """Return `loss(z)` in float64 on the CPU. Raise if a value is not finite."""
    return _validate_losses(evaluate_loss(loss, z))


def _validate_losses(losses: Tensor) -> Tensor:
    losses = losses.cpu().double()
    check_finite(losses, "the result of loss")
    return losses


@torch.no_grad()
def check_loss_is_per_sample(
    loss: Loss, log_p: Tensor, logits: Tensor, dim: int
) -> None:
    """Raise if a sample's loss is random, or depends on the other samples.

    `log_p` holds the log-probabilities of `logits`, on the CPU.
    """
    z = _make_probes(log_p, dim).to(logits.dtype)
    result = evaluate_loss(loss, z.to(logits.device, copy=True))
    expected = _validate_losses(result)
    loss_range = expected.max() - expected.min()

    # Each sample keeps its index and the batch its shape, so the same kernels run.
    dtypes = [x.dtype for x in (z, result) if x.is_floating_point()]
    rtol = min(64 * max(torch.finfo(dtype).eps for dtype in dtypes), 1 / 64)
    atol = 1e-5 * float(loss_range)
    is_consistent = True
    for parity in (0, 1):
        indices = [i if i % 2 == parity else parity for i in range(_PROBE_COUNT)]
        actual = evaluate_loss_in_float64(loss, z[indices].to(logits.device))
        is_consistent &= bool(actual.isclose(expected, rtol, atol)[parity::2].all())

    # Another batch size may select kernels that round differently, in half precision
    # under autocast. The size is 2 because a loss may squeeze an axis of size 1.
    actual = evaluate_loss_in_float64(loss, z[:2].to(logits.device))
    atol = float(loss_range / 20 + expected.abs().max() / 64)
    if not (is_consistent and torch.allclose(actual, expected[:2], 0, atol)):
        raise ValueError(
            "loss returned two different values for one sample. It must not be random, "
            "nor mix the samples on axis 0: reduce over the other axes only, and "
            "call eval() on a model with dropout or batch normalisation"
        )


def _make_probes(log_p: Tensor, dim: int) -> Tensor:
    """Return one-hot samples that cycle through each row's most probable classes.

    Random samples of a peaked distribution are all equal, and so would give no scale
    against which to measure rounding error.
    """
    p, ranked_classes = log_p.float().exp().sort(dim, descending=True)
    shape = (_PROBE_COUNT, *log_p.shape)
    ranks = torch.arange(_PROBE_COUNT, device="cpu").view(-1, *[1] * log_p.ndim)
    ranks = ranks % (p > 0).sum(dim, keepdim=True)
    classes = ranked_classes.expand(shape).gather(dim, ranks)
    return p.new_zeros(shape).scatter_(dim, classes, 1.0)


def split_indices(
    count: int, logits: Tensor, samples_per_index: int = 1
) -> tuple[Tensor, ...]:
    """Split `range(count)` into even blocks whose samples fit the block limits."""
    sample_count = min(_MAX_BLOCK_SAMPLES, _MAX_BLOCK_NUMEL // max(1, logits.numel()))
    block_size = max(1, sample_count // samples_per_index)
    indices = torch.arange(count, device=logits.device)
    return indices.tensor_split(-(-count // block_size))
