"""`gumbel_softmax` beside the best of its peers in torch: time and memory."""

import functools
import math
import multiprocessing
import resource
import sys
from collections.abc import Callable
from statistics import geometric_mean

import torch
from torch import Tensor
from torch.distributions import RelaxedOneHotCategorical
from torch.nn import functional

from benchmarks.timing import (
    Call,
    format_duration,
    format_ratios,
    make_backward_call,
    make_forward_call,
    print_row,
    print_table_header,
    print_versions,
    time_interleaved,
)
from gumbel_trick import GumbelSoftmax, gumbel_softmax

type Sampler = Callable[..., Tensor]

TAU = 0.5
MODES = ["soft", "hard", "soft + backward", "hard + backward"]
# The speed claim covers 200,000 to 3 million elements. Fixed costs weigh most at first.
SHAPES = [(math.ceil(2e5 / k), k) for k in (2, 10, 17, 700)]
SHAPES += [(20_000, 28), (300_000, 3), (4096, 320), (59, 50_257)]
SECONDS = 0.7


def make_call(sample: Sampler, mode: str, h: Tensor, dim: int = -1) -> Call:
    draw = functools.partial(sample, tau=TAU, hard="hard" in mode, dim=dim)
    return (make_backward_call if "backward" in mode else make_forward_call)(draw, h)


def make_rsample_call(mode: str, h: Tensor) -> Call:
    """Call `rsample`. With no backward pass, its distribution is built in advance."""
    build = functools.partial(
        RelaxedOneHotCategorical, torch.tensor(TAU), validate_args=False
    )

    def draw(distribution: RelaxedOneHotCategorical) -> Tensor:
        y = distribution.rsample()
        if "hard" not in mode:
            return y
        z = torch.zeros_like(y).scatter_(-1, y.max(-1, keepdim=True).indices, 1.0)
        return z + (y - y.detach()) if y.requires_grad else z

    if "backward" in mode:
        return make_backward_call(lambda logits: draw(build(logits=logits)), h)
    return functools.partial(draw, build(logits=h))


def measure_against_peers(h: Tensor) -> tuple[float, list[float]]:
    """Return our soft time, and speedups for each mode, eager torch and compiled."""
    torch.compiler.reset()
    samplers = [gumbel_softmax, functional.gumbel_softmax]
    samplers += [torch.compile(sample, dynamic=False) for sample in samplers]
    times = [
        time_interleaved(
            [*(make_call(f, mode, h) for f in samplers), make_rsample_call(mode, h)],
            SECONDS,
        )
        for mode in MODES
    ]
    best = [
        min(eager, compiled, rsample) / ours
        for ours, eager, _, compiled, rsample in times
    ]
    over_eager = geometric_mean(row[1] / row[0] for row in times)
    both_compiled = min(row[3] / row[2] for row in times)
    return times[0][0], [*best, over_eager, both_compiled]


def print_peer_table() -> None:
    columns = "our time, soft", *MODES, "over eager", "both compiled"
    print_table_header("Beside the best peer, one thread", "shape", *columns)
    rows = []
    for shape in SHAPES:
        seconds, speedups = measure_against_peers(torch.randn(shape))
        print_row(shape, format_duration(seconds), *format_ratios(speedups))
        rows.append(speedups)
    means = [geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row("geometric mean", "", *format_ratios(means))
    print(f"\nOver all four modes: {geometric_mean(means[:4]):.2f}× the best peer.")


def print_against_torch(
    label: str, h: Tensor, dim: int = -1, sample: Sampler = gumbel_softmax
) -> None:
    pair = sample, functional.gumbel_softmax
    times = [
        time_interleaved([make_call(f, mode, h, dim) for f in pair], SECONDS / 2)
        for mode in MODES
    ]
    speedups = [theirs / ours for ours, theirs in times]
    print_row(label, format_duration(times[0][0]), *format_ratios(speedups))


def make_layer_sampler(**settings: float) -> Sampler:
    layers = [GumbelSoftmax(TAU, hard, **settings) for hard in (False, True)]
    return lambda h, hard, **_: layers[hard](h)


def print_other_inputs_table(thread_count: int) -> None:
    title = "Other inputs, beside eager F.gumbel_softmax"
    print_table_header(title, "input", "our time, soft", *MODES)
    for shape in [(10, 3), (256, 20), (128, 30, 10), (1, 200_000), (8192, 1024)]:
        print_against_torch(str(shape), torch.randn(shape))
    print_against_torch("(12, 90000), dim=0", torch.randn(12, 90_000), 0)
    print_against_torch("(8, 21, 64, 64), dim=1", torch.randn(8, 21, 64, 64), 1)
    h = torch.randn(900, 1100)
    print_against_torch("(1100, 900), transposed", h.T)
    for x in (torch.randn(10, 3), torch.randn(4000, 25), h):
        masked = x.where(x >= x.mean(-1, True), -1e9)
        print_against_torch(f"{tuple(x.shape)}, half masked", masked)
    for dtype in ("float64", "bfloat16"):
        print_against_torch(f"(900, 1100), {dtype}", h.to(getattr(torch, dtype)))
    for name, settings in [
        ("annealed", {"final_tau": 0.1, "anneal_steps": 10}),
        ("learned", {"learn_tau": True}),
    ]:
        layer = make_layer_sampler(**settings)
        print_against_torch(f"(900, 1100), layer, {name}", h, sample=layer)
    torch.set_num_threads(thread_count)
    print_against_torch(f"(900, 1100), {thread_count} threads", h)


def measure_peak_megabytes(is_ours: bool, mode: str, shape: tuple[int, ...]) -> float:
    """Return how far one call raises the peak resident memory of a new process."""
    torch.set_num_threads(1)
    sample = gumbel_softmax if is_ours else functional.gumbel_softmax
    # A small call first, so that loading the code is not counted.
    make_call(sample, mode, torch.randn(math.ceil(20_000 / shape[-1]), shape[-1]))()
    h, upstream = torch.randn(shape), torch.randn(shape)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    y = sample(h.requires_grad_("backward" in mode), TAU, "hard" in mode)
    if y.requires_grad:
        y.backward(upstream)
    rss_increase = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return rss_increase / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def print_memory_table() -> None:
    print_table_header("Peak memory in MB, ours / torch's", "shape", *MODES)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["gumbel_trick"])
    with context.Pool(1, maxtasksperchild=1) as pool:
        for shape in [(100_000, 3), (1_000_000, 3), (1638, 1024), (16_380, 1024)]:
            cells = [
                " / ".join(
                    f"{pool.apply(measure_peak_megabytes, (is_ours, mode, shape)):.1f}"
                    for is_ours in (True, False)
                )
                for mode in MODES
            ]
            print_row(shape, *cells)


def main() -> None:
    print_versions()
    torch.manual_seed(0)
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    print_peer_table()
    print_other_inputs_table(thread_count)
    print_memory_table()


if __name__ == "__main__":
    main()
