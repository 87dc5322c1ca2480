"""Numeric columns as fuzzy items, and their itemsets. A row's support is its least membership."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ppdm_mpc.arrays import Array, Counts
from ppdm_mpc.data.table import Table
from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import Outcome, layers_of

GRADES = ("low", "middle", "high")
FULL = 720_720  # a full membership; 1 to 16 divide it, so that short scales are counted exactly
MOST_ITEMSETS = 200_000


@dataclass(frozen=True, eq=False)
class Scales:
    """Triangles that peak at a column's least value, its midpoint and its greatest.

    Item 3c + g is grade g of column c.
    """

    columns: list[str]
    names: list[str]
    peaks: Array  # for each item
    values: Array  # for each column and row; NaN where it is missing

    @classmethod
    def of(cls, table: Table) -> "Scales":
        table.check_attributes()
        numeric = [each for each in table.attributes if each.kind == "numbers"]
        numeric = [a for a in numeric if np.nanmin(a.numbers) < np.nanmax(a.numbers)]
        if not numeric:
            raise InputError("A fuzzy method needs --layout table, and columns of numbers.")
        values = np.array([each.numbers[each.cells.codes] for each in numeric])
        peaks = np.linspace(np.nanmin(values, axis=1), np.nanmax(values, axis=1), 3, axis=1)
        names = [f"{each.name}={grade}" for each in numeric for grade in GRADES]
        return cls([each.column for each in numeric], names, peaks.ravel(), values)

    def over(self, table: Table) -> "Scales":
        """The same triangles for another table's values."""
        found = {each.column: each.numbers[each.cells.codes] for each in table.attributes}
        return replace(self, values=np.array([found[column] for column in self.columns]))

    def degree(self, item: int, values: Array) -> Counts:
        low, middle = self.peaks[item // 3 * 3 :][:2]
        share = 1 - np.abs(values - self.peaks[item]) / (middle - low)
        degrees: Counts = np.rint(FULL * np.nan_to_num(share).clip(0)).astype(np.int64)
        return degrees

    def support(self, items: Sequence[int]) -> Counts:
        """Each row's support of the itemset."""
        least: Counts = np.min([self.degree(i, self.values[i // 3]) for i in items], axis=0)
        return least

    def threshold(self, job: Job) -> int:
        rows = self.values.shape[1]
        return max(
            1, ceil(FULL * (job.min_support * rows if job.min_support else job.threshold(0)))
        )


def mine_fuzzy(scales: Scales, job: Job) -> Outcome:
    """Counts are in units of 1 / FULL. An itemset has at most one grade of a column."""
    least, ranked = scales.threshold(job), np.argsort(scales.names).tolist()

    def extend(prefix: list[int], tails: list[tuple[int, Counts]]) -> Iterator[list[int]]:
        tails = [(rank, degrees) for rank, degrees in tails if degrees.sum() >= least]
        for place, (rank, degrees) in enumerate(tails):
            yield [*prefix, rank, int(degrees.sum())]
            if len(prefix) + 1 != job.max_length:
                later = (t for t in tails[place + 1 :] if ranked[t[0]] // 3 != ranked[rank] // 3)
                yield from extend([*prefix, rank], [(r, np.minimum(degrees, d)) for r, d in later])

    by_length: dict[int, list[list[int]]] = {}
    singles = [(rank, scales.support([item])) for rank, item in enumerate(ranked)]
    most = min(MOST_ITEMSETS, job.max_itemsets)
    for total, found in enumerate(extend([], singles)):
        if total == most:
            raise LimitError(
                f"There are over {most:,} fuzzy itemsets. Raise the threshold, or give a "
                "--max-length."
            )
        by_length.setdefault(len(found), []).append(found)
    groups = [
        (rows[:, :-1].astype(np.int32), np.ones(len(rows), np.bool_), {"count": rows[:, -1]})
        for rows in map(np.array, by_length.values())
    ]
    rows = FULL * scales.values.shape[1]
    return Outcome(sorted(scales.names), rows, layers_of(groups), min_count=least)
