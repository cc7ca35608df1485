"""One tensor's value with another's gradient."""

from torch import Tensor

from ._compat import fx_leaf
from ._validation import Values, as_straight_through_pair


@fx_leaf
def straight_through(hard: Values, soft: Values) -> Tensor:
    """Return the value of `hard`, with the gradient of `soft`.

    Args:
        hard: The value for the forward pass. It may hold integers or booleans.
        soft: Finite values of the same shape, which receive the whole gradient.

    Returns:
        A new tensor with the dtype and device of `soft`.

    Raises:
        ValueError: If the shapes differ.

    Example:
        >>> import torch
        >>> soft = torch.tensor([0.2, 0.7], requires_grad=True)
        >>> z = straight_through(soft > 0.5, soft)
        >>> z.detach(), torch.autograd.grad(z.sum(), soft)[0]
        (tensor([0., 1.]), tensor([1., 1.]))
    """
    hard, soft = as_straight_through_pair(hard, soft)
    # The brackets matter: soft - soft is exactly 0, but (hard + soft) - soft rounds.
    return hard + (soft - soft.detach())
