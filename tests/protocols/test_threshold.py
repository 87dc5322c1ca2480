import numpy as np
import pytest

from ppdm_mpc.crypto.groups import XOR, ring
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols import secure_sum
from ppdm_mpc.protocols.dealer import Dealer
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.threshold import at_least, counts_at_least, margin_bits
from tests.views import assert_same_view, leak_between


def shared(values, sites, dtype):
    shares = np.random.default_rng(0).integers(2**63, size=(sites + 1, *values.shape)).astype(dtype)
    shares[COORDINATOR] = 0
    shares[0] = values.astype(dtype) - shares[1:].sum(axis=0, dtype=dtype)
    return shares


@pytest.mark.parametrize("size", [751, 33_001])  # small batches get wider digits
@pytest.mark.parametrize("bits", [*range(2, 19), 25, 26, 32, 33, 47, 63])
def test_signs_are_exact_at_every_width(bits, size):
    reach, rng = 2 ** (bits - 1), np.random.default_rng(bits)
    edges = np.repeat([1 - reach, -1, 0, 1, reach - 1], 50)
    values = np.concatenate([edges, rng.integers(1 - reach, reach, size)])
    shares = shared(values, 3, ring(margin_bits(reach)))
    hosts = [bits % 3] * (bits % 2)
    for passed in run_in_memory(lambda p: at_least(p, shares[p.index], 0, reach), 3, hosts=hosts):
        assert passed.tolist() == (values >= 0).tolist()


@pytest.mark.parametrize("sites", [2, 3, 50])
@pytest.mark.parametrize("bound", [1, 64, 128, 2**15, 2**16])
def test_counts_far_above_the_bound_do_not_wrap(sites, bound):
    counts = np.zeros((sites + 1, 5), np.int32)
    counts[:-1, 0], counts[0, 1:] = 2**30, [bound, bound - 1, bound - 1, 0]
    counts[1, 2] = 1
    passed = run_in_memory(lambda p: counts_at_least(p, counts[p.index], bound), sites)
    assert passed[0].tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("conditions", [2, 3, 5])
def test_several_conditions_open_only_their_conjunction(conditions):
    values = np.random.default_rng(1).integers(-20, 100, (conditions, 333))
    shares, bounds = shared(values, 2, np.uint16), np.arange(conditions)[:, None]
    passed = run_in_memory(lambda p: at_least(p, shares[p.index], bounds, 200), 2)
    assert passed[0].tolist() == (values >= bounds).all(axis=0).tolist()


def test_shares_of_a_narrow_ring_are_never_widened():
    with pytest.raises(RuntimeError, match="cannot hold"):
        run_in_memory(lambda p: at_least(p, np.zeros(1, np.uint16), 1, 100_000), 2)


def world(*counts):
    table = np.array([*counts, [0] * len(counts[0])], np.int32)
    return lambda party: counts_at_least(party, table[party.index], 100)


# The same bits and the same first site; every other count and every total differs.
ONE = world([50, 0, 3, 100], [50, 0, 40, 0], [0, 0, 40, 0])
OTHER = world([50, 0, 3, 100], [7, 98, 1, 99], [80, 1, 2, 44])


@pytest.mark.parametrize(
    ("coalition", "hosts"), [([COORDINATOR], []), ([0], []), ([COORDINATOR, 0], [0])]
)
def test_nothing_but_the_bits_shows(coalition, hosts):
    assert_same_view(ONE, OTHER, sites=3, coalition=coalition, hosts=hosts)


def test_all_sites_but_one_learn_nothing_of_the_last():
    one, other = world([50, 0], [9, 0], [41, 0]), world([50, 0], [9, 0], [100, 99])
    assert_same_view(one, other, sites=3, coalition=[0, 1])
    assert_same_view(one, other, sites=3, coalition=[0, 1], hosts=[0])


def test_the_coordinator_with_a_guest_learns_the_others_pooled_count_and_no_more():
    same_pool = world([50, 0, 3, 100], [13, 0, 79, 0], [37, 0, 1, 0])
    assert_same_view(ONE, same_pool, sites=3, coalition=[COORDINATOR, 0])
    assert leak_between(ONE, OTHER, sites=3, coalition=[COORDINATOR, 0])


def test_the_view_test_finds_a_missing_mask(monkeypatch):
    monkeypatch.setattr(secure_sum, "_mask", lambda _party, _peer, like, _group: like * 0)
    assert leak_between(ONE, OTHER, sites=3, coalition=[COORDINATOR])


def test_the_view_test_finds_a_reused_mask(monkeypatch):
    def twice(first, second):
        async def program(party):
            await first(party)
            await second(party)

        return program

    monkeypatch.setattr(Party, "key", lambda _party, secret, _purpose: secret)
    assert leak_between(twice(ONE, ONE), twice(ONE, OTHER), sites=3, coalition=[COORDINATOR])


def test_the_view_test_finds_an_opening_that_is_not_blind(monkeypatch):
    def reveal(_dealer, party, shares):
        return secure_sum.open_sum(party, shares, XOR, party.guests)

    monkeypatch.setattr(Dealer, "reveal", reveal)
    assert "and" in leak_between(ONE, OTHER, sites=3, coalition=[COORDINATOR])
