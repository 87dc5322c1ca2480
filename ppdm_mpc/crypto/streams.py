"""Key derivation and pseudorandom streams: HKDF-SHA-256 and AES-256."""

import hmac
from math import prod

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import DTypeLike

from ppdm_mpc.arrays import Array, Words

KEY_BYTES = 32
_VERSION = b"ppdm/1 "
_ZEROS = memoryview(bytes(1 << 16))  # small enough to stay in the cache
_FROM_ZERO = modes.CTR(bytes(16))  # safe, as no two streams share a key


def extract(secret: bytes, context: bytes) -> bytes:
    """HKDF-Extract: a uniform key from a shared secret, bound to the context."""
    return hmac.digest(context, secret, "sha256")


def derive(key: bytes, label: str) -> bytes:
    """HKDF-Expand, one block: an independent key for each label."""
    return hmac.digest(key, _VERSION + label.encode() + b"\x01", "sha256")


def prf(key: bytes, blocks: Words) -> Words:
    """AES on each row of an (n, 2) array: a pseudorandom function of 128-bit inputs."""
    encryptor = Cipher(algorithms.AES(key), modes.ECB()).encryptor()
    return np.frombuffer(bytearray(encryptor.update(blocks.tobytes())), np.uint64).reshape(-1, 2)


class Stream:
    """AES-CTR output. Parties that hold the key and make the same draws get the same values."""

    def __init__(self, key: bytes) -> None:
        self._cipher = Cipher(algorithms.AES(key), _FROM_ZERO).encryptor()

    def bytes(self, size: int) -> bytes:
        return self.uniform((size,), np.uint8).tobytes()

    def uniform(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """Integers that are uniform over the whole range of the type."""
        size = prod(shape) * np.dtype(dtype).itemsize
        buffer = np.empty(size + 15, np.uint8)  # `update_into` asks for a spare block
        view = buffer.data
        for at in range(0, size, len(_ZEROS)):
            self._cipher.update_into(_ZEROS[: size - at], view[at:])
        return buffer[:size].view(dtype).reshape(shape)

    def permutation(self, size: int) -> Array:
        """A uniform order of `range(size)`."""
        while True:
            ranks = self.uniform((size,), np.uint64)
            order = np.argsort(ranks)
            if np.diff(ranks[order]).all():  # a tie would favour the original order
                return order
