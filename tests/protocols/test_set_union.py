from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.crypto.groups import PRIME, field_inverse, field_product
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols import dealer_free
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.set_union import set_union


def union(sites, bound, network=None, hosts=(), dealer=True):
    async def program(party):
        if not dealer:
            party.gates = await dealer_free.set_up(party)
        own = [*sites, {}][party.index]
        return await set_union(party, list(own), np.array(list(own.values()), np.int64), bound)

    results = run_in_memory(program, len(sites), hosts=hosts, network=network)
    assert all(result == results[COORDINATOR] for result in results)
    return results[COORDINATOR]


NAMES = st.sampled_from(["a", "ab", "a\0", "7 bytes", "é" * 300, "=1+1"]) | st.text(min_size=1)


@given(
    st.lists(st.dictionaries(NAMES, st.integers(0, 9), max_size=6), min_size=2, max_size=4),
    st.integers(1, 12),
)
def test_exactly_the_names_that_reach_the_bound_come_out(sites, bound):
    totals = sum(map(Counter, sites), Counter())
    assert union(sites, bound) == sorted(name for name in totals if totals[name] >= bound)


def test_names_that_collide_by_chance_stay_unnamed():
    rare = [{f"rare {site} {i}": 3 for i in range(60_000)} for site in range(2)]
    network = Network(record=True)
    assert union([rare[0] | {"tea": 1}, rare[1] | {"tea": 3}], 4, network) == ["tea"]
    assert not any(b"rare " in message.payload for message in network.transcript)


def collision_tests(sites, **setting):
    """How many it takes, with rare names that at first share frequent ones' prefixes."""
    frequent = {f"often {i}": 5 for i in range(300)}
    rare = [{f"rare {site} {i}": 1 for i in range(5000)} for site in range(sites)]
    network = Network(record=True)
    assert union([frequent | rare[0], *rare[1:]], 5, network, **setting) == sorted(frequent)
    return len({m.step.split("/")[2] for m in network.transcript if "collisions" in m.step})


def test_a_rare_name_under_a_frequent_prefix_neither_shows_nor_spoils_it(monkeypatch):
    monkeypatch.setattr("ppdm_mpc.protocols.set_union._SPARE_BITS", 1)
    assert collision_tests(2) > 1


@pytest.mark.parametrize(("sites", "setting"), [(3, {"hosts": [0]}), (2, {"dealer": False})])
def test_no_rare_name_enters_sums_that_a_site_may_read(sites, setting, monkeypatch):
    """Less the site's own terms, the quotient would be that name's hash, under a key it holds."""
    monkeypatch.setattr("ppdm_mpc.protocols.set_union._SPARE_BITS", 1)
    assert collision_tests(sites, **setting) == 1


@given(st.lists(st.integers(1, PRIME - 1) | st.sampled_from([1, PRIME - 1, 2**31]), min_size=1))
def test_field_arithmetic_agrees_with_python(values):
    x = np.array(values, np.uint64)
    products = [a * b % PRIME for a, b in zip(values, values[::-1], strict=True)]
    assert field_product(x, x[::-1].copy()).tolist() == products
    assert field_inverse(x).tolist() == [pow(value, -1, PRIME) for value in values]
