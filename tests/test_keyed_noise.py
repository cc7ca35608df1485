import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from goodness_of_fit import P, make_generator, passes_chi_square_test, passes_ks_test
from hypothesis import given, settings
from hypothesis import strategies as st
from samplers import ignore_torch_warnings, randn
from scipy import stats
from simulated_accelerator import DEVICE, SimulatedAccelerator
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from gumbel_trick import gumbel_max, gumbel_softmax, sample_keyed_gumbel
from gumbel_trick._philox import keyed_bits
from gumbel_trick._philox.keyed_bits import (
    ARRAY_MAX_CLASSES,
    ARRAY_MIN_ROWS,
    CHUNK_NUMEL,
)
from gumbel_trick.keyed_noise import compute_keyed_gumbel

pytestmark = ignore_torch_warnings
needs_cuda = pytest.mark.skipif(
    not torch.cuda.is_available(), reason="needs an NVIDIA GPU"
)
ALL_KEYS = st.lists(
    st.integers(-(2**63), 2**63 - 1) | st.sampled_from([0, -1]), min_size=1, max_size=9
)


def make_keys(*shape):
    return torch.randint(-(2**63), 2**63 - 1, shape, generator=make_generator())


def sample_float64(keys, num_classes):
    return sample_keyed_gumbel(keys, num_classes, dtype=torch.float64)


def compute_documented_noise(key, num_classes):
    """Follow the docstring's format with NumPy's public constructor."""
    words = [word % 2**64 for word in key]
    while len(words) < 4 or len(words) % 2:
        words.append(0)

    def read_stream(word_count):
        a, b, c, d = np.array(words[:4], np.uint64)
        counter = np.array([0, len(key), c, d], np.uint64)
        philox = np.random.Philox(key=np.array([a, b]), counter=counter)
        return philox.random_raw(word_count).tolist()

    while len(words) > 4:
        words = read_stream(2) + words[4:]
    fractions = [(word % 2**63 + 0.5) / 2**63 for word in read_stream(num_classes)]
    noise = [-math.log(-math.log1p(-fraction)) for fraction in fractions]
    return torch.tensor(noise, dtype=torch.float64)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ([0], [0.595730053125, -0.843565199578, -0.625863555095]),
        ([7, 1], [-0.998394651628, 1.80319990945, 1.287075509494]),
        ([2**64 - 1, 2**63, 3, 4], [2.776851704146, -0.61110154159, 4.156799995651]),
        ([1, 2, 3, 4, 5], [0.285713954177, 2.138820102739, 1.978622393019]),
        ([0, 1, 2, 3, 4, 5, 6, 7], [-0.618695199576, 0.629179141143, 3.220416154642]),
    ],
)
def test_stored_format_is_unchanged(key, expected):
    """Marked text depends on these values: never update them."""
    actual = sample_float64(key, 50_257)[[0, 5, 50_256]]
    assert actual.tolist() == pytest.approx(expected, abs=1e-11)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(ALL_KEYS, st.integers(1, 13))
def test_every_path_follows_the_documented_format(key, num_classes):
    expected = compute_documented_noise(key, num_classes)
    assert_close(sample_float64(key, num_classes), expected, atol=1e-9, rtol=0)
    keys, indices = torch.tensor([key] * num_classes), torch.arange(num_classes)
    assert_close(compute_keyed_gumbel(keys, indices), expected, atol=1e-9, rtol=0)
    bits = keyed_bits.compute_leading_bits(keys, num_classes)
    assert bits[0].equal(keyed_bits.compute_bits_at(keys, indices))


@pytest.mark.parametrize("row_count", [ARRAY_MIN_ROWS - 1, ARRAY_MIN_ROWS])
@pytest.mark.parametrize("class_count", [5, ARRAY_MAX_CLASSES, ARRAY_MAX_CLASSES + 1])
def test_cpu_paths_equal_the_torch_formula(row_count, class_count):
    keys, indices = make_keys(row_count, 7), torch.arange(row_count) % class_count
    expected = keyed_bits.compute_leading_bits(keys, class_count)
    assert keyed_bits._draw_bits(keys, class_count).equal(expected)
    actual = keyed_bits.compute_bits_at(keys, indices)
    assert actual.equal(expected[range(row_count), indices])


