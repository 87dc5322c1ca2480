"""The local work of scalar products by oblivious transfer, in tiles of 128 rows by 16 columns.

Each row has a punctured tree, whose missing leaf is named by that row's bits in k columns of the
chooser. Every leaf is stretched to a byte for each of the sender's columns. The sender adds its
bits to the sum of all leaves, and sends that. The chooser fills its missing leaf so that its own
sum agrees. The two tables then differ by the sender's bits, at the missing leaf alone. So their
sums over the leaves with bit t set, and over the rows, differ by the products with column t.

A tile's sums are modulo 256. `trees[i]` is the batch of trees that tile i stretches.
"""

from collections.abc import Iterator

import numpy as np

from ppdm_mpc.arrays import Array, Words
from ppdm_mpc.crypto.block_hash import CACHED_WORDS, BlockHash
from ppdm_mpc.kernel import kernel

ROWS, LANES = 128, 16
_BYTES = ROWS * LANES
_WORDS = _BYTES // 8


def mask_bits(digest: BlockHash, leaves: Words, trees: Array, bits: Array) -> tuple[Array, Array]:
    """The sender's sums, as (tile, k, lane), and its masked bits.

    `bits` has the axes (tile, eight rows, lane), with the first of the eight in the lowest bit.
    """
    sums, masked = _blank_sums(leaves, trees), np.empty((len(trees), _BYTES), np.uint8)
    for tiles, inputs, outputs in _stretch(digest, leaves, trees):
        _add_leaves(inputs, outputs, sums[tiles], masked[tiles])
        _add_bits(bits[tiles].ravel().view(np.uint64), masked[tiles].ravel().view(np.uint64))
    return sums, masked


def absorb(digest: BlockHash, leaves: Words, trees: Array, choices: Array, masked: Array) -> Array:
    """The chooser's sums. `choices` has the axes (batch of trees, k, row)."""
    sums = _blank_sums(leaves, trees)
    totals = np.empty((CACHED_WORDS // _WORDS, _BYTES), np.uint8)
    for tiles, inputs, outputs in _stretch(digest, leaves, trees):
        gaps = totals[: len(trees[tiles])]
        _add_leaves(inputs, outputs, sums[tiles], gaps)
        np.subtract(masked[tiles], gaps, out=gaps)
        _add_chosen_rows(gaps.view(np.uint64), choices, trees[tiles], sums[tiles])
    return sums


def _blank_sums(leaves: Words, trees: Array) -> Array:
    return np.empty((len(trees), leaves.shape[1].bit_length() - 1, LANES), np.uint8)


def _stretch(
    digest: BlockHash, leaves: Words, trees: Array
) -> Iterator[tuple[slice, Array, Array]]:
    """A few tiles at a time, two arrays of bytes whose XOR is their stretched leaves."""
    prepared = digest.prepare(leaves).reshape(len(leaves), -1)
    inputs = np.empty((CACHED_WORDS // prepared.shape[1], prepared.shape[1]), np.uint64)
    for at in range(0, len(trees), len(inputs)):
        tiles = slice(at, at + len(inputs))
        words = _number_tiles(prepared, trees[tiles], at, inputs).ravel()
        yield tiles, words.view(np.uint8), digest.permute(words).view(np.uint8)


@kernel
def _number_tiles(prepared: Words, trees: Array, first: int, inputs: Words) -> Words:
    for tile in range(len(trees)):
        source, target, counter = prepared[trees[tile]], inputs[tile], np.uint64(first + tile)
        for i in range(len(source)):
            target[i] = source[i] ^ counter
    return inputs[: len(trees)]


@kernel
def _add_leaves(inputs: Array, outputs: Array, sums: Array, totals: Array) -> None:
    """Fold the upper half of the leaves onto the lower, once for each bit. Spoils `outputs`."""
    depth = sums.shape[1]
    size = _BYTES << depth
    for tile in range(len(sums)):
        keys, leaves = inputs[tile * size : (tile + 1) * size], outputs[tile * size :]
        for i in range(size):
            leaves[i] ^= keys[i]
        for bit in range(depth - 1, -1, -1):
            half = _BYTES << bit
            _halve(leaves, half)
            _add_rows(leaves[half : 2 * half], sums[tile, bit])
        total = totals[tile]
        for i in range(_BYTES):
            total[i] = leaves[i]


@kernel
def _halve(values: Array, half: int) -> None:
    upper = values[half:]
    for i in range(half):
        values[i] += upper[i]


@kernel
def _add_rows(rows: Array, lanes: Array) -> None:
    """Spoils `rows`."""
    size = len(rows)
    while size > 8 * LANES:
        size //= 2
        _halve(rows, size)
    for lane in range(LANES):
        total = 0
        for row in range(8):
            total += rows[row * LANES + lane]
        lanes[lane] = total


@kernel
def _add_bits(bits: Words, totals: Words) -> None:
    """Add to eight bytes at once, with no carry between them."""
    ones, tops = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
    for group in range(len(bits) // 2):
        low, high = bits[2 * group], bits[2 * group + 1]
        for row in range(8):
            at, shift = 16 * group + 2 * row, np.uint64(row)
            totals[at] = ((totals[at] & ~tops) + (low >> shift & ones)) ^ (totals[at] & tops)
            at += 1
            totals[at] = ((totals[at] & ~tops) + (high >> shift & ones)) ^ (totals[at] & tops)


@kernel
def _add_chosen_rows(gaps: Words, choices: Array, trees: Array, sums: Array) -> None:
    """Add what the missing leaves lacked, to the sums that they belong to."""
    kept, lanes = np.empty(_WORDS, np.uint64), np.empty(LANES, np.uint8)
    kept_bytes = kept.view(np.uint8)
    for tile in range(len(trees)):
        gap = gaps[tile]
        for bit in range(sums.shape[1]):
            chosen = choices[trees[tile], bit]
            for row in range(ROWS):
                mask = -np.uint64(chosen[row])
                kept[2 * row], kept[2 * row + 1] = gap[2 * row] & mask, gap[2 * row + 1] & mask
            _add_rows(kept_bytes, lanes)
            for lane in range(LANES):
                sums[tile, bit, lane] += lanes[lane]
