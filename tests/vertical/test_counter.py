"""Whole vertical jobs give the itemsets of the plain inner join."""

import gc
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import InputError, LimitError, PeerError
from ppdm_mpc.job import Job
from ppdm_mpc.mining import candidates
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.pipeline.simulate import simulate
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.public import announce
from ppdm_mpc.vertical import factors
from ppdm_mpc.vertical import rows as vertical_rows
from tests import oracle
from tests.jobs import written
from tests.shared_data import baskets_of, data_file, expected
from tests.vertical.joins import joined, long_table, mine, random_sites

ATTRIBUTES = Dataset.of(id="id", layout="table")


@st.composite
def overlapping_sites(draw):
    sites, same_ids = draw(st.integers(2, 5)), draw(st.booleans())
    shared = draw(st.integers(1, 8))
    tables = []
    for site in range(sites):
        strays = [] if same_ids else draw(st.lists(st.integers(10, 14), unique=True))
        items = st.lists(st.sampled_from([f"{site}a", f"{site}b"]), unique=True)
        tables.append({i: draw(items) for i in draw(st.permutations([*range(shared), *strays]))})
    return tables


def assert_known_answer(outcome, dataset):
    known, found = expected(dataset), oracle.found(outcome)
    easy = known["thresholds"]["easy"]
    assert outcome.transactions == known["transactions"]
    assert [len(layer.tail) for layer in outcome.layers] == list(easy["by_length"].values())
    assert sum(found.values()) == easy["support_sum"]


@given(overlapping_sites(), st.integers(1, 4))
def test_shuffled_and_partly_overlapping_ids_give_the_inner_join(sites, min_count):
    outcome = mine(sites, min_count=min_count)
    assert outcome.transactions == len(joined(sites))
    assert oracle.found(outcome) == oracle.frequent(joined(sites), min_count)


@pytest.mark.parametrize(("sites", "strays"), [(2, 0), (2, 9), (3, 9), (5, 0), (5, 9)])
def test_itemsets_and_secret_rules_spread_over_all_sites(sites, strays):
    tables = random_sites(np.random.default_rng(sites), sites, 2, 150, strays)
    counts = oracle.frequent(joined(tables), 45)
    assert any(len({name[0] for name in itemset}) == sites for itemset in counts)
    outcome = mine(tables, min_count=45)
    assert oracle.found(outcome) == counts
    assert outcome.owners == [f"site-{int(name[0]) + 1}" for name in outcome.names]
    patterns = mine(tables, min_count=45, release="patterns", min_confidence="0.7501")
    assert oracle.rules_in(patterns) == oracle.rules(counts, "0.7501")


@pytest.mark.parametrize(("dataset", "sites"), [("chess", 5), ("mushroom", 3), ("retail", 2)])
def test_public_baskets_give_the_known_answer(dataset, sites):
    entries = pl.DataFrame({"item": baskets_of(dataset)}).with_row_index("id").explode("item")
    strays = pl.DataFrame({"id": range(10**6, 10**6 + 50), "item": "1"}, schema=entries.schema)
    tables = []
    for site in range(sites):
        own = entries.with_columns(pl.when(pl.col("item").cast(int) % sites == site).then("item"))
        own = pl.concat([own, strays]) if site == 1 and dataset != "retail" else own
        tables.append(long_table(own.sample(fraction=1, shuffle=True, seed=site)))
    min_count = expected(dataset)["thresholds"]["easy"]["min_count"]
    assert_known_answer(simulate(tables, Job(partition="vertical", min_count=min_count)), dataset)


def test_the_adult_table_gives_the_known_answer():
    adult = pl.read_csv(data_file("adult.csv.gz"), null_values="?").with_row_index("id")
    parts = [
        adult.select("id", "workclass", "education", "marital-status"),
        adult.select("id", "occupation", "relationship", "race").reverse(),
        adult.select("id", "sex", "native-country", "income"),
    ]
    tables = [read(part, Dataset.of(id="id"), partition="vertical") for part in parts]
    assert_known_answer(simulate(tables, Job(partition="vertical", min_count=2500)), "adult")


@pytest.mark.parametrize("rows", [2**15 - 1, 2**15, 2**16, 100_000])
@pytest.mark.parametrize("strays", [0, 1])
def test_counts_are_exact_when_every_row_holds_the_itemset(rows, strays):
    ids = [pl.int_range(rows + strays * (item == "c"), eager=True) for item in "abc"]
    frames = [pl.DataFrame({"id": own, "item": item}) for own, item in zip(ids, "abc", strict=True)]
    found = oracle.found(mine(frames, min_count=rows))
    assert written(found) == dict.fromkeys(["a", "b", "c", "ab", "ac", "bc", "abc"], rows)
    rules = mine(frames, min_count=1, release="patterns", min_confidence="0.999999")
    assert len(oracle.rules_in(rules)) == 12


def test_a_site_with_no_frequent_item_still_narrows_the_join():
    sites = [{1: "ab", 2: "ab", 3: "ab"}, {1: "x", 2: "y"}, {1: "c", 2: "c", 3: "c"}]
    outcome = mine(sites, min_count=2)
    assert outcome.names == ["a", "b", "c"]
    assert oracle.found(outcome) == oracle.frequent(["abc", "abc"], 2)


@pytest.mark.parametrize("other", [{1: "x", 2: "y"}, {1: "x", 2: "y", 3: "z"}])
@pytest.mark.parametrize("min_count", [2, 3, 10**9])
def test_nothing_frequent_is_an_empty_result(other, min_count):
    outcome = mine([{1: "a", 2: "b"}, other], min_count=min_count)
    assert (outcome.transactions, outcome.names, outcome.layers) == (2, [], [])


