"""The gradients figure: estimates scattered around the exact gradient."""

import math
from typing import Any

import torch
from torch import Tensor

from ..argmax import gumbel_max
from ..diagnostics.enumeration import exact_gradient
from ..diagnostics.estimates import REINFORCE, SAMPLERS, gradient_estimates
from ..rao import perturb_given_argmax
from ..sampling import sample_gumbel
from ._runtime.packing import pack_tensor
from ._runtime.traits import ChoiceSetting, FloatSetting
from ._runtime.widget import Figure
from .classes import EXAMPLE_LOGITS


def quadratic(z: Tensor) -> Tensor:
    """x squared, where classes A, B and C stand for x = 0, 1 and 2."""
    x = z[..., 1] + 2 * z[..., 2]
    return x**2


def wavy(z: Tensor) -> Tensor:
    """The same at A, B and C, with a ripple between them."""
    x = z[..., 1] + 2 * z[..., 2]
    return x**2 - torch.sin(2 * math.pi * x) / 2


LOSSES = {"quadratic": quadratic, "wavy": wavy}
_TAUS = [5 ** (k / 4) for k in range(-8, 5)]
_SAMPLE_COUNTS = [1, 2, 4, 8, 16]
# The variance grows as tau falls, so lower temperatures get more trials.
_TRIALS_AT_TAU_1 = 8000
_POINT_COUNT = 300
# The sizes of the pools that the browser slices, all prime.
_LOGIT_POOL_SIZE, _INDEX_POOL_SIZE, _REINFORCE_POOL_SIZE = 1499, 7001, 907


class GradientFigure(Figure):
    """Estimates of one gradient, with their bias and variance as tau moves.

    The classes have p = (0.1, 0.3, 0.6). To measure a loss of your own, use
    :func:`gumbel_trick.compare_estimators`.

    Args:
        estimator: `"soft"`, `"straight-through"`, `"Gumbel-Rao"`, `"ReinMax"` or
            `"REINFORCE"`.
        loss: `"quadratic"` or `"wavy"`. Both have the same exact gradient.
        tau: The temperature, from 0.04 to 5.
        samples: The loss evaluations in each estimate: 1, 2, 4, 8 or 16. REINFORCE
            takes at least 2.
        seed: The seed of the noise. The global random state is not used.

    Raises:
        ValueError: If a value is not among these.

    Example:
        >>> GradientFigure("ReinMax", "wavy").loss
        'wavy'
    """

    script = "gradients.js"
    title = "Gradient estimates"

    estimator = ChoiceSetting("soft", [*SAMPLERS, REINFORCE])
    loss = ChoiceSetting("quadratic", list(LOSSES))
    tau = FloatSetting(1.0, 0.04, 5)
    samples = ChoiceSetting(4, _SAMPLE_COUNTS)

    def __init__(
        self,
        estimator: str = "soft",
        loss: str = "quadratic",
        *,
        tau: float = 1.0,
        samples: int = 4,
        seed: int = 0,
    ) -> None:
        super().__init__(
            estimator=estimator, loss=loss, tau=tau, samples=samples, seed=seed
        )

    def compute_data(self, generator: torch.Generator) -> dict[str, Any]:
        log_p = torch.tensor(EXAMPLE_LOGITS, dtype=torch.float32).log_softmax(0)
        g = sample_gumbel((3, _LOGIT_POOL_SIZE, 3), generator=generator)
        winners = torch.arange(3).view(3, 1, 1).expand(3, _LOGIT_POOL_SIZE, 1)
        # REINFORCE evaluates only one-hot vectors, where the two losses agree.
        reinforce_estimates = [
            gradient_estimates(
                quadratic, log_p, REINFORCE, samples=max(2, n), generator=generator
            )
            for n in _SAMPLE_COUNTS
        ]
        return {
            "logP": log_p.tolist(),
            "exact": exact_gradient(quadratic, log_p).tolist(),
            "pointCount": _POINT_COUNT,
            "taus": _TAUS,
            "sampleCounts": _SAMPLE_COUNTS,
            "perturbedLogits": pack_tensor(perturb_given_argmax(log_p, winners, g, -1)),
            "winners": pack_tensor(
                gumbel_max(log_p.expand(_INDEX_POOL_SIZE, 3), generator=generator),
                bits=8,
            ),
            "indices": pack_tensor(
                torch.randint(
                    _LOGIT_POOL_SIZE, (_INDEX_POOL_SIZE,), generator=generator
                )
            ),
            "moments": {
                loss: {
                    name: _estimate_moments_by_tau(loss, log_p, name, self.seed)
                    for name in SAMPLERS
                }
                for loss in LOSSES
            },
            "reinforce": [
                {"estimates": pack_tensor(estimates[:_REINFORCE_POOL_SIZE], bits=8)}
                | _compute_moments(estimates)
                for estimates in reinforce_estimates
            ],
        }


def _estimate_moments_by_tau(
    loss: str, log_p: Tensor, estimator: str, seed: int
) -> list[Any]:
    """Return one-sample moments at each tau. Shared noise keeps the curves smooth."""
    return [
        _compute_moments(
            gradient_estimates(
                LOSSES[loss],
                log_p,
                estimator,
                tau,
                samples=1,
                trials=round(_TRIALS_AT_TAU_1 / min(tau, 1)),
                generator=torch.Generator().manual_seed(seed),
            )
        )
        for tau in _TAUS
    ]


def _compute_moments(estimates: Tensor) -> dict[str, Any]:
    return {
        "mean": [round(value, 4) for value in estimates.mean(0).tolist()],
        "variance": float(estimates.var(0).sum()),
    }
