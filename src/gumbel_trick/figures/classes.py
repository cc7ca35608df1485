"""The base class and settings of figures of a categorical distribution."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import Any

import torch
import traitlets

from .._ops.masks import replace_masks
from .._validation import as_logits, as_tensor
from ..argmax import gumbel_max
from ._runtime.traits import IntegerSetting, Setting, SettingError
from ._runtime.widget import Figure

MAX_CLASSES = 26
MAX_NAME_LENGTH = 80

#: log p for the book's running example, p = (0.1, 0.3, 0.6).
EXAMPLE_LOGITS = (math.log(0.1), math.log(0.3), math.log(0.6))


class LogitsSetting(Setting[tuple[float, ...]]):
    """One logit for each class. JSON has no infinity, so a mask is sent as null."""

    def __init__(self, default: tuple[float, ...]) -> None:
        super().__init__(default)
        self.tag(
            to_json=lambda logits, _: [None if h == -math.inf else h for h in logits],
            from_json=lambda logits, _: [-math.inf if h is None else h for h in logits],
        )

    def convert_value(self, value: Any) -> tuple[float, ...]:
        # Check the size first: converting a huge input would be slow.
        count = len(value) if isinstance(value, Sequence) else 0
        count = max(count, math.prod(getattr(value, "shape", ())))
        if count > MAX_CLASSES:
            raise ValueError(
                f"logits must be one row of at most {MAX_CLASSES} classes, "
                f"not {count:,} values"
            )
        if isinstance(value, list | tuple):
            # Keep the precision of Python floats, which float32 would round.
            value = as_tensor(value, "logits", torch.float64)
        logits = as_logits(value).detach().cpu()
        if logits.ndim != 1:
            raise ValueError(f"logits must be one row, not {tuple(logits.shape)}")
        # The sampler rejects NaN, +inf and a row with every class masked.
        gumbel_max(logits, noise=torch.zeros_like(logits))
        return tuple(replace_masks(logits).tolist())


class NamesSetting(Setting[tuple[str, ...] | None]):
    """One name for each class, or None for A, B, C and so on."""

    def convert_value(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, str | bytes | Set | Mapping) or not isinstance(
            value, Iterable
        ):
            raise TypeError(
                f"names must be a list of strings, not {type(value).__name__}"
            )
        names = tuple(islice(value, MAX_CLASSES + 1))
        if len(names) > MAX_CLASSES:
            raise ValueError(f"names must have at most {MAX_CLASSES} entries")
        for name in names:
            if not isinstance(name, str):
                raise TypeError(f"names must be strings, not {type(name).__name__}")
            if not 1 <= len(name) <= MAX_NAME_LENGTH:
                raise ValueError(
                    f"names must have 1 to {MAX_NAME_LENGTH} characters each, "
                    f"not {len(name):,}"
                )
            if any("\ud800" <= character <= "\udfff" for character in name):
                raise ValueError(f"names must be valid Unicode, not {name!a}")
        return tuple(map(str, names))


class ClassFigure(Figure):
    """A figure of a categorical distribution, given by ``logits`` and ``names``."""

    logits = LogitsSetting(EXAMPLE_LOGITS)
    names = NamesSetting(None)
    #: The class of the single probability slider, when there are many classes.
    selected = IntegerSetting(0, 0, MAX_CLASSES - 1)

    @traitlets.validate("logits", "names")
    def _validate_classes(self, proposal: traitlets.Bunch) -> Any:
        settings = self.get_proposed_settings(proposal)
        logits, names = settings["logits"], settings["names"]
        if names is not None and len(names) != len(logits):
            raise SettingError(
                f"there are {len(logits)} logits but {len(names)} names; "
                "change both at once with figure.update(logits=..., names=...)"
            )
        return proposal.value
