"""One contract for the products by oblivious transfer and by Paillier."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppdm_mpc.crypto import paillier
from ppdm_mpc.crypto.modular import from_limbs, to_limbs
from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols import dealer_free, ot_plan
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.ot_product import OtProducts
from ppdm_mpc.protocols.paillier_product import PaillierProducts
from ppdm_mpc.protocols.two_party_cost import OT_DEPTHS, faster_protocol, slot_bits, slots
from tests.two_sites import hosted_by, ideal_gates, key_holder, packed, reuse_paillier_key
from tests.views import assert_same_view, leak_between

BOTH = pytest.mark.parametrize("protocol", ["ot", "paillier"])


@pytest.fixture(autouse=True)
def one_key(monkeypatch):
    reuse_paillier_key(monkeypatch)


def every_pair(left, right):
    return np.argwhere(np.ones((left, right)))


def multiply(protocol, left, right, pairs, dtype, link_speed=1000, network=None, report=None):
    columns = [packed(left), packed(right), None]

    async def program(party):
        party.gates = await dealer_free.set_up(party)
        if report and party.is_coordinator:
            party.seat = replace(party.seat, report=report)
        ot = protocol == "ot"
        products = OtProducts(party, link_speed) if ot else PaillierProducts(party, 2048)
        return await products.multiply(party, columns[party.index], pairs, left.shape[1], dtype)

    one, other, coordinators = run_in_memory(program, 2, hosts=[0], network=network)
    assert one.dtype == other.dtype == dtype
    assert not coordinators.any()
    return (one + other).tolist()


def plain(left, right, pairs):
    return [int(np.sum(left[i] & right[j])) for i, j in pairs]


@st.composite
def problems(draw, most_columns):
    rng, rows = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 300))
    sizes = [draw(st.integers(1, most_columns)) for _ in range(2)]
    left, right = (rng.random((n, rows)) < rng.choice([0, 0.5, 1], (n, 1)) for n in sizes)
    return left, right, rng.integers(sizes, size=(draw(st.integers(0, 10 * most_columns)), 2))


@settings(max_examples=12)
@given(problems(60), st.sampled_from(["u2", "u4", "u8"]), st.sampled_from([1, 1000]))
def test_ot_gives_the_plain_products(problem, dtype, link_speed):
    assert multiply("ot", *problem, dtype, link_speed) == plain(*problem)


@settings(max_examples=4)
@given(problems(8), st.sampled_from(["u2", "u8"]))
def test_paillier_gives_the_plain_products(problem, dtype):
    assert multiply("paillier", *problem, dtype) == plain(*problem)


@pytest.mark.parametrize("depth", OT_DEPTHS)
def test_every_depth_with_both_choosers_and_many_parts(depth, monkeypatch):
    monkeypatch.setattr(ot_plan, "OT_DEPTHS", [depth])
    monkeypatch.setattr(ot_plan, "_TILES_PER_PART", 8)
    left, right = np.random.default_rng(depth).random((2, 80, 700)) < 0.7
    pairs = np.array([(i, j) for i, j in every_pair(80, 80) if (i < 7) != (j < 7)])
    assert len(ot_plan.plan_products(pairs, 700, 1000)) == 2
    assert multiply("ot", left, right, pairs, "u2") == plain(left, right, pairs)


@BOTH
def test_every_count_of_a_block_and_full_slots_beside_empty_ones(protocol):
    left = (
        np.arange(300)
        < np.array([300, 0, 300, 0, *range(257)][: 261 if protocol == "ot" else 80])[:, None]
    )
    right, pairs = np.ones((1, 300), bool), every_pair(len(left), 1)
    assert multiply(protocol, left, right, pairs, "u2") == left.sum(axis=1).tolist()


@BOTH
def test_a_ring_of_eight_bits(protocol):
    ones = np.ones((1, 255), bool)
    assert multiply(protocol, ones, ones, every_pair(1, 1), "u1") == [255]


@BOTH
@pytest.mark.parametrize(("rows", "dtype"), [(2**15, "u2"), (2**16, "u4"), (100_000, "u4")])
def test_every_row_holds_the_itemset(protocol, rows, dtype, monkeypatch):
    encrypt = key_holder().encrypt

    def encrypt_each_value_once(plaintexts, secrets):
        distinct, places = np.unique(np.array(plaintexts, object), return_inverse=True)
        return encrypt(distinct, secrets)[places]

    # Fresh randomisers would take a minute, and play no part in the slots and the ring.
    monkeypatch.setattr(key_holder(), "encrypt", encrypt_each_value_once)
    left, right = np.ones((3, rows), bool), np.ones((1, rows), bool)
    left[1] = False
    assert multiply(protocol, left, right, every_pair(3, 1), dtype) == [rows, 0, rows]


@given(st.integers(1, 2**30), st.sampled_from([2048, 3072, 8192]))
def test_slots_hold_a_count_under_a_pad_40_bits_wider_and_fit_the_key(rows, key_bits):
    pads = 2 ** (slot_bits(rows) - 1)
    assert rows * 2**40 < pads
    assert slots(key_bits, rows) * slot_bits(rows) < key_bits


def test_a_sum_that_overflows_its_slots_is_refused(monkeypatch):
    def blind(key, ciphertexts, pads, secrets, blind=paillier.blind):
        return blind(key, ciphertexts, [key.n // 2] * len(pads), secrets)

    monkeypatch.setattr(paillier, "blind", blind)
    with pytest.raises(PeerError, match="site-2 overflows"):
        multiply("paillier", *np.ones((2, 1, 8), bool), every_pair(1, 1), "u2")


def test_paillier_reports_its_time_until_the_bar_is_full():
    news, (left, right) = [], np.ones((2, 3, 50), bool)
    multiply("paillier", left, right, every_pair(3, 3), "u2", report=news.append)
    assert len(news) == 3
    assert all(progress.total > 0 and progress.found is None for progress in news)
    assert news[-1].done == news[-1].total


def test_a_slow_link_sends_fewer_bytes_and_at_last_turns_to_paillier():
    (left, right), sent = np.ones((2, 60, 1000), bool), []
    for link_speed in (100_000, 10):
        multiply("ot", left, right, every_pair(60, 60), "u2", link_speed, network := Network())
        sent.append(network.bytes_sent)
    assert sent[1] < sent[0]
    assert [faster_protocol(speed) for speed in (1, 1000)] == ["paillier", "ot"]


def worlds(host, compute, pairs):
    """The host has the same columns in both. It shows the coordinator whatever it computed."""

    def world(guest_bits):
        async def program(party):
            bits = np.eye(4, 8) if party.index == host else np.full((4, 8), guest_bits)
            computed = await compute(party, packed(bits), pairs)
            if party.index == host:
                await party.step("show").send(COORDINATOR, computed)

        return program

    return world(0), world(1)


def by_ot(host, gates=ideal_gates):
    async def compute(party, columns, pairs):
        party.gates = gates(party, host)
        return await OtProducts(party, 1000).multiply(party, columns, pairs, 8, np.uint16)

    return compute


@pytest.mark.parametrize("host", [0, 1])
@pytest.mark.parametrize("depth", [1, 3])
def test_under_ot_the_coordinator_with_its_site_learns_nothing(host, depth, monkeypatch):
    monkeypatch.setattr(ot_plan, "OT_DEPTHS", [depth])
    assert_same_view(*worlds(host, by_ot(host), every_pair(4, 4)), **hosted_by(host))


@pytest.mark.parametrize("host", [0, 1])
def test_the_ot_view_test_fails_if_the_host_knows_every_seed(host):
    def known_gates(party, watcher):
        return ideal_gates(replace(party, keys=replace(party.keys, own=bytes(32))), watcher)

    assert leak_between(
        *worlds(host, by_ot(host, known_gates), every_pair(4, 4)), **hosted_by(host)
    )


@pytest.fixture
def paillier_worlds(monkeypatch):
    """Site 0 holds the key. It shows all slots of each sum, and the sum's randomiser."""
    holder, opened = key_holder(), []

    def decrypt(ciphertexts, decrypt=holder.decrypt):
        plaintexts = decrypt(ciphertexts)
        opened[:] = [*plaintexts, *(number % holder.n for number in from_limbs(ciphertexts))]
        return plaintexts

    async def compute(party, columns, pairs):
        shares = await PaillierProducts(party, 2048).multiply(party, columns, pairs, 8, np.uint64)
        return to_limbs(opened, 32) if party.index == 0 else shares

    monkeypatch.setattr(holder, "decrypt", decrypt)
    return lambda host: worlds(host, compute, every_pair(4, 1))


@pytest.mark.parametrize("host", [0, 1])
def test_under_paillier_the_coordinator_with_its_site_learns_nothing(host, paillier_worlds):
    assert_same_view(*paillier_worlds(host), **hosted_by(host))


@pytest.mark.parametrize("left_out", ["pads", "randomiser"])
def test_the_paillier_view_test_fails_without(left_out, paillier_worlds, monkeypatch):
    def blind(key, ciphertexts, pads, secrets, blind=paillier.blind):
        if left_out == "pads":  # of the slots but the first
            return blind(key, ciphertexts, [pad % 2 ** slot_bits(8) for pad in pads], secrets)
        return paillier.add(key, ciphertexts, to_limbs((1 + key.n * pad for pad in pads), 64))

    monkeypatch.setattr(paillier, "blind", blind)
    assert leak_between(*paillier_worlds(0), **hosted_by(0))
