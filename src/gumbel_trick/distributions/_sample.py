"""A relaxed sample that keeps the unconstrained value from which it was computed.

At a low temperature a sample y rounds to 0 or 1, and its density is lost with it.
log y and logit y do not round away. They travel with the tensor, not with the
distribution, because a prior must be able to score a sample from a posterior.
"""

from typing import Any

from torch import Tensor

from .._compat import call_as_plain_tensors, get_version, is_plain_eager

# Each of these only moves or copies the entries of its first argument.
_REARRANGEMENTS = frozenset(
    {
        "__getitem__", "broadcast_to", "cat", "chunk", "clone", "contiguous", "cpu",
        "cuda", "detach", "expand", "expand_as", "flatten", "flip", "gather",
        "index_select", "movedim", "narrow", "permute", "repeat", "repeat_interleave",
        "reshape", "reshape_as", "roll", "select", "split", "squeeze", "stack", "t",
        "transpose", "unbind", "unflatten", "unsqueeze",
    }
)  # fmt: skip
# So do these, but they must not change the dtype of the unconstrained value.
_CONVERSIONS = frozenset({"double", "float", "to"})
_VIEWS = frozenset({"view", "view_as"})
_TRACKED = _REARRANGEMENTS | _CONVERSIONS | _VIEWS


class RelaxedSample(Tensor):
    """A tensor whose results are plain tensors, except for rearrangements of it."""

    @classmethod
    def __torch_function__(
        cls, func: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", None)
        result = call_as_plain_tensors(func, args, kwargs)
        if name not in _TRACKED or not args or "out" in kwargs or result is args[0]:
            return result
        is_sequence = isinstance(args[0], list | tuple)
        samples = args[0] if is_sequence else args[:1]
        source = getattr(samples[0], "_source", "")
        values: Any = [get_unconstrained(sample, source) for sample in samples]
        if any(value is None for value in values):
            return result

        if name in _REARRANGEMENTS:
            first = values if is_sequence else values[0]
            moved = call_as_plain_tensors(func, (first, *args[1:]), kwargs)
        elif name in _VIEWS and result.dtype is samples[0].dtype:
            moved = values[0].reshape(result.shape)
        elif name in _CONVERSIONS and result.is_floating_point():
            moved = values[0].to(result.device)
        else:
            return result
        if isinstance(result, Tensor):
            return attach_unconstrained(result, moved, source)
        return tuple(
            attach_unconstrained(y, x, source)
            for y, x in zip(result, moved, strict=True)
        )

    def __repr__(self, *, tensor_contents: Any = None) -> str:  # type: ignore[override]
        return repr(self.as_subclass(Tensor))

    def __format__(self, format_spec: str) -> str:
        return format(self.as_subclass(Tensor), format_spec)

    # Copies and saved files hold plain tensors, which load without this package.
    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.as_subclass(Tensor).__reduce_ex__(protocol)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.as_subclass(Tensor).__deepcopy__(memo)


def attach_unconstrained(y: Tensor, unconstrained: Tensor, source: str) -> Tensor:
    """Return `y` with `unconstrained` attached. `source` is "log" or "logit"."""
    # A compiler or a `torch.func` transform keeps attributes, but not subclasses.
    sample: Any = y.as_subclass(RelaxedSample) if _allows_subclass(y) else y
    sample._unconstrained, sample._source = unconstrained, source
    sample._initial_version = get_version(y)
    return sample  # type: ignore[no-any-return]


def get_unconstrained(value: Any, source: str) -> Tensor | None:
    """Return what `attach_unconstrained` attached, or None if it is absent or stale."""
    if getattr(value, "_source", None) != source:
        return None
    unconstrained: Tensor = value._unconstrained
    version = get_version(value)
    is_modified = None not in (version, value._initial_version) and (
        version != value._initial_version
    )
    if is_modified or value.requires_grad != unconstrained.requires_grad:
        return None
    return unconstrained


def _allows_subclass(y: Tensor) -> bool:
    return is_plain_eager() and type(y) in (Tensor, RelaxedSample)
