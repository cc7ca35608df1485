import copy
import io
import math
from functools import partial

import pytest
import torch
from goodness_of_fit import P, make_generator, passes_chi_square_test
from samplers import (
    call_seeded,
    call_seeded_as_compiled,
    dtypes,
    ignore_torch_warnings,
    randn,
    sizes,
)
from simulated_accelerator import DEVICE, SimulatedAccelerator
from torch.testing import assert_close

from gumbel_trick import gumbel_sigmoid, gumbel_softmax
from gumbel_trick.distributions import RelaxedBernoulli, RelaxedOneHotCategorical

SAMPLERS = {RelaxedOneHotCategorical: gumbel_softmax, RelaxedBernoulli: gumbel_sigmoid}
classes = pytest.mark.parametrize("cls", SAMPLERS, ids=lambda cls: cls.__name__)
hard_and_soft = pytest.mark.parametrize("hard", [False, True])


def get_namesake(cls):
    return getattr(torch.distributions, cls.__name__)


def drop_attachment(y):
    return y + 0


@classes
@pytest.mark.parametrize("parameter", ["logits", "probs"])
@pytest.mark.parametrize("shape", [(3,), (4, 1, 3), (2000, 3)])
def test_shapes_values_and_gradients_match_torch(cls, parameter, shape):
    values = randn(*shape, dtype=torch.float64).sigmoid().requires_grad_()
    tau = torch.tensor(0.7, dtype=torch.float64, requires_grad=True)
    actual = cls(tau, **{parameter: values})
    expected = get_namesake(cls)(tau, **{parameter: values})
    assert isinstance(actual, torch.distributions.Distribution)
    assert actual.support is expected.support
    for batch_shape in (expected.batch_shape, (2, *expected.batch_shape)):
        pair = actual.expand(batch_shape), expected.expand(batch_shape)
        for name in ("batch_shape", "event_shape", "logits", "probs", "temperature"):
            assert_close(*(getattr(d, name) for d in pair))
        y = pair[0].rsample((2,), generator=make_generator())
        assert y.shape == pair[1].sample((2,)).shape
        for value in (y, drop_attachment(y), y.detach()):
            results = [d.log_prob(value) for d in pair]
            assert_close(*results, atol=1e-6, rtol=1e-6)
            grads = [
                torch.autograd.grad(x.sum(), (values, tau), retain_graph=True)
                for x in results
            ]
            assert_close(*grads, atol=1e-5, rtol=1e-5)


@classes
@hard_and_soft
@sizes
def test_samples_are_those_of_the_sampler(cls, hard, row_count):
    logits = randn(row_count, 3)
    logits[0, 0], logits[1] = -math.inf, 1e4
    actual = cls(0.5, logits=logits, hard=hard).sample(generator=make_generator())
    assert_close(actual, SAMPLERS[cls](logits, 0.5, hard, generator=make_generator()))


@classes
@dtypes
@pytest.mark.parametrize("tau", [0.05, 0.005])
def test_low_temperature_is_finite(cls, dtype, tau):
    logits = (randn(50, 100) - 5).to(dtype).requires_grad_()
    temperature = torch.tensor(tau, requires_grad=True)
    d = cls(temperature, logits=logits)
    y = d.rsample(generator=make_generator())
    d.rsample(generator=make_generator(1))
    if dtype is torch.float16 and tau < 0.01 and cls is RelaxedOneHotCategorical:
        with pytest.raises(ValueError, match="past float16"):
            d.log_prob(y)
        return
    result = d.log_prob(y)
    assert y.dtype is result.dtype is dtype
    assert result.isfinite().all()
    for grad in torch.autograd.grad(result.float().mean(), (logits, temperature)):
        assert grad.isfinite().all()


@classes
def test_low_temperature_density_matches_torch_in_log_space(cls):
    logits, prior_logits = randn(20, 100), randn(100, seed=2)
    y = cls(0.02, logits=logits).sample(generator=make_generator())
    assert (y == 0).any()
    # The same noise at temperature 1 does not underflow, and scales to this sample.
    warm = SAMPLERS[cls](logits, 1.0, generator=make_generator()).double()
    tau = torch.tensor(0.02, dtype=torch.float64)
    base = get_namesake(cls)(tau, logits=prior_logits.double()).base_dist
    if cls is RelaxedBernoulli:
        x = warm.logit() / tau
        log_sigmoid = torch.nn.functional.logsigmoid
        expected = base.log_prob(x) - log_sigmoid(x) - log_sigmoid(-x)
    else:
        x = (warm.log() / tau).log_softmax(-1)
        expected = base.log_prob(x) - x.sum(-1)
    actual = cls(0.02, logits=prior_logits).log_prob(y)
    assert_close(actual.double(), expected, rtol=1e-3, atol=1e-3)


