"""Any number of correlated oblivious transfers from 128, by AES alone.

The sender gets a random block q for each transfer, and the chooser q ^ (choice AND delta). This is
the semi-honest SoftSpokenOT of Roy (2022). Delta is cut into 32 digits of four bits. For each, the
chooser holds 16 seeds, and the sender all but the one that the digit names. The XOR of the 16
streams masks the choices, and the XOR of the streams whose number has bit t set is a row of the
matrix whose columns are the blocks. Cost: 4 bytes a transfer, where IKNP sends 16.
"""

from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Words
from ppdm_mpc.crypto.block_hash import CACHED_WORDS, BlockHash
from ppdm_mpc.kernel import kernel

DIGIT_BITS = 4
DIGITS = 128 // DIGIT_BITS
_SEEDS = DIGITS << DIGIT_BITS
_WIDTH = CACHED_WORDS // _SEEDS  # the words that each stream gives at a time
_BATCH = 64 * _WIDTH


@dataclass(frozen=True, repr=False)
class Extension:
    """One site's seeds for both roles. Bit t of digit d is bit `t * DIGITS + d` of delta.

    A key makes the streams of one call, so it must be the same at both sites and never used again.
    """

    seeds: Words  # as the chooser
    punctured: Words  # as the sender
    delta: Words

    def choose(self, key: bytes, choices: Words) -> tuple[Words, Words]:
        """The chooser's block for each bit of `choices`, and the message to the sender."""
        count = 64 * choices.size
        message = blank_request(count)
        padded = np.zeros((len(message), 1, _WIDTH), np.uint64)
        padded.ravel()[: choices.size] = choices.ravel()
        message[:] = padded
        return _extend(key, self.seeds, np.zeros(128, np.uint64), message)[:count], message

    def offer(self, key: bytes, message: Words, count: int) -> Words:
        """The sender's blocks."""
        bits = np.unpackbits(self.delta.view(np.uint8), bitorder="little").astype(np.uint64)
        return _extend(key, self.punctured, -bits, message.copy())[:count]


def blank_request(count: int) -> Words:
    """Room for the chooser's message."""
    return np.empty((-(-count // _BATCH), DIGITS, _WIDTH), np.uint64)


def _extend(key: bytes, seeds: Words, delta_masks: Words, message: Words) -> Words:
    """Both roles' work. It XORs each digit's streams into `message`."""
    digest = BlockHash(key)
    prepared = digest.prepare(seeds).ravel()
    blocks = np.empty((len(message), _BATCH, 2), np.uint64)
    inputs, matrix = np.empty(CACHED_WORDS, np.uint64), np.empty(128 * _WIDTH, np.uint64)
    for batch in range(len(message)):
        _count_from(prepared, batch * _WIDTH // 2, inputs)
        _fold(inputs, digest.permute(inputs), delta_masks, message[batch].ravel(), matrix)
        _transpose(matrix, blocks[batch].ravel())
    return blocks.reshape(-1, 2)


@kernel
def _count_from(prepared: Words, first: int, inputs: Words) -> None:
    for seed in range(_SEEDS):
        low, high = prepared[2 * seed], prepared[2 * seed + 1]
        for i in range(_WIDTH // 2):
            inputs[seed * _WIDTH + 2 * i] = low ^ np.uint64(first + i)
            inputs[seed * _WIDTH + 2 * i + 1] = high ^ np.uint64(first + i)


@kernel
def _fold(inputs: Words, outputs: Words, delta_masks: Words, message: Words, matrix: Words) -> None:
    """A wrong stream in the place of the sender's missing one cancels out of its rows."""
    size = DIGITS * _WIDTH
    _mix(outputs, inputs)
    for bit in range(DIGIT_BITS - 1, -1, -1):  # fold the upper half of the streams onto the lower
        upper, rows = outputs[size << bit : 2 * size << bit], matrix[bit * size : (bit + 1) * size]
        _mix(outputs, upper)
        rows[:] = 0
        for at in range(0, len(upper), size):
            _mix(rows, upper[at : at + size])
    _mix(message, outputs[:size])
    for row in range(128):
        mask, digit = delta_masks[row], row % DIGITS
        for i in range(_WIDTH):
            matrix[row * _WIDTH + i] ^= mask & message[digit * _WIDTH + i]


@kernel
def _mix(target: Words, source: Words) -> None:
    for i in range(len(source)):
        target[i] ^= source[i]


@kernel
def _transpose(matrix: Words, blocks: Words) -> None:
    """Turn 128 rows of bits into a block for each column, by Eklundh's swaps. Spoils `matrix`."""
    span, mask = 32, np.uint64(2**32 - 1)
    while span:
        shift, size = np.uint64(span), span * _WIDTH
        for at in range(0, 128 * _WIDTH, 2 * size):
            upper, lower = matrix[at : at + size], matrix[at + size : at + 2 * size]
            for i in range(size):
                swapped = ((upper[i] >> shift) ^ lower[i]) & mask
                upper[i] ^= swapped << shift
                lower[i] ^= swapped
        span >>= 1
        mask ^= mask << np.uint64(span)
    for word in range(_WIDTH):
        for bit in range(64):
            blocks[128 * word + 2 * bit] = matrix[bit * _WIDTH + word]
            blocks[128 * word + 2 * bit + 1] = matrix[(64 + bit) * _WIDTH + word]
