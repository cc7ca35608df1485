"""Each sampler's value and gradient from its definition, in float64 and plain torch.

This module must not import `gumbel_trick`. Logits have shape (row_count, class_count),
and `noise` is a sequence of standard Gumbel draws, in the sampler's order of drawing.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

MASK_LEVEL = -1e9


class Result(NamedTuple):
    value: Tensor
    #: Each row's distance from a discontinuity of its value or gradient.
    margin: Tensor | float = math.inf
    #: The tensor whose gradient the sampler reports, if that is not `value`.
    surrogate: Tensor | None = None


def evaluate_formula(formula, logits, noise, make_output_gradient):
    """Return the value, the gradient (None for indices) and each row's margin."""
    leaf = logits.detach().double().requires_grad_()
    value, margin, surrogate = formula(leaf, [draw.double() for draw in noise])
    margin = torch.as_tensor(margin).detach().expand(len(logits))
    if not value.is_floating_point():
        return value, None, margin
    output = value if surrogate is None else surrogate
    (gradient,) = torch.autograd.grad(output, leaf, make_output_gradient(value))
    return value.detach(), gradient, margin


def apply_masks(logits):
    return logits.masked_fill(logits <= MASK_LEVEL, -math.inf)


def normalize_logits(logits):
    """Return log-probabilities. A padding row loses its maximum before masking."""
    row_max = logits.detach().amax(-1, keepdim=True)
    h = apply_masks(logits - torch.where(row_max <= MASK_LEVEL, row_max, 0))
    return h - h.detach().logsumexp(-1, keepdim=True)


def rank_classes(scores, k):
    """Return the indices of the k largest `scores`, and the gap below each one."""
    values, indices = scores.detach().topk(k + 1)
    return indices[:, :k], -values.diff()


def select_k_hot(scores, k):
    """Return the k-hot vector of the k largest `scores`, and each row's margin."""
    indices, gaps = rank_classes(scores, k)
    return torch.zeros_like(scores).scatter(-1, indices, 1.0), gaps[:, -1]


def compute_top_k(logits, noise, k):
    indices, gaps = rank_classes(normalize_logits(logits) + noise[0], k)
    return Result(indices, gaps.amin(-1))


def compute_argmax(logits, noise):
    indices, margin, _ = compute_top_k(logits, noise, 1)
    return Result(indices[:, 0], margin)


def compute_softmax(logits, noise, tau, hard=False, mu=0.0, beta=1.0):
    scores = normalize_logits(logits) + mu + beta * noise[0]
    y = (scores / tau).softmax(-1)
    return Result(*select_k_hot(scores, 1), y) if hard else Result(y)


def compute_log_softmax(logits, noise, tau):
    """A masked class gives the constant -inf, which passes no gradient."""
    scores = (normalize_logits(logits) + noise[0]) / tau
    log_y = scores - scores.logsumexp(-1, keepdim=True)
    return Result(log_y.masked_fill(scores == -math.inf, -math.inf))


def compute_capped_softmax(logits, noise, k, tau, hard=False):
    """y = min(1, c exp(scores / tau)), where c makes each row sum to k."""
    scores = normalize_logits(logits) + noise[0]
    descending = (scores / tau).sort(descending=True).values
    # The solution caps the fewest classes that leave every other weight at most 1.
    log_c = -descending[:, k - 1 :].logsumexp(-1, keepdim=True)
    for capped_count in reversed(range(k - 1)):
        rest = descending[:, capped_count:]
        candidate = math.log(k - capped_count) - rest.logsumexp(-1, keepdim=True)
        log_c = torch.where(rest[:, :1] + candidate <= 0, candidate, log_c)
    y = (scores / tau + log_c).clamp(max=0).exp()
    # The gradient is discontinuous where the number of capped classes changes.
    margin = (descending[:, : k - 1] + log_c).abs().amin(-1)
    if not hard:
        return Result(y, margin)
    z, selection_margin = select_k_hot(scores, k)
    return Result(z, margin.minimum(selection_margin), y)


def compute_sigmoid(logits, noise, tau, hard=False):
    scores = apply_masks(logits) + noise[0] - noise[1]
    y = (scores / tau).sigmoid()
    if not hard:
        return Result(y)
    return Result((scores > 0).double(), scores.abs().amin(-1), y)


def compute_rao(logits, noise, tau):
    """Average the softmax over scores that are conditioned on the selected class.

    With E = exp(-noise[1]), the selected class w has the score -log E_w, and each other
    class k has -log(E_k / p_k + E_w) (Paulus et al., 2021).
    """
    log_p = normalize_logits(logits)
    z, margin = select_k_hot(log_p + noise[0], 1)
    exponentials = (-noise[1]).exp()
    selected = (exponentials * z).sum(-1, keepdim=True)
    others = exponentials / log_p.detach().exp() + selected
    scores = -torch.where(z == 1, selected, others).log()
    finite = log_p.masked_fill(log_p == -math.inf, 0)
    y = ((scores + (finite - finite.detach())) / tau).softmax(-1)
    return Result(z, margin, y.mean(0))


def compute_reinmax(logits, noise, tau):
    """Algorithm 2 of Liu et al. (2023)."""
    log_p = normalize_logits(logits)
    z, margin = select_k_hot(log_p + noise[0], 1)
    midpoint = (z + (log_p.detach() / tau).softmax(-1)) / 2
    finite = log_p.masked_fill(log_p == -math.inf, 0)
    q = (midpoint.log() + (finite - finite.detach())).softmax(-1)
    return Result(z, margin, 2 * q - log_p.softmax(-1) / 2)


def compute_plackett_luce(logits, _noise, indices):
    """Return the log-probability of drawing `indices` in order, without replacement."""
    h, log_prob = normalize_logits(logits), 0
    for index in indices:
        log_prob = log_prob + h[:, index] - h.logsumexp(-1)
        h = h.index_fill(-1, torch.tensor(index), -math.inf)
    return Result(log_prob)
