"""A Parquet file as slices of rows, each of which can be read alone, on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ppdm_mpc.data.content import Baskets, Form, Places, Sheet, fault
from ppdm_mpc.data.frames import content_of
from ppdm_mpc.data.read import decoding
from ppdm_mpc.data.text import opened

_SAMPLES, _SAMPLED_ROWS = 4, 250
_CELL_BYTES = 16  # of text, which take as much memory as a cell does


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def cells_in(content: Sheet | Baskets) -> int:
    """The measure of a part's size."""
    if isinstance(content, Baskets):
        return len(content.cells.codes) + len(content.offsets)
    cells = content.cells
    listed = sum(int(column.list.len().sum()) for column in cells if column.dtype == pl.List)
    return cells.height * cells.width + listed + int(cells.estimated_size()) // _CELL_BYTES


@dataclass(frozen=True)
class Slice:
    path: Path
    stamp: tuple[int, int]  # a lost part is read again, and must come out the same
    start: int
    rows: int
    cells: int = 0  # an estimate

    def read(self) -> Sheet | Baskets:
        with _scanned(self.path) as scan:
            frame = scan.slice(self.start, self.rows).collect()
            if _stamp(self.path) != self.stamp:
                raise fault(f"{self.path} changed while it was in use.", "A file changed.")
        content = content_of(form := Form(str(self.path), path=self.path), frame)
        return replace(content, places=Places.within(form, content.places.row + self.start))


def slices_of(path: Path, cells: int) -> list[Slice]:
    """Slices of about that many cells. A file with no rows has one, which shows its columns."""
    with _scanned(path) as scan:
        stamp, rows = _stamp(path), scan.select(pl.len()).collect().item()
    starts = range(0, rows, max(rows // _SAMPLES, 100 * _SAMPLED_ROWS))
    samples = [Slice(path, stamp, start, _SAMPLED_ROWS).read() for start in starts]
    width = max((cells_in(s) / len(s.places.row) for s in samples), default=1)
    step = max(int(cells / width), 1)
    spans = [(start, min(step, rows - start)) for start in range(0, rows or 1, step)]
    return [Slice(path, stamp, start, size, int(size * width)) for start, size in spans]


@contextmanager
def _scanned(path: Path) -> Iterator[pl.LazyFrame]:
    with opened(path), decoding(path):
        yield pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _stamp(path: Path) -> tuple[int, int]:
    return (status := path.stat()).st_size, status.st_mtime_ns
