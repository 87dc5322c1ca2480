from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import ppdm_mpc as ppdm
from ppdm_mpc.hiding import exact
from tests import oracle
from tests.hiding.plain import count, hidden, least, shows

pytestmark = pytest.mark.usefixtures("no_page")


@st.composite
def cases(draw, letters="abcde", most_rows=14, most_patterns=4):
    """Rows, overlapping rules and itemsets taken from them, and thresholds."""
    baskets = st.sets(st.sampled_from(letters), min_size=1)
    rows = draw(st.lists(baskets, min_size=3, max_size=most_rows))
    patterns = []
    for row in draw(st.lists(st.sampled_from(rows), min_size=1, max_size=most_patterns)):
        items = draw(st.permutations(sorted(row)))[: draw(st.sampled_from([2, 3, 1]))]
        cut = draw(st.sampled_from([1, 0, 2])) % len(items)
        patterns.append((items[:cut], items[cut:]) if cut else items)
    threshold = draw(st.sampled_from([{"min_count": 2}, {"min_support": "0.3"}, {"min_count": 1}]))
    return rows, patterns, threshold, draw(st.sampled_from(["0.5", "2/3", "1"]))


@pytest.mark.parametrize("method", ["border", "exact", "isl", "dsr", "blocking"])
@settings(max_examples=20)
@given(cases())
def test_nothing_sensitive_is_left_and_the_effects_are_true(tmp_path, method, case):
    rows, patterns, threshold, confidence = case
    assume(method != "isl" or any(isinstance(pattern, tuple) for pattern in patterns))
    options = threshold | {"min_confidence": confidence}
    copy, effects = hidden(tmp_path, rows, patterns, method=method, **options)
    copy = [row - {"?"} for row in copy]

    assert not any(shows(copy, pattern, **options) for pattern in patterns)
    assert effects.entries_changed >= abs(sum(map(len, rows)) - sum(map(len, copy)))
    old, new = (oracle.frequent(r, least(r, **threshold)) for r in (rows, copy))
    found = effects.differences["itemsets"]
    assert (found.before, found.after) == (len(old), len(new))
    assert found.ghosts == len(new.keys() - old.keys())
    assert found.sensitive + found.implied + found.lost == len(old.keys() - new.keys())
    old, new = oracle.rules(old, confidence), oracle.rules(new, confidence)
    found = effects.differences["rules"]
    assert (found.before, found.after, found.ghosts) == (len(old), len(new), len(new - old))
    assert found.sensitive + found.implied + found.lost == len(old - new)


@settings(max_examples=40)
@given(cases("abcd", most_rows=5, most_patterns=3))
def test_exact_equals_exhaustive_search(tmp_path, case):
    rows, patterns, threshold, confidence = case
    options = threshold | {"min_confidence": confidence}
    itemsets = [set(p) for p in patterns if isinstance(p, list)]
    frequent = oracle.frequent(rows, least(rows, **threshold))
    others = [f for f in frequent if not any(itemset <= f for itemset in itemsets)]
    named = {item for p in patterns for side in p for item in side}
    entries = [(r, item) for r, row in enumerate(rows) for item in sorted(row & named)]
    assume(len(entries) <= 11)

    def cost(copy):
        lost = sum(count(copy, other) < least(rows, **threshold) for other in others)
        return lost, sum(map(len, rows)) - sum(map(len, copy))

    costs = []
    for gone in (g for size in range(len(entries) + 1) for g in combinations(entries, size)):
        copy = [
            kept for r, row in enumerate(rows) if (kept := {i for i in row if (r, i) not in gone})
        ]
        if not any(shows(copy, pattern, **options) for pattern in patterns):
            costs.append(cost(copy))
    copy, effects = hidden(tmp_path, rows, patterns, method="exact", **options)
    assert cost(copy) == min(costs)
    assert effects.gap == 0 or not copy


