"""Check that a caller's generator can give a correct draw."""

import contextlib
import weakref
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch

from .._compat import get_recomputation_id, may_be_checkpointed


@dataclass
class _History:
    """Hashes of a generator's states at its draws in checkpointed blocks."""

    origin_id: object  # The recomputation that first used the generator, if any.
    start_states: deque[int] = field(default_factory=lambda: deque(maxlen=1 << 16))
    end_state: int = 0
    recomputation_id: object = None


_HISTORIES = weakref.WeakKeyDictionary[torch.Generator, _History]()


def check_generator(generator: object, device: torch.device) -> None:
    """Raise unless `generator` is a torch generator for `device`."""
    if not isinstance(generator, torch.Generator):
        raise TypeError(
            f"generator must be a torch.Generator, not {type(generator).__name__}; "
            "for a seed, pass torch.Generator().manual_seed(seed)"
        )
    if device.type not in (generator.device.type, "meta"):
        raise ValueError(f"generator is on {generator.device}, the draw on {device}")


@contextlib.contextmanager
def check_replay(generator: torch.Generator) -> Iterator[None]:
    """Wrap a draw, and raise if it recomputes one that had another state.

    Checkpointing restores only the global generator before it recomputes a block.
    """
    recomputation_id, history = get_recomputation_id(), _HISTORIES.get(generator)
    # A recomputed block may create a generator, and pass it to a nested checkpoint.
    is_original = history is None or recomputation_id in (None, history.origin_id)
    if is_original and may_be_checkpointed():
        history = _HISTORIES.setdefault(generator, _History(recomputation_id))
        history.start_states.append(_hash_state(generator))
    elif is_original or history is None:
        yield
        return
    else:
        state = _hash_state(generator)
        is_first_draw = recomputation_id != history.recomputation_id
        was_not_reset = is_first_draw and state == history.end_state
        if was_not_reset or state not in history.start_states:
            raise RuntimeError(
                "generator has advanced since a checkpointed block drew from it, so "
                "recomputation would draw a different sample and give a wrong "
                "gradient. Create it inside the block or reseed it there, pass noise= "
                "drawn outside, or use the global generator"
            )
    yield
    history.end_state = _hash_state(generator)
    history.recomputation_id = recomputation_id


def _hash_state(generator: torch.Generator) -> int:
    return hash(tuple(generator.get_state().tolist()))
