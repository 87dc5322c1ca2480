"""What a source holds before it is taken as items: named columns, or ragged rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.data.cells import Coded
from ppdm_mpc.errors import InputError
from ppdm_mpc.ragged import offsets_of


def fault(message: str, public: str = "The data set cannot be read as described.") -> InputError:
    """An error that may quote the data, and so tells other parties only the `public` cause."""
    return InputError(message, public=f"{public} The site's operator has the details.")


@dataclass(frozen=True)
class Form:
    """How one file, or one object in memory, was parsed."""

    name: str  # as messages call it
    kind: Literal["text", "workbook", "frame", "sql"] = "frame"
    path: Path | None = None
    separator: str | None = None  # a space stands for any run of blanks, with no quoting
    encoding: str = "utf-8"
    sheet: str | None = None
    header_row: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Places:
    """Where each row came from. A file's rows count from 0, titles and blank lines included."""

    forms: tuple[Form, ...]
    file: Indices
    row: Indices

    @classmethod
    def within(cls, form: Form, rows: Array) -> "Places":
        return cls(
            (form,), np.broadcast_to(np.int32(0), len(rows)), rows.astype(np.int32, copy=False)
        )

    @classmethod
    def joined(cls, parts: Sequence["Places"]) -> "Places":
        files = np.repeat(np.arange(len(parts), dtype=np.int32), [len(p.row) for p in parts])
        return cls(tuple(p.forms[0] for p in parts), files, np.concatenate([p.row for p in parts]))

    @property
    def name(self) -> str:
        others = len(self.forms) - 1
        return self.forms[0].name + (f" and {others} more" if others else "")

    def of(self, index: int | np.integer) -> str:
        return f"{self.forms[self.file[index]].name}, row {self.row[index] + 1}"

    def take(self, chosen: Array) -> "Places":
        return replace(self, file=self.file[chosen], row=self.row[chosen])


@dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    """Named columns, in the file's order. Cells are text, unless the source has types."""

    places: Places
    cells: pl.DataFrame

    def keep(self, kept: Flags) -> "Sheet":
        return self if kept.all() else Sheet(self.places.take(kept), self.cells.filter(kept))

    def refuse(self, column: str, wrong: Flags, why: str, public: str | None = None) -> None:
        """Raise an error that quotes the first wrong cell, if there is one."""
        if wrong.any():
            row = int(wrong.argmax())
            cell = self.cells[column][row]
            seen = "is empty" if cell is None else f"holds {str(cell)!r:.80}"
            message = f"{self.places.of(row)}: column {column!r} {seen}. {why}"
            raise fault(message, public) if public else fault(message)


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Row r holds the cells from `offsets[r]` to `offsets[r + 1]`, empty ones too."""

    places: Places
    offsets: Counts
    cells: Coded
    utilities: Coded | None = None  # one for each cell

    @classmethod
    def of(cls, places: Places, lists: pl.Series, utilities: pl.Series | None = None) -> "Baskets":
        def flat(rows: pl.Series) -> Coded:
            return Coded.of(rows.explode(empty_as_null=False, keep_nulls=False))

        offsets = offsets_of(lists.list.len().fill_null(0).to_numpy())
        return cls(places, offsets, flat(lists), None if utilities is None else flat(utilities))

    @classmethod
    def joined(cls, places: Places, parts: Sequence["Baskets"]) -> "Baskets":
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        utilities = [part.utilities for part in parts if part.utilities is not None]
        cells = Coded.joined([part.cells for part in parts])
        return cls(places, offsets, cells, Coded.joined(utilities) if utilities else None)


def stacked(pieces: Sequence[Sheet | Baskets]) -> Sheet | Baskets:
    """Consecutive pieces of one file, as one."""
    if len(pieces) == 1:
        return pieces[0]
    rows = np.concatenate([piece.places.row for piece in pieces])
    places = Places.within(pieces[0].places.forms[0], rows)
    if sheets := [piece.cells for piece in pieces if isinstance(piece, Sheet)]:
        return Sheet(places, pl.concat(sheets, how="diagonal"))
    return Baskets.joined(places, [piece for piece in pieces if isinstance(piece, Baskets)])
