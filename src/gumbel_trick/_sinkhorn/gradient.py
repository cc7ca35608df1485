"""The Sinkhorn operator, with its gradient by implicit differentiation."""

from typing import Any, cast

import torch
from torch import Tensor

from .._compat import needs_grad, supports_float64
from .matrix_scaling import scale_matrices

# The Laplacian is singular, as adding a constant to b and removing it from a changes
# nothing. This ridge changes the product by about its own size.
_RIDGE = 1e-13


def sinkhorn(x: Tensor) -> Tensor:
    """Return exp(x), with rows and columns scaled so that each sums to 1."""
    y = scale_matrices(x)
    if not needs_grad(x):
        return y
    # The compiler rejects a function that defines forward-mode differentiation.
    is_compiling = torch.compiler.is_compiling()
    function: Any = _ImplicitGradient if is_compiling else _ImplicitGradientWithJvp
    return cast(Tensor, function.apply(x, y))


def _multiply_by_jacobian(v: Tensor, result: Tensor) -> Tensor:
    """y (v - a - b), with a for each row and b for each column that give zero sums."""
    device = result.device if supports_float64(result.device) else "cpu"
    v, y = v.to(device).double(), result.to(device).double()
    y = y / y.sum(-1, keepdim=True)  # Corrects float32's rounding.
    laplacian = -y.mT @ y
    laplacian = laplacian + torch.diag_embed(_RIDGE - laplacian.sum(-1))
    centered = v - (y * v).sum(-1, keepdim=True)
    column_sums = (y * centered).sum(-2).unsqueeze(-1)
    b = torch.linalg.solve_ex(laplacian, column_sums)[0]
    product: Tensor = y * (centered + y @ b - b.mT)
    return product.to(result.dtype).to(result.device)


class _ImplicitGradient(torch.autograd.Function):
    """Return `y`, the solution for `x`, with its symmetric Jacobian in `x`."""

    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, y: Tensor) -> Tensor:
        return y.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _multiply_by_jacobian(grad, *ctx.saved_tensors), None


class _ImplicitGradientWithJvp(_ImplicitGradient):
    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
        ctx.save_for_backward(output)
        ctx.save_for_forward(output)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> Tensor:
        return _multiply_by_jacobian(tangents[0], *ctx.saved_tensors)
