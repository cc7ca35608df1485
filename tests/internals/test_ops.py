"""Each operation against its torch namesake, and the noise of a seed."""

import math

import pytest
import torch
from goodness_of_fit import make_generator
from hypothesis import given, settings
from hypothesis import strategies as st
from samplers import compute_gradients, randn
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

import gumbel_trick as gt
from gumbel_trick._ops import noise, rows
from gumbel_trick._ops.argmax import argmax, one_hot_argmax
from gumbel_trick._ops.softmax import tempered_softmax


@st.composite
def draw_scores(draw):
    """Return large scores with ties, in any layout, and their class axis."""
    shape = draw(st.lists(st.sampled_from([1, 2, 3, 15, 16, 31, 32]), max_size=2))
    size = draw(st.sampled_from([rows.LARGE_NUMEL, rows.BLOCK_NUMEL]))
    shape.insert(draw(st.integers(0, len(shape))), 1 + size // math.prod(shape))
    dtype = draw(st.sampled_from([torch.float32, torch.float64]))
    s = randn(*shape[::-1], dtype=dtype).round().permute(*range(len(shape))[::-1])
    dim = draw(st.integers(-len(shape), len(shape) - 1))
    return s.contiguous() if draw(st.booleans()) else s, dim


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(draw_scores())
def test_cpu_forms_equal_torch(case):
    s, dim = case
    indices = s.argmax(dim, keepdim=True)
    assert torch.equal(argmax(s, dim), indices)
    assert_close(one_hot_argmax(s, dim), torch.zeros_like(s).scatter(dim, indices, 1))
    s.requires_grad_()
    actual, expected = tempered_softmax(s.clone(), 0.7, dim), (s / 0.7).softmax(dim)
    assert_close(actual, expected)
    assert_close(compute_gradients(actual, s), compute_gradients(expected, s))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_noise_does_not_depend_on_the_block_size(monkeypatch, dtype):
    expected = gt.sample_gumbel(50_001, generator=make_generator(), dtype=dtype)
    monkeypatch.setattr(noise, "BLOCK_NUMEL", 1000)
    actual = gt.sample_gumbel(50_001, generator=make_generator(), dtype=dtype)
    assert_close(actual, expected)


@pytest.mark.parametrize(
    ("size", "dtype", "expected"),
    [
        (4095, torch.float32, [2.275677, 0.495977, 8.839347]),
        (4096, torch.float32, [0.244795, 0.364995, 7.557154]),
        (500000, torch.float32, [0.244795, -0.367902, 13.651941]),
        (500000, torch.float64, [0.244795, -0.367902, 13.651896]),
    ],
)
def test_a_seed_gives_the_released_noise(size, dtype, expected):
    g = gt.sample_gumbel(size, generator=make_generator(0), dtype=dtype)
    assert [g[0], g[-1], g.max()] == pytest.approx(expected, abs=1e-5)


def test_the_accelerator_form_gives_the_same_noise(monkeypatch):
    bits = torch.tensor([0, 1, 2**20, 2**40, 2**62, 2**63 - 2])
    monkeypatch.setattr(noise, "draw_bits", lambda *_: bits)
    on_cpu, on_meta = [torch.empty(6, device=x) for x in ("cpu", "meta")]
    assert_close(noise.draw_gumbel(on_meta, None), noise.draw_gumbel(on_cpu, None))


def test_the_operation_count_on_an_accelerator():
    operators = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args, kwargs=None):
            operators.append(operator)
            return operator(*args, **(kwargs or {}))

    logits = torch.empty(100, 100, device="meta")
    gt.gumbel_softmax(logits)
    with Recorder():
        gt.gumbel_softmax(logits)
    assert 0 < sum(not operator.is_view for operator in operators) <= 14


@pytest.mark.parametrize("sample", [gt.gumbel_softmax, gt.gumbel_sigmoid])
def test_hard_may_be_none(sample):
    results = [sample(randn(4, 3), 1, x, generator=make_generator()) for x in (None, 0)]
    assert_close(*results)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")
@pytest.mark.parametrize("sample", [gt.gumbel_top_k, gt.relaxed_top_k])
def test_compiled_top_k_shares_graphs_across_k(sample):
    graphs = []

    def record_graph(graph, _):
        graphs.append(graph)
        return graph

    torch.compiler.reset()
    compiled = torch.compile(sample, fullgraph=True, backend=record_graph)
    for k in range(1, 12):
        result = compiled(randn(4, 12), k)
        counts = result.sum(1) if result.is_floating_point() else (result >= 0).sum(1)
        assert counts.tolist() == pytest.approx([k] * 4, abs=1e-4)
    assert len(graphs) <= 3
