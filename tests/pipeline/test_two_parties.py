"""Whole jobs of two sites, one of which runs the coordinator."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.pipeline.simulate import simulate
from ppdm_mpc.protocols import dealer_free, set_union
from ppdm_mpc.protocols.dealer import Dealer
from ppdm_mpc.vertical import rows as vertical_rows
from tests import oracle
from tests.jobs import ROWS, mine, pooled, world
from tests.shared_data import baskets_of, expected
from tests.two_sites import ideal_gates, reuse_paillier_key
from tests.views import assert_same_view, leak_between

PATTERNS = {"release": "patterns", "min_confidence": "0.6"}


def columns_of(people):
    """A site's table, from {id: its items}."""
    rows = [(str(id_), item) for id_, items in people.items() for item in items]
    frame = pl.DataFrame(rows, schema=["id", "item"], orient="row")
    return read(frame, Dataset.of(id="id", item="item"), partition="vertical")


def mine_columns(one, other, protocol, **options):
    job = Job.of(partition="vertical", protocol=protocol, key_bits=2048, **options)
    hosts = () if protocol == "masking" else [0]
    return simulate([columns_of(one), columns_of(other)], job, hosts=hosts)


@settings(max_examples=5)
@given(st.tuples(ROWS, ROWS).filter(any), st.integers(1, 4), st.sampled_from([0, 1]))
def test_two_horizontal_sites_find_the_same_under_either_threshold(sites, min_count, host):
    counts = oracle.frequent(pooled(sites), min_count)
    for hosts, protocol in [((), "masking"), ([host], "ot")]:
        outcome = mine(sites, hosts, protocol=protocol, min_count=min_count, **PATTERNS)
        assert oracle.found(outcome) == dict.fromkeys(counts)
        assert oracle.rules_in(outcome) == oracle.rules(counts, "0.6")
    assert oracle.found(mine(sites, protocol="ot", min_count=min_count)) == counts


@pytest.mark.parametrize("protocol", ["masking", "ot", "paillier"])
def test_every_protocol_finds_the_itemsets_and_rules_of_the_join(protocol, monkeypatch):
    reuse_paillier_key(monkeypatch)
    rng = np.random.default_rng(0)
    one, other = (
        {
            id_: [items[0], *(i for i in items[1:] if rng.random() < 0.6)]
            for id_ in rng.permutation(ids)
        }
        for items, ids in [("abc", range(50)), ("xyz", range(10, 70))]
    )
    counts = oracle.frequent([one[id_] + other[id_] for id_ in range(10, 50)], 9)
    assert max(map(len, counts)) > 3
    assert oracle.found(mine_columns(one, other, protocol, min_count=9)) == counts
    outcome = mine_columns(one, other, protocol, min_count=9, **PATTERNS)
    assert oracle.found(outcome) == dict.fromkeys(counts)
    assert oracle.rules_in(outcome) == oracle.rules(counts, "0.6")


@pytest.mark.parametrize("rows", [2**15, 2**16, 100_000])
def test_every_row_holds_the_itemset(rows):
    halves = [[["a", "b"]] * (rows // 2)] * 2
    one, other = (dict.fromkeys(range(rows), item) for item in "ab")
    counts = dict.fromkeys(map(frozenset, ["a", "b", "ab"]), rows)
    assert oracle.found(mine(halves, protocol="ot", min_count=rows)) == counts
    assert oracle.found(mine_columns(one, other, "ot", min_count=1)) == counts


@pytest.mark.parametrize("partition", ["horizontal", "vertical"])
def test_chess_gives_the_known_answer(partition):
    rows, known = baskets_of("chess"), expected("chess")["thresholds"]["easy"]
    if partition == "horizontal":
        outcome = mine([rows[::2], rows[1::2]], protocol="ot", min_count=known["min_count"])
    else:
        sites = (
            {id_: [item for item in row if int(item) % 2 == site] for id_, row in enumerate(rows)}
            for site in (0, 1)
        )
        outcome = mine_columns(*sites, "ot", min_count=known["min_count"])
    counts = oracle.found(outcome)
    assert (len(counts), sum(counts.values())) == (known["frequent"], known["support_sum"])


def horizontal_worlds(host):
    """The same patterns pass in both, with other counts and other rare items at the guest."""
    guests = ["ab x3, c, -, -", "ab x4, a, de"]
    sites = [" | ".join(["ab x2, a, c", guest][:: -1 if host else 1]) for guest in guests]
    return [world(text, protocol="ot", min_count=4, **PATTERNS) for text in sites]


def vertical_worlds(host):
    """The same patterns pass in both, with other matching ids and other rows at the guest."""
    job = Job.of(partition="vertical", protocol="ot", min_count=2, **PATTERNS)
    own = columns_of(dict.fromkeys(range(5), "a"))

    def program(guest):
        tables = {host: Holding(own), 1 - host: Holding(columns_of(guest))}
        return lambda party: run_job(party, job, tables.get(party.index, Holding()), {})

    return program({0: "x", 1: "x", 2: "y", 9: "x"}), program({2: "x", 3: "x", 4: "x", 8: "z"})


@pytest.fixture
def small_steps(monkeypatch):
    """For many runs of one job: few prefixes in the item union, and no slots kept between runs."""
    monkeypatch.setattr(set_union, "_STEP_BITS", 12)
    monkeypatch.setattr(set_union, "_SAFETY_BITS", 0)
    monkeypatch.setattr(set_union, "MOST_NAMES", 8)
    monkeypatch.setattr(vertical_rows, "_memory_of", lambda _: {})


def gates_from(monkeypatch, make):
    async def set_up(party):
        return make(party)

    monkeypatch.setattr(dealer_free, "set_up", set_up)


@pytest.mark.usefixtures("small_steps")
@pytest.mark.parametrize("host", [0, 1])
@pytest.mark.parametrize("worlds", [horizontal_worlds, vertical_worlds])
def test_the_coordinator_with_its_site_learns_only_the_patterns(worlds, host, monkeypatch):
    gates_from(monkeypatch, lambda party: ideal_gates(party, host))
    assert_same_view(*worlds(host), sites=2, coalition=[host, COORDINATOR], hosts=[host])


@pytest.mark.usefixtures("small_steps")
def test_the_view_test_fails_with_dealt_randomness(monkeypatch):
    gates_from(monkeypatch, lambda _: Dealer())
    assert leak_between(*horizontal_worlds(0), sites=2, coalition=[0, COORDINATOR])
