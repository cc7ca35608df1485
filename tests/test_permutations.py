"""`gumbel_sinkhorn`, with SciPy and enumeration as oracles."""

import itertools
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import torch
from goodness_of_fit import make_generator, passes_chi_square_test
from hypothesis import given, settings
from hypothesis import strategies as st
from samplers import (
    call_seeded,
    compute_gradients,
    dtypes,
    ignore_torch_warnings,
    randn,
)
from scipy import integrate, special
from scipy.optimize import linear_sum_assignment
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from gumbel_trick import gumbel_sinkhorn, sample_gumbel
from gumbel_trick._sinkhorn import matrix_scaling

pytestmark = ignore_torch_warnings
soft_and_hard = pytest.mark.parametrize("hard", [False, True])
INF = math.inf
INVALID_MATRICES = {
    "holds NaN": [[0, math.nan, 0], [0, 0, 0], [0, 0, 0]],
    r"holds \+inf": [[0, INF, 0], [0, 0, 0], [0, 0, 0]],
    "every class masked": [[-INF] * 3, [0, 0, 0], [0, 0, 0]],
    "entry 1 .* no perfect matching": [[0, -INF, -INF], [0, -INF, -INF], [0, 0, 0]],
    "no perfect matching": [[0, 0, -INF]] * 3,
}


def create_inputs(*shape, dtype=torch.float32):
    g = sample_gumbel(shape, generator=make_generator(), dtype=dtype)
    return randn(*shape, dtype=dtype).requires_grad_(), g


def measure_sum_error(y):
    sums = torch.cat([y.double().sum(-1), y.double().sum(-2)])
    return (sums - 1).abs().max().item()


@pytest.mark.slow
@pytest.mark.parametrize("tau", [0.5, 3.0])
def test_soft_sample_matches_alternating_normalization(tau):
    h, g = create_inputs(6, 6, dtype=torch.float64)
    expected = np.exp((h + g).detach().numpy() / tau)
    for axis in [0, 1] * 10_000:
        expected /= expected.sum(axis, keepdims=True)
    actual = gumbel_sinkhorn(h, tau, noise=g)
    assert_close(actual, torch.from_numpy(expected), atol=1e-10, rtol=0)


@pytest.mark.parametrize("tau", [1e-40, 1e-3, 0.05, 1.0, 1e40])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float32, 1.1e-6), (torch.float64, 1.1e-12)]
)
@pytest.mark.parametrize("shape", [(1, 1), (2, 10, 7, 7), (70, 70)])
def test_sums_reach_tolerance(shape, dtype, tolerance, tau):
    h, g = create_inputs(*shape, dtype=dtype)
    tau = torch.tensor(tau, dtype=torch.float64, requires_grad=True)
    y = gumbel_sinkhorn(h, tau, noise=g)
    assert measure_sum_error(y) <= tolerance
    assert all(grad.isfinite().all() for grad in compute_gradients(y, h, tau))


@pytest.mark.parametrize("tau", [0.1, 0.01, 1e-20])
def test_tied_scores_converge(tau):
    h = torch.randint(3, (100, 7, 7), generator=make_generator()).double()
    g = torch.zeros_like(h)
    assert measure_sum_error(gumbel_sinkhorn(h, tau, noise=g)) <= 1.1e-12
    assert measure_sum_error(gumbel_sinkhorn(h, hard=True, noise=g)) == 0


def test_two_by_two_matches_closed_form_at_low_tau():
    h, g = create_inputs(500, 2, 2, dtype=torch.float64)
    s = h + g
    margin = s[:, 0, 0] + s[:, 1, 1] - s[:, 0, 1] - s[:, 1, 0]
    actual = gumbel_sinkhorn(h, 0.02, noise=g)[:, 0, 0]
    expected = torch.sigmoid(margin / 0.04)
    assert_close(actual, expected, atol=1e-11, rtol=0)
    assert_close(compute_gradients(actual, h), compute_gradients(expected, h))


def test_unconverged_matrix_raises(monkeypatch):
    monkeypatch.setattr(matrix_scaling, "MAX_STEP_COUNT", 2)
    h, g = create_inputs(20, 8, 8)
    with pytest.raises(RuntimeError, match="did not converge"):
        gumbel_sinkhorn(h, 0.05, noise=g)


