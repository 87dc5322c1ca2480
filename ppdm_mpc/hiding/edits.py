"""From changes of items to changes of cells, in each layout."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Counts
from ppdm_mpc.data.cells import Coded, as_text, tidy
from ppdm_mpc.data.column_names import find
from ppdm_mpc.data.content import Baskets, Sheet
from ppdm_mpc.data.measures import present
from ppdm_mpc.data.table import Needs, Origins, Table
from ppdm_mpc.data.utilities import worth
from ppdm_mpc.data.vocabulary import Vocabulary
from ppdm_mpc.hiding.worth import Lots, WorthIndex

_OPPOSITES = {"true": "false", "t": "f", "yes": "no", "y": "n", "x": ""}


@dataclass
class RowEdit:
    """Places count a row's cells or, where the row is a list of items, that list's."""

    cells: dict[int, Any] = field(default_factory=dict)  # text, typed, a Decimal, or None
    dropped: set[int] = field(default_factory=set)
    appended: list[str] = field(default_factory=list)
    deleted: bool = False
    copies: list[dict[int, Any]] = field(default_factory=list)  # new rows: this, with these cells

    def applied(self, cells: list[Any], written: Callable[[Any], Any]) -> list[list[Any]]:
        """The rows that take this one's place."""
        changes = [self.cells] * (not self.deleted) + self.copies
        rows = []
        for changed in changes:
            row = cells + [written(None)] * (max(changed, default=-1) + 1 - len(cells))
            row = [written(changed[p]) if p in changed else cell for p, cell in enumerate(row)]
            kept = [cell for place, cell in enumerate(row) if place not in self.dropped]
            rows.append([*kept, *map(written, self.appended)])
        return rows