def test_exact_refuses_a_program_past_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(exact, "MOST_TERMS", 100)
    with pytest.raises(ppdm.LimitError, match="--method border"):
        hidden(tmp_path, oracle.baskets("abc x30"), [["a", "b"]], method="exact", min_count=2)


def test_a_stopped_solver_gives_border_s_answer_and_a_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(exact._Program, "solve", lambda *_: (set(), 1.0))
    rows = oracle.baskets("ab x5, a x3, b x3")
    copy, effects = hidden(tmp_path, rows, [["a", "b"]], method="exact", min_count=2)
    assert count(copy, "ab") == 1
    assert effects.gap == 0.75
    assert "gap of 75%" in effects.summary()


def test_border_spares_the_itemset_with_no_slack(tmp_path):
    rows = oracle.baskets("abc x3, abde, b x5, a x5, bc x4")
    copy, effects = hidden(tmp_path, rows, [["a", "b"]], min_count=3)
    assert count(copy, "ac") == 3
    assert (effects.lost, effects.ghosts, effects.entries) == (0, 0, {"removed": 2})


def test_border_prefers_a_removal_that_serves_two_itemsets(tmp_path):
    rows = oracle.baskets("ac x2, bc x2, abc, a x9, b x9, c x9")
    _, effects = hidden(tmp_path, rows, [["a", "c"], ["b", "c"]], min_count=3)
    assert effects.entries_changed == 1


def test_dsr_takes_the_right_side_from_the_shortest_rows(tmp_path):
    rows = oracle.baskets("abcd, ab, abc, ab")
    options = {"method": "dsr", "min_count": 1, "min_confidence": 0.75}
    copy, _ = hidden(tmp_path, rows, [(["a"], ["b"])], **options)
    assert copy == list(map(set, ["abcd", "a", "abc", "a"]))


def test_isl_only_adds_while_there_are_rows_for_it(tmp_path):
    rows = oracle.baskets("ab x3, b, cd, c, d")
    options = {"method": "isl", "min_count": 2, "min_confidence": 0.75}
    copy, effects = hidden(tmp_path, rows, [(["a"], ["b"])], **options)
    assert copy == list(map(set, ["ab", "ab", "ab", "b", "cd", "ac", "ad"]))
    assert effects.entries == {"added": 2}


def test_blocking_gives_an_interval_around_the_true_count(tmp_path):
    rows = oracle.baskets("ab x5, a, b")
    copy, effects = hidden(tmp_path, rows, [["a", "b"]], method="blocking", min_count=3)
    assert count(copy, "?") == 3
    assert effects.sensitive[0].after == {"count": 2, "count_high": 5}


@pytest.mark.parametrize("name", ["d.dat", "d.csv"])
def test_emptied_rows_cannot_bring_an_itemset_back(tmp_path, name):
    # With one `a` gone, 4 of the 9 rows left would still pass 44%.
    rows = oracle.baskets("a x5, bc x5")
    copy, _ = hidden(tmp_path, rows, [["a"]], name, min_support="0.44")
    assert count(copy, "a") == 3
    assert len(copy) == (8 if name == "d.dat" else 10)


def test_a_margin_hides_from_a_partner_who_mines_lower(tmp_path):
    rows = oracle.baskets("ab x30, cd x17, ef x100")
    sensitive = [["a", "b"], ["c", "d"], (["e"], ["f"])]
    copy, _ = hidden(tmp_path, rows, sensitive, min_count=20, min_confidence=0.8, margin="25%")
    assert count(copy, "ab") == count(copy, "cd") == 14
    assert Fraction(count(copy, "ef"), count(copy, "e")) == Fraction(59, 100)


def test_a_rule_with_no_confidence_given_is_hidden_at_every_confidence(tmp_path):
    copy, _ = hidden(tmp_path, oracle.baskets("ab x9"), [(["a"], ["b"])], min_count=3)
    assert count(copy, "ab") == 2