def test_one_value_of_a_huge_vocabulary_is_computed_alone():
    keys, indices = make_keys(1, 3).expand(2, 3), torch.tensor([2**40, 2**41])
    first, second = compute_keyed_gumbel(keys, indices).tolist()
    assert math.isfinite(first)
    assert first != second


@pytest.mark.parametrize("row_count", [3, CHUNK_NUMEL // 100, CHUNK_NUMEL // 100 + 1])
def test_noise_ignores_batch_vocabulary_size_and_global_state(row_count):
    keys, state = make_keys(row_count, 5), torch.get_rng_state()
    batch = sample_keyed_gumbel(keys, 100)
    assert torch.get_rng_state().equal(state)
    for row in (0, -1):
        assert_close(sample_keyed_gumbel(keys[row], 7), batch[row, :7])
    assert_close(sample_keyed_gumbel(keys.flip(0)[None], 100)[0].flip(0), batch)


def test_keys_of_different_lengths_or_orders_differ():
    keys = [[0] * length for length in range(1, 12)]
    keys += torch.eye(9, dtype=torch.int64).tolist()
    values = torch.cat([sample_float64(key, 6) for key in keys])
    assert len(values.unique()) == len(values)


@pytest.mark.parametrize(("key_length", "index"), [(1, 0), (4, 3), (5, 0), (7, 6)])
def test_consecutive_keys_give_independent_gumbel_noise(key_length, index):
    keys = torch.zeros(10_000, key_length, dtype=torch.int64)
    keys[:, index] = torch.arange(len(keys))
    g = sample_keyed_gumbel(keys, 3)
    assert passes_ks_test(g, stats.gumbel_r.cdf)
    assert not passes_ks_test(-g, stats.gumbel_r.cdf)
    pairs = gumbel_max(P.log().expand_as(g), noise=g).view(-1, 2)
    assert passes_chi_square_test(3 * pairs[:, 0] + pairs[:, 1], P.outer(P).flatten())


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_extreme_bits_are_finite_with_a_63_bit_upper_tail(dtype, monkeypatch):
    bits = torch.tensor([[0, 2**63 - 1]])
    monkeypatch.setattr(keyed_bits, "_read_bits", lambda *_: bits)
    largest, smallest = sample_keyed_gumbel([[0]], 2, dtype=dtype)[0].tolist()
    assert largest == pytest.approx(64 * math.log(2))
    assert -4 < smallest < -2.5


@pytest.mark.parametrize("dtype", [torch.float32, torch.half, torch.bfloat16], ids=str)
def test_dtype_changes_only_rounding(dtype):
    g = sample_keyed_gumbel([3], 10_000, dtype=dtype)
    assert g.dtype is dtype
    # Compare u, since rounding u - 1 moves the smallest g most.
    actual, expected = map(
        stats.gumbel_r.cdf, (g.double(), sample_float64([3], 10_000))
    )
    assert actual == pytest.approx(expected, abs=2 * torch.finfo(dtype).eps)


@pytest.mark.parametrize(
    "keys",
    [
        [[5, 2**64 - 1], [2**63, 7]],
        ((5, -1), (np.uint64(2**63), 7)),
        np.array([[5, 2**64 - 1], [2**63, 7]], ">u8"),
        np.array([[7, -(2**63)], [-1, 5]])[::-1, ::-1],
        torch.tensor([[5, 2**64 - 1], [2**63, 7]], dtype=torch.uint64),
        torch.tensor([[5, -(2**63)], [-1, 7]]).T,
        [torch.tensor([5, -1], dtype=torch.int8), [torch.tensor(-(2**63)), 7]],
    ],
)
def test_any_integer_container_gives_the_same_noise(keys):
    expected = sample_keyed_gumbel(torch.tensor([[5, -1], [-(2**63), 7]]), 5)
    assert sample_keyed_gumbel(keys, 5).equal(expected)


@pytest.mark.parametrize("batch_shape", [(), (0,), (2, 0), (2, 3)])
def test_shape_follows_the_batch(batch_shape):
    assert sample_keyed_gumbel(make_keys(*batch_shape, 2), 5).shape == (*batch_shape, 5)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"keys": [1.0]}, TypeError, "keys must be integers"),
        ({"keys": torch.ones(2)}, TypeError, "keys must be integers"),
        ({"keys": [True]}, TypeError, "keys must be integers"),
        ({"keys": "secret"}, TypeError, "keys must be integers"),
        ({"keys": [2**64]}, ValueError, "64 bits"),
        ({"keys": [[1, 2], [3]]}, ValueError, "different lengths"),
        ({"keys": np.ma.array([1, 2], mask=[0, 1])}, ValueError, "masked"),
        ({"keys": 7}, ValueError, r"pass \[seed\]"),
        ({"keys": []}, ValueError, "key_length >= 1"),
        ({"num_classes": 0}, ValueError, "num_classes must be at least 1"),
        ({"num_classes": 2.0}, TypeError, "num_classes must be an integer"),
        ({"dtype": torch.int64}, TypeError, "dtype must be"),
    ],
)
def test_invalid_arguments_raise(arguments, error, message):
    with pytest.raises(error, match=message):
        sample_keyed_gumbel(**{"keys": [1], "num_classes": 3} | arguments)


