"""The columns of an attribute table: what each holds, and how that becomes `column=value`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from ppdm_mpc.data.cells import DATE, Coded, Numbers, as_text, unread, whole_numbers_bare
from ppdm_mpc.data.column_names import is_date, is_id, is_index
from ppdm_mpc.data.content import Sheet
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.measures import NOT_A_NUMBER, numbers_of, present
from ppdm_mpc.data.ranges import Tally, quantiles, range_names

MOST_CATEGORIES = 20  # a numeric column with more distinct values goes into ranges

# "keys" are named like ids, but a few of them, such as a shop's id, make a good attribute.
Kind = Literal["text", "numbers", "dates", "ids", "keys", "empty"]
# For each column, by its shared name: the edges of its ranges, or None if it is not mined.
# Any other column gives an item for each value.
Edges = Mapping[str, Sequence[float] | None]

_RESPELLED = r"^-?(0|[1-9][0-9]*)[.,' ][0-9.,' ]{1,14}([eE][+-][0-9]+)?$"
_NEARLY_A_NUMBER = r"^[^\w]{0,3}\d[\d.,' ]*[^\w]{0,3}$"


@dataclass(frozen=True, eq=False, repr=False)
class Attribute:
    column: str
    name: str  # as the sites share it
    cells: Coded  # tidy, and null where missing
    numbers: Numbers  # one for each value
    kind: Kind
    varied: bool  # too many values to mine one by one
    doubt: tuple[pl.Series, str] | None  # values that keep it from being numbers, and the remedy
    tally: Tally | None = None  # of all the rows, where `cells` are only some of them

    def sorted_numbers(self) -> Numbers | Tally:
        if self.tally is not None:
            return self.tally
        found = self.numbers[self.cells.codes]
        return np.sort(found[~np.isnan(found)])

    def check(self, sheet: Sheet) -> None:
        if self.doubt:
            sheet.refuse(self.column, self.cells.where(self.doubt[0]), self.doubt[1])

    def own_edges(self, bins: int) -> dict[str, Sequence[float] | None]:
        """This column's part of `Edges`, where no other site has a say."""
        if self.kind in ("dates", "ids") or (self.kind == "keys" and self.varied):
            return {self.name: None}
        if self.kind == "numbers" and self.varied:
            return {self.name: quantiles(self.sorted_numbers(), bins)}
        return {}

    def items(self, edges: Sequence[float] | None) -> Coded:
        """Each row's item: its value or, given edges, its range."""
        if edges is None:
            return Coded(f"{self.name}=" + self.cells.values, self.cells.codes)
        names = pl.Series([None, *(f"{self.name}={name}" for name in range_names(edges))])
        ranges = np.where(np.isnan(self.numbers), 0, np.searchsorted(edges, self.numbers) + 1)
        return Coded(names, ranges.astype(np.int32)[self.cells.codes])


def attribute(
    sheet: Sheet, column: str, name: str, dataset: Dataset, told: Literal["ranges", "values", ""]
) -> Attribute:
    """Look at one column. `told` is what an option says to make of it."""
    coded = Coded.of(sheet.cells[column])
    values = whole_numbers_bare(present(coded.values, dataset))
    truths = values.str.to_lowercase()
    values = truths.zip_with(truths.is_in(["true", "false"]).fill_null(False), values)
    amounts = numbers_of(sheet, column, values, dataset)
    if not told:  # 2.50 here is 2.5 at the next site, whatever else either holds
        respelled = values.str.contains(_RESPELLED) & pl.Series(np.abs(amounts) < 1e15)
        values = as_text(pl.Series(amounts)).zip_with(respelled.fill_null(False), values)
    cells, words = Coded(values, coded.codes), unread(values, amounts)
    distinct, counted = values.drop_nulls().n_unique(), len(np.unique(amounts[~np.isnan(amounts)]))
    kind: Kind = "text"
    varied, doubt = counted > MOST_CATEGORIES, None
    if told:
        doubt = (words, NOT_A_NUMBER) if told == "ranges" else None
    elif not distinct:
        kind = "empty"
    elif not dataset.columns and (is_index(column) or _counts_rows(amounts[coded.codes])):
        kind = "ids"
    elif not dataset.columns and _holds_dates(column, values, amounts):
        kind = "dates"
    elif is_id(column):
        varied = distinct > MOST_CATEGORIES or 1 < distinct == len(coded.codes)
        kind = "text" if dataset.columns else "keys"
    elif values.str.contains(r"^0[0-9]+$").any():  # postcodes and the like
        kind = "text"
    elif not words.any():
        kind = "numbers"
    elif _meant_as_numbers(cells, words, counted):
        doubt = (
            words,
            f"{NOT_A_NUMBER} To mine each value as it is, give --categories {column!r}.",
        )
    return Attribute(column, name, cells, amounts, kind, varied, doubt)


def _counts_rows(amounts: Numbers) -> bool:
    return len(amounts) > MOST_CATEGORIES and bool((np.diff(amounts) == 1).all())


def _holds_dates(column: str, values: pl.Series, amounts: Numbers) -> bool:
    dated = values.str.contains(DATE).sum()
    if is_date(column):  # as a spreadsheet's day numbers, or seconds since 1970
        dated += int((amounts > 10_000).sum())
    return bool(2 * dated > values.count())


def _meant_as_numbers(cells: Coded, words: pl.Series, counted: int) -> bool:
    """A numeric column with a few stray cells, a row of units, or numbers written another way."""
    odd = cells.values.filter(words)
    if odd.str.contains(r"^-?\d+,\d+$").all() or (odd.str.starts_with("#").all() and counted):
        return True
    if len(odd) > MOST_CATEGORIES:
        unit = odd.str.replace(r"^-?\d[\d.,]*", "")
        same_unit = unit.n_unique() == 1 and odd.str.contains(r"^-?\d[\d.,]*( \D+|%)$").all()
        if same_unit or (odd.str.contains(_NEARLY_A_NUMBER).all() and odd.str.contains(",").any()):
            return True
    if counted > MOST_CATEGORIES:
        return counted > 4 * len(odd)
    strays = cells.where(words)
    return bool(counted and len(strays) > MOST_CATEGORIES and strays[0] and strays.sum() == 1)
