"""Watermark a language model's text with keyed noise, and detect the watermark."""

from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple, NoReturn

import torch
from torch import Tensor

from ._ops.noise import draw_bits
from ._validation import Values, as_integer, get_working_dtype
from ._validation.keys import as_token_ids, as_words
from .argmax import gumbel_max
from .keyed_noise import compute_keyed_gumbel, sample_keyed_gumbel


def prepend_key(key: Tensor, contexts: Tensor) -> Tensor:
    """Return the noise key (key, token 1, ..., token m) of each context."""
    return torch.cat([key.expand(*contexts.shape[:-1], 1), contexts], -1)


def sample_marked_token(
    h: Tensor,
    token_ids: Tensor,
    key: Tensor,
    m: int,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw each row's next token, with noise keyed by its last m tokens.

    `h` is (batch, K). `token_ids` is (batch, length), without the prompt. `key` is one
    word, or (batch, 1) for a word in each row.
    """
    # A random key gives ordinary sampling, for a short or a repeated context.
    keys = draw_bits(h.new_empty(len(h), 1 + m), generator)
    if token_ids.shape[1] >= m:
        contexts = token_ids.unfold(1, m, 1)
        is_repeated = (contexts[:, :-1] == contexts[:, -1:]).all(2).any(1, True)
        keys = torch.where(is_repeated, keys, prepend_key(key, contexts[:, -1]))
    g = sample_keyed_gumbel(keys, h.shape[1], dtype=get_working_dtype(h.dtype))
    return gumbel_max(h, noise=g)


def compute_scores(keys: Tensor, tokens: Tensor) -> Tensor:
    """r = -log(1 - u), where u = exp(-exp(-g)) and g is each token's own noise."""
    g = compute_keyed_gumbel(keys, tokens)
    return -torch.log(-torch.expm1(-torch.exp(-g)))


def score_text(token_ids: Tensor, key: Tensor, m: int) -> tuple[Tensor, Tensor]:
    """Return the positions whose context is new, and the scores of their tokens."""
    tokens, first_positions = token_ids.tolist(), dict[tuple[int, ...], int]()
    for t in range(m, len(tokens)):
        first_positions.setdefault(tuple(tokens[t - m : t]), t)
    positions = token_ids.new_tensor(list(first_positions.values()))
    contexts = token_ids[positions[:, None] + torch.arange(-m, 0, device=key.device)]
    return positions, compute_scores(prepend_key(key, contexts), token_ids[positions])


def compute_p_value(scores: Tensor) -> float:
    """P(Gamma(n, 1) >= the sum of the n scores), which is 1 if n is 0."""
    n = scores.new_tensor(len(scores))
    return float(torch.special.gammaincc(n, scores.sum())) if n else 1.0


class WatermarkResult(NamedTuple):
    """The evidence that a text carries a watermark.

    Attributes:
        p_value: The probability, over keys, that a text written without the key scores
            at least this much. It is 0 only by underflow, below about 1e-308.
        score: The sum of the scores. Without the watermark its mean is `token_count`.
        token_count: The number of tokens scored: those that follow a new context.
    """

    p_value: float
    score: float
    token_count: int


@dataclass(frozen=True)
class Watermark:
    """A Gumbel-max watermark: it marks a language model's text, and detects the mark.

    With Hugging Face Transformers, call
    `model.generate(..., do_sample=True, watermarking_config=watermark)`. The watermark
    then runs after temperature, top-k and top-p, so that over keys the text has the
    distribution that they define. It always samples, and does not suit beam search.

    The first `context_width` new tokens, and each token after a context that the new
    text already holds, are drawn with torch's global generator. Detection skips the
    same tokens. Sequences whose prompts and first tokens agree tend to stay equal.

    A small p-value shows that a text depends on the key. It does not show who wrote
    it, or that all of it is marked, and a large one does not show that a person did.
    The noise is not cryptographic, so the mark is not secure against forgery.

    Args:
        key: A secret 64-bit integer, such as `secrets.randbits(64)`.
        context_width: How many preceding tokens key the noise. A wider context repeats
            less often, but one edit then erases more of the evidence.

    Raises:
        TypeError: If `key` or `context_width` is not an integer.
        ValueError: If `key` does not fit in 64 bits, or `context_width` is below 1.

    Example:
        >>> watermark = Watermark(key=2718281828)
        >>> process = watermark.construct_processor()
        >>> token_ids = torch.zeros(1, 1, dtype=torch.int64)  # The prompt.
        >>> for _ in range(30):
        ...     scores = process(token_ids, torch.zeros(1, 1000))
        ...     token_ids = torch.cat([token_ids, scores.argmax(1, keepdim=True)], 1)
        >>> watermark.detect(token_ids[0, 1:], vocab_size=1000).p_value < 1e-10
        True
    """

    key: int = field(repr=False)
    _: KW_ONLY
    context_width: int = 4

    def __post_init__(self) -> None:
        self.validate()

    def detect(self, token_ids: Values, vocab_size: int) -> WatermarkResult:
        """Test one text for the watermark, at the cost of one noise value a token.

        A text of at most `context_width` tokens has `token_count` 0 and `p_value` 1.
        Under a wrong key, as on unmarked text, the p-value is uniform.

        Args:
            token_ids: One sequence, from the tokenizer that generated it. A prompt or
                padding that is left in weakens the evidence.
            vocab_size: The number of token ids, such as `len(tokenizer)`.

        Raises:
            TypeError: If `token_ids` are not integers.
            ValueError: If `token_ids` has not one axis, or an id is outside
                [0, `vocab_size`).
        """
        token_ids = as_token_ids(token_ids, vocab_size)
        _, scores = score_text(token_ids, as_words(self.key, "key"), self.context_width)
        total = float(scores.sum())
        return WatermarkResult(compute_p_value(scores), total, len(scores))

    def construct_processor(
        self, vocab_size: int | None = None, device: torch.device | str | None = None
    ) -> "WatermarkLogitsProcessor":
        """Return a logits processor. `generate` passes the arguments, which are unused.

        The processor draws the token itself, so nothing that runs after it has any
        effect. In `logits_processor=[...]` that includes the temperature, top-k and
        top-p of `generate`: there, put their warpers before it in the list.
        """
        return WatermarkLogitsProcessor(self)

    def validate(self) -> None:
        """Check the settings. `generate` calls this."""
        if as_words(self.key, "key").ndim:
            raise TypeError("key must be one integer, not a sequence")
        as_integer(self.context_width, "context_width", minimum=1)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> NoReturn:
        """Reject the one use that would silently ignore the sampling settings."""
        raise TypeError(
            "pass a Watermark to generate() as watermarking_config=, since "
            "logits_processor= runs before temperature, top_k and top_p. For a "
            "processor to place yourself, call construct_processor()"
        )


class WatermarkLogitsProcessor:
    """Draws a marked token, and returns logits that mask every other token.

    The `input_ids` of the first call are the prompt. So are any later `input_ids` that
    do not start with it, so the processor can serve one generation after another.
    """

    def __init__(self, watermark: Watermark) -> None:
        self.context_width = watermark.context_width
        self._key = as_words(watermark.key, "key")
        self._prompt: Tensor | None = None

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        """Map ids (batch, length) and logits (batch, K) to logits (batch, K)."""
        if input_ids.ndim != 2 or scores.ndim != 2 or len(input_ids) != len(scores):
            raise ValueError(
                f"input_ids and scores must have shapes (batch, length) and (batch, K),"
                f" not {tuple(input_ids.shape)} and {tuple(scores.shape)}"
            )
        input_ids = as_words(input_ids, "input_ids").to(scores.device)
        prompt = self._prompt
        if prompt is None or not prompt.equal(input_ids[:, : prompt.shape[1]]):
            prompt = self._prompt = input_ids.clone()
            self._key = self._key.to(scores.device)
        new_ids = input_ids[:, prompt.shape[1] :]
        tokens = sample_marked_token(scores, new_ids, self._key, self.context_width)
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens[:, None], 0.0)
