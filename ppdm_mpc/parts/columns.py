"""What the columns of an attribute table hold, found out part by part.

A column's kind depends on its distinct values, on whether any recurs, and on its first rows. So a
digest of the rows, with the first two that have each value, shows what the whole would. A column
with too many values for that must be of the same kind in every part.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np
import polars as pl

from ppdm_mpc.data.attributes import MOST_CATEGORIES, Attribute, Kind
from ppdm_mpc.data.collection import DoubtError, Parts
from ppdm_mpc.data.column_names import is_index
from ppdm_mpc.data.content import Sheet
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.ranges import Tally
from ppdm_mpc.errors import InputError
from ppdm_mpc.parts.part import Part
from ppdm_mpc.parts.regrouping import joined_sheets

FEW_VALUES = 2000


@dataclass(frozen=True, repr=False)
class _Finding:
    """What one part shows of one column."""

    kind: Kind
    varied: bool
    error: InputError | None
    ends: tuple[float, float]  # its first and last numbers


@dataclass(frozen=True, repr=False)
class Columns:
    digest: Sheet
    crowded: frozenset[str]  # the columns with too many values, which the digest does not show
    tallies: dict[str, Tally]
    findings: dict[str, list[_Finding]]

    @classmethod
    def of(cls, parts: Parts[Part], dataset: Dataset) -> "Columns":
        columns = reduce(add, parts.each(partial(_columns, dataset)))
        for column in sorted(columns.crowded):
            columns._check_one_kind(column)
        return columns

    def __add__(self, later: "Columns") -> "Columns":
        sheet = joined_sheets([self.digest, later.digest])
        return Columns(
            *_digest(sheet, list(self.tallies), self.crowded | later.crowded),
            {column: tally + later.tallies[column] for column, tally in self.tallies.items()},
            {column: found + later.findings[column] for column, found in self.findings.items()},
        )

    def of_the_whole(self, digested: Attribute) -> Attribute:
        """A column of the whole table, given that of the digest."""
        whole = replace(digested, tally=self.tallies[digested.column])
        if digested.column not in self.crowded:
            return whole
        found = self._filled(digested.column)
        varied = any(finding.varied for finding in found)
        return replace(whole, kind=found[0].kind, varied=varied, doubt=None)

    def check(self, column: str) -> None:
        """Refuse a crowded column that is meant as numbers, and has other cells too."""
        for finding in self.findings[column] if column in self.crowded else ():
            if finding.error:
                raise finding.error.with_traceback(None)

    def _filled(self, column: str) -> list[_Finding]:
        return [f for f in self.findings[column] if f.kind != "empty"] or self.findings[column]

    def _check_one_kind(self, column: str) -> None:
        found = self._filled(column)
        kinds = {"numbers" if finding.error else finding.kind for finding in found}
        firsts, lasts = np.array([finding.ends for finding in found]).T
        restarts = (
            kinds == {"ids"} and not is_index(column) and (firsts[1:] != lasts[:-1] + 1).any()
        )
        if len(kinds) > 1 or restarts:
            raise DoubtError(f"its column {column!r} holds one kind of value here, another there")


def _columns(dataset: Dataset, part: Part) -> Columns:
    attributes = part.table(dataset, []).attributes
    return Columns(
        *_digest(part.sheet, part.roles.mined, frozenset()),
        {each.column: Tally.of(np.asarray(each.sorted_numbers())) for each in attributes},
        {each.column: [_finding(each, part.sheet)] for each in attributes},
    )


def _finding(attribute: Attribute, sheet: Sheet) -> _Finding:
    error, codes = None, attribute.cells.codes
    try:
        attribute.check(sheet)
    except InputError as refusal:
        error = refusal.with_traceback(None)
    first, last = attribute.numbers[codes[[0, -1]]] if len(codes) else (np.nan, np.nan)
    return _Finding(attribute.kind, attribute.varied, error, (first, last))


def _digest(
    sheet: Sheet, columns: Sequence[str], crowded: frozenset[str]
) -> tuple[Sheet, frozenset[str]]:
    kept = np.arange(len(sheet.cells)) <= MOST_CATEGORIES
    for column in set(columns) - crowded:
        cells: pl.Series = sheet.cells[column]
        if (first := cells.is_first_distinct().to_numpy()).sum() > FEW_VALUES:
            crowded |= {column}
            continue
        kept |= first
        kept[np.flatnonzero(~first)[cells.filter(~first).is_first_distinct().to_numpy()]] = True
    return sheet.keep(kept), crowded
