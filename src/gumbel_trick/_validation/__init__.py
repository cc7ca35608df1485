"""Convert user input to validated tensors and numbers."""

from .checks import (
    check_finite,
    check_not_nan,
    check_positive,
    check_probability,
    is_within,
    raise_if_any,
)
from .generators import check_generator, check_replay
from .gumbel_parameters import (
    Extreme,
    Parameter,
    as_gumbel_arguments,
    as_noise_parameters,
    as_template,
    get_extreme_sign,
)
from .logits import (
    MASK_LEVELS,
    as_k,
    as_logits,
    check_log_sample,
    check_row_maxima,
    raises_on_invalid,
)
from .losses import Loss, evaluate_loss
from .parameters import Tau, as_integer, as_noise, as_positive, as_tau, check_flag
from .tensors import (
    Values,
    align_operands,
    as_masked_tensor,
    as_straight_through_pair,
    as_tensor,
    cast,
    cast_bool_to_numeric,
    get_working_dtype,
    normalize_dim,
)

__all__ = [
    "MASK_LEVELS",
    "Extreme",
    "Loss",
    "Parameter",
    "Tau",
    "Values",
    "align_operands",
    "as_gumbel_arguments",
    "as_integer",
    "as_k",
    "as_logits",
    "as_masked_tensor",
    "as_noise",
    "as_noise_parameters",
    "as_positive",
    "as_straight_through_pair",
    "as_tau",
    "as_template",
    "as_tensor",
    "cast",
    "cast_bool_to_numeric",
    "check_finite",
    "check_flag",
    "check_generator",
    "check_log_sample",
    "check_not_nan",
    "check_positive",
    "check_probability",
    "check_replay",
    "check_row_maxima",
    "evaluate_loss",
    "get_extreme_sign",
    "get_working_dtype",
    "is_within",
    "normalize_dim",
    "raise_if_any",
    "raises_on_invalid",
]
