import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppdm_mpc.counting.bit_matrix import transposed
from ppdm_mpc.crypto.groups import XOR
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols import sharing
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.routing import collect, collect_any, lay_route, spread
from tests.views import assert_same_view, leak_between

RNG = np.random.default_rng(0)


def program(groups, size, of_groups, of_rows):
    """Site 1 routes, and site 0 holds the values."""

    async def route_all(party):
        own = np.array(groups, np.int32) * (party.index == 1)
        route = await lay_route(party, 1, own, size)
        values, rows = (array * (party.index == 0) for array in (of_groups, of_rows))
        return (
            await spread(party, route, values, party.sites),
            await collect(party, route, rows),
            await spread(party, route, values, (0, 1), XOR),
            await collect_any(party, route, rows),
        )

    return route_all


@settings(max_examples=15)
@given(st.lists(st.integers(0, 5), max_size=20))
def test_values_reach_their_rows_and_their_groups(groups):
    values, rows = (RNG.integers(2**64, size=(n, 2), dtype=np.uint64) for n in (6, len(groups)))
    results = list(zip(*run_in_memory(program(groups, 6, values, rows), 3), strict=True))
    members = [rows[np.array(groups) == group] for group in range(6)]
    assert (np.sum(results[0], axis=0) == values[groups]).all()
    assert (np.sum(results[1], axis=0) == [own.sum(axis=0) for own in members]).all()
    assert (np.bitwise_xor.reduce(results[2]) == values[groups]).all()
    assert (np.bitwise_xor.reduce(results[3]) == list(map(np.bitwise_or.reduce, members))).all()


def worlds(secret):
    values, groups = np.array([[1], [2]], np.uint64), [0, 0]
    other = (values, [0, 1]) if secret == "map" else (values * 3, groups)
    return [program(g, 2, v, v) for v, g in [(values, groups), other]]


@pytest.mark.parametrize(
    ("secret", "coalition"), [("map", [COORDINATOR]), ("map", [0, 2]), ("values", [1, 2])]
)
def test_the_map_and_the_values_stay_hidden(secret, coalition):
    assert_same_view(*worlds(secret), sites=3, coalition=coalition)


def test_the_view_test_fails_without_the_shuffle(monkeypatch):
    monkeypatch.setattr(Stream, "permutation", lambda _self, size: np.arange(size))
    assert "route" in leak_between(*worlds("map"), sites=2, coalition=[COORDINATOR])


def test_the_view_test_fails_when_moved_values_are_dealt_unblinded(monkeypatch):
    monkeypatch.setattr(sharing, "_seeded", lambda _party, _peer, like: np.zeros_like(like))
    assert "deal" in leak_between(*worlds("values"), sites=2, coalition=[1])


def test_a_matrix_of_bits_is_transposed():
    bits = RNG.integers(2**64, size=(70, 3), dtype=np.uint64)
    assert (sharing.unpack(transposed(bits))[:, :70] == sharing.unpack(bits).T).all()
