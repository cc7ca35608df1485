"""Perfect matchings of arrays (batch, n, n). SciPy is imported on first use."""

import numpy as np

from .matrix_operator import Array, define_operator


def solve_assignment(scores: Array) -> Array:
    """Return each row's column in the matching with the largest total score."""
    from scipy.optimize import linear_sum_assignment

    return np.array([linear_sum_assignment(costs)[1] for costs in -scores])


def compute_support_mask(is_allowed: Array) -> Array:
    """Return -inf at allowed entries in no perfect matching, or NaN if none exists."""
    from scipy.sparse import csgraph, csr_array

    # `csgraph.maximum_bipartite_matching` stalls on a permuted triangular mask.
    columns = solve_assignment(is_allowed.astype(np.float32))[:, None]
    edges = np.take_along_axis(is_allowed, columns, 2)
    is_feasible = edges.diagonal(0, 1, 2).all(1)[:, None, None]
    # Row i has an edge to row j if it may take j's column. That entry is in a perfect
    # matching exactly when the edge is in a cycle. The batch is one graph.
    nodes = np.arange(columns.size).reshape(columns.shape)
    targets = np.broadcast_to(nodes, edges.shape)[edges]
    offsets = np.append(0, edges.sum(2).cumsum())
    graph = csr_array((np.ones(len(targets)), targets, offsets), (nodes.size,) * 2)
    labels = csgraph.connected_components(graph, connection="strong")[1][nodes]
    is_in_cycle = labels.mT == np.take_along_axis(labels, columns.argsort(), 2)
    mask: Array = np.where(is_feasible, np.where(is_in_cycle, 0, -np.inf), np.nan)
    return mask


def reduce_scores(scores: Array) -> Array:
    """Shift rows and columns until the best matching is near 0 and no entry exceeds 1.

    This is cost scaling: each pass shifts the next 30 bits of the scores as integers,
    which is exact, so a score of 3 is preserved beside scores of 1e30.
    """
    remainder = np.where(scores > -np.inf, scores, 0).astype(np.float64)
    reduced = np.where(scores > -np.inf, 0, -np.inf)
    pass_counts = (np.frexp(np.abs(remainder).max((1, 2)))[1] + 29) // 30
    for index in reversed(range(pass_counts.max())):
        digits = np.trunc(remainder / 2.0 ** (30 * index))
        remainder -= digits * 2.0 ** (30 * index)
        reduced = _subtract_duals(reduced * 2.0**30 + digits)
    return np.asarray(reduced + remainder)


def _subtract_duals(scores: Array) -> Array:
    """Shift integer `scores` so that the best matching is 0 and no entry is above 0."""
    columns = solve_assignment(scores)[:, :, None]
    scores = scores - np.take_along_axis(scores, columns, 2)
    duals = scores.max(1, keepdims=True)
    for _ in range(scores.shape[1]):  # Bellman-Ford, on the column duals.
        shifted = scores + np.take_along_axis(duals.mT, columns, 1)
        previous, duals = duals, shifted.max(1, keepdims=True)
        if np.array_equal(previous, duals):
            break
    return np.asarray(shifted - duals)


@define_operator
def find_best_matching(scores: Array) -> Array:
    """Return the permutation matrix z that maximises sum(z * scores)."""
    return np.eye(scores.shape[1], dtype=scores.dtype)[solve_assignment(scores)]
