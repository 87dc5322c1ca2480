from fractions import Fraction
from math import ceil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle
from tests.jobs import SITES, mine, pooled, tables, world, written
from tests.shared_data import baskets_of, data_file
from tests.vertical import joins
from tests.views import assert_same_view, leak_between

SOME = st.lists(st.sampled_from("abcdez"), max_size=3, unique=True)
CONFIDENCE = st.sampled_from(["0.05", "0.5", "2/3", "0.75", "1"])


def opened(outcome):
    """Every count in the outcome, reported or not."""
    counts = [count for layer in outcome.layers for count in layer.numbers["count"].tolist()]
    patterns = map(frozenset, oracle.patterns_in(outcome))
    return {itemset: count for itemset, count in zip(patterns, counts, strict=True) if count >= 0}


def with_subsets(itemsets, counts):
    return {part: count for part, count in counts.items() if any(part <= s for s in itemsets)}


@given(SITES, st.integers(1, 4), SOME, SOME)
def test_required_and_excluded_items(sites, min_count, require, exclude):
    outcome = mine(sites, min_count=min_count, require=require, exclude=exclude)
    counts = oracle.frequent(pooled(sites), min_count)
    wanted = {
        itemset: count
        for itemset, count in counts.items()
        if (itemset & set(require) or not require) and not itemset & set(exclude)
    }
    assert oracle.found(outcome) == wanted
    assert opened(outcome) == with_subsets(wanted, counts)


@pytest.mark.parametrize("options", [{"exclude": "c"}, {"antecedent": "a", "consequent": "r"}])
def test_no_note_can_be_aimed_at_one_sites_infrequent_item(options):
    for last in ("c x5", "c x5, r"):
        assert not mine(f"a x9 | a x9 | {last}", min_count=10, min_confidence=0.5, **options).notes


def test_a_required_item_means_less_is_counted():
    def cost(**options):
        network = Network(record=True)
        job = Job.of(min_count=1, **options)
        simulate(tables("abcdefghijklmn | az"), job, network=network)
        return sum(len(m.payload) for m in network.transcript if ".level/" in m.step)

    assert cost(require="z") < cost() / 100


@given(
    SITES, st.dictionaries(st.sampled_from("abcdz"), st.sampled_from([0.1, 0.2, 0.5, 0.9])), SOME
)
def test_an_itemset_needs_the_lowest_support_of_its_items(sites, supports, require):
    rows = pooled(sites)
    outcome = mine(sites, min_support=0.3, item_supports=supports, require=require)
    counts = oracle.frequent(rows, 1)
    wanted = {
        itemset: count
        for itemset, count in counts.items()
        if count >= ceil(min(Fraction(str(supports.get(i, 0.3))) for i in itemset) * len(rows))
        and (itemset & set(require) or not require)
    }
    assert oracle.found(outcome) == wanted
    assert opened(outcome) == with_subsets(wanted, counts)


@pytest.mark.parametrize(("rows", "min_count"), [(7, 128), (8, 1000), (127, 2**59)])
def test_a_threshold_above_all_rows_passes_nothing_beside_a_lower_one(rows, min_count):
    options = {"min_count": min_count, "item_supports": {"b": 0.1}}
    first = {id_: "ab" if id_ else "" for id_ in range(rows)}
    wanted = dict.fromkeys(["b", "ab", "bx", "abx"], rows - 1)
    vertical = joins.mine([first, dict.fromkeys(first, "x")], **options)
    horizontal = mine(f"abx x{rows - 1} | x" + " |" * 20, **options)
    assert written(oracle.found(vertical)) == written(oracle.found(horizontal)) == wanted


@given(SITES, st.integers(1, 3), CONFIDENCE, SOME, SOME)
def test_patterns_give_the_same_rules_and_no_number(sites, min_count, confidence, left, right):
    options = {"min_confidence": confidence, "antecedent": left, "consequent": right}
    outcome = mine(sites, min_count=min_count, release="patterns", **options)
    assert not any(layer.numbers for layer in outcome.layers)
    assert oracle.rules_in(outcome) == {
        (x, y)
        for x, y in oracle.rules(oracle.frequent(pooled(sites), min_count), confidence)
        if x <= set(left or x) and y <= set(right or y)
    }


def test_confidence_is_exact_where_rows_times_q_passes_a_ring():
    outcome = mine(
        "ab x7499, a x2501 | ab", min_count=9, min_confidence="0.7499", release="patterns"
    )
    assert (frozenset("a"), frozenset("b")) in oracle.rules_in(outcome)
    outcome = mine("ab x7499, a x2501 | ab", min_count=9, min_confidence="0.75", release="patterns")
    assert oracle.rules_in(outcome) == {(frozenset("b"), frozenset("a"))}


def test_patterns_hide_every_count_from_the_coordinator_and_its_site():
    inputs = "ab, a | ab x2, a x3 | ab, b, c", "ab, a | ab x3, a x2 | ab x2, a"
    options = {"min_count": 3, "min_confidence": 0.75, "catalogue": ["a", "b"]}
    seats = {"sites": 3, "coalition": [COORDINATOR, 0], "hosts": [0]}
    assert_same_view(*(world(rows, release="patterns", **options) for rows in inputs), **seats)
    assert leak_between(*(world(rows, release="counts", **options) for rows in inputs), **seats)


