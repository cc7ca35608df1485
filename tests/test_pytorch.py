"""The samplers under PyTorch's transforms, compiler and other modes."""

import math
import operator
import shutil
import warnings
from functools import partial

import numpy as np
import pytest
import torch
from goodness_of_fit import P, make_generator, passes_chi_square_test
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from samplers import (
    ALL,
    DIFFERENTIABLE,
    RELAXED,
    call_seeded,
    call_seeded_as_compiled,
    compute_gradients,
    ignore_torch_warnings,
    parametrize_samplers,
    randn,
)
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

import gumbel_trick as gt

sizes = pytest.mark.parametrize("row_count", [7, 6000])
pytestmark = ignore_torch_warnings


@pytest.fixture(autouse=True)
def _fork_random_state():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield
    torch.compiler.reset()


@parametrize_samplers(ALL)
@sizes
def test_vmap(sample, row_count):
    logits = P.log().expand(4, row_count, 3)
    same = call_seeded(torch.vmap(sample, randomness="same"), logits)
    assert_close(same, call_seeded(sample, logits[0]).expand_as(same))
    with pytest.raises(RuntimeError, match="randomness"):
        torch.vmap(sample)(logits)
    different = torch.vmap(sample, randomness="different")(logits)
    assert not torch.equal(different[0], different[1])
    assert passes_chi_square_test(
        different.argmax(-1) if different.ndim == 3 else different, P
    )


@parametrize_samplers(DIFFERENTIABLE)
@sizes
def test_gradients_pass_through_vmap(sample, row_count):
    logits = randn(1, row_count, 3).requires_grad_()
    mapped = call_seeded(torch.vmap(sample, randomness="same"), logits)
    assert_close(
        compute_gradients(mapped, logits),
        compute_gradients(call_seeded(sample, logits), logits),
    )


def test_vmap_still_checks_values():
    logits = torch.tensor([[0, 1], [0, math.nan]])
    with pytest.raises(ValueError, match="row 1 of logits holds NaN"):
        torch.vmap(gt.gumbel_softmax, randomness="different")(logits)


@parametrize_samplers(DIFFERENTIABLE)
@sizes
def test_func_grad_equals_autograd(sample, row_count):
    inputs = randn(row_count, 3).double(), torch.tensor(0.7).double()
    weights = randn(row_count, 3, seed=2)
    loss = torch.func.grad(lambda *a: (sample(*a) * weights).sum(), argnums=(0, 1))
    actual = call_seeded(loss, *inputs)
    inputs = [x.requires_grad_() for x in inputs]
    assert_close(actual, compute_gradients(call_seeded(sample, *inputs), *inputs))


@parametrize_samplers(RELAXED)
@pytest.mark.parametrize("row_count", [3, 4200])
@pytest.mark.slow
def test_gradcheck_and_double_backward(sample, row_count):
    inputs = randn(row_count, 4).double(), 0.5 + randn(row_count, 1).double().abs()
    inputs = [x.requires_grad_() for x in inputs]

    def draw(logits, tau):
        logits = logits + torch.tensor([0, 0, -math.inf, 0])
        return sample(logits, tau, generator=make_generator())

    assert torch.autograd.gradcheck(
        draw, inputs, fast_mode=row_count > 3, check_forward_ad=True
    )
    assert torch.autograd.gradgradcheck(draw, inputs, fast_mode=row_count > 3)


@parametrize_samplers(DIFFERENTIABLE)
@pytest.mark.slow
def test_double_backward_in_blocks_equals_the_plain_formula(sample):
    logits = randn(140_000 if sample is not gt.gumbel_rao else 14_000, 3).double()

    def loss(h):
        return (sample(h) * torch.arange(3)).square().sum()

    expected = call_seeded(
        torch.func.grad(lambda h: torch.func.grad(loss)(h).square().sum()), logits
    )
    logits.requires_grad_()
    (gradient,) = torch.autograd.grad(
        call_seeded(loss, logits), logits, create_graph=True
    )
    assert_close(torch.autograd.grad(gradient.square().sum(), logits)[0], expected)


