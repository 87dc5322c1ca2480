"""Paillier encryption in bulk, on `phe`'s keys. Plain `phe` decrypts every ciphertext.

The key holder's randomiser is h^e, for one random N-th residue h and a fresh e that is uniform
modulo h's order. That rests on the same assumption as r^N does: were h not a residue, h^e would
hide the message perfectly. A table of h's powers modulo p^2 and q^2 makes it one multiplication for
each byte of the key. The other party's randomiser must also hide its work from the key holder, so
it is a fresh, uniform r^N.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, repeat

import gmpy2
import numpy as np
from phe.paillier import PaillierPrivateKey, PaillierPublicKey, generate_paillier_keypair

from ppdm_mpc.arrays import Array, Words
from ppdm_mpc.crypto.modular import Integer, from_limbs, limbs_in, products, to_limbs
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.kernel import on_all_cores

LEAST_KEY_BITS = 2048
_SPARE_BYTES = 16  # so that a random number is uniform after reduction, within 2^-128


class KeyHolder:
    """A private key, with the tables that make encryption quick."""

    def __init__(self, key: PaillierPrivateKey) -> None:
        self.key, self.n = key, gmpy2.mpz(key.public_key.n)
        residue = key.public_key.raw_encrypt(0)
        self._powers = [_Powers(residue, gmpy2.mpz(prime)) for prime in (key.p, key.q)]

    @classmethod
    def generate(cls, key_bits: int) -> "KeyHolder":
        if key_bits < LEAST_KEY_BITS:
            raise InputError(f"A Paillier key needs at least {LEAST_KEY_BITS} bits.")
        return cls(generate_paillier_keypair(n_length=key_bits)[1])

    def encrypt(self, plaintexts: Sequence[Integer], secrets: Stream) -> Words:
        exponents = _draw(secrets, len(plaintexts), self.n)
        p_square, q_square = (powers.modulus for powers in self._powers)
        inverse, n_square = gmpy2.invert(p_square, q_square), self.n**2
        halves = (powers.raised_to(exponents) for powers in self._powers)
        ciphertexts = (
            (at_p + (at_q - at_p) * inverse % q_square * p_square) * (1 + self.n * plaintext)
            for plaintext, at_p, at_q in zip(plaintexts, *halves, strict=True)
        )
        return to_limbs((ciphertext % n_square for ciphertext in ciphertexts), limbs_in(n_square))

    def decrypt(self, ciphertexts: Words) -> list[Integer]:
        check_ciphertexts(self.key.public_key, ciphertexts)
        return _on_all_cores(self.key.raw_decrypt, map(int, from_limbs(ciphertexts)))


@lru_cache(maxsize=4)
def checked_key(n: int, key_bits: int) -> PaillierPublicKey:
    """A peer's key, unless it has the wrong size or is plainly no product of two large primes."""
    if n.bit_length() != key_bits or key_bits < LEAST_KEY_BITS:
        raise PeerError(
            f"A peer's Paillier key has {n.bit_length()} bits, where the job asks for {key_bits}"
            f" and the least allowed is {LEAST_KEY_BITS}."
        )
    if gmpy2.gcd(n, gmpy2.primorial(1 << 16)) != 1 or gmpy2.is_power(n) or gmpy2.is_prime(n):
        raise PeerError("A peer's Paillier key is not a product of two large primes.")
    return PaillierPublicKey(n)


def check_ciphertexts(key: PaillierPublicKey, ciphertexts: Words) -> None:
    """Each must be a unit modulo N^2. One that is not would spoil the product of all."""
    n, n_square, product = gmpy2.mpz(key.n), gmpy2.mpz(key.nsquare), 1
    for ciphertext in from_limbs(ciphertexts):
        product = product * ciphertext % n if ciphertext < n_square else 0
    if gmpy2.gcd(product, n) != 1:
        raise PeerError("A peer sent a number that is no ciphertext under the Paillier key.")


def add_rows(key: PaillierPublicKey, ciphertexts: Words, columns: Array) -> Words:
    """For each column of 0s and 1s, a ciphertext of the sum of the rows where it is 1.

    Rows that agree on a few columns are added once for all of them (Pippenger's buckets).
    """
    width = min(max(1, len(ciphertexts).bit_length() - 5), 8, len(columns))
    holds = (np.arange(1 << width) >> np.arange(width)[:, None] & 1).astype(np.bool_)
    sums = []
    for at in range(0, len(columns), width):
        group = columns[at : at + width]
        patterns = np.packbits(group, axis=0, bitorder="little")[0]
        sizes = np.bincount(patterns, minlength=1 << width)
        rows, sizes[0] = np.argsort(patterns, kind="stable")[sizes[0] :], 0
        buckets = products(ciphertexts, rows, sizes, key.nsquare)
        taken = holds[: len(group)] & (sizes > 0)
        sums.append(products(buckets, taken.nonzero()[1], taken.sum(axis=1), key.nsquare))
    return np.concatenate(sums)


def add(key: PaillierPublicKey, left: Words, right: Words) -> Words:
    pairs = np.arange(2 * len(left)).reshape(2, -1).T.ravel()
    return products(np.concatenate([left, right]), pairs, np.full(len(left), 2), key.nsquare)


def blind(
    key: PaillierPublicKey, ciphertexts: Words, pads: Sequence[int], secrets: Stream
) -> Words:
    """Add the pads, under a fresh randomiser that hides how each ciphertext was made."""
    bases = (int(1 + number % (key.n - 1)) for number in _draw(secrets, len(pads), key.n))
    fresh = _on_all_cores(lambda pair: key.raw_encrypt(*pair), zip(pads, bases, strict=True))
    return add(key, ciphertexts, to_limbs(fresh, ciphertexts.shape[1]))


class _Powers:
    """An N-th residue to the power d * 256^i, modulo a prime's square, for every byte d."""

    def __init__(self, residue: int, prime: Integer) -> None:
        self.modulus, self._order = prime**2, prime - 1
        base, tables = residue % self.modulus, []
        for _ in range(8 * limbs_in(prime)):
            powers = accumulate(repeat(base, 256), lambda x, y: x * y % self.modulus, initial=1)
            *table, base = powers
            tables.append(to_limbs(table, limbs_in(self.modulus)))
        self._table = np.concatenate(tables)

    def raised_to(self, exponents: Sequence[Integer]) -> list[Integer]:
        places = len(self._table) // 256
        digits = to_limbs((e % self._order for e in exponents), places // 8).view(np.uint8)
        members, sizes = digits + 256 * np.arange(places), np.full(len(exponents), places)
        return from_limbs(products(self._table, members.ravel(), sizes, self.modulus))


def _draw(secrets: Stream, count: int, n: Integer) -> list[Integer]:
    return from_limbs(secrets.uniform((count, 8 * limbs_in(n) + _SPARE_BYTES), np.uint8))


def _on_all_cores(work: Callable[[Integer], Integer], values: Iterable[Integer]) -> list[Integer]:
    """For work that is mostly exponentiation, during which gmpy2 may release the GIL."""

    def released(value: Integer) -> Integer:
        with gmpy2.context(allow_release_gil=True):
            return work(value)

    return on_all_cores(released, values)
