"""The measures of a rule. Columns, filters, sorting and docs/measures.md all come from this table.

Each is a ratio of integers, so that a value on a threshold can be told from one just beside it.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import inf, nan
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Array, Flags
from ppdm_mpc.errors import InputError
from ppdm_mpc.results.cells import Cells
from ppdm_mpc.results.fisher import log_upper_tail
from ppdm_mpc.wording import did_you_mean

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Measure:
    name: str
    formula: str
    meaning: str
    ratio: Callable[[Cells], tuple[Array, Any]]
    root: bool = False  # the measure is the ratio's square root
    undefined: float = nan  # its value when the ratio is 0/0
    low_is_best: bool = False
    exact_sets: bool = False  # it means nothing for noisy counts or for sequences
    rational: bool = True
    ranked_by: Callable[[Cells], Array] | None = None  # if the values themselves can underflow

    def of(self, cells: Cells) -> Array:
        above, below = self.ratio(cells)
        with np.errstate(divide="ignore", invalid="ignore"):
            values: Array = np.sqrt(above / below) if self.root else above / below
        if self.undefined is not nan:
            values[(above == 0) & (below == 0)] = self.undefined
        return values

    def within(self, cells: Cells, sign: str, bound: Fraction) -> Flags:
        """Compare in floating point, and again in integers where that is too close to call."""
        compare, values = _COMPARISONS[sign], self.of(cells)
        passed: Flags = compare(values, float(bound))
        close = np.flatnonzero(np.abs(values - float(bound)) <= 1e-9 * max(1, abs(float(bound))))
        if self.rational and len(close) and self.name not in cells.rules.own:
            above, below = self.ratio(cells.exactly(close))
            bound = bound * abs(bound) if self.root else bound
            exactly = compare(above * bound.denominator, below * bound.numerator)
            passed[close] = np.where(below == 0, passed[close], exactly)
        return passed


def _log_p(c: Cells) -> Array:
    return log_upper_tail(c.xy, c.x, c.y, c.n)


_TABLE = (
    Measure("count", "xy", "The rows in which the rule holds.", lambda c: (c.count, 1)),
    Measure("support", "xy / n", "Their share of all rows.", lambda c: (c.xy, c.n)),
    Measure(
        "confidence",
        "xy / x",
        "Of the rows with the left side, the share with the right side too.",
        lambda c: c.confidence,
    ),
    Measure(
        "lift",
        "xy·n / (x·y)",
        "How many times likelier the left side makes the right. 1 is independence.",
        lambda c: (c.xy * c.n, c.x * c.y),
    ),
    Measure(
        "leverage",
        "xy/n - x·y/n²",
        "The support beyond what independence would give.",
        lambda c: (c.excess, c.n * c.n),
    ),
    Measure(
        "conviction",
        "(1 - y/n) / (1 - confidence)",
        "How many times more often the rule would fail by chance. Infinite if it never fails.",
        lambda c: (c.x * (c.n - c.y), c.n * (c.x - c.xy)),
        undefined=inf,
    ),
    Measure("antecedent_support", "x / n", "The left side's support.", lambda c: (c.x, c.n)),
    Measure("consequent_support", "y / n", "The right side's support.", lambda c: (c.y, c.n)),
    Measure(
        "representativity",
        "1",
        "The share of rows with no missing value. Always 1: a missing value is an absent item.",
        lambda c: (c.x, c.x),
    ),
    Measure(
        "zhangs_metric",
        "(xy·n - x·y) / max(xy·(n - x), x·(y - xy))",
        "From -1, when the sides exclude each other, through 0 to 1.",
        lambda c: (c.excess, np.maximum(c.xy * (c.n - c.x), c.x * (c.y - c.xy))),
        undefined=0,
    ),
    Measure(
        "jaccard",
        "xy / (x + y - xy)",
        "Of the rows with either side, the share with both.",
        lambda c: (c.xy, c.x + c.y - c.xy),
    ),
    Measure(
        "certainty",
        "(confidence - y/n) / (1 - y/n)",
        "How much of the doubt about the right side the left side removes.",
        lambda c: (c.excess, c.x * (c.n - c.y)),
        undefined=0,
    ),
    Measure(
        "kulczynski",
        "(xy/x + xy/y) / 2",
        "The mean of the confidences in both directions.",
        lambda c: (c.xy * (c.x + c.y), 2 * c.x * c.y),
    ),
    Measure(
        "all_confidence",
        "xy / max(x, y)",
        "The lower of the confidences in both directions.",
        lambda c: (c.xy, np.maximum(c.x, c.y)),
    ),
    Measure(
        "cosine",
        "xy / √(x·y)",
        "The geometric mean of the confidences in both directions.",
        lambda c: (c.xy * c.xy, c.x * c.y),
        root=True,
    ),
    Measure(
        "imbalance_ratio",
        "abs(x - y) / (x + y - xy)",
        "0 when the two sides are equally frequent, and near 1 when one is far rarer.",
        lambda c: (abs(c.x - c.y), c.x + c.y - c.xy),
        low_is_best=True,
    ),
    Measure(
        "odds_ratio",
        "xy·(n - x - y + xy) / ((x - xy)·(y - xy))",
        "The odds of the right side with the left, over its odds without. Null if 0/0.",
        lambda c: (c.xy * (c.n - c.x - c.y + c.xy), (c.x - c.xy) * (c.y - c.xy)),
        exact_sets=True,
    ),
    Measure(
        "chi_square",
        "n·(xy·n - x·y)² / (x·y·(n - x)·(n - y))",
        "Pearson's statistic, with no continuity correction. Null if a side is in every row.",
        lambda c: (c.n * c.excess * c.excess, c.x * c.y * (c.n - c.x) * (c.n - c.y)),
        exact_sets=True,
    ),
    Measure(
        "p_value",
        "P(xy or more)",
        "Fisher's exact test, one-sided: the chance of so many rows under independence.",
        lambda c: (np.exp(_log_p(c)), 1),
        low_is_best=True,
        exact_sets=True,
        rational=False,
        ranked_by=_log_p,
    ),
    Measure(
        "p_adjusted",
        "min(1, m·p_value)",
        "Bonferroni's correction, for all m rules that the itemsets can form. No filter alters it.",
        lambda c: (np.minimum(1, c.census.tests * np.exp(_log_p(c))), 1),
        low_is_best=True,
        exact_sets=True,
        rational=False,
        ranked_by=_log_p,
    ),
    Measure(
        "bond",
        "xy / rows with any of the items",
        "Of the rows with any of the rule's items, the share with all. Null for a negative rule, "
        "or if the result lacks a subset's count.",
        lambda c: (c.xy, c.with_any),
        exact_sets=True,
    ),
)
MEASURES = {measure.name: measure for measure in _TABLE}
USUAL = ("count", "support", "confidence", "lift", "leverage", "conviction")


def named(name: str) -> Measure:
    if name not in MEASURES:
        remedy = did_you_mean(name, MEASURES)
        raise InputError(f"There is no measure {name!r:.60}. {remedy}")
    return MEASURES[name]


def as_markdown() -> str:
    """The table in docs/measures.md."""
    lines = ["| measure | formula | meaning | best |", "|---|---|---|---|"]
    for m in _TABLE:
        best = "low" if m.low_is_best else "high"
        lines.append(f"| `{m.name}`{' †' * m.exact_sets} | {m.formula} | {m.meaning} | {best} |")
    return "\n".join(lines)
