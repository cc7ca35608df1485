import itertools
import math
from functools import partial

import mpmath
import numpy as np
import pytest
import torch
from goodness_of_fit import P, make_generator, passes_chi_square_test
from hypothesis import given, settings
from hypothesis import strategies as st
from samplers import dtypes, ignore_torch_warnings, randn, sizes
from simulated_accelerator import DEVICE, SimulatedAccelerator
from torch.testing import assert_close

from gumbel_trick import gumbel_top_k, top_k_log_prob


def compute_reference(indices, logits):
    with mpmath.workdps(80):
        weights = dict(enumerate(map(mpmath.exp, logits)))
        total = 0
        for index in indices:
            remaining = sum(weights.values())
            total += mpmath.log(weights.pop(index) / remaining)
        return float(total)


def compute_with_gradient(indices, logits, function=top_k_log_prob):
    leaf = torch.as_tensor(logits).clone().requires_grad_()
    result = function(indices, leaf)
    return result.detach(), torch.autograd.grad(result.sum(), leaf)[0]


@dtypes
def test_running_example(dtype):
    logits = torch.tensor([0.1, 0.3, 0.6], dtype=torch.float64).log().to(dtype)
    assert_close(
        top_k_log_prob([2, 1], logits), torch.tensor(math.log(0.45), dtype=dtype)
    )


def test_probabilities_match_the_sampler():
    logits = randn(4)
    draws = torch.tensor(list(itertools.product(range(4), repeat=2)))
    p = top_k_log_prob(draws, logits).exp()
    assert float(p.sum()) == pytest.approx(1)
    samples = gumbel_top_k(logits.expand(50_000, 4), 2, generator=make_generator())
    assert passes_chi_square_test(4 * samples[:, 0] + samples[:, 1], p)
    assert not passes_chi_square_test(4 * samples[:, 1] + samples[:, 0], p)


@pytest.mark.parametrize(
    "logits",
    [
        [31.0, 0, -31, -30],
        [100.0, 50, 0, 1],
        [1e8, 0, 1, 2],
        [1e8, 1e8, 0, 0],
        [1e30, 1e30, 1e30, 0],
        [0.0, -20, -40, -60],
    ],
)
def test_accurate_when_chosen_classes_hold_nearly_all_mass(logits):
    for k in range(1, 5):
        actual, grad = compute_with_gradient(list(range(k)), logits)
        assert float(actual) == pytest.approx(compute_reference(range(k), logits), 1e-5)
        assert grad.abs().max() <= k
        assert float(grad.sum()) == pytest.approx(0, abs=1e-5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(-80, 80, width=32), min_size=1, max_size=6), st.data())
def test_any_draw_matches_high_precision_arithmetic(logits, data):
    order = data.draw(st.permutations(range(len(logits))))
    indices = order[: data.draw(st.integers(1, len(logits)))]
    expected = pytest.approx(compute_reference(indices, logits), rel=2e-5, abs=1e-30)
    assert float(top_k_log_prob(indices, logits)) == expected


@pytest.mark.parametrize("indices", [[2], [3, 0], [1, 0, 3, 2], [0, 2, -1]])
@pytest.mark.parametrize("offset", [0, 100])
def test_gradients_match_finite_differences(indices, offset):
    logits = (randn(2, 4, dtype=torch.float64) + offset).requires_grad_()
    assert torch.autograd.gradcheck(lambda h: top_k_log_prob(indices, h), logits)


def compute_exact_derivatives(indices, logits):
    """Return derivatives 1 to 3, from the cumulants of each step's one-hot vector."""
    n = len(logits)
    first, second, third = (np.zeros((n,) * order, object) for order in (1, 2, 3))
    with mpmath.workdps(80):
        weights = np.array([mpmath.exp(x) if x > -1e9 else 0 for x in logits], object)
        for index in (index for index in indices if index >= 0):
            p = weights / weights.sum()
            deviations = np.eye(n) - p
            first += deviations[index]
            for probability, d in zip(p, deviations, strict=True):
                second -= np.outer(d, d) * probability
                third -= np.multiply.outer(np.outer(d, d), d) * probability
            weights[index] = 0
    return [torch.from_numpy(x.astype(float)) for x in (first, second, third)]