@pytest.mark.parametrize("n", [1, 2, 5, 40])
def test_hard_sample_matches_scipy_and_has_soft_gradient(n):
    h, g = create_inputs(10, n, n)
    z = gumbel_sinkhorn(h, 0.5, True, noise=g)
    columns = [linear_sum_assignment(s, maximize=True)[1] for s in (h + g).detach()]
    assert torch.equal(z, torch.eye(n)[np.array(columns)])
    assert_close(gumbel_sinkhorn(h, 1e-9, noise=g), z)
    y = gumbel_sinkhorn(h, 0.5, noise=g)
    assert_close(compute_gradients(z, h), compute_gradients(y, h))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(2, 5), st.integers(0, 10**6), st.sampled_from([0.01, 1.0]))
def test_masks_match_enumeration(n, seed, tau):
    h, g = randn(2, n, n, seed=seed)
    is_allowed = randn(n, n, seed=seed + 1) > -0.3
    h = h.masked_fill(~is_allowed, -INF).requires_grad_()
    matchings = torch.eye(n)[torch.tensor(list(itertools.permutations(range(n))))]
    matchings = matchings[(matchings <= is_allowed).all((1, 2))]
    if not len(matchings):
        with pytest.raises(ValueError, match=r"no perfect matching|every class masked"):
            gumbel_sinkhorn(h, tau, noise=g)
        return
    scores = torch.where(matchings > 0, h + g, 0).sum((1, 2))
    z = gumbel_sinkhorn(h, tau, True, noise=g)
    assert torch.equal(z, matchings[scores.argmax()])
    y = gumbel_sinkhorn(h, tau, noise=g)
    assert not y[~matchings.any(0)].any()
    assert measure_sum_error(y) <= 1.1e-6
    assert compute_gradients(y, h)[0].isfinite().all()


@soft_and_hard
@pytest.mark.parametrize("mask", [-1e9, torch.finfo(torch.float32).min])
def test_padding_leaves_inner_block_unchanged(mask, hard):
    h, g = create_inputs(5, 5)
    padded = torch.nn.functional.pad(h[:3, :3], (0, 2, 0, 2), value=mask)
    y = gumbel_sinkhorn(padded, 0.5, hard, noise=g)
    assert_close(y[:3, :3], gumbel_sinkhorn(h[:3, :3], 0.5, hard, noise=g[:3, :3]))
    assert measure_sum_error(y) <= 1.1e-6


@pytest.mark.parametrize("offset_shape", [(4, 1), (1, 4)])
def test_large_offsets_do_not_round_noise_away(offset_shape):
    _, g = create_inputs(4, 4)
    offsets = torch.tensor([1e8, 0, -1e8, 0]).view(offset_shape).expand(4, 4)
    expected = gumbel_sinkhorn(torch.zeros(4, 4), noise=g)
    assert_close(gumbel_sinkhorn(offsets, noise=g), expected)


def test_large_column_constant_keeps_the_other_entries():
    h, g = torch.tensor([[1e8, 0, 0], [1e8, 3, 0], [1e8, 0, 3]]), torch.zeros(3, 3)
    for logits in h, h.T:
        diagonal = gumbel_sinkhorn(logits, noise=g).diagonal()
        assert diagonal.tolist() == pytest.approx([0.673, 0.797, 0.797], abs=1e-3)


