from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings

import ppdm_mpc as ppdm
from ppdm_mpc.errors import LimitError
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.privacy import search
from tests import oracle
from tests.jobs import SITES, pooled, tables
from tests.privacy.jobs import by_parity, catalogue, columns, noisy, shoppers

NO_NOISE = {"epsilon": 10**7}


def intervals(outcome, kind=frozenset):
    low, high = (oracle.found(outcome, end, kind) for end in ("count_low", "count_high"))
    return {pattern: range(low[pattern], high[pattern] + 1) for pattern in low}


def f_score(found, real):
    return 2 * len(found.keys() & real.keys()) / (len(found) + len(real))


@settings(max_examples=15)
@given(SITES)
def test_without_noise_small_results_are_exact(sites):
    outcome = noisy(tables(sites), min_count=2, catalogue=list("abcdefg"), **NO_NOISE)
    assert oracle.found(outcome) == oracle.frequent(pooled(sites), 2)


@pytest.mark.parametrize("delta", [None, "1e-6"])
@pytest.mark.parametrize(("items", "length", "least"), [(70, 3, 9), (11, 6, 120)])
def test_without_noise_passes_are_exact(items, length, least, delta):
    rows = shoppers(400, items, length)
    options = {"min_count": least, "catalogue": catalogue(items), "delta": delta}
    outcome = noisy(tables([rows[:150], [], rows[150:]]), epsilon=10**12, **options)
    assert oracle.found(outcome) == oracle.frequent(rows, least)
    assert outcome.transactions == 400


def test_with_little_noise_nested_tables_are_exact():
    rows = shoppers(300, 16, 7)
    options = {"min_count": 50, "max_length": 3, "catalogue": catalogue(16)}
    outcome = noisy(tables([rows[:100], rows[100:]]), epsilon=1000, **options)
    assert oracle.found(outcome) == oracle.frequent(rows, 50, 3)


def test_without_noise_sequences_are_exact():
    rng = np.random.default_rng(1)
    rows = [list(rng.choice(list("abcd"), rng.integers(7))) for _ in range(80)]
    counts = Counter(p for row in rows for n in range(1, 7) for p in set(combinations(row, n)))
    options = {"sequences": True, "min_count": 4, "catalogue": list("abcd")}
    outcome = noisy(tables([rows[:30], rows[30:]]), **options, **NO_NOISE)
    assert oracle.found(outcome, kind=tuple) == {p: n for p, n in counts.items() if n >= 4}


@pytest.mark.parametrize(("protocol", "absent"), [("masking", 0), ("masking", 40), ("ot", 40)])
def test_without_noise_a_vertical_job_mines_the_inner_join(protocol, absent):
    rows = shoppers(200, 10, 3)
    even, odd = by_parity(rows)
    sites = columns(even, dict(list(odd.items())[absent:]))
    options = {"partition": "vertical", "protocol": protocol, "catalogue": catalogue(10)}
    outcome = noisy(sites, min_count=15, **options, **NO_NOISE)
    assert oracle.found(outcome) == oracle.frequent(rows[absent:], 15)
    assert outcome.owners == [f"site-{int(name[1:]) % 2 + 1}" for name in outcome.names]


def test_two_vertical_sites_with_one_name_are_told_apart():
    sites = columns(*[{id: ["a"] for id in range(9)}] * 2)
    outcome = noisy(sites, partition="vertical", min_count=5, catalogue=["a"], **NO_NOISE)
    assert oracle.found(outcome)[frozenset(["site-1:a", "site-2:a"])] == 9


@pytest.mark.parametrize("kind", ["sparse", "dense", "sequences", "vertical"])
def test_at_epsilon_one_results_are_useful_and_intervals_cover_the_truth(kind):
    items, length, least = (12, 6, 9000) if kind == "dense" else (40, 2.5, 1500)
    rows, options = shoppers(30_000, items, length), {}
    sites = tables([rows[0::2], rows[1::2]])
    if kind == "vertical":
        sites, options = columns(*by_parity(rows)), {"partition": "vertical"}
    options |= {"sequences": kind == "sequences", "max_length": 3, "catalogue": catalogue(items)}
    counts = oracle.frequent(rows, 1, 3)  # rows ascend, so a sequence is its set
    real, scores, covered = {s: n for s, n in counts.items() if n >= least}, [], []
    for seed in range(8):
        found = intervals(noisy(sites, seed, min_count=least, **options))
        scores.append(f_score(found, real))
        covered += [counts[pattern] in interval for pattern, interval in found.items()]
    assert np.mean(scores) > 0.85
    assert np.mean(covered) >= 0.85


def test_no_count_is_above_a_subsets_or_under_the_threshold():
    sites = tables([shoppers(3000, 20, 4), []])
    for seed, delta in product(range(4), (None, "1e-6")):
        outcome = noisy(sites, seed, min_support="6%", catalogue=catalogue(20), delta=delta)
        found, ranges = oracle.found(outcome), intervals(outcome)
        for itemset, count in found.items():
            assert outcome.min_count <= count <= outcome.transactions
            assert count in ranges[itemset]
            assert all(count <= found[itemset - {item}] for item in itemset if len(itemset) > 1)


@pytest.mark.parametrize("options", [{}, {"sequences": True}, {"top_rules": 3}, {"delta": "0.9"}])
@pytest.mark.parametrize("epsilon", ["0.001", "1"])
def test_a_threshold_far_under_the_noise_gives_little_and_says_why(epsilon, options):
    sites = tables([[["i0", "i1"]], []])
    for seed in range(3):
        outcome = noisy(
            sites, seed, min_count=1, catalogue=catalogue(2000), epsilon=epsilon, **options
        )
        assert len(oracle.found(outcome)) < 500
        assert "--epsilon" in outcome.notes[0]


def test_an_item_outside_the_catalogue_is_dropped_and_only_its_operator_is_told():
    remarks, (one, other) = [], tables([[["Tea", "gin"]] * 9, [["tea"]]])
    sites = [Holding(one, tell_operator=remarks.append), other]
    outcome = noisy(sites, min_count=5, catalogue=["TEA"], **NO_NOISE)
    assert oracle.found(outcome) == {frozenset(["TEA"]): 10}
    assert "gin" in remarks[-1]
    assert "gin" not in repr(outcome)


def test_required_and_excluded_items_shape_the_result():
    options = {"require": ["a"], "exclude": ["c"], "catalogue": list("abc"), "min_count": 5}
    outcome = noisy(tables("abc x9 | bc x5"), **options, **NO_NOISE)
    assert oracle.found(outcome) == {frozenset("a"): 9, frozenset("ab"): 9}


def test_a_level_past_the_limit_names_the_remedy(monkeypatch):
    monkeypatch.setattr(search, "MOST_CANDIDATES", 20)
    with pytest.raises(LimitError, match="--max-length"):
        noisy(tables("abcdefgh x9 | a"), min_count=5, catalogue=list("abcdefgh"), **NO_NOISE)


def test_real_sites_give_fresh_noise_and_intervals(tmp_path):
    rows = shoppers(6000, 6, 2)
    options = {"release": "noisy", "epsilon": 1, "catalogue": catalogue(6)}
    with ppdm.LocalCluster([rows[0::2], rows[1::2]]) as cluster:
        first, second = (cluster.mine(min_support="5%", **options).itemsets for _ in range(2))
        best = cluster.mine(top_rules=2, **options)
    assert {"count_low", "count_high"} <= set(first.columns)
    assert first["count"].to_list() != second["count"].to_list()
    assert len(best.rules()) == 2
    best.save(tmp_path)
    assert "confidence_low" in (tmp_path / "rules.csv").read_text()
