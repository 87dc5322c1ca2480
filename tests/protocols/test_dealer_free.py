from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ppdm_mpc.crypto.groups import ring
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols import dealer_free
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.threshold import at_least, counts_at_least, margin_bits
from tests.two_sites import hosted_by, ideal_gates
from tests.views import assert_same_view, leak_between


def compare(margins, reach):
    """The answers and the coordinator's rounds, for random shares of the margins."""
    dtype = ring(margin_bits(reach))
    first = np.random.default_rng(0).integers(2**64, size=margins.shape, dtype="u8").astype(dtype)
    shares = [first, margins.astype(dtype) - first, np.zeros_like(first)]

    async def program(party):
        party.gates = await dealer_free.set_up(party)
        before = party.rounds
        answers = await at_least(party, shares[party.index], 0, reach)
        assert not party.gates._stock
        return answers.tolist(), party.rounds - before

    results = run_in_memory(program, 2, hosts=[0])
    assert results[0][0] == results[1][0] == results[COORDINATOR][0]
    return results[COORDINATOR]


@settings(max_examples=12)
@given(st.integers(1, 63), st.integers(1, 3), st.integers(0, 20), st.integers(0, 99))
@example(63, 3, 9, 0)
@example(1, 1, 9, 0)
def test_every_width_and_shape_gives_the_plain_answer(bits, conditions, count, seed):
    rng, most = np.random.default_rng(seed), 2**bits - 1
    edges = rng.choice([-most, -1, 0, 1, most], (conditions, count))
    margins = np.hstack([edges, rng.integers(-most, most, (conditions, count), endpoint=True)])
    assert compare(margins, 2**bits)[0] == (margins >= 0).all(axis=0).tolist()


def test_a_long_vector_takes_the_rounds_of_a_short_one():
    margins = np.arange(-20_000, 20_001)
    answers, rounds = compare(margins, 2**15)
    assert answers == (margins >= 0).tolist()
    assert rounds == compare(margins[:1], 2**15)[1] == 5


def test_triples_multiply_and_each_share_is_uniform():
    async def program(party):
        gates = await dealer_free.set_up(party)
        return await gates.triples(party, (2, 5000))

    one, other, _ = run_in_memory(program, 2, hosts=[0])
    a, b, product = one ^ other
    assert (a & b == product).all()
    for plane in (*one, *other, a, b, a ^ b, one[0] ^ one[1], other[0] ^ other[1]):
        assert abs(np.unpackbits(plane).mean() - 0.5) < 0.015


def worlds(host, gates=ideal_gates):
    """The host's counts and the answers are the same in both, and the guest's counts are not."""

    def world(guest_counts):
        counts = {host: [300] * 8, 1 - host: guest_counts, COORDINATOR: [0] * 8}

        async def program(party):
            party.gates = gates(party, host)
            await counts_at_least(party, np.array(counts[party.index]), 1000)

        return program

    return world([0, 1, 699, 700, 1000, 5000, 17, 900]), world([699, 500, 0, 999, 700, 701, 3, 800])


@pytest.mark.parametrize("host", [0, 1])
def test_the_coordinator_with_its_site_learns_only_the_answers(host):
    assert_same_view(*worlds(host), **hosted_by(host))


@pytest.mark.parametrize("host", [0, 1])
def test_the_view_test_fails_without_the_sites_own_coins(host, monkeypatch):
    monkeypatch.setattr(dealer_free, "_coins", lambda _, shape: np.zeros(shape, np.uint8))
    assert leak_between(*worlds(host), **hosted_by(host))


@pytest.mark.parametrize("host", [0, 1])
def test_the_view_test_fails_if_the_host_knows_every_seed(host):
    def known_gates(party, watcher):
        return ideal_gates(replace(party, keys=replace(party.keys, own=bytes(32))), watcher)

    assert leak_between(*worlds(host, known_gates), **hosted_by(host))
