import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ppdm_mpc.crypto.block_hash import CACHED_WORDS, BlockHash

KEY = bytes(range(32))


def aes(number):
    encryptor = Cipher(algorithms.AES(KEY[:16]), modes.ECB()).encryptor()
    return int.from_bytes(encryptor.update(number.to_bytes(16, "little")), "little")


def test_the_hash_is_two_permutations_with_the_position_as_the_tweak():
    blocks = np.random.default_rng(0).integers(2**64, size=(CACHED_WORDS + 3, 2), dtype=np.uint64)
    digests = BlockHash(KEY)(blocks, domain=5)
    for position in (0, 1, CACHED_WORDS // 2 - 1, CACHED_WORDS // 2, len(blocks) - 1):
        inner, tweak = aes(int.from_bytes(blocks[position], "little")), position | 5 << 96
        assert int.from_bytes(digests[position], "little") == aes(inner ^ tweak) ^ inner ^ tweak


def test_one_block_never_hashes_the_same_twice():
    blocks = np.zeros((CACHED_WORDS, 2), np.uint64)
    digests = [BlockHash(key)(blocks, domain) for key in (KEY, bytes(32)) for domain in (0, 1)]
    assert len(np.unique(digests)) == 4 * blocks.size
