from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.mining.outcome import UNKNOWN, Rules
from ppdm_mpc.results.result import Result
from tests import oracle
from tests.results.made import (
    CONFIDENCES,
    ROWS,
    as_patterns,
    mined,
    noisy,
    outcome_of,
    result_of,
    sides_in,
    written,
)

ITEMS = st.sets(st.sampled_from("abcdef"), max_size=4)


@pytest.fixture(scope="module")
def many():
    """523,250 rules, which take several batches."""
    return mined("abcdefghijkl x2, abcdef, ab, cd, l")


def test_a_confidence_on_the_threshold_passes():
    assert set(written(mined("ab x3, a, c", 3).rules(0.75))) == {"a>b", "b>a"}
    assert written(mined("ab x3, a, c", 3).rules("0.750000000000000000000001")) == ["b>a"]


def test_the_certain_rules_of_the_worked_case():
    certain = mined("abc x2, ab, a", 2).rules(1)
    assert set(written(certain)) == {"b>a", "c>a", "c>b", "c>ab", "ac>b", "bc>a"}


def test_the_default_confidence_is_the_jobs_or_else_none():
    assert mined("abc x2, ab, a", 2, min_confidence=1).rules().height == 6
    assert mined("ab, a x999").rules().height == 2


@given(ROWS, st.integers(1, 3), CONFIDENCES)
def test_rules_agree_with_brute_force(rows, min_count, confidence):
    counts, rules = oracle.frequent(rows, min_count), mined(rows, min_count).rules(confidence)
    assert sides_in(rules) == oracle.rules(counts, confidence)
    for x, y, count in rules.select("antecedent", "consequent", "count").rows():
        assert count == counts[frozenset(x + y)]


@given(ROWS, CONFIDENCES, st.data())
def test_only_reported_itemsets_give_rules_and_only_with_both_sides_counted(rows, confidence, data):
    counts = oracle.frequent(rows, 1)
    fates = {s: data.draw(st.sampled_from("rrruxa")) for s in sorted(counts, key=sorted)}
    tree = {s: UNKNOWN if fates[s] == "x" else c for s, c in counts.items() if fates[s] != "a"}
    result = result_of(outcome_of(tree, len(rows), {s for s in tree if fates[s] != "r"}))
    assert sides_in(result.rules(confidence)) == {
        (x, y)
        for x, y in oracle.rules(counts, confidence)
        if fates[x | y] == "r" and fates[x] in "ru" and fates[y] in "ru"
    }


@given(ROWS, ITEMS, ITEMS, st.booleans(), st.booleans())
def test_sides_are_restricted_alike_by_the_job_and_by_a_query(rows, left, right, in_job, bare):
    sides = {"antecedent": left, "consequent": [name.upper() for name in right]}
    result = mined(rows, min_confidence=0.5, **sides if in_job else {})
    result = as_patterns(result) if bare else result
    assert sides_in(result.rules(**{} if in_job else sides)) == {
        (x, y)
        for x, y in oracle.rules(oracle.frequent(rows, 1), 0.5)
        if x <= (left or x) and y <= (right or y)
    }


@given(ROWS, ITEMS, ITEMS, ITEMS, st.integers(2, 5))
def test_item_and_length_filters(rows, some, left, right, longest):
    valid, result = oracle.rules(oracle.frequent(rows, 1), 0.5), mined(rows, min_confidence=0.5)
    for options, test in (
        ({"require": some}, lambda x, y: not some or some & (x | y)),
        ({"exclude": some}, lambda x, y: not some & (x | y)),
        ({"antecedent_has": left}, lambda x, y: not left or left & x),
        ({"consequent_has": right}, lambda x, y: not right or right & y),
        ({"max_length": longest}, lambda x, y: len(x | y) <= longest),
    ):
        assert sides_in(result.rules(**options)) == {rule for rule in valid if test(*rule)}


def test_rules_across_sites():
    result = mined("abc x2")
    with pytest.raises(InputError, match="vertical"):
        result.rules(across_sites=True)
    result = Result(replace(result.outcome, owners=["bank", "shop", "bank"]), result.record)
    assert result.owners == {"a": "bank", "b": "shop", "c": "bank"}
    left_out = sides_in(result.rules()) - sides_in(result.rules(across_sites=True))
    assert left_out == {(frozenset("a"), frozenset("c")), (frozenset("c"), frozenset("a"))}


