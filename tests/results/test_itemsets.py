from dataclasses import replace
from decimal import Decimal
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.errors import InputError
from ppdm_mpc.mining.outcome import UNKNOWN
from tests import oracle
from tests.results.made import (
    READINGS,
    ROWS,
    as_patterns,
    counts_in,
    mined,
    noisy,
    outcome_of,
    real,
    result_of,
)
from tests.shared_data import expected

SEQUENCES = st.lists(st.text("abc", min_size=1, max_size=6), min_size=2, max_size=6)


def test_the_frame_lists_names_counts_and_supports_by_length_and_name():
    itemsets = mined("abc x2, ab, a", 3).itemsets
    assert itemsets.schema == {
        "items": pl.List(pl.String),
        "count": pl.Int64,
        "support": pl.Float64,
    }
    assert itemsets.rows() == [(["a"], 4, 1.0), (["b"], 3, 0.75), (["a", "b"], 3, 0.75)]


def test_closed_and_maximal_itemsets_of_the_worked_case():
    result = mined("abc x2, ab, a", 2)
    assert counts_in(result.closed(), "".join) == {"a": 4, "ab": 3, "abc": 2}
    assert counts_in(result.maximal(), "".join) == {"abc": 2}


def test_the_target_narrows_the_itemsets_but_not_the_rules():
    result = mined("abc x2, ab, a", 2, target="maximal")
    assert counts_in(result.itemsets, "".join) == {"abc": 2}
    assert (result.frequent().height, result.rules(0.5).height) == (7, 12)


@given(ROWS, st.data())
def test_closed_and_maximal_are_relative_to_what_is_reported_even_across_gaps(rows, data):
    counts = oracle.frequent(rows, 1)
    fates = {s: data.draw(st.sampled_from("rruaa")) for s in sorted(counts, key=sorted)}
    reported = {s: count for s, count in counts.items() if fates[s] == "r"}
    present = {s: count for s, count in counts.items() if fates[s] != "a"}
    result = result_of(outcome_of(present, len(rows), present.keys() - reported.keys()))

    above = {s: [count for t, count in reported.items() if s < t] for s in reported}
    assert counts_in(result.itemsets) == reported
    assert counts_in(result.closed()) == {s: c for s, c in reported.items() if c not in above[s]}
    assert counts_in(result.maximal()) == {s: c for s, c in reported.items() if not above[s]}


@given(SEQUENCES, st.data())
def test_sequences_are_closed_and_maximal_by_subsequence(rows, data):
    def within(row):
        return {p for k in range(1, len(row) + 1) for p in combinations(row, k)}

    held = [within(row) for row in rows]
    patterns = sorted(set().union(*held))
    counts = {p: sum(p in h for h in held) for p in patterns if data.draw(st.booleans())}
    result = result_of(outcome_of(counts, len(rows), ordered=True), sequences=True)

    above = {p: [c for q, c in counts.items() if p != q and p in within(q)] for p in counts}
    closed = {p: c for p, c in counts.items() if c not in above[p]}
    assert counts_in(result.closed(), tuple) == closed
    assert counts_in(result.maximal(), tuple) == {p: c for p, c in counts.items() if not above[p]}


@given(ROWS)
def test_bond_and_all_confidence_agree_with_the_rows(rows):
    measured = mined(rows).frequent("all").select("items", "count", "bond", "all_confidence")
    for items, count, bond, all_confidence in measured.rows():
        assert bond == count / sum(bool(set(items) & set(row)) for row in rows)
        assert all_confidence == count / max(sum(item in row for row in rows) for item in items)


def test_a_measure_is_null_where_a_subset_was_not_opened():
    counts = {"a": UNKNOWN, "b": 5, "ab": 3}
    row = result_of(outcome_of(counts, 9, {"a"})).frequent("all").row(-1)
    assert row == (["a", "b"], 3, 1 / 3, None, None)


def test_a_patterns_release_has_no_numbers_and_refuses_what_needs_them():
    result = as_patterns(mined("abc x2, ab, a", 2))
    assert result.itemsets.columns == ["items"]
    assert result.maximal().rows() == [(["a", "b", "c"],)]
    for needs_numbers in (result.closed, lambda: result.frequent("bond"), result.to_mlxtend):
        with pytest.raises(InputError, match="--release counts"):
            needs_numbers()


def test_noisy_itemsets_carry_intervals_and_a_possible_support():
    assert noisy({"a": 104, "b": -2}, 100).itemsets.to_dicts() == [
        {"items": ["a"], "count": 104, "support": 1.0, "count_low": 99, "count_high": 109},
        {"items": ["b"], "count": -2, "support": 0.0, "count_low": -7, "count_high": 3},
    ]


def test_utilities_are_exact_decimals():
    outcome = outcome_of({"a": 3, "b": 2**60 + 1}, 2**61, utility=lambda count: count)
    itemsets = result_of(replace(outcome, decimals=1), min_utility="0.3").itemsets
    assert itemsets["utility"].to_list() == [Decimal("0.3"), Decimal(2**60 + 1) / 10]


@pytest.mark.parametrize("dataset", READINGS)
def test_closed_maximal_and_rule_counts_are_the_known_ones(dataset):
    for known in expected(dataset)["thresholds"].values():
        result = real(dataset, known["min_count"])
        assert result.itemsets["count"].sum() == known["support_sum"]
        assert (result.closed().height, result.maximal().height) == (
            known["closed"],
            known["maximal"],
        )
        for confidence, many in known.get("rules", {}).items():
            assert result.rules(confidence).height == many
            on_the_line = result.rules(confidence, max_confidence=confidence)
            assert on_the_line.height == known["rules_exactly_at_confidence"][confidence]
