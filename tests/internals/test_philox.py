import numpy as np
import pytest
import torch

from gumbel_trick._philox.block import compute_philox_block

# The philox4x64-10 rows of Random123's kat_vectors: counter, key and output.
KNOWN_ANSWERS = [
    (
        "0 0 0 0",
        "0 0",
        "16554d9eca36314c db20fe9d672d0fdc d7e772cee186176b 7e68b68aec7ba23b",
    ),
    (
        "ffffffffffffffff " * 4,
        "ffffffffffffffff " * 2,
        "87b092c3013fe90b 438c3c67be8d0224 9cc7d7c69cd777b6 a09caebf594f0ba0",
    ),
    (
        "243f6a8885a308d3 13198a2e03707344 a4093822299f31d0 082efa98ec4e6c89",
        "452821e638d01377 be5466cf34e90c6c",
        "a528f45403e61d95 38c72dbd566e9788 a5a1610e72fd18b5 57bd43b5e52b7fe6",
    ),
]


def parse_words(text):
    words = np.array([int(word, 16) for word in text.split()], np.uint64)
    return torch.from_numpy(words.view(np.int64))


@pytest.mark.parametrize(("counter", "key", "expected"), KNOWN_ANSWERS, ids=range(3))
def test_known_answers(counter, key, expected):
    actual = compute_philox_block(parse_words(counter), parse_words(key))
    assert torch.stack(actual).equal(parse_words(expected))