def test_a_name_that_two_sites_share_means_both_items():
    result = mined([["bank:gold", "shop:Gold", "tea"]])
    result = Result(replace(result.outcome, owners=["bank", "shop", "shop"]), result.record)
    assert result.rules(antecedent="tea", consequent="GOLD").height == 3
    assert result.rules(antecedent="tea", consequent="shop:gold").height == 1


@given(ROWS, CONFIDENCES)
def test_a_rule_is_redundant_if_a_simpler_one_is_as_confident(rows, confidence):
    counts = oracle.frequent(rows, 1)
    valid = {
        (x, y): Fraction(counts[x | y], counts[x]) for x, y in oracle.rules(counts, confidence)
    }
    assert sides_in(mined(rows).rules(confidence, non_redundant=True)) == {
        (x, y)
        for (x, y), own in valid.items()
        if not any(v == y and u < x and other >= own for (u, v), other in valid.items())
    }


@given(ROWS, CONFIDENCES)
def test_a_cover_is_complete_minimal_and_informative(rows, confidence):
    counts, result = oracle.frequent(rows, 1), mined(rows, min_confidence=confidence)
    valid, cover = oracle.rules(counts, confidence), sides_in(result.rules(cover=True))
    covered = {
        (x, y): {(u, v) for u, v in valid if u | v <= x | y and counts[u] <= counts[x]}
        for x, y in cover
    }
    assert set().union(*covered.values()) == valid
    for x, y in cover:
        assert [rule for rule in cover if (x, y) in covered[rule]] == [(x, y)]
        assert counts[x] == max(counts[u] for u, v in valid if u | v == x | y)
        assert sides_in(result.covered_by(x, y)) == covered[x, y]


@pytest.mark.parametrize(("left", "right"), [("a", "z"), ("a", "a"), ("a", "c"), ((), "a")])
def test_only_a_rule_of_the_result_covers_others(left, right):
    with pytest.raises(InputError, match="no such rule"):
        mined("ab, c").covered_by(left, right)


@given(ROWS, st.integers(2, 3), CONFIDENCES)
def test_negative_rules_agree_with_brute_force(rows, min_count, confidence):
    counts, frequent = oracle.frequent(rows, 1), oracle.frequent(rows, min_count)
    outcome = outcome_of(counts, len(rows), counts.keys() - frequent.keys())
    job = {"negative": True, "min_confidence": confidence}
    rules = result_of(replace(outcome, min_count=min_count), **job).rules()

    assert sides_in(rules.filter(negated=False)) == oracle.rules(frequent, confidence)
    assert sides_in(rules.filter(negated=True)) == {
        (x, y)
        for x, y in oracle.rules(counts, 0)
        if x in frequent and y in frequent and len(y) == 1
        if counts[x] - counts[x | y] >= max(min_count, Fraction(confidence) * counts[x])
    }
    for rule in rules.filter(negated=True).to_dicts():
        left = [row for row in rows if set(rule["antecedent"]) <= set(row)]
        lacking = [row for row in rows if not set(rule["consequent"]) <= set(row)]
        assert rule["count"] == sum(row in lacking for row in left)
        assert rule["lift"] == pytest.approx(rule["count"] / len(left) / len(lacking) * len(rows))


def test_a_sequence_leads_from_its_prefix_to_the_rest():
    counts = {"a": 10, "b": 8, "ab": 6, "ba": 4, "aa": 5, "aba": 3, "aab": 3, "abb": 3}
    result = result_of(outcome_of(counts, 20, ordered=True), sequences=True)
    confidences = dict(zip(written(rules := result.rules(0.3)), rules["confidence"], strict=True))
    assert confidences == {  # a>bb is left out, for want of the count of bb
        **{"a>a": 0.5, "a>b": 0.6, "b>a": 0.5, "aa>b": 0.6},
        **{"a>ab": 0.3, "ab>a": 0.5, "a>ba": 0.3, "ab>b": 0.5},
    }
    assert result.recommend(["b", "a"]).select("item", "antecedent").rows() == [
        ("b", ["a"]),
        ("a", ["a"]),
    ]
    with pytest.raises(InputError, match="sequences"):
        result.rules(sort="p_value")


