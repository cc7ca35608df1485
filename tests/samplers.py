"""The registry of samplers, and inputs that the sampler tests share."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest import mock

import oracle
import pytest
import torch
from goodness_of_fit import make_generator

import gumbel_trick as gt
from gumbel_trick._ops.rows import BLOCK_NUMEL, LARGE_NUMEL


def sample_hard(logits, tau=1.0, **options):
    return gt.gumbel_softmax(logits, tau, hard=True, **options)


def sample_soft_top_1(logits, tau=1.0, **options):
    return gt.relaxed_top_k(logits, 1, tau, **options)


def sample_hard_top_1(logits, tau=1.0, **options):
    return gt.relaxed_top_k(logits, 1, tau, hard=True, **options)


def sample_through_log(logits, tau=1.0, **options):
    return gt.log_gumbel_softmax(logits, tau, **options).exp()


def sample_top_1_index(logits, **options):
    return gt.gumbel_top_k(logits, 1, **options).squeeze(options.get("dim", -1))


class Sampler(NamedTuple):
    #: The kind of result: "one_hot", "relaxed", "indices" or "other".
    kind: str
    #: The sampler with every argument fixed but the logits.
    sample: Callable
    #: The oracle's formula for `sample`.
    formula: Callable
    #: The form that draws one class, behind the signature that `ALL` shares.
    sample_one_class: Callable | None = None
    #: The number of unmasked classes that `sample` needs in a row.
    k: int = 1
    #: The noise that `sample` draws: "gumbel", "logistic" or "conditional".
    noise: str = "gumbel"


RAO_DRAWS = 2
SAMPLERS = {
    "hard": Sampler(
        "one_hot",
        lambda h: gt.gumbel_softmax(h, 0.5, True),
        partial(oracle.compute_softmax, tau=0.5, hard=True),
        sample_hard,
    ),
    "hard_top": Sampler(
        "one_hot",
        lambda h: gt.relaxed_top_k(h, 2, 0.5, True),
        partial(oracle.compute_capped_softmax, k=2, tau=0.5, hard=True),
        sample_hard_top_1,
        k=2,
    ),
    "rao": Sampler(
        "one_hot",
        lambda h: gt.gumbel_rao(h, 0.5, draws=RAO_DRAWS),
        partial(oracle.compute_rao, tau=0.5),
        gt.gumbel_rao,
        noise="conditional",
    ),
    "reinmax": Sampler(
        "one_hot",
        lambda h: gt.reinmax(h, 1.5),
        partial(oracle.compute_reinmax, tau=1.5),
        gt.reinmax,
    ),
    "soft": Sampler(
        "relaxed",
        lambda h: gt.gumbel_softmax(h, 0.5),
        partial(oracle.compute_softmax, tau=0.5),
        gt.gumbel_softmax,
    ),
    "top": Sampler(
        "relaxed",
        lambda h: gt.relaxed_top_k(h, 2, 0.5),
        partial(oracle.compute_capped_softmax, k=2, tau=0.5),
        sample_soft_top_1,
        k=2,
    ),
    "log": Sampler(
        "relaxed",
        lambda h: gt.log_gumbel_softmax(h, 0.5),
        partial(oracle.compute_log_softmax, tau=0.5),
        sample_through_log,
    ),
    "max": Sampler(
        "indices", lambda h: gt.gumbel_max(h), oracle.compute_argmax, gt.gumbel_max
    ),
    "indices": Sampler(
        "indices",
        lambda h: gt.gumbel_top_k(h, 2),
        partial(oracle.compute_top_k, k=2),
        sample_top_1_index,
        k=2,
    ),
    "textbook": Sampler(
        "other",
        lambda h: gt.gumbel_softmax_sampling(h, 1.0, 2.0, 0.5),
        partial(oracle.compute_softmax, tau=0.5, mu=1.0, beta=2.0),
    ),
    "soft_sigmoid": Sampler(
        "other",
        lambda h: gt.gumbel_sigmoid(h, 0.5),
        partial(oracle.compute_sigmoid, tau=0.5),
        noise="logistic",
    ),
    "hard_sigmoid": Sampler(
        "other",
        lambda h: gt.gumbel_sigmoid(h, 0.5, True),
        partial(oracle.compute_sigmoid, tau=0.5, hard=True),
        noise="logistic",
    ),
    "draw_log_prob": Sampler(
        "other",
        lambda h: gt.top_k_log_prob([3, 2], h),
        partial(oracle.compute_plackett_luce, indices=[3, 2]),
    ),
}


def select_samplers(kind):
    return {name: x.sample_one_class for name, x in SAMPLERS.items() if x.kind == kind}


ONE_HOT = select_samplers("one_hot")
RELAXED = select_samplers("relaxed")
DIFFERENTIABLE = ONE_HOT | RELAXED
INDICES = select_samplers("indices")
ALL = DIFFERENTIABLE | INDICES

# With three classes or more: a small input, one large block, and several blocks.
sizes = pytest.mark.parametrize(
    "row_count",
    [
        7,
        LARGE_NUMEL // 2,
        pytest.param(BLOCK_NUMEL // 3 + 1, marks=pytest.mark.slow),
    ],
)
dtypes = pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str
)
# Torch's compiler and forward mode raise torch's own deprecation warnings.
ignore_torch_warnings = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning:torch",
    "ignore:`torch.jit.:FutureWarning",
    "ignore::torch.jit.TracerWarning",
)


def parametrize_samplers(samplers):
    return pytest.mark.parametrize("sample", samplers.values(), ids=samplers.keys())


def randn(*shape, seed=1, **options):
    return torch.randn(shape, generator=make_generator(seed), **options)


def compute_gradients(y, *inputs):
    """Return the gradients of a fixed random linear loss of `y`."""
    return torch.autograd.grad(y, inputs, randn(*y.shape, seed=2).to(y))


def call_seeded(function, *inputs):
    """Call `function` with the global generator at seed 0, and then restore it."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return function(*inputs)


def get_classes(result, dim=-1):
    """Return the class indices of a result that holds indices or rows of weights."""
    return result.argmax(dim) if result.is_floating_point() else result


def call_seeded_as_compiled(function, *inputs):
    """`call_seeded`, with noise from a seed at every size, as a compiled call has."""
    with mock.patch("gumbel_trick._ops.noise.SFC64_MIN_NUMEL", 0):
        return call_seeded(function, *inputs)
