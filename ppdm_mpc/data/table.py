"""One site's data set, read once. It serves jobs of every kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.data import entries as layouts
from ppdm_mpc.data.attributes import Attribute, Edges, attribute
from ppdm_mpc.data.cells import Coded
from ppdm_mpc.data.column_names import find
from ppdm_mpc.data.content import Baskets, Form, Sheet, fault
from ppdm_mpc.data.dataset import Dataset, Layout
from ppdm_mpc.data.entries import Entries
from ppdm_mpc.data.filters import rows_that_count
from ppdm_mpc.data.fingerprint import fingerprint
from ppdm_mpc.data.ids import foreign_keys, group_rows, row_ids
from ppdm_mpc.data.layout import Finder, Roles, basket_roles
from ppdm_mpc.data.measures import ranks_in
from ppdm_mpc.data.packed import check_not_packed, unpacked
from ppdm_mpc.data.ranges import range_names
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.data.utilities import quantities_in, worth
from ppdm_mpc.data.vocabulary import Vocabulary, renamed


@dataclass(frozen=True)
class Needs:
    """What a job needs of the rows, besides their items."""

    ids: bool = False  # vertical: the `--id` of each row
    key: str | None = None  # a star's dimension: the column that serves as its ids
    keys: tuple[str, ...] = ()  # a star's fact table: its foreign keys
    ordered: bool = False
    utilities: bool = False
    edges: tuple[tuple[str, tuple[float, ...] | None], ...] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Origins:
    """For each cell that gave an item: its place in `Transactions.items`, and in the source."""

    entry: Counts
    file: Indices  # an index into `Table.forms`
    row: Indices  # from 0, as a CSV reader or a worksheet counts, blank rows included
    column: Array  # from 0; in a utility file, the item's place in its row


class Table:
    """Made by `read`. Its `remarks` may quote the data, and are for the site's operator alone."""

    def __init__(
        self,
        content: Sheet | Baskets,
        dataset: Dataset,
        partition: str,
        remarks: list[str],
        roles: Roles | None = None,
    ) -> None:
        """Content that comes with its `roles` has been filtered already."""
        self.dataset, self._remarks, self._told = dataset, remarks, 0
        self._shared_out = partition != "horizontal"
        if roles:
            self.roles = roles
        elif isinstance(content, Sheet):
            content, self.roles = rows_that_count(content, dataset, partition, remarks)
        else:
            self.roles = basket_roles(content, dataset, remarks)
        self.content = content
        self.rows = len(self._groups[1] if self.layout == "long" else content.places.row)
        self._built: dict[Needs, Transactions] = {}  # for the last two kinds of job

    @property
    def layout(self) -> Layout:
        return self.roles.layout

    @property
    def is_small(self) -> bool:
        """Whether any work on it is over in a moment."""
        return len(self.content.places.row) < 200_000

    @property
    def lone_row(self) -> list[str] | None:
        """The cells of a file's only row, if nothing says that they are not column names."""
        content, dataset = self.content, self.dataset
        told = dataset.layout or dataset.header is not None or self.forms[0].kind == "frame"
        if told or not isinstance(content, Baskets) or self.rows != 1:
            return None
        return content.cells.values.drop_nulls().to_list()

    @property
    def forms(self) -> tuple[Form, ...]:
        return self.content.places.forms

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.content.cells.columns) if isinstance(self.content, Sheet) else ()

    @property
    def remarks(self) -> list[str]:
        return list(dict.fromkeys(self._remarks))

    def remark(self, text: str) -> None:
        self._remarks.append(text)

    def untold_remarks(self) -> list[str]:
        """The remarks that no earlier call gave."""
        remarks = self.remarks
        untold, self._told = remarks[self._told :], len(remarks)
        return untold

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.content, self.dataset)

    @cached_property
    def attributes(self) -> list[Attribute]:
        """The columns of an attribute table that the options leave in."""
        if self.layout != "table":
            return []
        told: dict[str, Any] = dict.fromkeys(self._ranges, "ranges")
        told |= dict.fromkeys(self._finder.own(self.dataset.categories, "--categories"), "values")
        names = renamed(pl.Series(self.roles.mined, dtype=pl.String), self.dataset)
        return [
            attribute(self._sheet, column, name, self.dataset, told.get(column, ""))
            for column, name in zip(self.roles.mined, names, strict=True)
        ]

    def check_attributes(self) -> None:
        """Refuse a column that is meant as numbers, and has other cells too."""
        for each in self.attributes:
            each.check(self._sheet)

    def has_column(self, name: str) -> bool:
        return find(self.columns, name) is not None

    @property
    def given_edges(self) -> dict[str, tuple[float, ...]]:
        """The edges that `--ranges` gives, by each column's shared name."""
        return {a.name: self._ranges[a.column] for a in self.attributes if a.column in self._ranges}

    @property
    def basket_of_row(self) -> Indices:
        """For each row of the content, its transaction."""
        return self._groups[0] if self.layout == "long" else np.arange(self.rows, dtype=np.int32)

    def transactions(self, edges: Edges | None = None, **needs: Any) -> Transactions:
        """The rows for a job with those `Needs`. Without agreed edges, the site picks its own."""
        asked, built = _needs(edges, needs), self._built
        found = built[asked] if asked in built else self.built_for(asked)
        self._built = dict(
            [*(pair for pair in built.items() if pair[0] != asked), (asked, found)][-2:]
        )
        return found

    def built_for(self, needs: Needs) -> Transactions:
        return self._build(needs, False)[0]

    def origins(self, edges: Edges | None = None, **needs: Any) -> Origins:
        """Where the entries of the same call of `transactions` came from."""
        if self.dataset.item_separator:
            raise fault("With --item-separator, an item has no cell of its own to change.")
        _, entries, slots = self._build(_needs(edges, needs), True)
        (rows, columns), kept = entries.sources(), slots >= 0
        places = self.content.places.take(rows[kept])
        return Origins(slots[kept], places.file, places.row, columns[kept])

    def entries(self, needs: Needs) -> Entries:
        entries, (form, *_) = self._cells(needs), self.forms
        separator = self.dataset.item_separator
        if self.layout not in ("baskets", "long"):
            if separator and not self._shared_out:  # or it may be meant for another site
                raise fault(f"{form.name}: --item-separator is for baskets, or an --item column.")
        elif separator:
            return unpacked(entries, separator)
        elif not (self.dataset.layout or (form.kind == "frame" and not self.columns)):
            check_not_packed(form.name, entries.labels.values)
        return entries

    def _cells(self, needs: Needs) -> Entries:
        if isinstance(sheet := self.content, Baskets):
            return layouts.ragged(sheet)
        apart = self._key_columns((*needs.keys, needs.key))
        mined = [column for column in self.roles.mined if column not in apart]
        if self.layout == "long":
            return self._long_entries(needs.ordered)
        if self.layout == "baskets" and mined and sheet.cells[mined[0]].dtype == pl.List:
            return layouts.ragged(Baskets.of(sheet.places, sheet.cells[mined[0]]))
        if self.layout == "baskets":
            return layouts.across(sheet, mined, [Coded.of(sheet.cells[c]) for c in mined])
        if needs.ordered:
            public = (
                "--sequences needs baskets or a long table: the items of this one have no order."
            )
            raise fault(f"{sheet.places.name}: {public}", public)
        if self.layout == "onehot":
            return layouts.onehot(sheet, mined, self.dataset, self._remarks)
        return self._table_entries([a for a in self.attributes if a.column in mined], needs)

    def _build(self, needs: Needs, traced: bool) -> tuple[Transactions, Entries, Counts]:
        from ppdm_mpc.data.grouping import collect_items

        ids, entries = self.ids(needs), self.entries(needs)
        vocabulary = Vocabulary.of(entries.labels, self.dataset, self._remarks)
        labels, item_of = entries.labels.codes, vocabulary.item_of
        offsets, items = np.zeros(self.rows + 1, np.int64), np.empty(len(labels), np.int32)
        label_rows = np.zeros(len(item_of), np.int64)
        slots = np.empty(len(labels) * (traced or needs.utilities), np.int64)
        collect_items(
            entries.offsets, labels, item_of, needs.ordered, offsets, items, label_rows, slots
        )
        items.resize(offsets[-1], refcheck=False)
        spellings = vocabulary.spellings(label_rows, self._remarks)
        keys = [foreign_keys(self._sheet, c, self.dataset) for c in self._key_columns(needs.keys)]
        found = Transactions(
            vocabulary.names,
            offsets,
            items,
            exact_case=self.dataset.exact_case,
            spellings=spellings,
            ordered=needs.ordered,
            ids=ids,
            keys=pl.DataFrame(_named_apart(keys)) if keys else None,
        )
        if needs.utilities and not self.rows:
            found = replace(found, utilities=np.zeros(0, np.int64))
        elif needs.utilities:
            price = self._option_column(self.dataset.price, "--price")
            units, decimals = worth(self.content, price, entries, vocabulary, self.dataset)
            utilities = np.zeros(len(items), np.int64)
            np.add.at(utilities, slots[slots >= 0], units[slots >= 0])
            found = replace(found, utilities=utilities, decimals=decimals)
        return found, entries, slots

    def ids(self, needs: Needs) -> pl.Series | None:
        if not (needs.ids or needs.key):
            return None
        columns = self._key_columns([needs.key]) or self.roles.id
        if not columns:
            columns = tuple(filter(None, [find(self.columns, "id")]))
        if not columns and not len(self.content.places.row):
            return pl.Series("id", dtype=pl.String)
        if not columns:
            public = "A vertical job needs a column of ids in each file. Name it with --id."
            raise fault(f"{self.content.places.name}: {public}", public)
        if self.layout == "long" and columns == self.roles.id:
            return self._groups[1]
        return row_ids(self._sheet, columns, self.dataset)

    def _long_entries(self, ordered: bool) -> Entries:
        sheet, dataset = self._sheet, self.dataset
        columns = self._finder.own(dataset.order, "--order")
        order = [ranks_in(sheet, column, dataset) for column in columns if ordered]
        if ordered and not order:
            if self.forms[0].kind == "sql" and "order by" not in str(dataset.query).lower():
                raise fault("A query's rows have no order. Give the column for it with --order.")
            self._remarks.append("With no --order, a sequence is in the order of the file's rows.")
        entries = layouts.long(sheet, str(self.roles.item), self._groups[0], self.rows, order)
        if (column := self._option_column(dataset.quantity, "--quantity")) is None:
            return entries
        quantities = quantities_in(sheet, column, dataset)[entries.sources()[0]]
        if unbought := int((quantities == 0).sum()):
            self._remarks.append(f"{unbought:,} rows with no quantity, or 0, give no item.")
        labels = Coded(entries.labels.values, entries.labels.codes * (quantities > 0))
        return replace(entries, labels=labels, quantities=quantities)

    def _table_entries(self, attributes: Sequence[Attribute], needs: Needs) -> Entries:
        edges: dict[str, Sequence[float] | None] = dict(needs.edges or ())
        for each in attributes if needs.edges is None else ():
            each.check(self._sheet)
            edges |= each.own_edges(self.dataset.bins)
        edges |= self.given_edges
        columns, cells = [], []
        for each in attributes:
            if each.name in edges and edges[each.name] is None:
                self._remarks.append(
                    f"Column {each.column!r} is not mined: it holds ids or dates. "
                    f"--categories {each.column!r} would mine it."
                )
                continue
            if (cuts := edges.get(each.name)) is not None:
                self._remarks.append(f"Ranges of {each.column!r}: {' '.join(range_names(cuts))}.")
            columns.append(each.column)
            cells.append(each.items(cuts))
        return layouts.across(self._sheet, columns, cells)

    def _key_columns(self, names: Sequence[str | None]) -> tuple[str, ...]:
        return tuple(self._finder.one(name, "--key") for name in names if name)

    def _option_column(self, name: str | None, option: str) -> str | None:
        return next(iter(self._finder.own([name], option)), None) if name else None

    @cached_property
    def _ranges(self) -> dict[str, tuple[float, ...]]:
        ranges = self.dataset.ranges
        return {c: edges for name, edges in ranges for c in self._finder.own([name], "--ranges")}

    @cached_property
    def _groups(self) -> tuple[Indices, pl.Series]:
        return group_rows(self._sheet, self.roles.id, self.dataset, self._remarks)

    @property
    def _sheet(self) -> Sheet:
        if not isinstance(self.content, Sheet):
            raise fault(f"{self.content.places.name} holds baskets, but this job needs columns.")
        return self.content

    @property
    def _finder(self) -> Finder:
        return Finder(self._sheet, self._shared_out)


def _needs(edges: Edges | None, needs: dict[str, Any]) -> Needs:
    frozen = {name: None if cuts is None else tuple(cuts) for name, cuts in (edges or {}).items()}
    needs = {**needs, "keys": tuple(needs.get("keys", ()))}
    return Needs(**needs, edges=None if edges is None else tuple(sorted(frozen.items())))


def _named_apart(keys: list[pl.Series]) -> list[pl.Series]:
    """Two dimensions may hang on one foreign key, but a frame's columns need names of their own."""
    names = [key.name for key in keys]
    return [k.alias(f"{k.name} {i}") if k.name in names[:i] else k for i, k in enumerate(keys)]