def test_noisy_rules_stay_possible_and_a_failure_prunes_nothing():
    counts = {"a": 40, "b": 90, "c": 90, "ab": 60, "ac": 60, "bc": 80, "abc": 44}
    rules = noisy(counts, 100).rules(0.9, measures="all")
    assert written(rules) == ["a>b", "a>c", "a>bc"]  # although ab>c and ac>b fail
    assert rules["confidence"].to_list() == [1, 1, 1]
    last = rules.row(-1, named=True)
    assert (last["count_low"], last["count"], last["count_high"]) == (39, 44, 49)
    assert (last["confidence_low"], last["confidence_high"]) == (39 / 45, 1)
    assert "p_value" not in rules.columns


def test_sampled_rules_keep_their_own_numbers():
    result = noisy({"a": 40, "b": 90, "ab": 30}, 100, top_rules=2, min_confidence=0.7)
    numbers = {"count": [31, 29], "count_low": [21, 19], "count_high": [41, 39]}
    numbers |= {"confidence": [0.3, 0.8], "confidence_low": [0.2, 0.7], "confidence_high": [0.4, 1]}
    rules = Rules(np.array([1, 0]), np.array([0, 1]), {k: np.array(v) for k, v in numbers.items()})
    result = Result(replace(result.outcome, rules=rules), result.record)
    assert result.rules().select(*numbers).to_dict(as_series=False) == numbers
    assert written(result.rules(0.3)) == ["b>a", "a>b"]
    assert written(result.rules(0.8)) == written(result.rules(top=1)) == ["a>b"]


def test_a_patterns_release_gives_the_tested_rules_and_refuses_the_rest():
    counted = mined("abc x2, ab, a", 2, min_confidence=0.75)
    result = as_patterns(counted)
    assert result.rules().columns == ["antecedent", "consequent"]
    assert sides_in(result.rules(0.75)) == sides_in(counted.rules())
    assert result.recommend("c")["item"].to_list() == ["a", "b"]
    for options in (
        *({"min_confidence": 0.9}, {"min_confidence": 0.5}, {"min_lift": 1}, {"top": 1}),
        *({"sort": "lift"}, {"measures": "all"}, {"cover": True}, {"non_redundant": True}),
    ):
        with pytest.raises(InputError, match="needs counts"):
            result.rules(**options)
    with pytest.raises(InputError, match="again with --min-confidence"):
        as_patterns(mined("ab")).rules(0.5)


@given(ROWS, ITEMS, CONFIDENCES)
def test_each_recommended_item_comes_with_its_most_confident_rule(rows, basket, confidence):
    counts, best = oracle.frequent(rows, 1), {}
    for x, (item, *others) in oracle.rules(counts, confidence):
        if x <= basket and not others and item not in basket:
            best[item] = max(best.get(item, 0), counts[x | {item}] / counts[x])
    offers = mined(rows).recommend([*basket, "unheard of"], min_confidence=confidence)
    assert dict(offers.select("item", "confidence").rows()) == best
    assert offers["confidence"].is_sorted(descending=True)


def test_the_top_rules_are_those_of_a_full_sort(many):
    everything = many.rules()
    assert everything.height == 3**12 - 2**13 + 1
    for reverse in (False, True):
        ordered = everything.sort("lift", "count", descending=not reverse, maintain_order=True)
        assert many.rules(sort=["lift", "count"], top=50, reverse=reverse).equals(ordered.head(50))


def test_too_many_rules_are_refused_with_remedies_that_work(many):
    with pytest.raises(LimitError, match=r"more than 1,000 rules.*--min-confidence.*--top"):
        many.rules(max_rules=1000)
    for remedy in ({"top": 1000}, {"cover": True}, {"max_length": 2}):
        assert many.rules(max_rules=1000, **remedy).height


def test_no_rules_is_an_empty_table_with_its_columns():
    for options in ({}, {"cover": True}, {"non_redundant": True}, {"top": 3, "min_lift": 1}):
        rules = mined("a, b", 2).rules(0.5, **options)
        assert (rules.height, rules.schema) == (0, mined("ab").rules().schema)
    assert rules.schema["antecedent"] == pl.List(pl.String)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_confidence": 50}, "write 50%"),
        ({"min_confidence": float("nan")}, "give a number"),
        ({"top": 0}, "above 0"),
        ({"sort": "lifts"}, "Did you mean lift"),
        ({"min_leverge": 0}, "Did you mean leverage"),
        ({"where": "lift=2"}, "lift>=2"),
        ({"where": "all>2"}, "no measure"),
        ({"consequents": "a"}, "Did you mean consequent"),
    ],
)
def test_a_wrong_option_names_its_remedy(options, message):
    with pytest.raises(InputError, match=message):
        mined("ab").rules(**options)
