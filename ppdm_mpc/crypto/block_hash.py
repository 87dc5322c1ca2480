"""A tweakable, circular correlation-robust hash of 128-bit blocks, from AES under a known key.

H(x, i) = p(p(x) ^ i) ^ p(x) ^ i. Apart from the public last term, that is the TMMO hash of Guo,
Katz, Wang and Yu (2020). It makes x and x ^ delta look unrelated to whoever lacks delta, provided
that no tweak serves twice. So each use takes a key of its own, and numbers its blocks from zero.

An array of blocks has a last axis of two 64-bit words.
"""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ppdm_mpc.arrays import Words
from ppdm_mpc.kernel import kernel

CACHED_WORDS = 1 << 14  # an input and an output of this size stay in a core's cache


class BlockHash:
    """A block's tweak is its position in the array, with the `domain`."""

    def __init__(self, key: bytes) -> None:
        self._cipher = Cipher(algorithms.AES(key[:16]), modes.ECB()).encryptor()
        self._output = np.empty(CACHED_WORDS + 2, np.uint64)

    def __call__(self, blocks: Words, domain: int = 0) -> Words:
        digests = self.prepare(blocks, domain)
        words = digests.ravel()
        for at in range(0, len(words), CACHED_WORDS):
            piece = words[at : at + CACHED_WORDS]
            piece ^= self.permute(piece)
        return digests

    def prepare(self, blocks: Words, domain: int = 0) -> Words:
        """The inner half, y = p(x) ^ i.

        It stretches a block at one AES call for each further one: for a counter c below 2^32 that
        is XORed into both words, p(y ^ c) ^ y ^ c is the hash of x under another unused tweak.
        """
        prepared = np.empty(blocks.shape, np.uint64)
        source, target = blocks.ravel(), prepared.ravel()
        for at in range(0, len(source), CACHED_WORDS):
            permuted = self.permute(source[at : at + CACHED_WORDS])
            _tweak(permuted, at // 2, domain << 32, target[at:])
        return prepared

    def permute(self, words: Words) -> Words:
        """p of a flat array of at most `CACHED_WORDS`. The next call overwrites the result."""
        self._cipher.update_into(words.data.cast("B"), self._output.data.cast("B"))
        return self._output[: len(words)]


@kernel
def _tweak(permuted: Words, first: int, domain: int, target: Words) -> None:
    for i in range(len(permuted) // 2):
        target[2 * i] = permuted[2 * i] ^ np.uint64(first + i)
        target[2 * i + 1] = permuted[2 * i + 1] ^ np.uint64(domain)
