"""A recomputation sees the noise of the forward pass, or raises."""

import contextlib
import math
import operator
import shutil
from functools import partial

import pytest
import torch
from goodness_of_fit import make_generator
from samplers import (
    DIFFERENTIABLE,
    call_seeded,
    ignore_torch_warnings,
    parametrize_samplers,
    randn,
)
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

import gumbel_trick as gt

pytestmark = ignore_torch_warnings
SAMPLERS = DIFFERENTIABLE | {"sigmoid": gt.gumbel_sigmoid}
both_variants = pytest.mark.parametrize("reentrant", [False, True])
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


def compute_gradient(wrap, block, row_count=8):
    logits = randn(row_count, 10).requires_grad_()
    call_seeded(wrap, block, logits).backward(randn(row_count, 10, seed=2))
    return logits.grad


@pytest.mark.slow
@needs_compiler
def test_inductor_recomputes_the_returned_samples():
    def block(h):
        z = gt.gumbel_rao(h.flip(0), draws=2)  # It draws less without a gradient.
        return gt.gumbel_softmax(h), gt.gumbel_sigmoid(h), z

    logits, upstream = randn(600, 10).requires_grad_(), randn(600, 10, seed=2)
    y, b, _ = checkpoint(torch.compile(block), logits, use_reentrant=True)
    (y + b).backward(upstream)
    expected = y * (upstream - (y * upstream).sum(1, True)) + b * (1 - b) * upstream
    assert_close(logits.grad, expected)


@pytest.mark.slow
@needs_compiler
def test_keyed_noise_survives_an_activation_memory_budget():
    def block(h, keys):
        return gt.gumbel_softmax(h, noise=gt.sample_keyed_gumbel(keys, 10))

    keys = torch.arange(8)[:, None]
    with torch._functorch.config.patch(activation_memory_budget=0.0):
        compiled = partial(torch.compile(block), keys=keys)
        actual = compute_gradient(operator.call, compiled)
    assert_close(actual, compute_gradient(operator.call, partial(block, keys=keys)))


@parametrize_samplers(SAMPLERS)
@pytest.mark.parametrize("row_count", [8, 600])
@pytest.mark.parametrize("mask", [0, -math.inf])
@pytest.mark.parametrize("observed_pass", ["forward", "backward"])
def test_a_dispatch_mode_may_observe_one_pass(sample, row_count, mask, observed_pass):
    def block(h):
        return sample(h + torch.tensor([mask] + [0] * 9)).sin()

    contexts = dict.fromkeys(["forward", "backward"], contextlib.nullcontext())
    contexts[observed_pass] = FlopCounterMode(display=False)
    logits = randn(row_count, 10).requires_grad_()
    with contexts["forward"]:
        y = call_seeded(partial(checkpoint, use_reentrant=False), block, logits)
    with contexts["backward"]:
        y.backward(randn(row_count, 10, seed=2))
    assert_close(logits.grad, compute_gradient(operator.call, block, row_count))


@parametrize_samplers(SAMPLERS)
@both_variants
def test_a_generator_may_be_reseeded_in_the_block_and_used_in_a_hook(sample, reentrant):
    generator = make_generator()

    def block(h):
        generator.manual_seed(3)
        return sample(sample(h, generator=generator), generator=generator).sin()

    def run_with_hook(block, h):
        y = checkpoint(block, h, use_reentrant=reentrant)
        y.register_hook(lambda g: g + 0 * gt.gumbel_softmax(g, generator=generator))
        return y

    expected = compute_gradient(operator.call, block)
    for _ in range(2):
        assert_close(compute_gradient(run_with_hook, block), expected)


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_backward_hook_continues_the_stream_of_a_generator(create_graph):
    generator, draws = make_generator(), []
    logits = randn(8, 10).requires_grad_()
    y = gt.gumbel_softmax(logits, generator=generator)
    y.register_hook(lambda _: draws.append(gt.sample_gumbel(80, generator=generator)))
    torch.autograd.grad(y[:, 0].sum(), logits, create_graph=create_graph)
    assert_close(draws[0], gt.sample_gumbel(160, generator=make_generator())[80:])


@both_variants
@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.no_grad])
@pytest.mark.parametrize("earlier_call_count", [0, 3])
def test_a_stale_generator_is_refused(reentrant, context, earlier_call_count):
    generator = make_generator()

    def block(h):
        with context():
            y = gt.gumbel_softmax(h, generator=generator)
        return (y * h).sin()

    recompute = partial(checkpoint, use_reentrant=reentrant)
    for _ in range(earlier_call_count):  # The stale state is then a known one.
        recompute(block, randn(8, 10).requires_grad_())
    generator.manual_seed(0)
    with pytest.raises(RuntimeError, match="Create it inside the block"):
        compute_gradient(recompute, block)


@both_variants
def test_a_nested_checkpoint_refuses_a_generator_from_the_outer_block(reentrant):
    recompute = partial(checkpoint, use_reentrant=reentrant)

    def block(h):
        sample = partial(gt.gumbel_softmax, generator=make_generator())
        return recompute(sample, h).sin()

    with pytest.raises(RuntimeError, match="Create it inside the block"):
        compute_gradient(recompute, block)
