"""Time `gumbel_sinkhorn` beside POT's log-domain Sinkhorn, at equal tolerance.

Both scale the same float32 perturbed logits, in float64, on one thread.
"""

import time
from functools import partial

import numpy as np
import ot
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from benchmarks.timing import (
    format_duration,
    print_row,
    print_table_header,
    print_versions,
    time_interleaved,
)
from gumbel_trick import gumbel_sinkhorn, sample_gumbel
from gumbel_trick._sinkhorn.matrix_scaling import TOLERANCES

TOLERANCE = TOLERANCES["float32"]
CASES = [
    ((1, 8, 8), 1.0),
    ((128, 16, 16), 1.0),
    ((1, 512, 512), 1.0),
    ((1, 8, 8), 0.05),
    ((1, 128, 128), 0.05),
]
# POT is stopped here, so where it has not converged the ratio is a lower bound.
MAX_ITERATION_COUNT = 2000
SINGLE_RUN_SECONDS = 0.2


def run_pot(h: Tensor, g: Tensor, tau: float, iteration_count: int) -> Tensor:
    """Run a fixed number of iterations, with POT's batched solver for a batch."""
    costs = -(h + g).double()
    ones = torch.ones(costs.shape[:2], dtype=torch.float64)
    if len(costs) > 1:
        return ot.batch.bregman_log_projection_batch(
            -costs / tau, ones, ones, max_iter=iteration_count, tol=0
        )["T"]
    return ot.bregman.sinkhorn_log(
        ones[0], ones[0], costs[0], tau, iteration_count, stopThr=0, warn=False
    )[None]


def count_iterations(h: Tensor, g: Tensor, tau: float) -> int:
    """Return how many Sinkhorn iterations bring every sum within `TOLERANCE`.

    POT's own stopping rule uses another norm, and is tested every tenth iteration.
    """
    y = ((h + g).double() / tau).exp().numpy()
    for iteration_count in range(1, MAX_ITERATION_COUNT):
        y /= y.sum(1, keepdims=True)
        y /= y.sum(2, keepdims=True)
        if np.abs(y.sum(1) - 1).max() <= TOLERANCE:
            return iteration_count
    return MAX_ITERATION_COUNT


def measure_error(y: Tensor) -> float:
    sums = torch.cat([y.double().sum(1), y.double().sum(2)])
    return float((sums - 1).abs().max())


def print_case(shape: tuple[int, ...], tau: float) -> None:
    h, g = torch.randn(shape), sample_gumbel(shape)
    iteration_count = count_iterations(h, g, tau)
    sample = partial(gumbel_sinkhorn, h, tau, noise=g)
    peer = partial(run_pot, h, g, tau, iteration_count)
    start = time.perf_counter()
    peer_result = peer()
    peer_seconds = time.perf_counter() - start
    if peer_seconds > SINGLE_RUN_SECONDS:
        (seconds,) = time_interleaved([sample], 0.5)
    else:
        seconds, peer_seconds = time_interleaved([sample, peer], 0.5)
    prefix = "over " if iteration_count == MAX_ITERATION_COUNT else ""
    print_row(
        " × ".join(map(str, shape)),
        tau,
        format_duration(seconds),
        format_duration(peer_seconds),
        f"{prefix}{peer_seconds / seconds:.1f}×",
        f"{measure_error(sample()):.0e}",
        f"{measure_error(peer_result):.0e}",
    )


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    print_versions()
    print_table_header(
        f"Gumbel-Sinkhorn to a tolerance of {TOLERANCE:g}, "
        f"with POT stopped at {MAX_ITERATION_COUNT:,} iterations",
        *("logits", "tau", "ours", "POT", "speed-up", "our error", "POT's error"),
    )
    with threadpool_limits(1):
        for shape, tau in CASES:
            print_case(shape, tau)


if __name__ == "__main__":
    main()