@given(SITES, st.integers(1, 20), SOME)
def test_top_k_keeps_ties_and_nothing_below(sites, k, require):
    outcome = mine(sites, top_k=k, require=require)
    counts = oracle.frequent(pooled(sites), 1)
    eligible = {s: count for s, count in counts.items() if s & set(require) or not require}
    least = min(sorted(eligible.values(), reverse=True)[:k], default=1)
    wanted = {itemset: count for itemset, count in eligible.items() if count >= least}
    assert oracle.found(outcome) == wanted
    assert opened(outcome) == with_subsets(wanted, counts)
    assert set(outcome.names) == set().union(*wanted)


def test_top_k_stays_above_the_strictest_sites_minimum():
    asked = []
    first, second = tables("a x30, b x9, c x2 | a, b, c")
    sites = [Holding(first, check_threshold=asked.append), Holding(second, min_count=10)]
    assert written(oracle.found(simulate(sites, Job(top_k=5)))) == {"a": 31, "b": 10}
    assert min(asked) == 10


def test_top_k_of_dense_data_does_not_mine_the_low_thresholds_out():
    rows = baskets_of("chess")
    found = oracle.found(mine([rows[:1000], rows[1000:]], top_k=1350, max_itemsets=50_000))
    assert (len(found), sum(found.values())) == (1350, 3903239)


def generalised(rows, above, min_count, max_length=None):
    counts = oracle.frequent(
        [{*row, *(g for item in row for g in above.get(item, ()))} for row in rows],
        min_count,
        max_length,
    )
    return {s: n for s, n in counts.items() if not any(s & set(above.get(i, ())) for i in s)}


@given(SITES, st.integers(1, 4))
def test_a_taxonomy_adds_groups_but_never_beside_their_members(sites, min_count):
    pairs = [("a", "P"), ("b", "P"), ("c", "Q"), ("b", "Q"), ("P", "T")]
    above = {"a": "PT", "b": "PQT", "c": "Q", "P": "T"}
    outcome = mine(sites, min_count=min_count, taxonomy=pairs)
    assert oracle.found(outcome) == generalised(pooled(sites), above, min_count)


def test_the_groceries_taxonomy_keeps_a_group_apart_from_an_item_of_its_name():
    path, rows = data_file("groceries_taxonomy.csv"), baskets_of("groceries")
    table = [[c.strip(' "') for c in line.split(",")] for line in path.read_text().splitlines()[1:]]
    above = {}
    for item, narrow, wide in table:
        above |= {item: [f"2 {narrow}", f"1 {wide}"], f"2 {narrow}": [f"1 {wide}"]}
    found = oracle.found(mine([rows[::2], rows[1::2]], min_count=99, taxonomy=path, max_length=2))
    counts = generalised(rows, above, 99, 2)
    assert sorted(found.values()) == sorted(counts.values())
    assert found[frozenset({"sausage"})] == counts[frozenset({"sausage"})]
    assert found[frozenset({"sausage*"})] == counts[frozenset({"2 sausage"})]


def test_a_circular_taxonomy_is_refused():
    with pytest.raises(InputError, match="inside itself"):
        mine("a | a", min_count=1, taxonomy={"a": "b", "b": "a"})


@given(SITES, st.integers(1, 3), CONFIDENCE, st.integers(1, 3))
def test_negative_rules_open_the_counts_they_need_and_no_other(sites, threshold, confidence, floor):
    job = Job.of(min_count=threshold, min_confidence=confidence, negative=True)
    outcome = simulate([Holding(table, min_count=floor) for table in tables(sites)], job)
    counts, frequent = oracle.frequent(pooled(sites), 1), oracle.frequent(pooled(sites), threshold)
    needed = {
        x | y: both
        for x in frequent
        for y in frequent
        if len(y) == 1 and not y <= x
        if counts[x] - (both := counts.get(x | y, 0)) >= threshold
        and Fraction(counts[x] - both, counts[x]) >= Fraction(confidence)
        and (both >= floor or floor == 1)
    }
    assert oracle.found(outcome) == frequent
    assert opened(outcome) == frequent | needed


def test_a_withheld_negative_rule_shows_neither_its_count_nor_which_test_failed():
    job = Job.of(
        min_count=5,
        min_confidence=0.7,
        negative=True,
        catalogue=["a", "b"],
        protocol="masking",
        release="counts",
    )

    def with_overlap(both):
        sites = tables(f"a, b | a x{9 - both}, ab x{both} | b x{9 - both}, - x{both}")
        holdings = [*(Holding(table, min_count=3) for table in sites), Holding()]
        return lambda party: run_job(party, job, holdings[party.index], {})

    small_cell, unconfident, released = map(with_overlap, (1, 4, 3))
    seats = {"sites": 3, "coalition": [COORDINATOR, 0], "hosts": [0]}
    assert_same_view(small_cell, unconfident, **seats)
    assert leak_between(small_cell, released, **seats)
