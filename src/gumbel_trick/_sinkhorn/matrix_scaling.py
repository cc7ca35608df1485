"""Scale exp(x) to a doubly stochastic matrix, for arrays of shape (batch, n, n).

With y = softmax(x + b) along each row, the column sums of y are 1 at the minimum of
the convex function F(b) = sum(logsumexp(x + b)) - sum(b). Sinkhorn's iteration is
cheap but converges slowly at low temperatures, so Newton's method follows it.
"""

import numpy as np

from .matching import reduce_scores
from .matrix_operator import Array, define_operator

#: The largest error in a column sum, by the dtype of x.
TOLERANCES = {"float32": 1e-6, "float64": 1e-12}
MAX_STEP_COUNT = 500

# Tau scaling starts where the entries of x span this range, and multiplies x by
# `_SCALING_FACTOR` whenever the column sums are within `_COARSE_TOLERANCE`.
_INITIAL_RANGE = 32.0
_SCALING_FACTOR = 4.0
_COARSE_TOLERANCE = 0.05
_SINKHORN_ITERATION_COUNT = 12
_ROWS_PER_SINKHORN_STEP = 64  # A Newton step costs about n / 64 Sinkhorn steps.
_SPARSE_MIN_ROWS, _SPARSE_DENSITY = 256, 0.02  # Where a sparse solve is faster.
_DAMPING = 0.01
_STEP_SIZES = 2.0 ** np.arange(-10, 1)
_MAX_SHIFT = 50.0
_MIN_LOG_WEIGHT = -300.0  # Smaller weights would give slow subnormal products.


@define_operator
def scale_matrices(x: Array) -> Array:
    """Return y. Each finite entry of `x` must belong to a perfect matching."""
    tolerance = TOLERANCES[x.dtype.name]
    x = x.astype(np.float64)
    x -= x.max(2, keepdims=True)
    x -= x.max(1, keepdims=True)
    ranges = -x.min((1, 2), where=x > -np.inf, initial=-_INITIAL_RANGE)
    # Tau scaling multiplies rounding errors by the range. After `reduce_scores`, an
    # entry below -max_range has weight 0, so clamping it keeps the result.
    max_range = 1024.0 * x.shape[1]
    if (is_wide := ranges > max_range).any():
        reduced = reduce_scores(x[is_wide]).clip(-max_range)
        x[is_wide] = np.where(x[is_wide] > -np.inf, reduced, -np.inf)
        ranges[is_wide] = max_range
    stage_counts = np.ceil(np.log(ranges / _INITIAL_RANGE) / np.log(_SCALING_FACTOR))
    x *= _SCALING_FACTOR ** -stage_counts[:, None, None]
    for stage in range(int(stage_counts.max()), 0, -1):
        active = stage_counts >= stage
        x[active] = _SCALING_FACTOR * _minimize(x[active], _COARSE_TOLERANCE)[0]
    x, y = _minimize(x, tolerance)
    y[x <= _MIN_LOG_WEIGHT] = 0
    return y


def _minimize(x: Array, tolerance: float) -> tuple[Array, Array]:
    """Return log y and y, with column sums within `tolerance`. Overwrites `x`."""
    batch_size, n, _ = x.shape
    log_result, result = np.empty_like(x), np.empty_like(x)
    active = np.arange(batch_size)
    for step in range(MAX_STEP_COUNT):
        y = _normalize_rows(x)
        residuals = 1 - np.ones(n) @ y
        errors = np.abs(residuals).max(1)
        is_converged = errors <= tolerance
        if is_converged.any():  # No matrix's result depends on the rest of the batch.
            log_result[active[is_converged]] = x[is_converged]
            result[active[is_converged]] = y[is_converged]
            if is_converged.all():
                return log_result, result
            active, x, y, residuals, errors = (
                array[~is_converged] for array in (active, x, y, residuals, errors)
            )
        if 2**step <= 1 + n // _ROWS_PER_SINKHORN_STEP:
            x += _compute_sinkhorn_shifts(y, _SINKHORN_ITERATION_COUNT * 2**step)
        else:
            x += _compute_newton_shifts(y, residuals, _DAMPING * errors)
    raise RuntimeError(
        f"Sinkhorn scaling did not converge in {MAX_STEP_COUNT} steps: a column sum "
        f"is {errors.max():.1e} from 1, above the tolerance {tolerance}. Increase tau"
    )


def _normalize_rows(x: Array) -> Array:
    """Replace `x` with its log-softmax along each row, and return the softmax."""
    x -= x.max(2, keepdims=True)
    y: Array = np.maximum(x, _MIN_LOG_WEIGHT)
    np.exp(y, out=y)
    row_sums = y @ np.ones((x.shape[2], 1))
    x -= np.log(row_sums)
    y /= row_sums
    return y


def _compute_sinkhorn_shifts(y: Array, iteration_count: int) -> Array:
    """Return the column shifts from normalising columns and rows in turn."""
    column_scales: Array = 1 / (y.mT @ np.ones((y.shape[1], 1)))
    for _ in range(iteration_count):
        column_scales = 1 / (y.mT @ (1 / (y @ column_scales)))
    return np.log(column_scales).mT


def _compute_newton_shifts(y: Array, residuals: Array, damping: Array) -> Array:
    """Return the column shifts of a damped Newton step on F, with a line search."""
    batch_size, n, _ = y.shape
    diagonal = 1 - residuals + damping[:, None]
    if n >= _SPARSE_MIN_ROWS and (is_nonzero := y > 1e-100).mean() < _SPARSE_DENSITY:
        from scipy.sparse import block_diag, coo_array, diags_array, linalg

        w = block_diag([coo_array(matrix) for matrix in y * is_nonzero], "csr")
        hessian = diags_array(diagonal.ravel()) - w.T @ w
        direction = linalg.spsolve(hessian, residuals.ravel()).reshape(-1, n, 1)
    else:
        hessian = -(y.mT @ y)
        hessian.reshape(batch_size, -1)[:, :: n + 1] += diagonal
        direction = np.linalg.solve(hessian, residuals[:, :, None])
    direction -= direction.min(1, keepdims=True)
    direction /= np.maximum(1, direction.max(1, keepdims=True) / _MAX_SHIFT)
    candidates = direction * _STEP_SIZES
    changes = np.ones(n) @ (np.log1p(y @ np.expm1(candidates)) - candidates)
    # Near the minimum the changes are rounding errors, and the full step is right.
    changes[:, -1] -= 1e-14 * direction.sum((1, 2))
    shifts: Array = candidates[np.arange(batch_size), None, :, changes.argmin(1)]
    return shifts