class Edits:
    """`rows` holds the edits by their row in the file. Methods take rows of the table's content."""

    def __init__(self, table: Table) -> None:
        self.table, self.tally = table, Counter[str]()
        self.rows = defaultdict[int, RowEdit](RowEdit)
        self._cells = table.content.cells if isinstance(table.content, Sheet) else pl.DataFrame()
        lists = [c for c in table.roles.mined[:1] if self._cells[c].dtype == pl.List]
        self.list_column = next(iter(lists), None) if table.layout == "baskets" else None
        self.ragged = isinstance(table.content, Baskets) or self.list_column is not None
        self._fillers: dict[int, Any] = {}

    @property
    def unknown(self) -> str:
        """How the file says that a value is not known."""
        markers = self.table.dataset.missing
        return "?" if markers is None or "?" in markers else next(iter(markers), "")

    def remove(self, entries: Counts) -> None:
        self.tally["removed"] += len(entries)
        for row, column in self._sources(entries):
            self._clear(row, column)

    def block(self, entries: Counts) -> None:
        self.tally["blocked"] += len(entries)
        for row, column in self._sources(entries):
            self._of(row).cells[column] = self.unknown

    def block_noes(self, item: int, rows: Counts) -> None:
        self.tally["blocked"] += len(rows)
        column = self._donor(item)[1]
        for row in rows.tolist():
            self._of(row).cells[column] = self.unknown

    def add(self, item: int, baskets: Counts) -> None:
        """Write the item as the first row that has it does."""
        (donor, column), layout = self._donor(item), self.table.layout
        self.tally["added"] += len(baskets)
        if self.ragged:
            word = self._word(donor, column)
            for row in baskets.tolist():
                self._of(row).appended.append(word)
        elif layout == "long":
            given = self._cells.row(donor)
            for row in self._last_rows[baskets].tolist():
                self._of(row).copies.append({c: given[c] for c in self._line_columns})
        else:
            for row in baskets.tolist():
                changed = self._of(row).cells
                self.tally["removed"] -= layout == "table" and column in changed  # replaced
                place = column
                if layout == "baskets":
                    free = (c for c, empty in self._empty_slots.items() if empty[row])
                    place = next(c for c in free if c not in changed)
                changed[place] = self._cells[donor, column]

    def lower(self, index: WorthIndex) -> None:
        """Write what is left of the entries that were trimmed."""
        lots, layout = index.lots, self.table.layout
        changed = np.flatnonzero((index.left != lots.worth) & (index.worth[lots.entry] > 0))
        self.tally["altered"] += len(np.unique(lots.entry[changed]))
        quantity = find(self.table.columns, self.table.dataset.quantity or "")
        for lot, (row, column) in zip(changed, self._places(changed), strict=True):
            edit, left = self._of(row), Decimal(int(index.left[lot]))
            if left and layout == "utility":
                edit.cells[column] = left.scaleb(-index.data.decimals)
            elif left:
                column = self.table.columns.index(quantity) if quantity else column
                edit.cells[column] = round(left / int(lots.step[lot]), 9)
            else:
                self._clear(row, column)

    def copy_cells(self, column: str, rows: Counts, donors: Counts) -> None:
        """Give each row the cell of its donor, or no value where that is -1."""
        place, cells = self.table.columns.index(column), self._cells[column]
        self.tally["altered"] += len(rows)
        for row, donor in zip(rows.tolist(), donors.tolist(), strict=True):
            self._of(row).cells[place] = cells[donor] if donor >= 0 else self._filler(place)

    def lots(self) -> Lots:
        table, dataset = self.table, self.table.dataset
        entries = table.entries(Needs())
        vocabulary = Vocabulary.of(entries.labels, dataset, [])
        price = find(table.columns, dataset.price) if dataset.price else None
        units, _ = worth(table.content, price, entries, vocabulary, dataset)
        counted = vocabulary.item_of[entries.labels.codes] >= 0
        units = steps = units[counted]
        if entries.quantities is not None:
            steps = np.rint(units / entries.quantities[counted]).astype(np.int64)
        elif table.layout == "utility" and not dataset.profits:
            steps = np.ones_like(units)
        return Lots(self._origins.entry, units, steps)

    def columns_of(self, items: Array) -> dict[int, int]:
        """Each item's column, in the layouts where it has one."""
        if self.table.layout not in ("table", "onehot"):
            return {}
        return {item: self._donor(item)[1] for item in items.tolist()}

    def free_slots(self) -> Counts | None:
        """For baskets under a header, how many more items each row has columns for."""
        if self.ragged or self.table.layout != "baskets":
            return None
        free: Counts = np.sum(list(self._empty_slots.values()), axis=0)
        return free

    def _clear(self, row: int, column: int) -> None:
        if self.ragged:
            self._of(row).dropped.add(column)
        elif self.table.layout == "long":
            self._of(row).deleted = True
        else:
            self._of(row).cells[column] = self._filler(column)

    def _of(self, row: int) -> RowEdit:
        return self.rows[int(self.table.content.places.row[row])]

    @cached_property
    def _origins(self) -> Origins:
        return self.table.origins()

    def _places(self, origins: Counts) -> list[tuple[int, int]]:
        rows = np.searchsorted(self.table.content.places.row, self._origins.row[origins])
        return list(zip(rows.tolist(), self._origins.column[origins].tolist(), strict=True))

    def _sources(self, entries: Counts) -> list[tuple[int, int]]:
        """The row and column of every cell behind these entries, repeats too."""
        return self._places(np.flatnonzero(np.isin(self._origins.entry, entries, kind="table")))

    def _donor(self, item: int) -> tuple[int, int]:
        return self._places(self._first_origins[[item]])[0]

    @cached_property
    def _first_origins(self) -> Counts:
        items = self.table.transactions().items[self._origins.entry]
        return np.unique(items, return_index=True)[1]

    def _word(self, row: int, place: int) -> str:
        """An item in a list. In a utility file it comes with its utility, after a colon."""
        if not isinstance(baskets := self.table.content, Baskets):
            return str(as_text(self._cells[row, str(self.list_column)])[place])
        cell = baskets.offsets[row] + place
        parts = filter(None, (baskets.cells, baskets.utilities))
        return ":".join(part.values[int(part.codes[cell])] for part in parts)

    def _filler(self, column: int) -> Any:
        """The column's usual way to say no, or nothing, so that an edit looks like the rest."""
        if column not in self._fillers:
            cells, layout = self._cells[:, column], self.table.layout
            coded = Coded.of(cells)
            said = present(coded.values, self.table.dataset).str.to_lowercase()
            uses = np.bincount(coded.codes, minlength=len(said))
            noes = said.str.contains(r"^(0[.,]?0*|false|f|no?)$").fill_null(False).to_numpy()
            nothing = said.is_null().to_numpy() & (layout != "baskets")
            usual = noes if layout == "onehot" and noes.any() else nothing
            if (uses * usual).any():
                filler = cells[int((coded.codes == (uses * usual).argmax()).argmax())]
            elif layout == "onehot" and cells.dtype != pl.String:
                filler = pl.Series([0]).cast(cells.dtype, strict=False)[0]
            else:
                filler = _OPPOSITES.get(said[1], "0") if layout == "onehot" else None
            self._fillers[column] = filler
        return self._fillers[column]

    @cached_property
    def _empty_slots(self) -> dict[int, Array]:
        cells = self._cells.select(self.table.roles.mined)
        return {
            self.table.columns.index(c.name): tidy(as_text(c)).is_null().to_numpy() for c in cells
        }

    @cached_property
    def _last_rows(self) -> Counts:
        last = np.zeros(self.table.rows, np.int64)
        np.maximum.at(last, self.table.basket_of_row, np.arange(len(self._cells)))
        return last

    @cached_property
    def _line_columns(self) -> list[int]:
        """The columns of a long table that describe a row's item, and not its basket."""
        last, roles = self._last_rows[self.table.basket_of_row], self.table.roles
        return [
            place
            for place, cells in enumerate(self._cells)
            if cells.name not in roles.id
            and (cells.name == roles.item or cells.ne_missing(cells[last]).any())
        ]
