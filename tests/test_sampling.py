import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from goodness_of_fit import FALSE_ALARM, make_generator, passes_ks_test
from samplers import dtypes, randn, sizes
from scipy import stats
from torch.testing import assert_close

from gumbel_trick import gumbel_cdf, gumbel_max, sample_gumbel


def draw_noise(size, total=100_000, **options):
    generator = make_generator()
    calls = range(total // size)
    return torch.cat(
        [sample_gumbel(size, generator=generator, **options) for _ in calls]
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("size", [1000, 100_000])
def test_noise_is_gumbel(size, dtype):
    assert passes_ks_test(draw_noise(size, dtype=dtype), stats.gumbel_r.cdf)
    assert passes_ks_test(
        draw_noise(size, mu=3, beta=2, dtype=dtype), stats.gumbel_r(3, 2).cdf
    )
    assert passes_ks_test(
        draw_noise(size, mu=3, extreme="min", dtype=dtype), stats.gumbel_l(3).cdf
    )


def test_the_same_check_fails_on_wrong_noise():
    mean, deviation = stats.gumbel_r.mean(), stats.gumbel_r.std()
    assert not passes_ks_test(mean + deviation * randn(100_000), stats.gumbel_r.cdf)
    assert not passes_ks_test(-draw_noise(100_000), stats.gumbel_r.cdf)


@pytest.mark.parametrize("lag", [1, 2, 2**16, 2**17])
def test_draws_are_uncorrelated(lag):
    g = sample_gumbel(400_000, generator=make_generator())
    assert stats.pearsonr(g[lag:], g[:-lag]).pvalue > FALSE_ALARM


@pytest.mark.slow
def test_the_upper_tail_passes_the_cap_of_a_float32_uniform():
    generator = make_generator()
    batches = (sample_gumbel(2_000_000, generator=generator) for _ in range(100))
    tail = torch.cat([g[g > 12] for g in batches])
    # About 12 are expected. A count outside 2..27 has probability 0.00013.
    assert 2 <= (tail > 16.64).sum() <= 27
    assert passes_ks_test(tail - 12, stats.expon.cdf)
    # With 32 bits alone, exp(-g) would stay on a grid of step 2**-32.
    steps = (-tail[tail > 15].double()).exp() * 2**32
    assert passes_ks_test(steps.frac(), stats.uniform.cdf)


@dtypes
@pytest.mark.parametrize("size", [3, 20_000])
@pytest.mark.parametrize("ones", [False, True])
def test_extreme_bit_patterns_give_finite_noise(monkeypatch, ones, size, dtype):
    source = SimpleNamespace(random_raw=lambda n: np.full(n, (2**64 - 1) * ones, "u8"))
    monkeypatch.setattr(np.random, "SFC64", lambda _: source)
    monkeypatch.setattr(
        torch, "randint", lambda end, shape, **_: torch.full(shape, (end - 1) * ones)
    )
    g = sample_gumbel(size, dtype=dtype)
    low, high = (-3.7, -2.7) if ones else (53 * math.log(2), 46)
    assert ((low < g) & (g < high)).all()
    logits = torch.tensor([-math.inf, 0, -math.inf], dtype=dtype).expand(size, 3)
    assert (gumbel_max(logits) == 1).all()


@pytest.mark.parametrize("size", [50, 300_000])
def test_a_seed_gives_the_same_noise_in_every_dtype(size):
    single = sample_gumbel(size, generator=make_generator())
    double = sample_gumbel(size, generator=make_generator(), dtype=torch.float64)
    assert_close(gumbel_cdf(single.double()), gumbel_cdf(double), atol=2e-7, rtol=0)
    assert torch.equal(
        sample_gumbel(size, generator=make_generator(), dtype=torch.half), single.half()
    )


@sizes
def test_the_result_owns_its_storage(row_count):
    assert sample_gumbel((row_count, 3)).resize_(4 * row_count).shape == (
        4 * row_count,
    )


def test_gradients_reach_mu_and_beta():
    mu, beta = torch.zeros(3, requires_grad=True), torch.ones((), requires_grad=True)
    g = sample_gumbel((4, 3), mu, beta)
    g.sum().backward()
    assert mu.grad.tolist() == [4, 4, 4]
    assert_close(beta.grad, g.sum())


def test_shapes_dtypes_and_devices():
    assert sample_gumbel(()).shape == ()
    assert sample_gumbel(np.array([2, 0])).shape == (2, 0)
    assert sample_gumbel(2, [0, 1]).dtype == torch.float32
    assert sample_gumbel(2, np.zeros(2)).dtype == torch.float64
    assert sample_gumbel(20_000, device="meta").is_meta


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"shape": -1}, ValueError, "shape must be at least 0"),
        ({"shape": 2.5}, TypeError, "shape must be an integer"),
        ({"beta": 0}, ValueError, "beta must be positive"),
        ({"mu": math.inf}, ValueError, "mu must be finite"),
        ({"mu": [[0], [1]]}, ValueError, "mu of shape"),
        ({"dtype": torch.int64}, TypeError, "dtype must be"),
        ({"generator": 0}, TypeError, "generator must be"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        sample_gumbel(**{"shape": 3} | arguments)
