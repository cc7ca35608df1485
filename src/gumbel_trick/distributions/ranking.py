"""The Plackett-Luce distribution over ordered draws without replacement."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributions import constraints

from .._ops.masks import center_logits
from .._validation import Values, as_k, as_logits, cast
from .._validation.indices import as_indices
from ..plackett_luce import top_k_log_prob
from ..top_k import gumbel_top_k
from ._base import LogitDistribution


class _DistinctClasses(constraints.Constraint):
    """Rows of distinct integers in [0, `class_count`)."""

    is_discrete = True
    event_dim = 1

    def __init__(self, class_count: int) -> None:
        self.class_count = class_count

    def check(self, value: Tensor) -> Tensor:
        is_class = constraints.integer_interval(0, self.class_count - 1).check(value)
        is_distinct = value.sort().values.diff() != 0
        return is_class.all(-1) & is_distinct.all(-1)  # type: ignore[no-any-return]


class PlackettLuce(LogitDistribution):
    """The distribution of :func:`~gumbel_trick.gumbel_top_k`'s ordered draws.

    Args:
        logits: Logits on the last axis.
        k: How many classes to draw. The default is all of them: a permutation.
        validate_args: Whether `log_prob` rejects padding and repeated classes.

    Raises:
        ValueError: For an invalid row. `sample` also raises if a row has fewer than
            k unmasked classes.

    Example:
        >>> d = PlackettLuce(torch.tensor([0.1, 0.3, 0.6]).log(), k=2)
        >>> d.sample((5,)).shape, d.log_prob([2, 1]).exp()
        (torch.Size([5, 2]), tensor(0.4500))
    """

    arg_constraints = {"logits": constraints.real_vector}  # noqa: RUF012

    def __init__(
        self, logits: Values, k: int | None = None, validate_args: bool | None = None
    ) -> None:
        logits = as_logits(logits)
        center_logits(logits.detach(), -1)  # Raises on an invalid row.
        self.k = as_k(logits.shape[-1] if k is None else k, logits, -1)
        super().__init__(logits, [self.k], validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> Any:
        return _DistinctClasses(self._h.shape[-1])

    @property
    def logits(self) -> Tensor:
        """The normalized logits, log p."""
        return cast(center_logits(self._h, -1).log_softmax(-1), self._h.dtype)

    @property
    def probs(self) -> Tensor:
        """The probabilities p of the first draw."""
        return cast(center_logits(self._h, -1).softmax(-1), self._h.dtype)

    @property
    def mode(self) -> Tensor:
        """The most probable draw: the k largest logits, in descending order."""
        return gumbel_top_k(self._h, self.k, noise=torch.zeros_like(self._h))

    def sample(
        self,
        sample_shape: Sequence[int] = (),
        *,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """Draw class indices (int64), as `gumbel_top_k` does."""
        logits = self._expand_logits(sample_shape)
        return gumbel_top_k(logits, self.k, generator=generator)

    def log_prob(self, value: Values) -> Tensor:
        """The log-probability of each ordered draw, as `top_k_log_prob` gives it."""
        indices = as_indices(value, self._h)
        self._check_event_shape(indices)
        self._check_support(indices)
        return top_k_log_prob(indices, self._h)
