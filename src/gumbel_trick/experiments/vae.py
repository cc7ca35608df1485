"""A variational autoencoder with categorical latent variables."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from .._validation import Values, as_integer, as_positive, check_flag
from ..divergence import categorical_kl
from ..log_sample import log_gumbel_softmax
from ..temperature import gumbel_softmax
from ._tables import ColumnNames, align_columns, as_data, get_column_names, split_rows
from ._training import (
    ScheduledOptimizer,
    interpolate_geometrically,
    iterate_steps,
    sample_row_indices,
    use_seed,
)
from .kl import KL_TERMS, KLTerm
from .run import Run

_SNAPSHOT_COUNT = 12
_MAX_WEIGHTS = 20_000_000


def make_encoder(pixels: int, hidden: int, variables: int, classes: int) -> nn.Module:
    """Return a network from an example to logits of shape (variables, classes)."""
    return nn.Sequential(
        nn.Linear(pixels, hidden),
        nn.ReLU(),
        nn.Linear(hidden, variables * classes),
        nn.Unflatten(-1, (variables, classes)),
    )


def make_decoder(pixels: int, hidden: int, variables: int, classes: int) -> nn.Module:
    """Return a network from a latent code to one Bernoulli logit per pixel."""
    return nn.Sequential(
        nn.Flatten(-2),
        nn.Linear(variables * classes, hidden),
        nn.ReLU(),
        nn.Linear(hidden, pixels),
    )


class CategoricalVAE(nn.Module):
    """An encoder from pixels to logits, and a decoder from a latent code to pixels.

    :func:`train_vae` makes one. The prior is uniform over the latent codes.

    Attributes:
        shape: The shape of one example.
        tau: The temperature that training has reached.
        noisy: Whether its relaxed samples have Gumbel noise.
        column_names: Those of the training data, if it was a DataFrame.
    """

    pixel_mean: Tensor

    def __init__(self, data: Tensor, variables: int, classes: int, hidden: int) -> None:
        super().__init__()
        self.shape, self.tau, self.noisy = data.shape[1:], 1.0, True
        self.column_names: ColumnNames = None
        self.register_buffer("pixel_mean", _compute_pixel_mean(data))
        nn.Module.register_load_state_dict_pre_hook(self, _accept_ink_key)
        sizes = len(self.pixel_mean), int(hidden), int(variables), int(classes)
        self.encoder, self.decoder = make_encoder(*sizes), make_decoder(*sizes)
        self._max_width = max(len(self.pixel_mean), hidden, variables * classes)

    def as_examples(self, data: Values) -> Tensor:
        """Return a validated copy of `data`: shaped as in training, from 0 to 1."""
        return _as_pixels(align_columns(data, "data", self.column_names), self.shape)

    def encode(self, x: Tensor) -> Tensor:
        """Return the logits h, of shape (N, M, K), for N examples."""
        h: Tensor = self.encoder(x.reshape(len(x), -1) - self.pixel_mean)
        return h

    def decode(self, code: Tensor) -> Tensor:
        """Return each pixel's Bernoulli logit, for a hard or relaxed latent code."""
        # With this offset, training starts from the independent-pixels baseline.
        pixel_logits: Tensor = self.decoder(code) + self.pixel_mean.logit()
        return pixel_logits

    def relax(self, h: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """Return log y for a relaxed sample, drawn as it is in training."""
        if self.noisy:
            return log_gumbel_softmax(h, self.tau, generator=generator)
        return (h / self.tau).log_softmax(-1)

    def compute_reconstruction_loss(self, x: Tensor, code: Tensor) -> Tensor:
        """Return -log P(x | code) for each example, in nats."""
        return _compute_cross_entropy(self.decode(code), x)

    def negative_elbo(
        self, data: Values, *, hard: bool = True, draws: int = 10, seed: int = 0
    ) -> float:
        """Return the mean of -log P(x | z) + KL over `data`, in nats per example.

        Args:
            data: Examples shaped like the training data. If both are DataFrames,
                columns are matched by name.
            hard: Decode hard samples, which makes this an upper bound on the mean of
                -log P(x). If False, decode relaxed ones, which makes it no bound.
            draws: The number of latent codes sampled for each example.
            seed: The seed of the samples.

        Raises:
            ValueError: If `data` has the wrong shape or values outside [0, 1].
        """
        check_flag(hard, "hard")
        draws = as_integer(draws, "draws", 1)

        def compute_losses(x: Tensor, h: Tensor) -> Tensor:
            total = h.new_zeros(len(x))
            for _ in range(draws):
                code = gumbel_softmax(h, hard=True) if hard else self.relax(h).exp()
                total += self.compute_reconstruction_loss(x, code)
            return total / draws + categorical_kl(h).sum(-1)

        return self._average_losses(compute_losses, data, seed)

    def importance_bound(self, data: Values, draws: int, *, seed: int = 0) -> float:
        """Return the negative IWAE bound, -log mean[P(x, z) / Q(z | x)], per example.

        With one draw this estimates the negative ELBO. With more it falls towards the
        mean of -log P(x). The errors are those of :meth:`negative_elbo`.
        """
        draws = as_integer(draws, "draws", 1)

        def compute_losses(x: Tensor, h: Tensor) -> Tensor:
            log_ratio = h.log_softmax(-1) + math.log(h.shape[-1])
            log_total = h.new_full([len(x)], -math.inf)
            for _ in range(draws):
                z = gumbel_softmax(h, hard=True)
                log_likelihood = -self.compute_reconstruction_loss(x, z)
                log_weight = log_likelihood - (z * log_ratio).sum((-2, -1))
                log_total = log_total.logaddexp(log_weight)
            return math.log(draws) - log_total

        return self._average_losses(compute_losses, data, seed)

    def _average_losses(
        self,
        compute_losses: Callable[[Tensor, Tensor], Tensor],
        data: Values,
        seed: int,
    ) -> float:
        """Return the mean of `compute_losses(x, h)` over `data`, a chunk at a time."""
        examples, total = self.as_examples(data), 0.0
        with use_seed(seed), torch.no_grad():
            for chunk in split_rows(examples, self._max_width):
                x = chunk.to(self.pixel_mean)
                total += float(compute_losses(x, self.encode(x)).sum())
        return total / len(examples)


def train_vae(
    data: Values,
    *,
    variables: int = 20,
    classes: int = 10,
    hidden: int = 200,
    tau: float = 1.0,
    final_tau: float = 0.5,
    kl: str = "categorical",
    noise: bool = True,
    steps: int = 1500,
    batch_size: int = 100,
    learning_rate: float = 4e-3,
    seed: int = 0,
    progress: bool = True,
) -> Run[CategoricalVAE]:
    """Train a categorical VAE on relaxed samples.

    The loss is -log P(x | y) + KL, where y is a relaxed sample of the latent code.

    Args:
        data: A table or a stack of images, one example along the first axis, with
            values from 0 to 1. The loss is a log-probability only if all are 0 or 1.
        variables: The number M of categorical variables in the latent code.
        classes: The number K of classes of each.
        hidden: The width of the encoder's and the decoder's hidden layer.
        tau: The temperature at the start.
        final_tau: The temperature at the end, reached geometrically.
        kl: The KL term: `"categorical"`, `"relaxed_mass"` or `"concrete"`.
        noise: If False, train on softmax(h / tau), which is a mistake.
        steps: The number of updates.
        batch_size: The number of examples in each update.
        learning_rate: AdamW's. It decays to 0 over the second half of training.
        seed: The seed. Torch's global random state is left as it was.
        progress: Show a progress bar.

    Returns:
        The run, whose `model` is the trained model.

    Raises:
        ValueError: If `data` is empty or has values outside [0, 1], if a setting is out
            of range, or if the model would have more than 20 million weights.

    Example:
        >>> rows = [[1, 1, 0, 0], [0, 0, 1, 1]]
        >>> run = train_vae(rows, variables=1, classes=2, steps=200, progress=False)
        >>> run.model.negative_elbo(rows) < independent_pixels(rows, rows)
        True
    """
    column_names, data = get_column_names(data), _as_pixels(data)
    _check_sizes(data[0].numel(), variables, classes, hidden)
    as_integer(batch_size, "batch_size", 1)
    tau, final_tau = as_positive(tau, "tau"), as_positive(final_tau, "final_tau")
    check_flag(noise, "noise")
    if kl not in KL_TERMS:
        raise ValueError(f"kl must be one of {list(KL_TERMS)}, not {kl!r}")

    with use_seed(seed):
        model = CategoricalVAE(data, variables, classes, hidden)
        model.tau, model.noisy, model.column_names = tau, noise, column_names
        run = Run(model, steps, _SNAPSHOT_COUNT)
        optimizer = ScheduledOptimizer(model, learning_rate, steps, weight_decay=0.2)
        for step in iterate_steps(steps, "VAE", progress):
            model.tau = interpolate_geometrically(tau, final_tau, step / steps)
            x = data[sample_row_indices(data, batch_size)]
            run_vae_step(model, x, optimizer, KL_TERMS[kl])
            run.record(step, model)
    return run


def run_vae_step(
    model: CategoricalVAE, x: Tensor, optimizer: ScheduledOptimizer, kl_term: KLTerm
) -> None:
    """Take one step on the negative ELBO of batch x, with y substituted for z."""
    h = model.encode(x)
    log_y = model.relax(h)
    reconstruction_loss = model.compute_reconstruction_loss(x, log_y.exp())
    kl = kl_term(log_y, h, model.tau).sum(-1)
    optimizer.step((reconstruction_loss + kl).mean())


def independent_pixels(train: Values, test: Values) -> float:
    """Return the mean -log P(x) of `test`, for Bernoulli pixels fitted to `train`.

    Raises:
        ValueError: If the examples differ in shape or have values outside [0, 1].

    Example:
        >>> round(independent_pixels([[0], [1]], [[1]]), 3)  # log 2
        0.693
    """
    test = align_columns(test, "test", get_column_names(train))
    train = _as_pixels(train)
    test = _as_pixels(test, train.shape[1:])
    pixel_logits = _compute_pixel_mean(train).logit().expand(len(test), -1)
    return float(_compute_cross_entropy(pixel_logits, test).mean())


def _as_pixels(values: Values, shape: torch.Size | None = None) -> Tensor:
    """Return examples with values from 0 to 1, each of shape `shape` if it is given."""
    data = as_data(values, "data")
    if data.ndim < 2:
        raise ValueError(
            f"data needs at least 2 dimensions, but has shape {tuple(data.shape)}"
        )
    if shape is not None and data.shape[1:] != shape:
        raise ValueError(
            f"each example must have shape {tuple(shape)}, as in training, "
            f"not {tuple(data.shape[1:])}"
        )
    if data.min() < 0 or data.max() > 1:
        raise ValueError(
            f"data must be from 0 to 1, but ranges from {data.min():g} to "
            f"{data.max():g}; divide 8-bit images by 255"
        )
    return data


def _compute_pixel_mean(data: Tensor) -> Tensor:
    """Return each pixel's mean, with Laplace smoothing so that its logit is finite."""
    return (data.flatten(1).sum(0) + 1) / (len(data) + 2)


def _compute_cross_entropy(logits: Tensor, x: Tensor) -> Tensor:
    losses = binary_cross_entropy_with_logits(logits, x.flatten(1), reduction="none")
    return losses.sum(-1)


def _accept_ink_key(
    module: nn.Module, state_dict: dict[str, Tensor], prefix: str, *_: object
) -> None:
    """Checkpoints of version 0.1 store `pixel_mean` under the key `ink`."""
    if prefix + "ink" in state_dict:
        state_dict[prefix + "pixel_mean"] = state_dict.pop(prefix + "ink")


def _check_sizes(pixels: int, variables: int, classes: int, hidden: int) -> None:
    code_size = as_integer(variables, "variables", 1) * as_integer(
        classes, "classes", 2
    )
    weights = 2 * as_integer(hidden, "hidden", 1) * (pixels + code_size)
    if weights > _MAX_WEIGHTS:
        raise ValueError(
            f"the model would have {weights:,} weights, over the limit of "
            f"{_MAX_WEIGHTS:,}; reduce hidden, variables, classes or the example size"
        )