def compute_exact_samples(h, g):
    """Return the soft and hard samples, by enumeration in rational arithmetic.

    An entry whose best matching is 200 below the optimum is given weight 0.
    """
    n = len(h)
    s = np.vectorize(Fraction)(h.double()) + np.vectorize(Fraction)(g.double())
    totals = {p: s[range(n), p].sum() for p in itertools.permutations(range(n))}
    optimum = max(totals, key=totals.get)
    y = np.zeros((n, n))
    near_optimal = [p for p in totals if totals[p] > totals[optimum] - 200]
    for p in near_optimal:
        y[range(n), p] = 1
    # Shift each connected block along a spanning tree, until all its entries are small.
    a, b = {}, {}
    for root in range(n):
        a.setdefault(root, 0)
        for i, j in np.argwhere(y).tolist() * n:
            if i in a:
                b.setdefault(j, s[i, j] - a[i])
            elif j in b:
                a[i] = s[i, j] - b[j]
    for i, j in np.argwhere(y).tolist():
        y[i, j] = math.exp(float(s[i, j] - a[i] - b[j]))
    for axis in [0, 1] * 1000:
        y /= y.sum(axis, keepdims=True)
    return torch.from_numpy(y).to(h.dtype), torch.eye(n, dtype=h.dtype)[list(optimum)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("operation", ["add", "assign"])
@pytest.mark.parametrize("seed", range(12))
def test_large_constants_match_rational_arithmetic(seed, operation, dtype):
    rng = np.random.default_rng(seed)
    h, g = randn(2, 5, 5, seed=seed, dtype=dtype)
    for view in h, h.T:
        for index in rng.choice(5, rng.integers(1, 3), replace=False):
            constant = rng.choice([-4e8, -1e8, 1e8, 3e12, 1e20, 1e30])
            view[index] = constant + (view[index] if operation == "add" else 0)
    tolerance = 1e-5 if dtype is torch.float32 else 1e-10
    for hard, expected in zip([False, True], compute_exact_samples(h, g), strict=True):
        actual = gumbel_sinkhorn(h, hard=hard, noise=g)
        assert_close(actual, expected, atol=tolerance, rtol=0)
        actual = gumbel_sinkhorn(h.T, hard=hard, noise=g.T)
        assert_close(actual.T, expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("constant", [1e8, 1e30, 3e38])
@pytest.mark.parametrize("tau", [1e-29, 1.0])
def test_large_entry_leaves_other_block_and_gradients_unchanged(tau, constant):
    h, g = create_inputs(4, 4)
    tau = torch.tensor(tau, requires_grad=True)
    offsets = torch.zeros(4, 4)
    offsets[0, 0], offsets[1, 2] = constant, -INF
    actual = gumbel_sinkhorn(h + offsets, tau, noise=g)[1:, 1:]
    expected = gumbel_sinkhorn((h + offsets)[1:, 1:], tau, noise=g[1:, 1:])
    assert_close(actual, expected)
    assert_close(compute_gradients(actual, h, tau), compute_gradients(expected, h, tau))


@pytest.mark.parametrize("mask", [-INF, -1e9])
def test_permuted_triangular_mask_leaves_one_matching(mask):
    h, g = create_inputs(200, 200)
    h = h.masked_fill(torch.ones(200, 200).triu(1) > 0, mask)
    rows, columns = randn(2, 200, seed=1).argsort()
    expected = torch.eye(200)[rows][:, columns]
    assert torch.equal(gumbel_sinkhorn(h[rows][:, columns], noise=g), expected)


def test_sparse_newton_step_matches_the_dense_one(monkeypatch):
    h, g = create_inputs(2, 256, 256, dtype=torch.float64)
    h = h.masked_fill((torch.arange(256)[:, None] - torch.arange(256)).abs() > 1, -INF)
    actual = gumbel_sinkhorn(h, noise=g)
    assert measure_sum_error(actual) <= 1.1e-12
    monkeypatch.setattr(matrix_scaling, "_SPARSE_DENSITY", 0)
    assert_close(actual, gumbel_sinkhorn(h, noise=g), atol=1e-10, rtol=0)


@pytest.mark.slow
def test_package_import_does_not_import_scipy():
    code = "import sys, gumbel_trick; assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_hard_distribution_is_that_of_entrywise_noise():
    """The identity wins when two independent logistic variables sum to under 1."""
    p, _ = integrate.quad(
        lambda t: special.expit(1 - t) * special.expit(t) * special.expit(-t), -40, 40
    )
    h = torch.tensor([[1.0, 0], [0, 0]]).expand(20_000, 2, 2)
    classes = gumbel_sinkhorn(h, hard=True, generator=make_generator())[:, 0].argmax(1)
    assert passes_chi_square_test(classes, [p, 1 - p])
    assert not passes_chi_square_test(classes, special.softmax([1, 0]))


def test_derivatives_match_finite_differences():
    h, g = create_inputs(2, 3, 3, dtype=torch.float64)
    tau = torch.tensor([[[0.7]], [[2.0]]], dtype=torch.float64, requires_grad=True)
    mask = torch.zeros(3, 3)
    mask[0, 1] = -INF

    def sample(h, tau):
        return gumbel_sinkhorn(h + mask, tau, noise=g)

    assert torch.autograd.gradcheck(sample, (h, tau), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lambda h: sample(h, 0.7), (h,))


@dtypes
@soft_and_hard
def test_result_has_dtype_of_logits(dtype, hard):
    h, g = create_inputs(3, 4, 4)
    h = h.to(dtype)
    expected = gumbel_sinkhorn(h.double(), 0.5, hard, noise=g).to(dtype)
    actual = gumbel_sinkhorn(h, 0.5, hard, noise=g)
    assert_close(actual, expected)
    assert compute_gradients(actual, h)[0].dtype is dtype


def test_input_formats_and_batches_agree():
    h, g = create_inputs(6, 4, 4)
    h = h.detach()
    expected = gumbel_sinkhorn(h, 0.05, noise=g)
    for logits in h.tolist(), h.numpy(), h.mT.contiguous().mT:
        assert torch.equal(gumbel_sinkhorn(logits, 0.05, noise=g), expected)
    assert torch.equal(gumbel_sinkhorn(h[2], 0.05, noise=g[2]), expected[2])
    assert gumbel_sinkhorn(h[:0], hard=True).shape == (0, 4, 4)
    assert gumbel_sinkhorn(h.to("meta")).is_meta


def test_generator_is_repeatable_and_leaves_global_state():
    h, state = randn(5, 4, 4), torch.get_rng_state()
    g = sample_gumbel(h.shape, generator=make_generator())
    actual = gumbel_sinkhorn(h, generator=make_generator())
    assert_close(actual, gumbel_sinkhorn(h, noise=g))
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"logits": [0.0, 1.0]}, ValueError, r"\(\.\.\., n, n\)"),
        ({"logits": torch.zeros(2, 3)}, ValueError, r"\(\.\.\., n, n\)"),
        ({"logits": torch.zeros(0, 0)}, ValueError, "no classes"),
        ({"tau": 0}, ValueError, "tau must be positive"),
        ({"tau": torch.ones(3, 1)}, ValueError, "each matrix"),
        ({"hard": "yes"}, TypeError, "hard"),
        ({"noise": torch.zeros(3)}, ValueError, "noise has shape"),
        ({"generator": 0}, TypeError, "generator"),
        *(
            ({"logits": [[[0] * 3] * 3, matrix]}, ValueError, message)
            for message, matrix in INVALID_MATRICES.items()
        ),
    ],
)
def test_invalid_input_raises_before_drawing(options, error, message):
    state = torch.get_rng_state()
    with pytest.raises(error, match=message):
        gumbel_sinkhorn(**{"logits": torch.zeros(3, 3)} | options)
    assert torch.equal(torch.get_rng_state(), state)