def test_an_item_that_is_frequent_only_outside_the_join_is_never_named():
    network = Network(record=True)
    sites = [{1: ["tea"], 2: ["tea", "secret"], 3: ["secret"]}, {1: "x", 2: "x"}]
    assert mine(sites, network, min_count=2).names == ["tea", "x"]
    assert not any(b"secret" in message.payload for message in network.transcript)


def test_a_name_that_is_frequent_at_two_sites_gets_the_site_in_front():
    one = {1: ["Tea", "jam"], 2: ["Tea", "jam"], 3: ["tea"]}
    other = {1: ["tea", "site-1:tea", "jam"], 2: ["tea", "site-1:tea"], 3: []}
    outcome = mine([one, other], min_count=2, max_length=1)
    assert oracle.found(outcome, kind=max) == {
        "jam": 2,
        "site-1:Tea": 3,
        "site-2:tea": 2,
        "site-2:site-1:tea": 2,
    }


def test_a_catalogue_limits_and_spells_the_items():
    outcome = mine([{1: "ab", 2: "ab"}, {1: "xy", 2: "xy"}], min_count=2, catalogue=["A", "y", "z"])
    assert written(oracle.found(outcome)) == {"A": 2, "y": 2, "Ay": 2}


def test_ids_match_as_text_or_integers_in_any_case():
    one = pl.DataFrame({"id": [7, 9007199254740992, 9007199254740993], "item": "a"})
    other = pl.DataFrame({"id": ["007", "7", "9007199254740993"], "item": "b"})
    assert written(oracle.found(mine([one, other], min_count=1)))["ab"] == 2
    assert mine([{"AB1": "a", "x": "a"}, {"ab1": "b"}], min_count=1).transactions == 1


def test_files_that_share_no_id_are_an_error_that_shows_none():
    with pytest.raises(InputError, match="No id is held by every site") as caught:
        mine([{"ann": "a"}, {"ann": "b", "bob": "b"}, {"bob": "c"}], min_count=1)
    assert "ann" not in caught.value.public


def test_a_repeated_id_is_shown_to_its_own_operator_alone():
    frames = [
        pl.DataFrame({"id": ids, "p": "y", "q": "n"}) for ids in (["ann", "bob"], ["bob", "bob"])
    ]
    with pytest.raises(InputError, match="'bob'") as caught:
        tables = [read(frame, ATTRIBUTES, partition="vertical") for frame in frames]
        simulate(tables, Job(partition="vertical", min_count=1))
    assert "repeated" in caught.value.public
    assert "bob" not in caught.value.public


def test_a_missing_id_column_is_named():
    frames = [pl.DataFrame({column: [1, 2], "p": "y"}) for column in ("id", "key")]
    with pytest.raises(InputError, match="'id'"):
        tables = [read(frame, ATTRIBUTES, partition="vertical") for frame in frames]
        simulate(tables, Job(partition="vertical", min_count=1))


def test_slots_are_reused_only_while_every_site_has_the_same_ids():
    def run(*tables):
        network = Network(record=True)
        outcome = simulate(tables, Job(partition="vertical", min_count=1), network=network)
        return any("align" in m.step for m in network.transcript), written(oracle.found(outcome))

    one, other, third = map(long_table, [{1: "a", 2: "b"}, {1: "x", 2: "y"}, {2: "x", 3: "y"}])
    aligned, found = run(one, other)
    assert aligned
    assert run(one, other) == (False, found)
    assert run(one, third) == (True, {"b": 1, "x": 1, "bx": 1})
    assert run(one, other) == (True, found)  # each has slots, but from different alignments
    assert run(other, one) == (True, found)
    gc.collect()
    remembered = len(vertical_rows._earlier)
    del one
    gc.collect()
    assert len(vertical_rows._earlier) == remembered - 1


def test_a_new_attempt_resumes_with_freshly_masked_columns():
    sites = random_sites(np.random.default_rng(0), 3, 2, 40, 5)
    job = Job.of(
        partition="vertical",
        protocol="masking",
        release="patterns",
        min_count=12,
        min_confidence="0.8",
    )
    journal = {}

    def attempt():
        holdings = [*(Holding(long_table(people)) for people in sites), Holding()]
        return run_in_memory(
            lambda p: run_job(p, job, holdings[p.index], journal if p.is_coordinator else {}), 3
        )[-1]

    attempt()
    levels = list(journal)
    for level in levels[2:]:
        del journal[level]
    assert oracle.rules_in(attempt()) == oracle.rules(oracle.frequent(joined(sites), 12), "0.8")
    assert list(journal) == levels


def test_many_batches_at_once_give_the_same_counts(monkeypatch):
    sites = random_sites(np.random.default_rng(1), 3, 3, 60, 5)
    whole = candidates.Apriori.batches
    monkeypatch.setattr(
        candidates.Apriori,
        "batches",
        lambda self: (b[at : at + 7] for b in whole(self) for at in range(0, len(b), 7)),
    )
    assert oracle.found(mine(sites, min_count=25)) == oracle.frequent(joined(sites), 25)


def test_too_many_cells_are_refused_before_any_is_laid_out(monkeypatch):
    monkeypatch.setattr(factors, "MOST_BITS", 5)
    with pytest.raises(LimitError, match=r"3 items over 2 rows .* Raise the threshold"):
        mine([{1: "ab", 2: "ab"}, {1: "x", 2: "x"}], min_count=2)


def test_a_size_that_does_not_fit_the_slots_is_refused(monkeypatch):
    async def understated(party, occasion, kind):
        return await announce(party, replace(occasion, size=1, joined=1), kind)

    monkeypatch.setattr(vertical_rows, "announce", understated)
    with pytest.raises(PeerError, match="do not fit the alignment"):
        mine([dict.fromkeys(range(200), "a")] * 2, min_count=1)
