"""Each wrapper of a private torch call, so that a new release fails here first."""

import contextlib

import pytest
import torch
from samplers import ignore_torch_warnings, randn
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

from gumbel_trick import _compat as compat

pytestmark = ignore_torch_warnings


def run_in(make_context):
    def run(function, x):
        with make_context():
            function(x)

    return run


# How to run a function, then (is_plain_eager, is_exporting, is_transformed, readable).
MODES = {
    "eager": (run_in(contextlib.nullcontext), (True, False, False, True)),
    "device": (run_in(lambda: torch.device("cpu")), (True, False, False, True)),
    "dispatch": (
        run_in(lambda: FlopCounterMode(display=False)),
        (True, False, False, True),
    ),
    "forward": (run_in(forward_ad.dual_level), (False, False, False, True)),
    "fake": (
        run_in(lambda: FakeTensorMode(allow_non_fake_inputs=True)),
        (False, False, False, False),
    ),
    "vmap": (lambda f, x: torch.vmap(f)(x), (False, False, True, True)),
    "jit": (torch.jit._get_trace_graph, (False, True, False, False)),
    "make_fx": (lambda f, x: make_fx(f)(x), (False, True, False, False)),
    "pre_dispatch": (
        lambda f, x: make_fx(f, pre_dispatch=True)(x),
        (False, True, False, False),
    ),
}


@pytest.mark.parametrize(("run", "expected"), MODES.values(), ids=MODES.keys())
def test_mode_queries(run, expected):
    actual = []

    def query(x):
        modes = compat.is_plain_eager(), compat.is_exporting(), compat.is_transformed()
        actual.append((*modes, compat.get_readable(x) is not None))
        return x + 1

    run(query, randn(2, 3))
    assert actual == [expected]


def test_get_readable_returns_the_whole_batch_under_vmap():
    values, seen = randn(2, 3, 4), []

    def read(x):
        seen.append(compat.get_readable(x).tolist())
        return x

    torch.vmap(torch.vmap(read))(values)
    assert seen == [values.tolist()]


def test_tensor_kinds():
    class Subclass(torch.Tensor):
        pass

    x = randn(3).requires_grad_()
    subclass, fake = x.as_subclass(Subclass), FakeTensorMode().from_tensor(x)
    tensors = [x, torch.nn.Parameter(x), subclass, fake]
    assert [compat.is_plain_eager(t) for t in tensors] == [True, True, False, False]
    assert [compat.is_wrapper_subclass(t) for t in tensors] == [False] * 3 + [True]

    assert type(compat.call_as_plain_tensors(torch.neg, [subclass], {})) is torch.Tensor

    y, seen = 2 * x, []
    y.register_hook(lambda grad: seen.append(compat.is_batched_gradient(grad)))
    torch.autograd.grad(y, x, torch.eye(3), is_grads_batched=True)
    assert seen == [True]


@pytest.mark.parametrize("wrap", [lambda f: f, torch.vmap], ids=["eager", "vmap"])
def test_assert_async(wrap):
    check = wrap(lambda x: compat.assert_async(x > 0, "x must be positive") or x)
    check(torch.ones(2))
    with pytest.raises(RuntimeError, match="x must be positive"):
        check(torch.arange(2))


def test_get_version_counts_in_place_changes():
    x = randn(3)
    assert (compat.get_version(x), compat.get_version(x.neg_())) == (0, 1)
    with torch.inference_mode():
        assert compat.get_version(randn(3)) is None


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpoint_queries(reentrant):
    def query(x):
        is_recomputing = compat.get_recomputation_id() is not None
        seen.append((is_recomputing, is_recomputing or compat.may_be_checkpointed()))
        return x.sin()

    x, seen = randn(3).requires_grad_(), []
    x.register_hook(query)
    checkpoint(query, query(x), use_reentrant=reentrant).sum().backward()
    assert seen == [(False, False), (False, True), (True, True), (False, False)]


def test_run_softmax_backward_equals_autograd():
    x, grad = randn(4, 3).requires_grad_(), randn(4, 3, seed=2)
    y = x.softmax(0)
    assert_close(
        compat.run_softmax_backward(grad, y, 0), *torch.autograd.grad(y, x, grad)
    )
