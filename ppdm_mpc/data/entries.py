"""Each layout as entries: the cells that may give an item, basket by basket."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.data.cells import Coded, Numbers, as_text, numbers, unread
from ppdm_mpc.data.column_names import is_date, is_id, is_index
from ppdm_mpc.data.content import Baskets, Sheet
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.layout import PLAIN_TRUTHS
from ppdm_mpc.data.measures import present
from ppdm_mpc.ragged import offsets_of, row_of_entry

_TRUTHS = {**PLAIN_TRUTHS, "yes": 1.0, "y": 1.0, "x": 1.0, "no": 0.0, "n": 0.0}


@dataclass(frozen=True, eq=False, repr=False)
class Entries:
    """Basket b has the entries from `offsets[b]` to `offsets[b + 1]`. A null label is no item."""

    offsets: Counts
    labels: Coded
    # For each entry, the content's row and column. Few callers need them, so they are made late.
    sources: Callable[[], tuple[Array, Array]]
    quantities: Numbers | None = None


def ragged(baskets: Baskets) -> Entries:
    def sources() -> tuple[Array, Array]:
        rows = row_of_entry(baskets.offsets)
        return rows, np.arange(len(rows)) - baskets.offsets[rows]

    return Entries(baskets.offsets, baskets.cells, sources)


def across(sheet: Sheet, columns: Sequence[str], cells: Sequence[Coded]) -> Entries:
    """An entry for each cell of those columns, row by row."""
    rows, start = len(sheet.cells), 1
    codes = np.empty((rows, len(columns)), np.int32)
    for place, coded in enumerate(cells):
        codes[:, place] = coded.codes + start
        start += len(coded.values)
    values = pl.concat([pl.Series([None], dtype=pl.String), *(coded.values for coded in cells)])
    offsets = np.arange(rows + 1) * len(columns)
    places = np.array([sheet.cells.get_column_index(column) for column in columns], np.int32)
    labels = Coded(values, codes.ravel())
    return Entries(offsets, labels, lambda: (row_of_entry(offsets), np.tile(places, rows)))


def long(sheet: Sheet, item: str, basket: Indices, baskets: int, order: Sequence[Array]) -> Entries:
    """An entry for each row. A basket's rows follow `order`, and then the file."""
    from ppdm_mpc.data.grouping import gather

    ranked = np.lexsort(order[::-1]) if order else slice(None)
    steps = basket[1:] != basket[:-1]
    together = not order and np.count_nonzero(steps) == baskets - 1

    def arranged(values: Indices) -> tuple[Counts, Indices]:
        if together:
            return np.concatenate([[0], np.flatnonzero(steps) + 1, [len(basket)]]), values
        offsets = np.zeros(baskets + 1, np.int64)
        return offsets, gather(basket[ranked], values[ranked], offsets)

    @cache
    def sources() -> tuple[Array, Array]:
        column = np.broadcast_to(sheet.cells.get_column_index(item), len(basket))
        return arranged(np.arange(len(basket), dtype=np.int32))[1], column

    labels = Coded.of(sheet.cells[item])
    offsets, codes = arranged(labels.codes)
    return Entries(offsets, Coded(labels.values, codes), sources)


def onehot(sheet: Sheet, columns: Sequence[str], dataset: Dataset, remarks: list[str]) -> Entries:
    """An entry for each cell that says yes, or gives a quantity above 0."""
    rows, amounts, names = [np.zeros(0, np.int32)], [np.zeros(0)], []
    for column in columns:
        coded = Coded.of(sheet.cells[column])
        values = present(coded.values, dataset)
        said = values.str.to_lowercase().replace_strict(_TRUTHS, default=None).to_numpy()
        found = np.where(np.isnan(said), numbers(values, dataset.decimal_comma), said)
        words = unread(values, found)
        tagged = is_id(column) or is_date(column)
        if not dataset.columns and (is_index(column) or (tagged and _not_flags(found, words))):
            remarks.append(f"Column {column!r} is not mined: it holds ids or dates.")
            continue
        if words.any() or (found < 0).any():
            why = (
                "A one-hot cell says yes or no, or gives a quantity. If this column is no item, "
                "name it with --id or --ignore-columns."
            )
            sheet.refuse(column, coded.where(words), why)
            why = f"A quantity cannot be negative. Drop returns with --where '{column} >= 0'."
            sheet.refuse(column, (found < 0)[coded.codes], why)
        rows.append(np.flatnonzero((found > 0)[coded.codes]).astype(np.int32))
        amounts.append(found[coded.codes[rows[-1]]])
        names.append(column)
    row = np.concatenate(rows)
    order = np.argsort(row, kind="stable")
    codes = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))[order]
    offsets = offsets_of(np.bincount(row, minlength=len(sheet.cells)))
    places = np.array([0, *map(sheet.cells.get_column_index, names)])
    labels = Coded(as_text(pl.Series([None, *names])), codes)
    quantities = np.concatenate(amounts)[order]
    return Entries(offsets, labels, lambda: (row[order], places[codes]), quantities)


def _not_flags(found: Numbers, words: pl.Series) -> bool:
    return bool(words.any() or (found > 1).any())