@classes
@pytest.mark.parametrize(
    "rearrange",
    [
        lambda x: x[[2, 0, 0]],
        lambda x: x.transpose(0, 1).reshape(-1, *x.shape[2:]),
        lambda x: x.view(-1, *x.shape[2:]),
        lambda x: x.expand(2, *x.shape).contiguous(),
        lambda x: torch.stack([x, x.flip(0)]),
        lambda x: torch.index_select(x, 1, torch.tensor([1])),
        lambda x: x.detach().clone(),
        lambda x: x.unbind(1)[1],
        lambda x: x.split(2)[1],
        lambda x: x.cpu().to(x.dtype),
    ],
)
def test_rearranged_sample_keeps_its_density(cls, rearrange):
    d = cls(0.02, logits=randn(30).requires_grad_())
    y = d.rsample((3, 2), generator=make_generator())
    assert_close(d.log_prob(rearrange(y)), rearrange(d.log_prob(y)))
    assert not torch.allclose(d.log_prob(drop_attachment(y)), d.log_prob(y))


@classes
def test_rounded_sample_is_finite_with_a_finite_gradient(cls):
    logits = randn(200, 100).requires_grad_()
    d = cls(0.05, logits=logits)
    result = d.log_prob(drop_attachment(d.rsample(generator=make_generator())))
    assert result.isfinite().all()
    assert torch.autograd.grad(result.sum(), logits)[0].isfinite().all()


@classes
def test_modified_sample_is_scored_by_its_new_value(cls):
    d = cls(0.5, probs=P)
    y = d.sample((2,), generator=make_generator())
    y[0].copy_(P)
    assert_close(d.log_prob(y)[0], d.log_prob(P))
    y = d.sample(generator=make_generator()).requires_grad_()
    assert torch.autograd.grad(d.log_prob(y).sum(), y)[0].all()


@classes
def test_sample_prints_saves_and_computes_as_a_plain_tensor(cls):
    y, file = cls(0.5, probs=P).sample(), io.BytesIO()
    torch.save(y, file)
    file.seek(0)
    for other in (torch.load(file), copy.deepcopy(y), y * 1):
        assert type(other) is torch.Tensor
        assert repr(other) == repr(y)
    assert f"{y[0]:.3f}" == f"{y[0].item():.3f}"
    assert torch.equal(torch.nn.Parameter(y), y)


@hard_and_soft
def test_zero_probability_is_never_drawn_and_has_a_finite_gradient(hard):
    probs = torch.tensor([0, 0.4, 0.6], requires_grad=True)
    tau = torch.tensor(0.5, requires_grad=True)
    d = RelaxedOneHotCategorical(tau, probs, hard=hard)
    y = d.rsample((5000,), generator=make_generator())
    assert not y[:, 0].any()
    assert passes_chi_square_test(y.argmax(-1), probs.detach())
    expected = RelaxedOneHotCategorical(tau, probs[1:], hard=hard).log_prob(y[:, 1:])
    for value in (y, drop_attachment(y)):
        assert_close(d.log_prob(value), expected)
        loss = d.log_prob(value).sum() + y[:, 1].sum()
        for grad in torch.autograd.grad(loss, (probs, tau), retain_graph=True):
            assert grad.isfinite().all()
    assert d.log_prob([1.0, 0, 0]) == -math.inf


@hard_and_soft
def test_certain_bernoulli_is_a_point_mass(hard):
    probs = torch.tensor([0.0, 1.0], requires_grad=True)
    tau = torch.tensor(0.5, requires_grad=True)
    d = RelaxedBernoulli(tau, probs, hard=hard)
    y = d.rsample()
    assert y.tolist() == [0, 1]
    assert d.log_prob(y).tolist() == d.log_prob([0, 1]).tolist() == [0, 0]
    assert d.log_prob([1, 0]).tolist() == [-math.inf] * 2
    for grad in torch.autograd.grad((y + d.log_prob(y)).sum(), (probs, tau)):
        assert grad.isfinite().all()


