"""Square logits, whose rows are matched to their columns."""

from torch import Tensor

from .._compat import is_known
from .checks import raise_if_any
from .logits import as_logits, raises_on_invalid
from .parameters import Tau, as_tau
from .tensors import Values, as_tensor


def as_square_logits(logits: Values) -> Tensor:
    """Return a float tensor of shape (..., n, n), with n at least 1."""
    logits = as_logits(logits)
    if logits.ndim < 2 or is_known(logits.shape[-2] != logits.shape[-1]):
        raise ValueError(
            f"logits must have shape (..., n, n), not {tuple(logits.shape)}"
        )
    return logits


def as_matrix_tau(tau: Values, logits: Tensor) -> Tau:
    """Return a positive number, or a tensor that broadcasts with one value a matrix."""
    if not isinstance(tau, int | float):
        shape = tuple(as_tensor(tau, "tau").shape)
        if any(is_known(size != 1) for size in shape[-2:]):
            raise ValueError(
                f"tau must be one number or have shape {(*logits.shape[:-2], 1, 1)}, "
                f"with one value for each matrix, not {shape}"
            )
    return as_tau(tau, logits, -1)


def check_matchings(h: Tensor, logits: Tensor) -> None:
    """Raise if `h`, the centered `logits`, has a NaN matrix and errors are enabled."""
    if raises_on_invalid(logits):
        problem = "of the batch of logits has masks that leave no perfect matching"
        raise_if_any(h[..., 0, 0].isnan(), None, problem)
