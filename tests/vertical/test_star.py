"""Whole star jobs give the itemsets of the plain join, and show no use of a key."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.errors import InputError, RefusedError
from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.vertical import distinct_keys
from tests import oracle
from tests.shared_data import data_file
from tests.vertical.stars import frame, frequent, holdings, joined, mine, random_star
from tests.views import assert_same_view, leak_between

VALUES = st.sampled_from(["u", "u", "v", None])


@st.composite
def stars(draw):
    """Keys a and b are always held and used; others may be unused, unmatched or missing."""
    names = [f"k{number}" for number in range(draw(st.integers(1, 3)))]
    any_key = st.sampled_from(["a", "b", "c", "d", "c", "d", "e", None])
    keys = [[key] * len(names) for key in "ab"]
    keys += draw(st.lists(st.lists(any_key, min_size=len(names), max_size=len(names)), max_size=12))
    frames = [frame(" ".join([*names, "f"]), [[*row, draw(VALUES)] for row in keys])]
    for name in names:
        held = draw(st.permutations(["a", "b", *draw(st.sets(st.sampled_from("cdz")).map(sorted))]))
        frames.append(frame(f"id {name}x", [[key, draw(VALUES)] for key in held]))
    minimums = draw(st.lists(st.integers(1, 2), min_size=len(names), max_size=len(names)))
    return frames, [f"{name}=id" for name in names], minimums


@given(stars(), st.integers(1, 3))
@settings(max_examples=20)
def test_any_star_gives_what_brute_force_does(star, min_count):
    frames, keys, minimums = star
    outcome = mine(frames, keys, minimums, min_count=min_count)
    assert outcome.transactions == len(joined(frames, keys))
    assert oracle.found(outcome) == frequent(joined(frames, keys), min_count, minimums)


@pytest.mark.parametrize("minimums", [None, [6, 3]])
def test_itemsets_and_secret_rules_over_a_skewed_star(minimums, monkeypatch):
    monkeypatch.setattr(distinct_keys, "WORDS_AT_ONCE", 1)
    frames, keys = random_star(np.random.default_rng(0), 700)
    counts = frequent(joined(frames, keys), 6, minimums)
    assert (counts == frequent(joined(frames, keys), 6)) == (minimums is None)
    assert oracle.found(mine(frames, keys, minimums, min_count=6)) == counts
    patterns = mine(frames, keys, minimums, min_count=6, release="patterns", min_confidence="0.75")
    assert oracle.rules_in(patterns) == oracle.rules(counts, "0.75")


def test_flights_give_the_plain_join():
    def table(name, *columns):
        path = data_file(f"nycflights13/{name}")
        return pl.read_csv(path, infer_schema=False, null_values="NA").select(columns)

    frames = [
        table("flights_2013_01.csv.gz", "tailnum", "dest", "carrier", "origin"),
        table("planes.csv.gz", "tailnum", "manufacturer", "engine"),
        table("airports.csv", "faa", "tzone"),
        table("airlines.csv", "carrier", "name"),
    ]
    keys = ["tailnum", "dest=faa", "carrier"]
    rows, outcome = joined(frames, keys), mine(frames, keys, [10, 1, 1], min_count=100)
    assert outcome.transactions == len(rows) < len(frames[0])
    assert oracle.found(outcome) == frequent(rows, 100, [10, 1, 1])


def test_chinook_gives_the_plain_join():
    def table(name, *columns):
        return pl.read_csv(data_file(f"chinook/{name}"), infer_schema=False).select(columns)

    frames = [
        table("sales.csv", "CustomerId", "TrackId", "Quantity"),
        table("customers.csv", "CustomerId", "Country", "State"),
        table("tracks.csv.gz", "TrackId", "Artist", "Genre", "MediaType"),
    ]
    keys = ["CustomerId", "TrackId"]
    assert oracle.found(mine(frames, keys, min_count=10)) == frequent(joined(frames, keys), 10)


@pytest.mark.parametrize("rows", [2**15, 2**16])
def test_counts_are_exact_when_two_keys_stand_behind_every_fact(rows):
    facts = pl.DataFrame({"k": ["a"] * rows + ["b"], "f": "u"})
    outcome = mine([facts, frame("k p", ["au", "bu"])], ["k"], [2], min_count=2)
    assert list(oracle.found(outcome).values()) == [rows + 1] * 3


def test_one_customer_behind_many_facts_is_not_singled_out():
    facts = frame("k shop", [("ann", "north")] * 50 + [("bob", "south"), ("cy", "north")] * 3)
    people = frame(
        "k job town",
        [
            ("ann", "spy", "here"),
            ("bob", "cook", "here"),
            ("cy", "cook", "far"),
            ("dee", "spy", "far"),
        ],
    )
    network = Network(record=True)
    found = oracle.found(mine([facts, people], ["k"], [2], network, min_count=3))
    # Ann is the one spy who bought, and the one person of her town who bought in the north.
    assert {max(itemset): n for itemset, n in found.items()} == {
        "shop=north": 53,
        "shop=south": 3,
        "job=cook": 6,
        "town=here": 53,
    }
    assert not any(b"spy" in message.payload for message in network.transcript)


def test_two_dimensions_may_share_a_key_and_an_item_name():
    frames = [frame("k", ["a", "a", "b"]), frame("k p", ["au", "bv"]), frame("id p", ["au", "bu"])]
    outcome = mine(frames, ["k", "k=id"], min_count=2)
    assert (outcome.names, outcome.owners) == (["site-2:p=u", "site-3:p=u"], ["site-2", "site-3"])
    assert sorted(oracle.found(outcome).values()) == [2, 2, 3]
    assert mine(frames, ["k", "k=id"], min_count=4).layers == []


@pytest.mark.parametrize(
    ("keys", "held", "minimum", "error", "words"),
    [
        (["k"], ["cu"], 1, InputError, "the join is empty"),
        (["k"], ["au", "cu"], 2, RefusedError, "Fewer than 2 distinct keys of site-2"),
        (["k"], ["au", "bu"], 1000, RefusedError, "public = true"),
        (["k", "k"], ["au"], 1, InputError, "a --key for each"),
        (["f"], ["au", "bu"], 1, InputError, "'f'"),
        (["k"], ["au", "av"], 1, InputError, "one row for each id"),
    ],
)
def test_a_star_that_cannot_be_mined_says_why(keys, held, minimum, error, words):
    with pytest.raises(error, match=words):
        mine([frame("k f", ["au", "au", "bu"]), frame("k p", held)], keys, [minimum], min_count=1)


def world(facts, dimension, minimum=1):
    frames = [frame("k", list(facts)), frame("k p", dimension.split())]
    own = [*holdings(frames, [minimum]), Holding()]
    job = Job(partition="star", key=("k",), protocol="masking", release="counts", min_count=4)
    return lambda party: run_job(party, job, own[party.index], {})


# In each world two keys match and one does not, and p=u alone is frequent, in four facts.
ONE, OTHER = ("aaabz", "au bu cu dv"), ("czbcb", "au bu cu dv")


@pytest.mark.parametrize("coalition", [[COORDINATOR], [1]])
def test_nobody_else_sees_which_keys_are_used_or_how_often(coalition):
    assert_same_view(world(*ONE), world(*OTHER), sites=2, coalition=coalition)


def test_the_fact_site_sees_no_match_no_attribute_and_no_reason_for_failing():
    # p=w has enough facts but one key in the first world, and no fact in the second.
    dimensions = "aw bu cu xw yv", "av bu du xw yw"
    worlds = (world("aaaabbccdd", dimension, minimum=2) for dimension in dimensions)
    assert_same_view(*worlds, sites=2, coalition=[0])


def test_the_view_test_fails_when_nothing_is_shuffled(monkeypatch):
    monkeypatch.setattr(Stream, "permutation", lambda _self, size: np.arange(size))
    assert leak_between(world(*ONE), world(*OTHER), sites=2, coalition=[COORDINATOR])
