"""Three KL terms for a relaxed sample, each against a uniform prior.

Each takes the log of the sample, the logits and the temperature, with the classes on
the last axis, and returns one value for each row.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ..concrete import log_concrete_log_prob
from ..divergence import categorical_kl

type KLTerm = Callable[[Tensor, Tensor, float], Tensor]


def compute_categorical_term(log_y: Tensor, h: Tensor, tau: float) -> Tensor:
    """sum p log(K p): the exact KL of the hard sample."""
    return categorical_kl(h)


def compute_relaxed_mass_term(log_y: Tensor, h: Tensor, tau: float) -> Tensor:
    """sum y log(K p): the hard sample's log-ratio, with y substituted for z."""
    log_ratio = h.log_softmax(-1) + math.log(h.shape[-1])
    return (log_y.exp() * log_ratio).sum(-1)


def compute_concrete_term(log_y: Tensor, h: Tensor, tau: float) -> Tensor:
    """log f(y; h) - log f(y; 0): its mean is the KL between Concrete distributions."""
    prior = log_concrete_log_prob(log_y, torch.zeros_like(h), tau)
    return log_concrete_log_prob(log_y, h, tau) - prior


KL_TERMS: dict[str, KLTerm] = {
    "categorical": compute_categorical_term,
    "relaxed_mass": compute_relaxed_mass_term,
    "concrete": compute_concrete_term,
}
