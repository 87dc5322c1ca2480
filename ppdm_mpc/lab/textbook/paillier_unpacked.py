"""A scalar product of two sites' columns, with one Paillier ciphertext for each bit.

The first site encrypts its column. The second multiplies the ciphertexts of the rows where its own
is 1, and a fresh encryption of 0. A column is sent once, however many candidates need it. Everyone
learns the count of every candidate. Cost: an exponentiation for each row of each column. Goethals,
Laur, Lipmaa and Mielikainen, "On private scalar product computation for privacy-preserving data
mining" (2004).
"""

from collections.abc import Iterable
from functools import reduce
from itertools import compress
from typing import Any

import gmpy2
import numpy as np
from phe.paillier import PaillierPublicKey, generate_paillier_keypair

from ppdm_mpc.arrays import Counts, Indices
from ppdm_mpc.codec import decode, encode
from ppdm_mpc.errors import InputError
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import pass_on
from ppdm_mpc.lab.textbook.two_columns import judge_by_products
from ppdm_mpc.mining.levels import Judge
from ppdm_mpc.protocols.party import Party


@protocol("paillier-unpacked", partition="vertical", most_sites=2)
async def paillier_unpacked(party: Party, site: Site, *, bits: int = 0) -> Judge:
    """one Paillier ciphertext for each bit"""
    bits = bits or site.job.key_bits
    if bits % 64 or not 128 <= bits <= 8192:
        raise InputError("paillier-unpacked's bits must be a multiple of 64 from 128 to 8192.")
    pair: Any = generate_paillier_keypair(n_length=bits) if party.index == 0 else (None, None)
    key, secret = pair
    sent: dict[tuple[int, ...], list[int]] = {}  # the ciphertexts, by the first site's itemset

    async def send(party: Party, name: str, sender: int, numbers: Iterable[int]) -> list[int]:
        content = encode([int(number).to_bytes(bits // 4) for number in numbers])
        came = await pass_on(party, name, [(sender, 1 - sender)], content)
        return [gmpy2.mpz(int.from_bytes(n)) for m in came.values() for n in decode(m, list[bytes])]

    for modulus in await send(party, "key", 0, [key.n] if key else []):
        key = PaillierPublicKey(int(modulus))

    def add(left: int, right: int) -> int:
        return int(left * right % key.nsquare)

    async def multiply(party: Party, itemsets: Indices) -> Counts:
        assert site.owners is not None
        parts = [tuple(items[site.owners[items] == 0].tolist()) for items in itemsets]
        own = site.columns(itemsets)
        for part, column in zip(parts, own, strict=True):
            if part not in sent:
                fresh = map(key.raw_encrypt, map(int, column)) if party.index == 0 else ()
                sent[part] = await send(party, "column", 0, fresh)
        sums = [
            reduce(add, compress(sent[part], column), key.raw_encrypt(0))
            for part, column in zip(parts, own, strict=True)
            if party.index == 1
        ]
        return np.array([secret.raw_decrypt(int(s)) for s in await send(party, "sums", 1, sums)])

    return judge_by_products(site, multiply)
