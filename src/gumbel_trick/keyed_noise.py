"""Gumbel noise as a pure function of a key, with no random state."""

import torch
from torch import Tensor

from ._compat import fx_leaf
from ._ops.noise import scale_bits, transform_uniform
from ._philox.keyed_bits import compute_bits_at, draw_keyed_noise
from ._validation import Values, as_integer, cast, get_working_dtype
from ._validation.keys import as_keys, as_noise_dtype


@fx_leaf
def sample_keyed_gumbel(
    keys: Values, num_classes: int, *, dtype: torch.dtype | None = None
) -> Tensor:
    """Return standard Gumbel noise in which each row is a pure function of its key.

    Pass it to any sampler as `noise=`. The noise of class j depends only on the row's
    key and on j: not on the batch, `num_classes`, the device or any random state.
    Different keys give independent noise, with the upper tail of `sample_gumbel`.

    The mapping is a stored format, and will not change. Pad a key of L words with zeros
    to an even length of at least 4. The *stream* of four words (a, b, c, d) is the
    output of Philox4x64-10 with the key (a, b) at the counters (1, L, c, d),
    (2, L, c, d), and so on. While over four words remain, replace the first four with
    the first two words of their stream. The low 63 bits x of word j of the last stream
    then give u = 1 - (x + 1/2) / 2^63 and g = -log(-log u). Only the rounding of u - 1
    and of g depends on `dtype`. Philox is not a cryptographic function.

    Args:
        keys: Integers of shape `(*batch, key_length)`, such as a seed and a position.
            Each is a 64-bit word, so -1 and 2^64 - 1 are the same.
        num_classes: The number of values for each key.
        dtype: A float dtype. The default is torch's.

    Returns:
        Finite noise of shape `(*batch, num_classes)`, on the device of `keys`.

    Raises:
        TypeError: If `keys` are not integers.
        ValueError: If a key is empty, or `num_classes` is below 1.

    Example:
        >>> batch = sample_keyed_gumbel([[7, 0], [7, 1], [8, 0]], 1000)
        >>> torch.allclose(batch[1, :3], sample_keyed_gumbel([7, 1], 3))
        True
    """
    keys, dtype = as_keys(keys), as_noise_dtype(dtype)
    num_classes = as_integer(num_classes, "num_classes", minimum=1)
    g = draw_keyed_noise(keys, num_classes, get_working_dtype(dtype))
    return cast(g, dtype)


def compute_keyed_gumbel(keys: Tensor, indices: Tensor) -> Tensor:
    """Return the float64 noise of one class for each key, without the other classes.

    `keys` is `(*batch, key_length)` and `indices` is `(*batch)`, both int64.
    """
    return transform_uniform(scale_bits(compute_bits_at(keys, indices), torch.float64))
