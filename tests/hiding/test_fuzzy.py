import csv
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import ppdm_mpc as ppdm
from ppdm_mpc.hiding.fuzzy_run import fuzzy_rules
from tests.shared_data import data_file

pytestmark = pytest.mark.usefixtures("no_page")

GRADES = ("low", "middle", "high")


def support(file, items, low=1, high=10):
    """The sum of each row's least membership, on a scale that every column spans."""

    def degree(row, item):
        column, grade = item.split("=")
        half = Fraction(high - low, 2)
        peak = low + GRADES.index(grade) * half
        return max(0, 1 - abs(int(row[column]) - peak) / half) if row[column].isdigit() else 0

    rows = csv.DictReader(file.read_text().splitlines())
    return sum(min(degree(row, item) for item in items) for row in rows)


@st.composite
def rules(draw):
    columns = draw(st.permutations("pqr"))[: draw(st.integers(2, 3))]
    items = [f"{column}={draw(st.sampled_from(GRADES))}" for column in columns]
    return items[1:], items[:1]


@pytest.mark.parametrize("method", ["fuzzy-isl", "fuzzy-dsr"])
@settings(max_examples=12)
@given(st.lists(st.tuples(*[st.integers(1, 10)] * 3), max_size=10), st.lists(rules(), max_size=6))
def test_no_fuzzy_rule_is_left_however_they_overlap(tmp_path, method, rows, sensitive):
    assume(sensitive)
    rows = [("p", "q", "r"), (1, 1, 1), (10, 10, 10), *rows]
    (file := tmp_path / "d.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
    options = {"min_count": 1, "min_confidence": 0.5, "layout": "table"}
    copy = ppdm.hide(file, sensitive, tmp_path / "out", method=method, **options).copy
    for left, right in sensitive:
        assert support(copy, left + right) < max(1, support(copy, left) / 2)


@pytest.mark.parametrize(("method", "side"), [("fuzzy-isl", 0), ("fuzzy-dsr", 1)])
def test_each_method_edits_its_own_side_of_a_wisconsin_rule(tmp_path, method, side):
    file = data_file("breast_cancer_wisconsin.csv")
    options = {"min_count": 50, "min_confidence": 0.7, "max_length": 2}
    options["ignore_columns"] = ["id", "class"]
    rule = fuzzy_rules(file, **options).sort("confidence", "antecedent")[0]
    (left,), (right,), count, *_ = rule.row(0)
    assert count == pytest.approx(float(support(file, [left, right])))

    effects = ppdm.hide(file, rule, tmp_path / "out", method=method, **options)
    assert support(effects.copy, [left, right]) < 0.7 * support(effects.copy, [left])
    old, new = (csv.DictReader(f.read_text().splitlines()) for f in (file, effects.copy))
    changed = [c for a, b in zip(old, new, strict=True) for c in a if a[c] != b[c]]
    assert set(changed) == {(left, right)[side].split("=")[0]}
    assert len(changed) == effects.entries_changed
