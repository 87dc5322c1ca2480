import numpy as np
import pytest

from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.sharing import intersect_all, lift, widen
from tests.views import assert_same_view

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32, np.uint64])
def test_every_fifteen_bit_value_survives_widening(dtype):
    values = np.arange(2**15, dtype=np.uint16)
    shares = RNG.integers(2**16, size=(4, len(values)), dtype=np.uint16)
    shares[0] += values - shares.sum(axis=0, dtype=np.uint16)
    *sites, zeros = run_in_memory(lambda p: widen(p, shares[p.index], np.dtype(dtype)), 3)
    assert (np.sum(sites, axis=0, dtype=dtype) == values).all()
    assert not zeros.any()


def all_ones(shares):
    """Additive shares of the AND of some XOR-shared layers of bits."""

    async def program(party):
        own = shares[party.index] * (not party.is_coordinator)
        return await lift(party, await intersect_all(party, own), party.sites, np.dtype(np.uint16))

    return program


@pytest.mark.parametrize(("sites", "layers"), [(2, 1), (2, 2), (3, 5)])
def test_shared_bits_are_intersected_and_lifted_to_numbers(sites, layers):
    shares = RNG.integers(2**64, size=(sites, layers, 4), dtype=np.uint64)
    words = np.bitwise_and.reduce(np.bitwise_xor.reduce(shares))
    total = np.sum(run_in_memory(all_ones(shares), sites), axis=0, dtype=np.uint16)
    assert total.tolist() == [int(word) >> bit & 1 for word in words for bit in range(64)]


@pytest.mark.parametrize(("coalition", "site"), [([COORDINATOR], 0), ([1, 2], 0)])
def test_shared_bits_stay_hidden(coalition, site):
    one = np.zeros((3, 2, 1), np.uint64)
    other = one.copy()
    other[site] = 2**64 - 1
    assert_same_view(all_ones(one), all_ones(other), sites=3, coalition=coalition)
