import math

import numpy as np
import pytest
import torch
from goodness_of_fit import (
    FALSE_ALARM,
    P,
    make_generator,
    passes_chi_square_test,
    passes_ks_test,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from samplers import (
    call_seeded,
    call_seeded_as_compiled,
    dtypes,
    ignore_torch_warnings,
    randn,
    sizes,
)
from scipy import stats
from simulated_accelerator import DEVICE, SimulatedAccelerator
from torch.testing import assert_close

from gumbel_trick import gumbel_max, sample_gumbel, sample_posterior_gumbel

N = 20_000


def sample_noise(logits, indices, seed=0, **options):
    generator = make_generator(seed)
    return sample_posterior_gumbel(logits, indices, generator=generator, **options)


@pytest.mark.parametrize("winner", range(3))
def test_noise_matches_rejection_sampling(winner):
    prior = sample_gumbel((5 * N, 3), generator=make_generator(1))
    expected = prior[gumbel_max(P.log().expand_as(prior), noise=prior) == winner]
    actual = sample_noise(P.log(), torch.full((N,), winner))
    # The last two directions test the dependence between classes.
    for direction in [*torch.eye(3), torch.tensor([1.0, -1, 0]), torch.ones(3)]:
        reference = expected @ direction
        assert stats.ks_2samp(actual @ direction, reference).pvalue > FALSE_ALARM
    assert stats.ks_2samp(prior[:N, winner], expected[:, winner]).pvalue < FALSE_ALARM


def test_counterfactual_has_the_exact_distribution():
    q = torch.tensor([0.3, 0.4, 0.3]).expand(N, 3)
    g = sample_noise(P.log(), torch.full((N,), 2))
    assert passes_chi_square_test(gumbel_max(q.log(), noise=g), [5 / 18, 4 / 18, 0.5])


@pytest.mark.parametrize("low", [-1e4, -1e8, -1e9, -math.inf])
def test_improbable_and_masked_classes_keep_standard_noise(low):
    g = sample_noise([0.0, low, 1.0], torch.zeros(N, dtype=torch.int64))
    assert passes_ks_test(g[:, 1], stats.gumbel_r.cdf)


@dtypes
@pytest.mark.parametrize(
    ("scale", "offset"),
    [(0, 0), (1, 0), (5, 20), (3e3, 0), (1, 3e4), (1, 1e8), (1e7, 0)],
)
def test_argmax_survives_rounding(dtype, scale, offset):
    if dtype is torch.float16 and max(scale, offset) > 3e4:
        scale, offset = min(scale, 5e3), -min(offset, 6e4)
    logits = (scale * randn(N, 5) + offset).to(dtype)
    indices = torch.arange(N) % 5
    g = sample_noise(logits, indices)
    assert g.dtype is dtype
    assert g.isfinite().all()
    assert torch.equal((logits + g).argmax(-1), indices)
    assert torch.equal(gumbel_max(logits, noise=g), indices)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(-(2.0**28), 2.0**28, width=32), min_size=1, max_size=6))
def test_argmax_is_the_index_for_any_logits(values):
    logits, indices = torch.tensor(values), torch.arange(60) % len(values)
    g = sample_noise(logits, indices)
    assert torch.equal((logits + g).argmax(-1), indices)
    assert torch.equal(gumbel_max(logits.expand_as(g), noise=g), indices)


@sizes
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_any_axis_holds_the_classes(row_count, dim):
    logits = randn(row_count, 2, 3).movedim(-1, dim).requires_grad_()
    indices = gumbel_max(logits, dim=dim, generator=make_generator(2))
    g = sample_noise(logits, indices, dim=dim)
    assert not g.requires_grad
    assert torch.equal((logits + g).argmax(dim), indices)


def test_lists_and_arrays_match_tensors_and_leave_the_global_generator():
    state = torch.get_rng_state()
    expected = sample_noise(torch.tensor([[0.0, 1], [2, 3]]), torch.tensor([1, 0]))
    for indices in (
        [1, 0],
        np.array([0, 1], np.uint8)[::-1],
        torch.tensor([1, 0]).int(),
    ):
        assert torch.equal(sample_noise([[0, 1], [2, 3]], indices), expected)
    assert torch.equal(torch.get_rng_state(), state)
    assert sample_noise(torch.zeros(0, 3), 1).shape == (0, 3)


@pytest.mark.parametrize(
    ("logits", "indices", "error", "message"),
    [
        ([[0, 1], [0, -1e9]], [1, 1], ValueError, "row 1 .* masked class"),
        ([[0, 1], [0, math.nan]], [0, 0], ValueError, "row 1 of logits holds NaN"),
        ([0, 1], 2, ValueError, "outside the classes"),
        ([0, 1], -1, ValueError, "outside the classes"),
        ([0, 1], 1.0, TypeError, "integers"),
        ([0, 1], torch.tensor(True), TypeError, "integers"),
        ([[0, 1]] * 3, [[0]] * 3, ValueError, "without dim"),
        ([[0, 1]] * 3, [0, 1], ValueError, "must broadcast"),
    ],
)
def test_bad_input_raises_before_drawing(logits, indices, error, message):
    state = torch.get_rng_state()
    with pytest.raises(error, match=message):
        sample_posterior_gumbel(logits, indices)
    assert torch.equal(torch.get_rng_state(), state)


def test_invalid_row_is_nan_in_float16():
    logits = torch.tensor([[0, 1], [0, math.inf]], dtype=torch.float16)
    assert sample_noise(logits, 0).isnan().tolist() == [[False] * 2, [True] * 2]


def test_accelerator_is_not_read_by_the_host():
    with SimulatedAccelerator() as accelerator:
        g = sample_posterior_gumbel(P.log().to(DEVICE), [0, 1])
        assert accelerator.host_reads == []
        assert (P.log() + g.cpu()).argmax(-1).tolist() == [0, 1]


@ignore_torch_warnings
@pytest.mark.parametrize(
    "mode", ["vmap", pytest.param("compile", marks=pytest.mark.slow)]
)
def test_transforms_match_eager(mode):
    logits, indices = randn(6, 4), torch.arange(6) % 4
    if mode == "vmap":
        function = torch.vmap(sample_posterior_gumbel, randomness="different")
    else:
        function = torch.compile(
            sample_posterior_gumbel, fullgraph=True, backend="aot_eager"
        )
    call = call_seeded if mode == "vmap" else call_seeded_as_compiled
    expected = call(sample_posterior_gumbel, logits, indices)
    assert_close(call_seeded(function, logits, indices), expected)
    logits[1, 1] = -math.inf
    with pytest.raises((ValueError, RuntimeError), match="masked class"):
        function(logits, indices)