@soft_and_hard
@pytest.mark.parametrize(
    "mode", ["float16", pytest.param("compiled", marks=pytest.mark.slow)]
)
def test_invalid_matrices_give_nan_where_errors_cannot_be_raised(mode, hard):
    h = torch.tensor([[[0.0] * 3] * 3, *INVALID_MATRICES.values()], requires_grad=True)
    if mode == "float16":
        y = gumbel_sinkhorn(h.half(), hard=hard)
    else:
        sample = torch.compile(gumbel_sinkhorn, fullgraph=True, backend="aot_eager")
        y = sample(h, hard=hard)
    (gradient,) = compute_gradients(y, h)
    assert y[0].isfinite().all()
    assert gradient[0].isfinite().all()
    assert y[1:].isnan().all()
    assert gradient[1:].isnan().any((1, 2)).all()


MODES = {
    "vmap": torch.vmap,
    "compile": lambda f: torch.compile(f, fullgraph=True, backend="aot_eager"),
    "dynamic": lambda f: torch.compile(
        f, fullgraph=True, dynamic=True, backend="aot_eager"
    ),
    "symbolic_trace": torch.fx.symbolic_trace,
}


@pytest.mark.slow
@soft_and_hard
@pytest.mark.parametrize("wrap", MODES.values(), ids=MODES.keys())
def test_modes_match_eager(wrap, hard):
    def sample(h, g, tau):
        return gumbel_sinkhorn(h, tau, hard, noise=g)

    h, g = create_inputs(3, 4, 4)
    tau = torch.full((3, 1, 1), 0.3, requires_grad=True)
    actual, expected = wrap(sample)(h, g, tau), sample(h, g, tau)
    assert_close(actual, expected)
    assert_close(compute_gradients(actual, h, tau), compute_gradients(expected, h, tau))


@pytest.mark.slow
def test_functional_jacobians_agree():
    h, g = create_inputs(3, 3)

    def sample(h):
        return gumbel_sinkhorn(h, noise=g)

    expected = torch.autograd.functional.jacobian(sample, h)
    assert_close(torch.func.jacrev(sample)(h), expected)
    assert_close(torch.func.jacfwd(sample)(h), expected)


@pytest.mark.slow
def test_checkpoint_keeps_gradient():
    h, _ = create_inputs(3, 4, 4)
    actual = call_seeded(lambda: checkpoint(gumbel_sinkhorn, h, use_reentrant=False))
    expected = call_seeded(gumbel_sinkhorn, h)
    assert_close(compute_gradients(actual, h), compute_gradients(expected, h))
