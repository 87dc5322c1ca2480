"""A site's source as a table: in memory if it is small, and otherwise in parts."""

import os
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from ppdm_mpc.data.collection import DoubtError, itself
from ppdm_mpc.data.content import Baskets, Form, Sheet, stacked
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import files_of, joined, pieces_of, read
from ppdm_mpc.data.table import Table
from ppdm_mpc.errors import InputError
from ppdm_mpc.parts.local import LocalParts
from ppdm_mpc.parts.parquet import Slice, cells_in, is_parquet, slices_of
from ppdm_mpc.parts.part import Part, Source, gathered, rows_of
from ppdm_mpc.parts.table import PartedTable

if TYPE_CHECKING:
    from ppdm_mpc.parts.workers import Workers

_LARGE = 24_000_000  # cells
_PARTS_IN_MEMORY = 6
_BYTES_A_CELL = 85  # of the limit: a cell takes up to half of that, and a job needs the rest
_LEAST = 400_000


@dataclass(frozen=True)
class Room:
    """Where a site's data may be held. Only its operator has a say in this."""

    cells: int = _LARGE  # the most that are held in memory
    folder: Path | None = None  # for the spill files
    workers: "Workers | None" = None

    @classmethod
    def within(cls, memory: int | None, folder: Path | None, workers: "Workers | None") -> "Room":
        cells = _LARGE if memory is None else min(max(memory // _BYTES_A_CELL, _LEAST), _LARGE)
        return cls(cells, folder, workers)

    @property
    def part(self) -> int:
        return self.cells // _PARTS_IN_MEMORY


def read_within(
    room: Room, source: str | os.PathLike[str], dataset: Dataset, partition: str
) -> Table:
    """What `read` gives, or a table in parts that gives the same results."""
    if partition != "horizontal" or dataset.query:
        return read(source, dataset, partition=partition)
    try:
        return (_on_workers if room.workers else _here)(room, files_of(source), dataset)
    except DoubtError as doubt:
        remark = (
            f"The data is held in the agent's memory, since {doubt}. Describe it with --layout and "
            "the options for its columns, and it can be counted in parts."
        )
    table = read(source, dataset)
    table.remark(remark)
    return table


def _here(room: Room, files: Sequence[Path], dataset: Dataset) -> Table:
    remarks: list[str] = []
    pieces = (piece for path in files for piece in _pieces(room, path, dataset, remarks))
    held, size = deque[Sheet | Baskets](), 0
    for piece in pieces:
        held.append(piece)
        if size > room.cells:
            break
        size += cells_in(piece)
    else:
        runs = groupby(held, lambda piece: piece.places.forms[0])
        return Table(
            joined([stacked(list(run)) for _, run in runs]), dataset, "horizontal", remarks
        )

    whole = _source(dataset, files, held)
    rest = chain((held.popleft() for _ in range(len(held))), pieces)
    runs_of_pieces = gathered(filter(_counts, rest), cells_in, room.part)
    parts = LocalParts.of((partial(whole.part, *run) for run in runs_of_pieces), room.folder)
    return PartedTable(parts, dataset, remarks)


def _pieces(
    room: Room, path: Path, dataset: Dataset, remarks: list[str]
) -> Iterable[Sheet | Baskets]:
    if is_parquet(path):
        return map(Slice.read, slices_of(path, room.part))
    return pieces_of(path, dataset, False, remarks)


def _on_workers(room: Room, files: Sequence[Path], dataset: Dataset) -> Table:
    assert room.workers
    if others := [path for path in files if not is_parquet(path)]:
        public = "Dask workers read Parquet files only."
        raise InputError(f"{public} Convert {others[0]}, or drop `scheduler`.", public=public)
    cut = room.workers.parts(partial(slices_of, path, room.part) for path in files)
    slices = list(chain.from_iterable(cut.each(itself)))
    if not (filled := [each for each in slices if each.rows]):
        raise DoubtError("it has no rows")
    whole = _source(dataset, files, [replace(filled[0], rows=1).read()])
    # Partitions stay apart unless they are tiny, so that many workers have something to do.
    runs = gathered(filled, attrgetter("cells"), room.part // 16)
    parts = room.workers.parts(partial(_read_part, whole, *run) for run in runs)
    return PartedTable(parts.kept(), dataset, [])


def _read_part(whole: Source, slices: Sequence[Slice], is_first: bool, is_last: bool) -> Part:
    return whole.part(list(map(Slice.read, slices)), is_first, is_last)


def _source(dataset: Dataset, files: Sequence[Path], pieces: Iterable[Sheet | Baskets]) -> Source:
    first = next(piece for piece in pieces if len(piece.places.row))
    form = first.places.forms[0]
    others = (Form(str(path), path=path) for path in files if path != form.path)
    return Source(dataset, (form, *others), rows_of(first, 0, 1))


def _counts(piece: Sheet | Baskets) -> bool:
    """A file with no rows may be of any kind, unless it has columns."""
    return isinstance(piece, Sheet) or bool(len(piece.places.row))