@sizes
def test_forward_mode_passes_a_hard_sample(row_count):
    with forward_ad.dual_level():
        logits = forward_ad.make_dual(randn(row_count, 3), randn(row_count, 3, seed=2))
        soft, hard = (
            call_seeded(gt.gumbel_softmax, logits, 0.5, h) for h in (False, True)
        )
        assert_close(*(forward_ad.unpack_dual(y).tangent for y in (soft, hard)))


@pytest.mark.parametrize("row_count", [7, 2000, 140_000])
def test_batched_gradients(row_count):
    logits, weights = randn(row_count, 3).requires_grad_(), randn(2, row_count, 3)
    y = gt.gumbel_softmax(logits, 0.5)
    (both,) = torch.autograd.grad(y, logits, weights, True, is_grads_batched=True)
    assert_close(both[1], torch.autograd.grad(y, logits, weights[1])[0])


@parametrize_samplers(DIFFERENTIABLE)
@sizes
@pytest.mark.slow
def test_compiles_as_one_graph(sample, row_count):
    logits = randn(row_count, 4) + torch.tensor([0, 0, -1e9, 0])
    inputs = logits.requires_grad_(), torch.tensor(0.7, requires_grad=True)
    compiled = torch.compile(
        sample, fullgraph=True, backend="aot_eager", dynamic=row_count > 7
    )
    if sample is gt.gumbel_rao:  # Once traced, it takes all its noise from one draw.
        sample = torch.compile(sample, backend="eager")
    actual, expected = (call_seeded_as_compiled(f, *inputs) for f in (compiled, sample))
    assert_close(actual, expected)
    assert_close(
        compute_gradients(actual, *inputs),
        compute_gradients(expected, *inputs),
        atol=1e-4,
        rtol=1e-3,
    )


@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs g++")
@pytest.mark.slow
def test_the_default_compiler_keeps_the_distribution_as_shapes_and_tau_change():
    compiled = torch.compile(gt.gumbel_softmax, fullgraph=True)
    for row_count, tau in [(1000, 0.5), (30_000, 0.7), (20_000, 0.9)]:
        logits = P.log().repeat(row_count, 1)
        z = compiled(logits, tau, hard=True)
        assert passes_chi_square_test(z.argmax(1), P)
        assert not torch.equal(z, compiled(logits, tau, hard=True))


@pytest.mark.parametrize(
    "function",
    [
        gt.gumbel_max,
        gt.gumbel_sigmoid,
        gt.gumbel_softmax_sampling,
        gt.gumbel_cdf,
        gt.gumbel_pdf,
        gt.categorical_kl,
        lambda h: gt.inverse_gumbel_cdf(h.sigmoid()),
        lambda h: gt.sample_gumbel(h.shape, 1.0, 2.0, device=h.device),
        lambda h: gt.gumbel_top_k(h, 2),
        lambda h: gt.categorical_kl(h, h[0]),
        lambda h: gt.log_concrete_log_prob(h.log_softmax(-1), h[0], 0.5),
    ],
)
@pytest.mark.slow
def test_the_other_functions_in_every_mode(function):
    logits = randn(5, 3)
    expected = call_seeded(function, logits)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert_close(*(call_seeded_as_compiled(f, logits) for f in (compiled, function)))
    assert_close(
        call_seeded(torch.vmap(function, randomness="same"), logits[None])[0], expected
    )
    on_meta = function(logits.to("meta"))
    assert (on_meta.device.type, on_meta.shape) == ("meta", expected.shape)


