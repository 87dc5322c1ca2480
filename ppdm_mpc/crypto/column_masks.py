"""Masks for long columns: AES-CTR that can start at any row, so that no mask is ever stored."""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import DTypeLike

from ppdm_mpc.arrays import Array, Counts

_BLOCK = 16


def column_masks(key: bytes, serials: Counts, rows: slice, dtype: DTypeLike) -> Array:
    """Those rows of each serial number's mask. They must start at a whole AES block."""
    width = np.dtype(dtype).itemsize
    first, size = rows.start * width // _BLOCK, (rows.stop - rows.start) * width
    cipher = Cipher(algorithms.AES(key), modes.CTR(bytes(_BLOCK))).encryptor()
    buffer = np.empty(len(serials) * size + _BLOCK, np.uint8)  # `update_into` wants a spare block
    zeros, view = bytes(size), buffer.data
    for place, serial in enumerate(serials.tolist()):
        cipher.reset_nonce((serial << 64 | first).to_bytes(_BLOCK))
        cipher.update_into(zeros, view[place * size :])
    return buffer[:-_BLOCK].view(dtype).reshape(len(serials), size // width)
