from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import ppdm_mpc as ppdm
from ppdm_mpc.results import folder as results
from tests import jobs, oracle
from tests.results.made import outcome_of, result_of

pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    monkeypatch.setattr(results, "report_page", lambda _: "")


def filtered(folder, text, sensitive, hiding=None, **options):
    result_of(jobs.mine(f"{text} | ", **options), **options).save(folder / "mined")
    return ppdm.load(ppdm.hide(folder / "mined", sensitive, folder / "out", **hiding or {}).copy)


def kept(result):
    return {"".join(items) for items in result.itemsets["items"]}


def test_supersets_go_too_and_no_file_names_them(tmp_path):
    text = "abz x2, ac x3, bc x3, c x9"
    result = filtered(tmp_path, text, [["z"], (["a"], ["B"])], min_count=2, min_confidence=0.5)
    assert kept(result) == {"a", "b", "c", "ac", "bc"}
    assert result.outcome.names == ["a", "b", "c"]
    assert result.rules()["antecedent"].to_list() == [["a"], ["b"]]
    assert '""z""' not in (tmp_path / "out/result/itemsets.csv").read_text()


@pytest.mark.parametrize(
    ("text", "sensitive", "left"),
    [
        ("ab x6, a x2, b, -", "ab", {"a"}),  # 8 + 7 - 10 rows must hold both
        ("abx x3, - x9", "ab", {"a", "b", "x", "bx"}),  # ax + bx - x
        ("abc x3, ab x3, ac x3, bc x3", "abc", {"a", "b", "ab"}),  # a + b + c - 2N too
    ],
)
def test_subsets_that_prove_it_frequent_go(tmp_path, text, sensitive, left):
    found = kept(filtered(tmp_path, text, [list(sensitive)], min_count=3))
    assert sensitive not in found
    assert sorted(map(len, found)) == sorted(map(len, left))


@settings(max_examples=25)
@given(st.lists(st.sets(st.sampled_from("abcd"), min_size=2), min_size=4, max_size=12), st.data())
def test_some_rows_fit_the_counts_left_and_leave_it_infrequent(tmp_path, rows, data):
    counts = oracle.frequent(rows, 2)
    assume(counts)
    secret = data.draw(st.sampled_from(sorted(map(sorted, counts), key=lambda s: (-len(s), s))))
    tree = outcome_of({tuple(sorted(itemset)): n for itemset, n in counts.items()}, len(rows))
    result_of(type(tree)(**vars(tree) | {"min_count": 2}), min_count=2).save(tmp_path / "mined")
    left = ppdm.load(ppdm.hide(tmp_path / "mined", [secret], tmp_path / "out").copy).itemsets

    kinds = [set("".join(parts)) for parts in product(*(("", item) for item in "abcd"))]
    known = [(set(), len(rows)), *((set(i), n) for i, n in left.select("items", "count").rows())]
    holding = [[items <= kind for kind in kinds] for items, _ in known]
    least = linprog([set(secret) <= k for k in kinds], A_eq=holding, b_eq=[n for _, n in known])
    assert least.fun < 2 - 1e-6


def test_rules_that_the_job_tested_in_secret_are_filtered_too(tmp_path):
    options = {"min_count": 2, "min_confidence": 0.5, "release": "patterns"}
    result = filtered(tmp_path, "ab x3, cd x3", [["a", "b"]], **options)
    assert sorted(result.rules().rows()) == [(["c"], ["d"]), (["d"], ["c"])]


def test_the_filter_refuses_a_threshold_that_is_not_the_result_s(tmp_path):
    assert kept(filtered(tmp_path, "ab x3", [["a"]], {"min_count": 2}, min_count=2)) == {"b"}
    with pytest.raises(ppdm.InputError, match="Drop --min-count"):
        filtered(tmp_path, "ab x3", [["a"]], {"min_count": 3}, min_count=2)
