"""Queries about PyTorch's current mode. Every private torch call is in this module."""

import functools
import sys
import traceback
from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.compiler import is_compiling, is_dynamo_compiling
from torch.fx import Proxy
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

_C = torch._C
_PLAIN_TYPES = (Tensor, nn.Parameter)
_CHECKPOINT_MODULE = "torch.utils.checkpoint"


def is_plain_eager(tensor: Tensor | None = None) -> bool:
    """Return True if operations run at once, and nothing records or caches them.

    Code may then read or overwrite `tensor`, which must not be a subclass. A mode that
    only observes, such as `FlopCounterMode`, must not change the answer: it may be
    active in a checkpointed block's forward pass or its recomputation alone.
    """
    if (
        is_dynamo_compiling()
        or (tensor is not None and type(tensor) not in _PLAIN_TYPES)
        or _C._is_tracing()
        or _C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or (_C._len_torch_function_stack() and _is_pre_dispatch_tracing())
    ):
        return False
    return not _C._len_torch_dispatch_stack() or not any(
        mode.is_infra_mode() or type(mode).__module__ == _CHECKPOINT_MODULE
        for mode in _get_current_dispatch_mode_stack()
    )


#: Returns True for a gradient under `is_grads_batched`, whose values cannot be read.
is_batched_gradient = _C._functorch.is_legacy_batchedtensor


def is_wrapper_subclass(tensor: Tensor) -> bool:
    """Return True for a tensor that defines its own operators, such as a DTensor."""
    return type(tensor) not in _PLAIN_TYPES and (
        type(tensor).__torch_dispatch__ is not Tensor.__torch_dispatch__
    )


def call_as_plain_tensors(function: Any, args: Any, kwargs: Any) -> Any:
    """Call `function` without any subclass's `__torch_function__`."""
    with torch._C.DisableTorchFunctionSubclass():
        return function(*args, **kwargs)


def get_version(tensor: Tensor) -> int | None:
    """Return the count of in-place changes, or None where torch keeps no count."""
    if is_compiling() or tensor.is_inference():
        return None
    return tensor._version


def is_exporting() -> bool:
    """Return True while recording a graph that may run without this package."""
    if is_compiling():
        return torch.compiler.is_exporting()
    return (
        _C._is_tracing()
        or _C._get_dispatch_mode(_C._TorchDispatchModeKey.PROXY) is not None
        or _is_pre_dispatch_tracing()
    )


def _is_pre_dispatch_tracing() -> bool:
    return bool(_C._dispatch_tls_is_dispatch_key_included(_C.DispatchKey.PreDispatch))


def is_transformed() -> bool:
    """Return True under `torch.vmap` or another `torch.func` transform."""
    return _C._are_functorch_transforms_active()


def needs_grad(*inputs: object) -> bool:
    """Return True if a result computed from `inputs` may be differentiated."""
    for each in inputs:
        if isinstance(each, Tensor) and each.requires_grad and torch.is_grad_enabled():
            return True
    return not is_plain_eager() and (
        is_transformed() or is_exporting() or forward_ad._current_level >= 0
    )


def get_readable(tensor: Tensor) -> Tensor | None:
    """Return `tensor` detached, or None if Python cannot read it at no cost.

    A trace has no values, and reading from an accelerator would synchronise with
    it. Under `torch.vmap`, the batch axes come first in the result.
    """
    if not tensor.is_cpu:
        return None
    if is_plain_eager(tensor):
        return tensor.detach() if tensor.requires_grad else tensor
    if (
        is_compiling()
        or is_exporting()
        or is_wrapper_subclass(tensor)
        or _C._get_dispatch_mode(_C._TorchDispatchModeKey.FAKE) is not None
    ):
        return None
    return _unbatch(tensor.detach()) if is_transformed() else tensor.detach()


def assert_async(condition: Tensor, message: str) -> None:
    """Fail on the device, or inside a compiled graph, unless all `condition` holds."""
    if is_transformed():
        condition = _unbatch(condition)
    # Without a message, the compiler would drop the assertion.
    torch._assert_async(condition.all(), message)


@torch.library.custom_op("gumbel_trick::unbatch", mutates_args=())
def _unbatch(tensor: Tensor) -> Tensor:
    """Copy `tensor`. Under `torch.vmap`, return the whole batch as one tensor."""
    return tensor.clone()


_unbatch.register_fake(torch.empty_like)
_unbatch.register_vmap(
    lambda _, in_dims, tensor: (_unbatch(tensor.movedim(in_dims[0], 0)), None)
)


def is_known(condition: bool) -> bool:
    """Return a condition on sizes, or False if they are known only at run time."""
    if type(condition) is bool and not is_dynamo_compiling():
        return condition
    from torch.fx.experimental.symbolic_shapes import guard_or_false  # Loads SymPy.

    return guard_or_false(condition)


def may_be_checkpointed() -> bool:
    """Return True under saved-tensor hooks, or in an `autograd.Function`'s forward.

    These are the two ways to build activation checkpointing.
    """
    return _C._autograd._top_saved_tensors_default_hooks(False) is not None or not (
        _C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled()
    )


def get_recomputation_id() -> tuple[int, int] | None:
    """Identify the backward step that is recomputing a block, or return None."""
    node = _C._current_autograd_node()
    if node is None:
        return None
    # Any library's recomputation enables gradients, but its block may disable them.
    is_recomputing = torch.is_grad_enabled()
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_name == "_engine_run_backward":
            break
        is_recomputing |= frame.f_globals.get("__name__") == _CHECKPOINT_MODULE
    step_id = _C._current_graph_task_id(), node._sequence_nr()
    return step_id if is_recomputing else None


def run_softmax_backward(grad: Tensor, y: Tensor, dim: int) -> Tensor:
    """Return (diag(y) - y y^T) grad, from the kernel that autograd itself uses."""
    return torch._softmax_backward_data(grad, y, dim, y.dtype)


def supports_float64(device: torch.device) -> bool:
    """Return False for Apple's MPS, which has no float64."""
    return device.type != "mps"


def fx_leaf[Function: Callable[..., Any]](function: Function) -> Function:
    """Make `torch.fx.symbolic_trace` record `function` as one call."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        for each in (*args, *kwargs.values()):
            if isinstance(each, Proxy):
                return each.tracer.create_proxy("call_function", wrapper, args, kwargs)
        return function(*args, **kwargs)

    # The compiler limits recompilations for each code object, so none is shared.
    wrapper.__code__ = wrapper.__code__.replace(co_name=function.__name__)
    return cast(Function, functools.update_wrapper(wrapper, function))
