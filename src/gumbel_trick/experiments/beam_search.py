"""Stochastic beam search: Gumbel top-k over sequences that are too many to list."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from .._ops.masks import center_logits
from .._ops.noise import draw_gumbel
from .._validation import Values, as_integer
from .._validation.keys import as_words
from ..argmax import gumbel_max
from ..posterior import truncate_gumbel
from .speculative import LanguageModel


class Beam(NamedTuple):
    """Sequences (*batch, k, length) in order of drawing, and two values for each."""

    tokens: Tensor
    log_probs: Tensor
    perturbed_log_probs: Tensor


def perturb_children(
    log_p: Tensor, s_parent: Tensor, generator: torch.Generator | None
) -> Tensor:
    """Draw log p + g for each child, given that the maximum is `s_parent`."""
    w = gumbel_max(log_p, generator=generator)[..., None]
    s = log_p + draw_gumbel(log_p, generator)
    return truncate_gumbel(s, s_parent).scatter(-1, w, s_parent)


@torch.no_grad()
def sample_sequences(
    model: LanguageModel,
    prompt: Values,
    length: int,
    k: int,
    *,
    generator: torch.Generator | None = None,
) -> Beam:
    """Draw k continuations of `prompt` without replacement (Kool et al., 2019).

    Args:
        model: It is called `length` times, on at most k prefixes for each prompt.
        prompt: Token ids of shape (*batch, prompt_length). Each row is independent.
        length: The number of tokens to add to the prompt.
        k: The number of sequences, which is also the width of the beam.
        generator: The source of randomness. The default is torch's global one.

    Raises:
        ValueError: If `length` or `k` is below 1, or fewer than k sequences exist.

    Example:
        >>> def model(tokens):
        ...     return torch.zeros(*tokens.shape[:-1], 2)
        >>> sorted(sample_sequences(model, [0], length=2, k=4).tokens.tolist())
        [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]]
    """
    length, k = as_integer(length, "length", minimum=1), as_integer(k, "k", minimum=1)
    tokens = as_words(prompt, "prompt")
    if not tokens.ndim:
        raise ValueError("prompt must be a sequence of token ids, not one number")
    tokens = tokens[..., None, :]
    log_p = tokens.new_zeros(tokens.shape[:-1], dtype=torch.float64)
    beam = Beam(tokens, log_p, draw_gumbel(log_p, generator))
    for _ in range(length):
        beam = _extend_beam(model, beam, k, generator)
    s = beam.perturbed_log_probs
    if s.shape[-1] < k or not s.isfinite().all():
        raise ValueError(f"fewer than k={k} sequences of length={length} are possible")
    return beam


def _extend_beam(
    model: LanguageModel, beam: Beam, k: int, generator: torch.Generator | None
) -> Beam:
    """Add one token, and keep the k children with the largest perturbed log p."""
    logits = center_logits(model(beam.tokens), -1).double()
    log_p = beam.log_probs[..., None] + logits.log_softmax(-1)
    s = perturb_children(log_p, beam.perturbed_log_probs[..., None], generator)
    s = s.masked_fill(log_p == -math.inf, -math.inf).flatten(-2)
    s, children = s.topk(min(k, s.shape[-1]))
    # An unused slot copies the best sequence, so `model` sees no impossible prefix.
    children = torch.where(s > -math.inf, children, children[..., :1])
    vocab_size = logits.shape[-1]
    prefixes = beam.tokens.take_along_dim(children[..., None] // vocab_size, -2)
    tokens = torch.cat([prefixes, children[..., None] % vocab_size], -1)
    return Beam(tokens, log_p.flatten(-2).gather(-1, children), s)
