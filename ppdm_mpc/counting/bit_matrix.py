"""Turning a matrix of bits, so that a word holds one row of 64 columns, or the other way round."""

import numpy as np

from ppdm_mpc.arrays import Array, Words


def transposed(bits: Array) -> Words:
    """Bit j of vector i becomes bit i of vector j. Zero vectors make up a multiple of 64."""
    bands, words = -(-len(bits) // 64), bits.shape[1]
    padded = np.zeros((64 * bands, words), np.uint64)
    padded[: len(bits)] = bits
    # With the 64 vectors of a square on the first axis, every swap runs over long stretches.
    squares = np.ascontiguousarray(padded.reshape(bands, 64, words).transpose(1, 0, 2))
    for span in (32, 16, 8, 4, 2, 1):
        upper, lower = squares.reshape(32 // span, 2, -1).transpose(1, 0, 2)
        swapped = ((upper >> span) ^ lower) & np.uint64((2**64 - 1) // (2**span + 1))
        upper ^= swapped << span
        lower ^= swapped
    return np.ascontiguousarray(squares.transpose(2, 0, 1)).reshape(64 * words, bands)