def test_threads_do_not_share_state():
    batches = make_keys(4, 300, 6)
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(sample_keyed_gumbel, batches, [200] * 4))
    assert_close(torch.stack(actual), sample_keyed_gumbel(batches, 200))


class KeyedNoise(torch.nn.Module):
    def forward(self, keys):
        return sample_keyed_gumbel(keys, 7)


def export(module, keys, strict=False):
    rows = [{0: torch.export.Dim("rows")}]
    program = torch.export.export(module, (keys,), dynamic_shapes=rows, strict=strict)
    assert "gumbel_trick" not in str(program.graph)
    return program.module()


def wrap_in_meta_default(module, _):
    def call_in_context(keys):
        with torch.device("meta"):
            return module(keys)

    return call_in_context


EAGER_MODES = {
    "eager": lambda module, _: module,
    "inference": lambda module, _: torch.inference_mode()(module),
    "meta_default": wrap_in_meta_default,
    "vmap": lambda module, _: torch.vmap(module),
    "nested_vmap": lambda module, _: (
        lambda keys: torch.vmap(torch.vmap(module, 1))(keys.T[None])[0]
    ),
    "symbolic_trace": lambda module, _: torch.fx.symbolic_trace(module),
}
TRACED_MODES = {
    "compile": lambda module, _: torch.compile(
        module, fullgraph=True, dynamic=True, backend="aot_eager"
    ),
    "export": export,
    "strict_export": lambda module, keys: export(module, keys, strict=True),
    "make_fx": lambda module, keys: make_fx(module, tracing_mode="symbolic")(keys),
}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize(
    "mode",
    [
        *EAGER_MODES,
        *(pytest.param(mode, marks=pytest.mark.slow) for mode in TRACED_MODES),
    ],
)
def test_every_mode_gives_the_eager_cpu_noise(mode, device):
    keys = make_keys(9, 2)
    function = (EAGER_MODES | TRACED_MODES)[mode](KeyedNoise(), keys[:5].to(device))
    for batch in (keys[:5], keys):
        actual = function(batch.to(device))
        assert actual.device.type == device
        assert_close(actual.cpu(), sample_keyed_gumbel(batch, 7), atol=1e-4, rtol=0)


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpointing_recomputes_the_same_gradient(use_reentrant):
    def compute_loss(h):
        noise = sample_keyed_gumbel(make_keys(4, 2), 3)
        return gumbel_softmax(h, noise=noise)[:, 0].sum()

    h = randn(4, 3, requires_grad=True)
    options = {"use_reentrant": use_reentrant, "preserve_rng_state": False}
    checkpoint(compute_loss, h, **options).backward()
    assert_close(h.grad, torch.autograd.grad(compute_loss(h), h)[0])


def test_simulated_accelerator_needs_no_host_read_or_float64():
    keys = make_keys(4, 5)
    with SimulatedAccelerator() as accelerator:
        g = sample_keyed_gumbel(keys.to(DEVICE), 7)
    assert accelerator.host_reads == []
    assert_close(g.cpu_tensor, sample_keyed_gumbel(keys, 7))


@needs_cuda
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_cuda_matches_the_cpu_without_synchronising():
    keys = make_keys(8, 5)
    cuda_keys = keys.cuda()
    torch.cuda.set_sync_debug_mode("error")
    try:
        g = sample_float64(cuda_keys, 50_257)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert_close(g.cpu(), sample_float64(keys, 50_257), atol=1e-9, rtol=0)