@pytest.mark.parametrize(
    "function",
    [
        gt.gumbel_softmax,
        gt.gumbel_sigmoid,
        lambda h, tau: gt.gumbel_softmax_sampling(h, 0, tau),
        lambda h, tau: gt.gumbel_log_pdf(h, 0, tau),
        lambda h, tau: gt.sample_gumbel(h.shape, 0, tau),
        lambda h, tau: gt.categorical_kl(h * tau, [0, 1, 2]),
        lambda h, tau: gt.log_concrete_log_prob(h.log_softmax(-1), h[0], tau),
    ],
)
@pytest.mark.parametrize("number", [float, np.float64])
@pytest.mark.slow
def test_a_compiled_call_follows_a_changing_batch_and_tau(function, number):
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    for step in range(11):  # Past the compiler's limit on recompilations.
        inputs = randn(5 + step, 3), number(0.9 ** (step + 1))
        actual, expected = (
            call_seeded_as_compiled(f, *inputs) for f in (compiled, function)
        )
        assert_close(actual, expected, check_dtype=False, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
def test_export_with_a_dynamic_batch():
    shapes = [{0: torch.export.Dim("rows")}]
    layer = gt.GumbelSoftmax(hard=True)
    program = torch.export.export(layer, (randn(5, 3),), dynamic_shapes=shapes)
    assert passes_chi_square_test(
        program.module()(P.log().float().repeat(20_000, 1)).argmax(1), P
    )


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@sizes
def test_the_tracer_of_onnx_export_does_not_freeze_the_noise(row_count):
    graph, _ = torch.jit._get_trace_graph(gt.GumbelSoftmax(), randn(row_count, 3))
    draw = graph.findNode("aten::randint")
    assert draw is not None
    assert draw.output().type().sizes() == [row_count, 3]


@parametrize_samplers(DIFFERENTIABLE)
@sizes
def test_meta_device(sample, row_count):
    logits = torch.empty(
        row_count, 3, device="meta", dtype=torch.half, requires_grad=True
    )
    y = sample(logits, torch.tensor(0.5))
    for result in (y, *compute_gradients(y, logits)):
        assert (result.is_meta, result.shape, result.dtype) == (
            True,
            (row_count, 3),
            torch.half,
        )


@parametrize_samplers(DIFFERENTIABLE | {"sigmoid": gt.gumbel_sigmoid})
@sizes
@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_replays_later_draws_and_guards_a_generator(
    sample, row_count, reentrant
):
    def compute_gradient(get_generator, wrap):
        def block(h):
            y = sample(2 * h, generator=get_generator())
            return torch.dropout(y, 0.5, train=True).sin()

        logits = randn(row_count, 3).requires_grad_()
        call_seeded(wrap, block, logits).backward(randn(row_count, 3, seed=2))
        return logits.grad

    recompute = partial(checkpoint, use_reentrant=reentrant)
    for get_generator in (lambda: None, make_generator):
        expected = compute_gradient(get_generator, operator.call)
        assert_close(compute_gradient(get_generator, recompute), expected)
    outside = make_generator()
    with pytest.raises(RuntimeError, match="Create it inside the block"):
        compute_gradient(lambda: outside, recompute)


@pytest.mark.parametrize("hard", [False, True])
def test_grad_scaler_skips_a_step_whose_logits_overflow(hard):
    network, scaler = torch.nn.Linear(4, 3), torch.amp.GradScaler("cpu", 2.0)
    optimizer = torch.optim.SGD(network.parameters(), 0.1)
    for scale, is_skipped in [(1e6, True), (1.0, False)]:
        before = network.weight.clone()
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.float16):
            y = gt.gumbel_softmax(network(scale * randn(8, 4)), hard=hard)
        scaler.scale(y[:, 0].sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        assert torch.equal(network.weight, before) == is_skipped


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs g++")
def test_the_default_compiler_keeps_the_policy_on_invalid_rows():
    def sample(h):
        return (
            gt.gumbel_softmax(h, hard=True),
            gt.relaxed_top_k(h, 2),
            gt.gumbel_max(h[:2]),
        )

    compiled = torch.compile(sample, fullgraph=True)
    rows = [[0, 1, 2], [0, -1e9, 0], [-1e9] * 3, [0, math.inf, 0], [-math.inf] * 3]
    logits = torch.tensor(rows, requires_grad=True)
    for y in compiled(logits)[:2]:
        (gradient,) = torch.autograd.grad(y, logits, randn(5, 3), retain_graph=True)
        assert all(
            x[:3].isfinite().all() and x[3:].isnan().all() for x in (y, gradient)
        )
    with pytest.raises(RuntimeError, match="holds NaN"):
        compiled(torch.full((5, 3), math.nan, requires_grad=True))


@pytest.mark.slow
@sizes
def test_compiled_calls_draw_independent_noise(row_count):
    def sample_twice(h):
        batched = torch.vmap(gt.gumbel_max, randomness="different")(h.expand(2, -1, -1))
        return gt.gumbel_softmax(h), gt.gumbel_softmax(h), *batched

    compiled = torch.compile(sample_twice, fullgraph=True, backend="aot_eager")
    first, second, third, fourth = compiled(randn(row_count, 9).requires_grad_())
    assert not torch.equal(first, second)
    assert not torch.equal(third, fourth)


@pytest.mark.slow
@pytest.mark.parametrize("reentrant", [False, True])
def test_a_compiled_checkpoint_replays_the_noise(reentrant):
    def block(h):
        return checkpoint(gt.gumbel_softmax, h, use_reentrant=reentrant)

    logits, upstream = randn(6000, 3).requires_grad_(), randn(6000, 3, seed=2)
    y = torch.compile(block, fullgraph=True, backend="aot_eager")(logits)
    y.backward(upstream)
    assert_close(logits.grad, y * (upstream - (y * upstream).sum(1, keepdim=True)))


@pytest.mark.slow
@sizes
def test_a_compiled_call_accepts_a_generator(row_count):
    logits = randn(row_count, 3)
    compiled = torch.compile(gt.gumbel_softmax, backend="aot_eager")
    generators = make_generator(), make_generator()
    for _ in range(2):
        expected = gt.gumbel_softmax(logits, generator=generators[0])
        assert_close(compiled(logits, generator=generators[1]), expected)


@parametrize_samplers(ALL | {"sigmoid": gt.gumbel_sigmoid, "kl": gt.categorical_kl})
@sizes
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_fake_tensors_need_no_values(sample, row_count, device):
    """Reading a value raises here, so this also shows that no call synchronises."""
    expected = sample(torch.zeros(row_count, 3))
    with FakeTensorMode():
        actual = sample(torch.empty(row_count, 3, device=device))
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("hard", [False, True])
def test_onnx_export_gives_finite_samples_for_extreme_uniforms(hard):
    class RandomUniformLike(OpRun):
        def _run(self, x, **_):  # Rounding to float32 can give 1.
            return (np.resize(np.float32([1, 0, 0.5]), x.shape),)

    class RandomUniform(OpRun):
        def _run(self, shape, **_):
            return (np.resize(np.float32([1, 0, 0.5]), shape),)

    logits = randn(100, 50)
    model = torch.nn.Sequential(gt.GumbelSoftmax(hard=hard)).train(not hard)
    with warnings.catch_warnings(action="ignore"):
        proto = torch.onnx.export(model, (logits,), verbose=False).model_proto
    for operators in ([], [RandomUniform, RandomUniformLike]):
        evaluator = ReferenceEvaluator(proto, new_ops=operators)
        (y,) = evaluator.run(None, {proto.graph.input[0].name: logits.numpy()})
        assert_close(torch.from_numpy(y).sum(1), torch.ones(100))
        assert not operators or ((y.argmax(1) + 50 * np.arange(100)) % 3 == 1).all()


@pytest.mark.slow
def test_onnx_export_gives_an_invalid_row_no_valid_index():
    class Model(torch.nn.Module):
        def forward(self, h):
            return gt.gumbel_max(h), gt.gumbel_top_k(h, 2)

    rows = [[0, 1, -1e9], [0, math.nan, 1], [0, math.inf, 1], [-1e9] * 3]
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(Model().eval(), (randn(4, 3),), verbose=False)
        evaluator = ReferenceEvaluator(program.model_proto)
        for indices in evaluator.run(None, {"h": np.float32(rows)}):
            assert (indices[0] < 2).all()
            assert (indices[1:] == 3).all()


@sizes
@pytest.mark.parametrize("hard", [False, True])
def test_selective_checkpointing_may_keep_every_step_on_given_noise(row_count, hard):
    logits, noise = randn(row_count, 3).requires_grad_(), randn(row_count, 3, seed=3)

    def block(h):
        return gt.gumbel_softmax(h, 0.5, hard, noise=noise).sin().sum()

    def keep_all():
        return create_selective_checkpoint_contexts(lambda *_, **__: True)

    kept = checkpoint(block, logits, use_reentrant=False, context_fn=keep_all)
    assert_close(*(torch.autograd.grad(y, logits) for y in (kept, block(logits))))
