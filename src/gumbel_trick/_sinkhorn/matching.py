"""The Hungarian algorithm, vectorised over a batch of matrices."""

import numpy as np

from .matrix_operator import Array, define_matrix_operator


def solve_assignment(scores: Array) -> tuple[Array, Array]:
    """Match rows to columns for the largest total score, never using a -inf entry.

    Returns:
        The row matched to each column, with shape (batch, n), and whether each matrix
        has a perfect matching. Where it has none, the rows are meaningless.
    """
    batch_size, n, _ = scores.shape
    costs = -scores.astype(np.float64)
    column_duals = np.zeros((batch_size, n))
    matched_rows = np.full((batch_size, n), -1)
    is_feasible = np.ones(batch_size, dtype=bool)
    for row in range(n):
        _augment_matching(costs, row, column_duals, matched_rows, is_feasible)
    return matched_rows, is_feasible


def _augment_matching(
    costs: Array, row: int, duals: Array, matched_rows: Array, is_feasible: Array
) -> None:
    """Add `row` along a shortest augmenting path. Updates the last three arguments."""
    distances = costs[:, row] - duals
    predecessors = np.full(duals.shape, -1)  # The previous column on each path.
    is_visited = np.zeros(duals.shape, dtype=bool)
    last_columns = np.zeros(len(duals), dtype=int)

    # Dijkstra's algorithm. Each matrix stops at its nearest unmatched column.
    active = np.flatnonzero(is_feasible)
    while active.size:
        frontier = np.where(is_visited[active], np.inf, distances[active])
        last_columns[active] = columns = frontier.argmin(1)
        is_feasible[active] = is_reachable = frontier.min(1) < np.inf
        continues = is_reachable & (matched_rows[active, columns] >= 0)
        active, columns = active[continues], columns[continues]
        is_visited[active, columns] = True
        rows = matched_rows[active, columns]
        row_duals = costs[active, rows, columns] - duals[active, columns]
        offsets = distances[active, columns] - row_duals
        candidates = costs[active, rows] - duals[active] + offsets[:, None]
        index, shorter = np.nonzero(
            (candidates < distances[active]) & ~is_visited[active]
        )
        distances[active[index], shorter] = candidates[index, shorter]
        predecessors[active[index], shorter] = columns[index]

    active = np.flatnonzero(is_feasible)
    columns = last_columns[active]
    # Nested in one expression, these overloads take mypy many minutes.
    slacks: Array = distances[active] - distances[active, columns, None]
    duals[active] += np.minimum(slacks, 0)
    while active.size:
        previous = predecessors[active, columns]
        continues = previous >= 0
        matched_rows[active, columns] = np.where(
            continues, matched_rows[active, previous], row
        )
        active, columns = active[continues], previous[continues]


def _compute_permutation_matrices(scores: Array) -> Array:
    """Return each best matching as a permutation matrix, or NaN if there is none."""
    matched_rows, is_feasible = solve_assignment(scores)
    matrices = matched_rows[:, None, :] == np.arange(scores.shape[1])[:, None]
    return np.where(is_feasible[:, None, None], matrices, np.nan)


def _compute_support_mask(scores: Array) -> Array:
    """Return 0 for entries in some perfect matching of finite `scores`, else -inf.

    A matrix with no perfect matching is all NaN.
    """
    is_finite = scores > -np.inf
    if is_finite.all():
        return np.zeros_like(scores)
    batch_size, n, _ = scores.shape
    # Matching rows to the columns of their own index first keeps the paths short.
    matched_rows, is_feasible = solve_assignment(
        np.where(is_finite, np.eye(n), -np.inf)
    )
    index = np.arange(batch_size)[:, None], matched_rows
    # Column i points to column j if the row matched to i may take j. That entry is in
    # a perfect matching exactly when a path leads from j back to i.
    edges = reachable = is_finite[index]
    for _ in range(n.bit_length()):
        paths = reachable.astype(np.float32)
        reachable = paths @ paths > 0
    mask = np.empty_like(scores)
    mask[index] = np.where(edges & reachable.swapaxes(1, 2), 0, -np.inf)
    mask[~is_feasible] = np.nan
    return mask


find_best_matching = define_matrix_operator(
    "find_best_matching", _compute_permutation_matrices
)
compute_support_mask = define_matrix_operator(
    "compute_support_mask", _compute_support_mask
)
