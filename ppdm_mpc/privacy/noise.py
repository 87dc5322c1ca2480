"""Exact discrete Laplace and Gaussian noise, from uniform words and integer arithmetic alone.

No step rounds, so the distributions are the ones that the proofs assume. After Canonne, Kamath and
Steinke, "The discrete Gaussian for differential privacy" (2020).
"""

import numpy as np

from ppdm_mpc.arrays import Counts, Words
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.errors import LimitError
from ppdm_mpc.kernel import as_int, kernel

MOST_SCALE = 1 << 48  # leaves 15 bits for the tail
_MOST_WORDS = 1 << 15  # drawn at once: they stay in the cache


def laplace(stream: Stream, scale: int, size: int) -> Counts:
    """Integers x, with probability in proportion to exp(-|x| / scale)."""
    return _sample(stream, scale, size, gaussian=False)


def gaussian(stream: Stream, scale: int, size: int) -> Counts:
    """Integers x, with probability in proportion to exp(-x^2 / (2 scale^2))."""
    return _sample(stream, scale, size, gaussian=True)


def _sample(stream: Stream, scale: int, size: int, *, gaussian: bool) -> Counts:
    if not 0 < scale <= MOST_SCALE:
        raise LimitError("The noise would be too wide for 64-bit numbers. Raise --epsilon.")
    noise, done, words = np.empty(size, np.int64), 0, np.zeros(0, np.uint64)
    while done < size:
        # A draw that ran out of words starts again on the same ones. To drop them would favour
        # the values that need few.
        fresh = stream.uniform((min(16 * (size - done), _MOST_WORDS),), np.uint64)
        words = np.concatenate([words, fresh])
        drawn, used = _fill(words, scale, gaussian, noise[done:])
        done, words = done + drawn, words[used:]
    return noise


@kernel
def _fill(words: Words, scale: int, gaussian: bool, noise: Counts) -> tuple[int, int]:
    """Draw until the words run out. Return the numbers of finished draws and of their words."""
    done, used, at, one = 0, 0, as_int(0), as_int(1)
    while done < len(noise) and at <= len(words):
        signed, at = _below(words, at, 2 * scale)
        size = signed >> 1
        keep, at = _exp_coin(words, at, size, scale, False)
        more = keep
        while more and at <= len(words):
            more, at = _exp_coin(words, at, one, one, False)
            size += scale * more
        keep &= size > 0 or signed == 0  # zero must not come up under both signs
        if keep and gaussian:
            # Keep with probability exp(-(k + f)^2 / 2), in factors whose exponents are at most 1.
            k, rest = divmod(abs(size - scale), scale)
            keep, at = _exp_coin(words, at, rest, scale, True)
            for factor in range(k * (k + 1)):
                if keep:
                    top, bottom = (rest, scale) if factor < k else (one, 2 * one)
                    keep, at = _exp_coin(words, at, top, bottom, False)
        if keep and at <= len(words):
            noise[done] = size * (1 - 2 * (signed & 1))
            done, used = done + 1, at
    return done, used


@kernel
def _exp_coin(words: Words, at: int, top: int, bottom: int, squared: bool) -> tuple[bool, int]:
    """True with probability exp(-x), where x is f = top / bottom <= 1, or f^2 / 2 if `squared`.

    Coins of bias x, x/2, x/3, ... first fail at an odd step with just that probability.
    """
    step = 2 if top == bottom and not squared else 1
    while at <= len(words):
        value, at = _below(words, at, bottom * step)
        if value < top and squared:
            value, at = _below(words, at, 2 * bottom)
        if value >= top:
            break
        step += 1
    return step & 1 == 1, at


@kernel
def _below(words: Words, at: int, bound: int) -> tuple[int, int]:
    """An integer uniform under the bound, and the next place: past the end if they ran out."""
    limit = np.uint64(bound)
    while at < len(words):
        word, at = words[np.uint64(at)], at + 1
        value = word % limit
        if word - value <= ~limit + np.uint64(1):  # the last, partial run of residues is rejected
            return as_int(value), at
    return 0, len(words) + 1
