import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ppdm_mpc.crypto import ristretto
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols import private_id
from ppdm_mpc.protocols.alignment import Ids
from ppdm_mpc.protocols.in_memory import run_in_memory
from tests.two_sites import hosted_by
from tests.views import assert_same_view, leak_between

IDS = st.lists(st.text("aé\0", max_size=2), unique=True)


def align(one, other, network=None):
    ids = [Ids.of(one), Ids.of(other), Ids()]
    return run_in_memory(lambda p: private_id.align(p, ids[p.index]), 2, hosts=[0], network=network)


@given(IDS, IDS)
@example(["a", "b", "c"], ["c", "a", "b"])
@example(["ab", "c"], ["a", "bc"])
@example([str(i) for i in range(600)], [str(i) for i in range(700, 300, -1)])
def test_two_ids_have_one_slot_just_when_they_are_equal(one, other):
    first, second, coordinators = align(one, other)
    union = {*one, *other}
    assert first.size == second.size == coordinators.size == len(union)
    assert coordinators.shared == len(set(one) & set(other))
    placed = set(zip(one + other, [*first.slots, *second.slots], strict=True))
    assert sorted(slot for _, slot in placed) == list(range(len(union)))


def test_sites_with_the_same_ids_send_nothing_for_each():
    ids = [str(number) for number in range(20_000)]
    one, other, _ = align(ids, ids[::-1], network := Network())
    assert (one.slots == other.slots[::-1]).all()
    assert network.bytes_sent < 5000


@pytest.fixture
def worlds(monkeypatch):
    """The sizes are the same in both, and the host's first ids match or its last do.

    The host shows the coordinator its slots, and which of the points that it has are equal.
    """
    seen = {0: [], 1: []}

    def spy_on(name):
        original = getattr(private_id, name)

        async def spy(party, *arguments):
            if party.index in seen and name == "_compare":
                seen[party.index] += arguments[0]
            content = await original(party, *arguments)
            if party.index in seen and name != "_compare":
                seen[party.index] += ristretto.split(content, len(content) // 32)
            return content

        monkeypatch.setattr(private_id, name, spy)

    for name in ("transfer", "swap", "_compare"):
        spy_on(name)

    def world(host, guest_ids):
        ids = {host: Ids.of("abcd"), 1 - host: Ids.of(guest_ids), COORDINATOR: Ids()}

        async def program(party):
            seen.get(party.index, []).clear()
            slots = (await private_id.align(party, ids[party.index])).slots
            if party.index == host:
                repeats = [seen[host].count(point) for point in seen[host]]
                await party.step("show").send(COORDINATOR, np.array([*slots, *repeats], np.uint8))

        return program

    return lambda host: (world(host, "abx"), world(host, "ycd"))


@pytest.mark.parametrize("host", [0, 1])
def test_the_coordinator_with_its_site_cannot_tell_which_ids_match(host, worlds):
    assert_same_view(*worlds(host), **hosted_by(host))


def test_the_view_test_fails_without_the_shuffles(worlds, monkeypatch):
    def unshuffled(values, key=None):
        return sorted(values, key=key) if key else values

    monkeypatch.setattr(private_id, "sorted", unshuffled, raising=False)
    assert leak_between(*worlds(0), **hosted_by(0))


@pytest.mark.parametrize("host", [0, 1])
def test_the_view_test_fails_if_the_scalars_are_known(host, worlds, monkeypatch):
    monkeypatch.setattr(ristretto, "random_scalar", lambda _: 5)
    assert leak_between(*worlds(host), **hosted_by(host))