@ignore_torch_warnings
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("differentiate", [torch.func.jacrev, torch.func.jacfwd])
@pytest.mark.parametrize(
    ("indices", "logits"),
    [
        ([1, 0, -1], [0, 1, 2]),
        ([-1, -1], [0, 1, 2]),
        ([2, 1, 0], [0, 1, 2]),
        ([2, 1, 0], [0, 1, 40]),
        ([0, 1, 2], [-31, -30, 31]),
        ([2, 1], [-31, -31, 31]),
        ([0], [-31, 31, 31]),
        ([1], [0, 0, -math.inf]),
        ([0, 2, -1], [0, -math.inf, 1]),
        ([2, 0], [0, -1e9, 1000]),
        ([0, 1, 2], [0, 1, 1000]),
        ([0, 1, 3, 2], [1e8, 1e8, 0, 1]),
        ([2, 0, 1], [1e30, 1e30, -1e8, 1]),
        ([0], [50]),
    ],
    ids=str,
)
def test_three_derivatives_match_mpmath(indices, logits, differentiate, dtype):
    h, indices = torch.tensor(logits, dtype=dtype), torch.tensor(indices)
    function = partial(top_k_log_prob, indices)
    tolerance = 20 * torch.finfo(dtype).eps
    for expected in compute_exact_derivatives(indices.tolist(), h.tolist()):
        function = differentiate(function)
        assert_close(function(h).double(), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("indices", [[0, 0], [1, 0], [0, 2, 1], [2, 2, -1]])
@pytest.mark.parametrize("mask", [-math.inf, -1e9])
def test_impossible_draw_has_a_zero_hessian(indices, mask):
    function, h = partial(top_k_log_prob, indices), torch.tensor([0, mask, 1])
    assert not torch.autograd.functional.hessian(function, h).any()


@pytest.mark.parametrize("scale", [1, 300])
def test_long_ranking_matches_high_precision_arithmetic(scale):
    logits = scale * randn(70)
    indices = gumbel_top_k(logits / scale, 70, generator=make_generator()).tolist()
    expected = pytest.approx(compute_reference(indices, logits.tolist()), rel=1e-6)
    assert float(top_k_log_prob(indices, logits)) == expected


@pytest.mark.slow
@ignore_torch_warnings
def test_compiled_graph_is_shared_between_values_of_k():
    graphs = []

    def record_graph(graph, _):
        graphs.append(graph)
        return graph

    torch.compiler.reset()
    function = torch.compile(top_k_log_prob, fullgraph=True, backend=record_graph)
    logits = randn(3, 12)
    for k in range(1, 13):
        indices = gumbel_top_k(logits, k, generator=make_generator())
        assert_close(function(indices, logits), top_k_log_prob(indices, logits))
    assert len(graphs) <= 2


@pytest.mark.parametrize("mask", [-math.inf, -1e9])
def test_padding_adds_nothing(mask):
    logits = torch.tensor([[mask, 1, mask, 0], [mask, mask, 5, mask]])
    indices = gumbel_top_k(logits, 3, padding_index=-1, noise=torch.zeros(2, 4))
    actual, grad = compute_with_gradient(indices, logits)
    assert_close(actual, torch.tensor([1.0, math.inf]).sigmoid().log())
    derivative = 1 / (1 + math.e)
    assert_close(grad, torch.tensor([[0, derivative, 0, -derivative], [0] * 4]))
    assert top_k_log_prob([-100, -100], logits).tolist() == [0, 0]


@pytest.mark.parametrize("indices", [[0, 0], [1, 0], [0, 1], [0, 2, 1], [2, 2, -1]])
def test_impossible_draw_is_minus_infinity_with_a_finite_gradient(indices):
    actual, grad = compute_with_gradient(indices, [0.0, -math.inf, 1.0])
    assert actual == -math.inf
    assert grad.isfinite().all()


def test_last_unmasked_class_is_certain():
    actual, grad = compute_with_gradient([0, 2], [0.0, -math.inf, 0.0])
    assert float(actual) == pytest.approx(math.log(0.5))
    assert_close(grad, torch.tensor([0.5, 0, -0.5]))


def test_padding_row_is_an_ordinary_row():
    assert float(top_k_log_prob([0, 1], [-1e9] * 3)) == pytest.approx(math.log(1 / 6))


@sizes
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_any_axis_and_size_give_the_same_rows(row_count, dim):
    logits = randn(row_count, 2, 4)
    logits[0, 0, 1:] = -math.inf
    indices = gumbel_top_k(logits, 3, padding_index=-1, generator=make_generator())
    actual = top_k_log_prob(indices.movedim(-1, dim), logits.movedim(-1, dim), dim=dim)
    for rows in (slice(3), slice(-3, None)):
        assert_close(actual[rows], top_k_log_prob(indices[rows], logits[rows]))


@pytest.mark.parametrize(
    ("indices", "logits", "error", "message"),
    [
        ([3], P, ValueError, "outside the classes"),
        ([-1, 0], P, ValueError, "after negative padding"),
        ([0, 1, 2, -1], P, ValueError, "k=4"),
        (0, P, ValueError, "needs an axis"),
        ([0.0], P, TypeError, "integers"),
        ([[0]] * 2, [[0, 1]] * 3, ValueError, "must broadcast"),
        ([0], [0, math.inf], ValueError, r"holds \+inf"),
    ],
)
def test_bad_input_raises(indices, logits, error, message):
    with pytest.raises(error, match=message):
        top_k_log_prob(indices, logits)


@pytest.mark.parametrize("row", [[0, math.nan, 1], [0, 1, math.inf], [-math.inf] * 3])
def test_invalid_row_and_its_gradient_are_nan_in_float16(row):
    logits = torch.tensor([[0, 1, 2], row], dtype=torch.float16)
    actual, grad = compute_with_gradient([0, 1], logits)
    assert actual.isnan().tolist() == [False, True]
    assert grad.isnan().tolist() == [[False] * 3, [True] * 3]


def test_accelerator_is_not_read_by_the_host():
    with SimulatedAccelerator() as accelerator:
        result = top_k_log_prob([2, 1, -1], P.log().to(DEVICE))
        assert accelerator.host_reads == []
        assert float(result.cpu()) == pytest.approx(math.log(0.45))


@ignore_torch_warnings
@pytest.mark.parametrize(
    "mode", ["vmap", pytest.param("compile", marks=pytest.mark.slow)]
)
def test_transforms_match_eager(mode):
    logits, indices = randn(2, 4), torch.tensor([[3, 0, 1], [2, -1, -1]])
    if mode == "vmap":
        function = torch.vmap(top_k_log_prob)
    else:
        function = torch.compile(top_k_log_prob, fullgraph=True, backend="aot_eager")
    expected = compute_with_gradient(indices, logits)
    assert_close(compute_with_gradient(indices, logits, function), expected)


@pytest.mark.parametrize("scale", [1, 31])
def test_log_space_formula_matches_the_direct_one(scale):
    logits = scale * randn(500, 6).tanh()
    indices = torch.randint(6, (500, 3), generator=make_generator())
    # One masked row sends the whole batch through log space.
    masked = torch.cat([logits[:1].masked_fill(torch.arange(6) == 0, -1e9), logits[1:]])
    direct, direct_grad = compute_with_gradient(indices, logits)
    general, general_grad = compute_with_gradient(indices, masked)
    assert 0 < direct.isinf().sum() < 500
    assert_close(general[1:], direct[1:], rtol=1e-5, atol=0)
    assert_close(general_grad[1:], direct_grad[1:], rtol=1e-4, atol=1e-5)
