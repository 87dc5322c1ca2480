"""One part of a data set: consecutive rows, filtered and laid out as if they were a small one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeVar

import numpy as np

from ppdm_mpc.data.collection import DoubtError
from ppdm_mpc.data.content import Baskets, Form, Places, Sheet, stacked
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.filters import empty_rows, may_be_empty, rows_that_count, totals_label
from ppdm_mpc.data.layout import Roles, basket_roles, likely_ids
from ppdm_mpc.data.read import joined
from ppdm_mpc.data.table import Table
from ppdm_mpc.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Part:
    content: Sheet | Baskets
    roles: Roles
    remarks: list[str]
    # What the whole's reading depends on, and filters would hide.
    has_empty_rows: bool = False
    keeps_empty_rows: bool = False
    totals: list[str] | None = None  # the column and the cell that marked a last row of totals
    ids: Sheet | None = None  # where recurring ids would make it a long table

    @property
    def sheet(self) -> Sheet:
        assert isinstance(self.content, Sheet)
        return self.content

    def table(self, dataset: Dataset, remarks: list[str]) -> Table:
        return Table(self.content, dataset, "horizontal", remarks, self.roles)


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """What every part must know of the whole."""

    dataset: Dataset
    forms: tuple[Form, ...]  # one for each file
    head: Sheet | Baskets  # the first row, whose columns all files must have

    def part(self, pieces: Sequence[Sheet | Baskets], is_first: bool, is_last: bool) -> Part:
        content, dataset, remarks = self._joined(pieces), self.dataset, list[str]()
        if isinstance(content, Baskets):
            return Part(content, basket_roles(content, dataset, remarks), remarks)
        try:
            kept, roles = rows_that_count(content, dataset, "horizontal", remarks, is_last)
        except InputError:
            # The first rows decide the layout, so only there is a doubt about it an error.
            if is_first or _has_layout(content, dataset):
                raise
            raise DoubtError("its later rows are laid out unlike the first") from None
        filled = content.keep(~empty_rows(content))
        totals = totals_label(filled, dataset) if is_last else None
        return Part(
            kept,
            roles,
            remarks,
            filled is not content,
            content.places.forms[0].kind != "frame" and may_be_empty(filled, roles),
            list(totals) if totals else None,
            _undecided_ids(filled, roles, dataset, bool(totals)),
        )

    def _joined(self, pieces: Sequence[Sheet | Baskets]) -> Sheet | Baskets:
        files = [stacked(list(run)) for _, run in groupby(pieces, lambda p: p.places.forms[0].path)]
        in_first = files[0].places.forms[0].path == self.forms[0].path
        try:
            content = joined(files if in_first else [self.head, *files])
        except InputError:
            if isinstance(self.head, Sheet) and self.dataset.layout == "baskets":
                raise DoubtError("its files differ in the length of their rows") from None
            raise
        content = content if in_first else rows_of(content, 1, None)
        number = {form.path: file for file, form in enumerate(self.forms)}
        places = content.places
        files_now = np.array([number[form.path] for form in places.forms], np.int32)
        return replace(content, places=Places(self.forms, files_now[places.file], places.row))


def rows_of(content: Sheet | Baskets, start: int, stop: int | None) -> Sheet | Baskets:
    places = content.places.take(np.arange(len(content.places.row))[start:stop])
    if isinstance(content, Sheet):
        return Sheet(places, content.cells[start:stop])
    offsets = content.offsets[start : start + len(places.row) + 1]
    cells, worth = (
        coded and replace(coded, codes=coded.codes[offsets[0] : offsets[-1]].copy())
        for coded in (content.cells, content.utilities)
    )
    return Baskets(places, offsets - offsets[0], cells or content.cells, worth)


def gathered(
    pieces: Iterable[T], size_of: Callable[[T], int], least: int
) -> Iterator[tuple[list[T], bool, bool]]:
    """Runs of at least that size, and whether each is the first and the last.

    A short tail joins the run before it, since a few rows say little about their layout.
    """
    full, run, size, is_first = list[T](), list[T](), 0, True
    for piece in pieces:
        run.append(piece)
        size += size_of(piece)
        if full and 4 * size >= least:
            yield full, is_first, False
            full, is_first = [], False
        if size >= least:
            full, run, size = run, [], 0
    yield full + run, is_first, True


def _has_layout(sheet: Sheet, dataset: Dataset) -> bool:
    try:
        rows_that_count(sheet, replace(dataset, where=()), "horizontal", [])
    except InputError:
        return False
    return True


def _undecided_ids(sheet: Sheet, roles: Roles, dataset: Dataset, totals: bool) -> Sheet | None:
    told = dataset.layout or dataset.ranges or dataset.categories
    if roles.layout != "table" or told or not (ids := likely_ids(roles)):
        return None
    places = sheet.places.take(np.arange(len(sheet.cells) - totals))
    return Sheet(places, sheet.cells.select(ids).head(len(places.row)))
