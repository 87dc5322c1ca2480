from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from mlxtend.frequent_patterns import association_rules, fpgrowth
from scipy import stats

from ppdm_mpc.results.fisher import log_upper_tail
from ppdm_mpc.results.measures import MEASURES, as_markdown
from tests.results.made import ROWS, mined, outcome_of, result_of, written


def by_sides(rules):
    keys = [
        (sorted(x), sorted(y)) for x, y in zip(rules.antecedents, rules.consequents, strict=True)
    ]
    return rules.iloc[sorted(range(len(keys)), key=keys.__getitem__)].reset_index(drop=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(ROWS)
def test_the_frames_and_measures_are_mlxtends(rows):
    rows = [*rows, ["a", "b"]]
    result = mined(rows)
    onehot = pd.DataFrame([{item: item in row for item in "abcdef"} for row in rows])
    theirs, ours = fpgrowth(onehot, 0.01, use_colnames=True), result.to_mlxtend()
    assert ours.dtypes.equals(theirs.dtypes)
    assert dict(ours.to_numpy()[:, ::-1]) == pytest.approx(dict(theirs.to_numpy()[:, ::-1]))
    pd.testing.assert_frame_equal(
        by_sides(result.rules_to_mlxtend()), by_sides(association_rules(ours, min_threshold=0))
    )


@given(ROWS)
def test_the_other_measures_agree_with_scipy_and_the_rows(rows):
    rules = mined(rows).rules(measures="all")
    for rule in rules.gather_every(1 + rules.height // 4).to_dicts():
        x, y = (np.array([set(rule[s]) <= set(r) for r in rows]) for s in rules.columns[:2])
        table = [[(x & y).sum(), (x & ~y).sum()], [(~x & y).sum(), (~x & ~y).sum()]]
        odds, p_value = stats.fisher_exact(table, alternative="greater")
        trivial = x.all() or y.all()
        with_any = sum(bool({*rule["antecedent"], *rule["consequent"]} & set(r)) for r in rows)
        wanted = {
            "p_value": p_value,
            "p_adjusted": min(1, p_value * rules.height),
            "odds_ratio": None if trivial else odds,
            "chi_square": None if trivial else stats.chi2_contingency(table, False).statistic,
            "cosine": (x & y).sum() / np.linalg.norm(x) / np.linalg.norm(y),
            "all_confidence": min(x[y].mean(), y[x].mean()),
            "imbalance_ratio": abs(x.sum() - y.sum()) / (x | y).sum(),
            "bond": (x & y).sum() / with_any,
        }
        assert {name: rule[name] for name in wanted} == pytest.approx(wanted)


def test_fishers_test_holds_on_large_tables():
    x, y = np.random.default_rng(0).integers(1, 10**6, (2, 200)).astype(float)
    rows = stats.hypergeom(10**6, x.astype(int), y.astype(int))
    xy = np.clip(np.round(rows.mean() + np.linspace(-9, 30, 200) * rows.std()), *rows.support())
    assert np.exp(log_upper_tail(xy, x, y, 1e6)) == pytest.approx(rows.sf(xy - 1), rel=1e-6, abs=0)


def test_p_values_too_small_for_a_float_still_rank():
    counts = {"a": 2000, "b": 2000, "ab": 1500, "c": 2000, "d": 2000, "cd": 2000}
    rules = result_of(outcome_of(counts, 10**5)).rules(sort="p_value")
    assert (written(rules), rules["p_value"].max()) == (["d>c", "c>d", "b>a", "a>b"], 0)


def test_the_correction_counts_every_possible_rule_whatever_the_filters():
    result = mined("ab x9, c x9, ac, bc")
    (rule,) = result.rules(0.8, antecedent="a", max_p_adjusted=0.05).to_dicts()
    assert rule["p_adjusted"] == pytest.approx(6 * stats.hypergeom.sf(8, 20, 10, 10))


def test_a_lift_of_exactly_one_is_at_least_one_and_no_more():
    result = mined("ab x3, a, b x12, c x4", 3)
    assert written(result.rules(0.5, min_lift=1)) == ["a>b"]
    assert result.rules(where="lift > 1").is_empty()


def test_bounds_are_exact_where_floats_are_not():
    n = 10**9  # the lift is 1 - 1e-18, which is 1.0 as a float
    result = result_of(outcome_of({"a": n, "b": n, "ab": n - 1}, n + 1))
    assert result.rules()["lift"].to_list() == [1, 1]
    assert result.rules(min_lift=1).is_empty()
    assert result.rules(where="leverage<0").height == 2
    on_the_line = mined("ab x7, a x3, b x3").rules(min_cosine=0.7, max_cosine=0.7, min_bond="7/13")
    assert on_the_line.height == 2


@pytest.mark.parametrize("name", MEASURES)
def test_every_measure_sorts_and_filters(name):
    result = mined("abc x5, ab x3, bd x4, a x2, cd x7, acd, e")
    values = result.rules(sort=name)[name]
    assert values.is_sorted(descending=not MEASURES[name].low_is_best)
    bound = round(values.median() * 0.999, 20)
    assert result.rules(where=f"{name}>={bound}").height == (values >= bound).sum() > 0


def test_the_manual_holds_the_current_table():
    page = Path(__file__).parents[2] / "docs" / "measures.md"
    assert as_markdown() in page.read_text("utf-8"), "paste in measures.as_markdown()"