@pytest.mark.parametrize(
    ("cls", "discrete"),
    [
        (RelaxedOneHotCategorical, torch.distributions.OneHotCategorical),
        (RelaxedBernoulli, torch.distributions.Bernoulli),
    ],
)
def test_hard_sample_has_the_discrete_log_probability(cls, discrete):
    logits = randn(20, 3).requires_grad_()
    d = cls(0.5, logits=logits, hard=True)
    z = d.rsample()
    assert z.requires_grad
    assert_close(d.log_prob(z), discrete(logits=logits).log_prob(z.detach()))


@pytest.mark.parametrize("shape", [(5,), (5, 1)])
def test_temperature_for_each_row(shape):
    logits, tau = randn(5, 2), torch.linspace(0.5, 2, 5)
    d = RelaxedOneHotCategorical(tau.view(shape), logits=logits)
    y = d.sample()
    expected = [
        torch.distributions.RelaxedOneHotCategorical(t, logits=h).log_prob(value)
        for t, h, value in zip(tau, logits, y, strict=True)
    ]
    assert_close(d.log_prob(y), torch.stack(expected), atol=1e-4, rtol=1e-4)
    expanded = d.expand((3, 5))
    assert expanded.log_prob(expanded.sample((2,))).shape == (2, 3, 5)


@classes
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"temperature": 1.0}, "exactly one"),
        ({"temperature": 1.0, "probs": P, "logits": P}, "exactly one"),
        ({"temperature": 0.0, "probs": P}, "positive"),
        ({"temperature": [1.0, 2.0], "probs": P}, "temperature of shape"),
        ({"temperature": 1.0, "probs": [-0.5, 1.0]}, "probs"),
        ({"temperature": 1.0, "logits": [math.nan, 1.0]}, "NaN"),
    ],
)
def test_bad_arguments_raise(cls, arguments, message):
    with pytest.raises(ValueError, match=message):
        cls(**arguments)


@classes
def test_validate_args_controls_the_support_check(cls):
    value = torch.tensor([0.5, 0.5, 1.5])
    with pytest.raises(ValueError, match="outside the support"):
        cls(1.0, P, validate_args=True).expand((2, 3)).log_prob(value)
    unchecked = cls(1.0, P, validate_args=False).expand((2, 3))
    assert unchecked.log_prob(value).shape == (2, 3)


@classes
@hard_and_soft
def test_invalid_row_is_nan_in_float16(cls, hard):
    logits = torch.tensor([[0, 1], [math.nan] * 2]).half()
    d = cls(1.0, logits=logits, validate_args=True, hard=hard)
    y = d.sample()
    for result in (y, d.log_prob(y)):
        assert result[0].isfinite().all()
        assert result[1].isnan().all()


@classes
@hard_and_soft
def test_accelerator_is_not_read_by_the_host(cls, hard):
    with SimulatedAccelerator() as accelerator:
        d = cls(torch.tensor(0.5).to(DEVICE), P.to(DEVICE), hard=hard)
        y = d.sample((2,))
        results = d.log_prob(y), d.log_prob(drop_attachment(y))
        assert accelerator.host_reads == []
        assert_close(*(result.cpu() for result in results), atol=1e-2, rtol=1e-2)


@ignore_torch_warnings
@classes
@pytest.mark.parametrize(
    "mode", ["vmap", pytest.param("compile", marks=pytest.mark.slow)]
)
def test_transforms_match_eager(cls, mode):
    def compute_log_prob(logits):
        d = cls(0.02, logits=logits)
        return d.log_prob(d.rsample())

    if mode == "vmap":
        function = torch.vmap(compute_log_prob, randomness="same")
    else:
        function = torch.compile(compute_log_prob, fullgraph=True, backend="aot_eager")
    logits = randn(1, 4, 30).requires_grad_()
    call = call_seeded if mode == "vmap" else call_seeded_as_compiled
    results = [call(f, logits) for f in (function, compute_log_prob)]
    assert_close(*results)
    assert_close(*(torch.autograd.grad(x.sum(), logits) for x in results))


@ignore_torch_warnings
@pytest.mark.slow
def test_sample_crosses_the_boundary_of_a_compiled_function():
    compile_graph = partial(torch.compile, fullgraph=True, backend="aot_eager")
    d, weights = RelaxedOneHotCategorical(0.02, logits=randn(4, 30)), randn(30)
    y = call_seeded_as_compiled(d.rsample)
    assert_close(compile_graph(lambda x: x[1:] @ weights)(y), y[1:] @ weights)
    compiled_y = call_seeded(compile_graph(lambda: d.rsample()))
    assert_close(d.log_prob(compiled_y), d.log_prob(y))
