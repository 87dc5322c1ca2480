import os
from math import prod

import gmpy2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.crypto import paillier
from ppdm_mpc.crypto.modular import from_limbs, limbs_in, products, to_limbs
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.errors import InputError, PeerError
from tests.two_sites import key_holder


def secrets():
    return Stream(os.urandom(32))


def by_phe(ciphertexts):
    return [key_holder().key.raw_decrypt(int(number)) for number in from_limbs(ciphertexts)]


@given(st.integers(2, 2**200), st.lists(st.lists(st.integers(0, 2**200), max_size=5), max_size=12))
def test_runs_multiply_as_python_integers_do(modulus, runs):
    factors = to_limbs([number % modulus for run in runs for number in run], limbs_in(modulus))
    sizes = np.array([len(run) for run in runs], np.intp)
    found = products(factors, np.arange(len(factors)), sizes, modulus)
    assert from_limbs(found) == [prod(run) % modulus for run in runs]


def test_plain_phe_decrypts_our_ciphertexts_and_we_decrypt_its():
    holder = key_holder()
    plaintexts = [0, 0, 1, 2**2000 + 7, holder.n - 1]
    ciphertexts = holder.encrypt(plaintexts, secrets())
    assert by_phe(ciphertexts) == plaintexts
    assert not (ciphertexts[0] == ciphertexts[1]).any()
    assert holder.decrypt(to_limbs([holder.key.public_key.raw_encrypt(99)], 64)) == [99]


def test_the_tables_raise_one_residue_to_a_full_length_exponent(monkeypatch):
    key = key_holder().key
    residue = key.public_key.raw_encrypt(0)
    monkeypatch.setattr(key.public_key, "raw_encrypt", lambda _: residue)
    exponent = int.from_bytes(Stream(bytes(32)).bytes(256 + 16), "little")
    ciphertexts = paillier.KeyHolder(key).encrypt([0], Stream(bytes(32)))
    assert from_limbs(ciphertexts) == [gmpy2.powmod(residue, exponent, key.public_key.nsquare)]


def test_neighbouring_slots_do_not_spill_into_each_other():
    holder = key_holder()
    ciphertexts = holder.encrypt([200, 100, 0], secrets())
    (total,) = by_phe(paillier.add_rows(holder.key.public_key, ciphertexts, np.ones((1, 3), "u1")))
    assert divmod(total, 1 << 50) == (0, 300)


def test_buckets_add_the_rows_of_each_column():
    holder, rng = key_holder(), np.random.default_rng(0)
    values, columns = rng.integers(1000, size=300), rng.integers(2, size=(11, 300), dtype=np.uint8)
    columns[0], columns[1] = 0, 1
    ciphertexts = holder.encrypt(values.tolist(), secrets())
    sums = paillier.add_rows(holder.key.public_key, ciphertexts, columns)
    assert by_phe(sums) == (columns @ values).tolist()


def test_a_short_key_is_never_made():
    with pytest.raises(InputError, match="at least 2048"):
        paillier.KeyHolder.generate(1024)


def test_a_peers_key_is_checked():
    key = key_holder().key
    n, root = key.public_key.n, int(gmpy2.next_prime(3 << 1022))
    assert paillier.checked_key(n, 2048) == key.public_key
    for bad, bits in [(n, 3072), (key.p * 3, (key.p * 3).bit_length()), (0, 2048)]:
        with pytest.raises(PeerError, match="bits"):
            paillier.checked_key(bad, bits)
    for bad in (n + 1, n - n % 65521, root**2, 2**2203 - 1):
        with pytest.raises(PeerError, match="two large primes"):
            paillier.checked_key(bad, bad.bit_length())


def test_a_peers_ciphertexts_are_checked():
    key = key_holder().key
    good = key.public_key.raw_encrypt(1)
    for bad in (0, key.p, key.public_key.n, key.public_key.nsquare + 1):
        with pytest.raises(PeerError, match="no ciphertext"):
            key_holder().decrypt(to_limbs([good, bad, good], 64))
