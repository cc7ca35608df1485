"""Every sampler, in every PyTorch mode, on both sides of every size threshold."""

import math
from functools import cache, partial

import oracle
import pytest
import torch
from samplers import (
    INDICES,
    RAO_DRAWS,
    SAMPLERS,
    call_seeded,
    ignore_torch_warnings,
    randn,
)
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts
from torch.utils.flop_counter import FlopCounterMode

import gumbel_trick as gt
from gumbel_trick._ops.argmax import NUMPY_MIN_CLASSES
from gumbel_trick._ops.rows import BLOCK_NUMEL, LARGE_NUMEL, SIMD_WIDTH

pytestmark = ignore_torch_warnings

# Below this float64 margin, float32 may select another class.
MIN_MARGIN = 1e-4

SMALL_SHAPES = [(LARGE_NUMEL // 4 - 1, 4), (LARGE_NUMEL // 4, 4)]
# One full block, one more row, and several blocks of which the last is partial.
BLOCK_SHAPES = [(BLOCK_NUMEL // 4 + extra, 4) for extra in (0, 1, BLOCK_NUMEL // 4 + 5)]
WIDE_SHAPES = [
    (LARGE_NUMEL // 4, class_count + offset)
    for class_count in (SIMD_WIDTH, NUMPY_MIN_CLASSES)
    for offset in (-1, 0)
]
SHAPES = SMALL_SHAPES + BLOCK_SHAPES + WIDE_SHAPES


class Wrapper(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, logits):
        return self.function(logits)


class Subclass(torch.Tensor):
    pass


def wrap_in_context(make_context):
    def wrap(sample, _):
        def run(logits):
            with make_context():
                return sample(logits)

        return run

    return wrap


def wrap_in_checkpoint(**options):
    # Reentrant checkpointing rejects a block with no differentiable output.
    return lambda sample, _: (
        lambda h: checkpoint(lambda x: (sample(x), x.sum()), h, **options)[0]
    )


def wrap_in_vjp(sample, _):
    class Transformed(torch.autograd.Function):
        @staticmethod
        def forward(ctx, logits):
            with torch.enable_grad():
                y, ctx.pull_back = torch.func.vjp(sample, logits.detach())
            return y

        @staticmethod
        def backward(ctx, grad):
            return ctx.pull_back(grad)

    return Transformed.apply


def wrap_in_forward_mode(sample, _):
    def run(logits):
        with forward_ad.dual_level():
            dual = forward_ad.make_dual(logits, torch.ones_like(logits))
            return forward_ad.unpack_dual(sample(dual)).primal

    return run


def wrap_in_subclass(sample, _):
    def run(logits):
        result = sample(logits.as_subclass(Subclass))
        assert type(result) is Subclass
        return result.as_subclass(torch.Tensor)

    return run


def export(sample, logits, strict):
    return export_with_dynamic_rows(sample, logits.shape[1], strict)


@cache
def export_with_dynamic_rows(sample, class_count, strict):
    example = (randn(5, class_count),)
    rows = [{0: torch.export.Dim("rows")}]
    program = torch.export.export(
        Wrapper(sample), example, dynamic_shapes=rows, strict=strict
    )
    return check_only_aten(program.module())


def check_only_aten(module):
    assert "gumbel_trick" not in str(module.graph)
    return module


def compile_with_marked_rows(mark):
    def wrap(sample, _):
        def run(logits):
            mark(logits)
            return torch.compile(sample, fullgraph=True, backend="aot_eager")(logits)

        return run

    return wrap


def keep_every_operation():
    return create_selective_checkpoint_contexts(lambda *_, **__: True)


EAGER_MODES = {
    "eager": lambda sample, _: sample,
    "no_grad": wrap_in_context(torch.no_grad),
    "inference": wrap_in_context(torch.inference_mode),
    "bfloat16_autocast": wrap_in_context(partial(torch.autocast, "cpu")),
    "float16_autocast": wrap_in_context(partial(torch.autocast, "cpu", torch.half)),
    "dispatch_mode": wrap_in_context(partial(FlopCounterMode, display=False)),
    "function_mode": wrap_in_context(partial(torch.device, "meta")),
    "subclass": wrap_in_subclass,
    "vmap": lambda sample, _: (
        lambda h: torch.vmap(sample, randomness="same")(h[None])[0]
    ),
    "vjp": wrap_in_vjp,
    "forward_mode": wrap_in_forward_mode,
    "checkpoint": wrap_in_checkpoint(use_reentrant=False),
    "reentrant_checkpoint": wrap_in_checkpoint(use_reentrant=True),
    "selective_checkpoint": wrap_in_checkpoint(
        use_reentrant=False, context_fn=keep_every_operation
    ),
    "symbolic_trace": lambda sample, _: torch.fx.symbolic_trace(Wrapper(sample)),
}
COMPILED_MODES = {
    "compile": compile_with_marked_rows(lambda h: None),
    "dynamic": compile_with_marked_rows(
        lambda h: torch._dynamo.mark_dynamic(h, 0, min=2, max=10**6)
    ),
    "unbacked": compile_with_marked_rows(
        lambda h: torch._dynamo.decorators.mark_unbacked(h, 0)
    ),
}
EXPORTED_MODES = {
    "export": partial(export, strict=False),
    "strict_export": partial(export, strict=True),
    "make_fx": lambda sample, h: check_only_aten(make_fx(sample)(h)),
}
MODES = EAGER_MODES | COMPILED_MODES | EXPORTED_MODES
NAN_MODES = {"float16_autocast", *COMPILED_MODES, *EXPORTED_MODES}


@pytest.fixture(autouse=True)
def _reset_compiler():
    yield
    torch.compiler.reset()


def list_cases():
    """Yield (sampler, mode, shapes). A mode's sizes share one compilation or export."""
    for name in SAMPLERS:
        for mode in MODES:
            if mode == "vjp" and name in INDICES:
                continue
            if mode in EAGER_MODES:
                yield pytest.param(name, mode, SMALL_SHAPES, id=f"{name}-{mode}-small")
            shapes = BLOCK_SHAPES + WIDE_SHAPES if mode in EAGER_MODES else SMALL_SHAPES
            if mode in ("dynamic", "unbacked"):
                shapes = SMALL_SHAPES + BLOCK_SHAPES
            yield pytest.param(
                name, mode, shapes, id=f"{name}-{mode}", marks=pytest.mark.slow
            )


def make_logits(shape, name):
    """Return logits with masks, a large row and, where it is valid, a padding row."""
    logits = randn(*shape)
    logits[0, 0], logits[1, 1] = -math.inf, -1e9
    logits[2] += 1e4
    if name not in INDICES:
        logits[3] = -1e9
    return logits


def make_output_gradient(y):
    return (torch.arange(y.numel()).remainder(7).view_as(y) / 7).to(y.dtype)


def run_with_backward(function, logits):
    """Return the result and its gradient, or None if it has no gradient."""
    leaf = logits.clone().requires_grad_()
    y = call_seeded(function, leaf)
    if not y.requires_grad:
        return y, None
    y.backward(make_output_gradient(y))
    return y.detach(), leaf.grad


def draw_gumbel_noise(h):
    return (gt.sample_gumbel(h.shape),)


def draw_logistic_noise(h):
    return gt.sample_gumbel(h.shape), gt.sample_gumbel(h.shape)


def draw_conditional_noise(h):
    if torch.compiler.is_compiling():
        g = gt.sample_gumbel((1 + RAO_DRAWS, *h.shape))
        return g[0], g[1:]
    return gt.sample_gumbel(h.shape), gt.sample_gumbel((RAO_DRAWS, *h.shape))


NOISE_FUNCTIONS = {
    "gumbel": draw_gumbel_noise,
    "logistic": draw_logistic_noise,
    "conditional": draw_conditional_noise,
}


@cache
def draw_noise(kind, mode, shape):
    """Return the draws that a sampler makes in `mode`, under `call_seeded`."""
    logits = torch.zeros(shape)
    return call_seeded(MODES[mode](NOISE_FUNCTIONS[kind], logits), logits)


@cache
def compute_eager_reference(name, shape):
    return compute_reference(name, "eager", shape)


def compute_reference(name, mode, shape):
    """Return the oracle's value and gradient, and a mask of the rows to compare."""
    sampler = SAMPLERS[name]
    value, gradient, margin = oracle.evaluate_formula(
        sampler.formula,
        make_logits(shape, name),
        draw_noise(sampler.noise, mode, shape),
        make_output_gradient,
    )
    is_near_tie = margin < MIN_MARGIN
    assert is_near_tie.double().mean() < 0.01
    assert not is_near_tie[:4].any(), (
        "the rows that `make_logits` edits must be compared"
    )
    assert not value.isnan().any()
    if gradient is None:
        return value, None, ~is_near_tie
    assert gradient.isfinite().all()
    return value.float(), gradient.float(), ~is_near_tie


def assert_matches_oracle(sample, name, mode, shape):
    expected, expected_grad, rows = (
        compute_eager_reference(name, shape)
        if mode in EAGER_MODES
        else compute_reference(name, mode, shape)
    )
    logits = make_logits(shape, name)
    actual, actual_grad = run_with_backward(MODES[mode](sample, logits), logits)
    assert not actual.isnan().any()
    assert_close(
        actual[rows], expected[rows], atol=1e-5, rtol=1e-4, msg="value: {}".format
    )
    # `make_fx` drops `detach`, so only its values are meaningful.
    if expected_grad is not None and mode not in ("no_grad", "inference", "make_fx"):
        assert actual_grad.isfinite().all()
        assert_close(
            actual_grad[rows],
            expected_grad[rows],
            atol=1e-4,
            rtol=1e-4,
            msg="gradient: {}".format,
        )


@pytest.mark.parametrize(("name", "mode", "shapes"), list(list_cases()))
def test_value_and_gradient_equal_the_oracle(name, mode, shapes):
    for shape in shapes:
        assert_matches_oracle(SAMPLERS[name].sample, name, mode, shape)


@pytest.mark.parametrize(
    ("name", "wrong_sample", "mismatch"),
    [
        ("soft", lambda h: gt.gumbel_softmax(h, 0.501), "value"),
        ("max", lambda h: gt.gumbel_max(h * 1.05), "value"),
        ("indices", lambda h: gt.gumbel_top_k(h, 2).flip(-1), "value"),
        ("top", lambda h: 2 * gt.gumbel_softmax(h, 0.5), "value"),
        ("hard_sigmoid", lambda h: gt.gumbel_sigmoid(h, 0.501, True), "gradient"),
        ("hard", lambda h: gt.gumbel_softmax(h, 0.501, True), "gradient"),
        ("rao", lambda h: gt.gumbel_softmax(h, 0.5, True), "gradient"),
        ("reinmax", lambda h: gt.reinmax(h, 1.0), "gradient"),
    ],
)
def test_the_oracle_rejects_a_wrong_sampler(name, wrong_sample, mismatch):
    for shape in SMALL_SHAPES:
        with pytest.raises(AssertionError, match=f"^{mismatch}: Tensor-likes are not"):
            assert_matches_oracle(wrong_sample, name, "eager", shape)


@pytest.mark.parametrize(
    "mode",
    [
        pytest.param(mode, marks=() if mode in EAGER_MODES else pytest.mark.slow)
        for mode in (
            "eager",
            "no_grad",
            "float16_autocast",
            "vmap",
            "compile",
            "export",
        )
    ],
)
@pytest.mark.parametrize("name", SAMPLERS)
def test_an_invalid_row_never_gives_a_plausible_sample(name, mode):
    inf, nan = math.inf, math.nan
    rows = [[0, nan, -inf, 1], [0, inf, -1e9, 1], [-inf] * 4]
    if "sigmoid" in name:
        rows = [[nan] * 4]
    elif SAMPLERS[name].k > 1:
        rows.append([0, -inf, -1e9, -inf])
    if name in INDICES:
        rows.append([-1e9] * 4)
    for shape in SMALL_SHAPES:
        valid = randn(*shape)
        function = MODES[mode](SAMPLERS[name].sample, valid)
        expected, _ = run_with_backward(function, valid)
        for row in rows:
            logits = valid.index_put((torch.tensor(5),), torch.tensor(row))
            if name in INDICES or mode not in NAN_MODES:
                error = ValueError if mode in EAGER_MODES else RuntimeError
                with pytest.raises(error, match=r"(row|entry) .*of logits"):
                    run_with_backward(function, logits)
                continue
            actual, grad = run_with_backward(function, logits)
            others = torch.arange(len(logits)) != 5
            assert actual[5].isnan().all()
            assert grad[5].isnan().all()
            assert_close(actual[others], expected[others], atol=1e-5, rtol=1e-4)
            assert grad[others].isfinite().all()


@pytest.mark.parametrize("name", sorted(SAMPLERS.keys() - INDICES.keys()))
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
@pytest.mark.parametrize(
    "mutate",
    [
        pytest.param(lambda h, y: y.detach_(), id="detach_"),
        pytest.param(lambda h, y: y.detach().resize_(2 * y.numel()), id="resize_"),
        pytest.param(lambda h, y: y.mul_(2).sum().backward(), id="mul_result"),
        pytest.param(lambda h, y: (h.mul_(2), y.sum().backward()), id="mul_logits"),
    ],
)
@pytest.mark.slow
def test_in_place_operations_behave_alike_at_every_size(name, dtype, mutate):
    def get_outcome(shape):
        logits = randn(*shape).to(dtype).requires_grad_().clone()
        try:
            mutate(logits, SAMPLERS[name].sample(logits))
        except RuntimeError as error:
            return str(error)[:40]
        return None

    assert len({get_outcome(shape) for shape in SHAPES}) == 1
