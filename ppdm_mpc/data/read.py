"""Any source, and its description, become a table."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from ppdm_mpc.data.cells import as_text
from ppdm_mpc.data.column_names import find
from ppdm_mpc.data.content import Baskets, Form, Places, Sheet, fault, stacked
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.delimited import read_text
from ppdm_mpc.data.frames import STASH_SUFFIX, as_frame, content_of
from ppdm_mpc.data.handover import is_named
from ppdm_mpc.data.table import Table
from ppdm_mpc.data.text import blocks, opened, suffix_of
from ppdm_mpc.data.workbook import read_workbook

_IN_MEMORY = Form("The data")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TEXTS = (".csv", ".tsv", ".tab", ".txt", ".dat")
_JSON_LINES = (".jsonl", ".ndjson")
_COLUMNAR: dict[str, Callable[[Any], pl.DataFrame]] = {
    **dict.fromkeys((".parquet", ".pq"), pl.read_parquet),
    **dict.fromkeys((".arrow", ".feather", STASH_SUFFIX), pl.read_ipc),
}
SELF_DESCRIBING = (*_COLUMNAR, *_JSON_LINES, ".json")


def read(source: Any, dataset: Dataset | None = None, *, partition: str = "horizontal") -> Table:
    """Read a path, a glob, a folder, a database, a frame, a sparse matrix or a list of baskets."""
    dataset, remarks = dataset or Dataset(), list[str]()
    if not is_named(source):
        content = content_of(_IN_MEMORY, as_frame(source))
    elif dataset.query:
        from ppdm_mpc.data.sql import run_query

        content = content_of(Form("The query", "sql"), run_query(os.fspath(source), dataset.query))
    else:
        tabular = partition != "horizontal"
        files = (pieces_of(path, dataset, tabular, remarks) for path in files_of(source))
        content = joined([stacked(list(pieces)) for pieces in files])
    return Table(content, dataset, partition, remarks)


def files_of(source: str | os.PathLike[str]) -> list[Path]:
    """The files that a path, a folder or a glob stands for, in the order of their names."""
    if "://" in os.fspath(source):
        raise fault("A URL must name a database, and needs a --query. Download a file first.")
    path = Path(source).expanduser()
    if path.is_dir():
        known = (*_TEXTS, *WORKBOOKS, *SELF_DESCRIBING, "")
        found = [
            file
            for file in path.rglob("*")
            if not any(part.startswith((".", "_", "~$")) for part in file.relative_to(path).parts)
            and suffix_of(file) in known
        ]
    elif path.exists():
        return [path]
    else:
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not (files := sorted(file for file in found if file.is_file())):
        raise fault(f"There is no data file at {path}. Check the path.", "A file is missing.")
    return files


def pieces_of(
    path: Path, dataset: Dataset, tabular: bool, remarks: list[str]
) -> Iterable[Sheet | Baskets]:
    """One file's content: block by block if it is text, and else all at once."""
    suffix = suffix_of(path)
    if suffix in WORKBOOKS:
        return [read_workbook(path, dataset, tabular, remarks)]
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise fault(f"{path} is a database. Give the --query that selects its rows.")
    if suffix not in SELF_DESCRIBING:
        return read_text(path, dataset, tabular, remarks)
    with decoding(path):
        if suffix in _COLUMNAR:
            with opened(path) as stream:
                frame = _COLUMNAR[suffix](stream.read())
        else:
            frame = _json(path, dataset.encoding)
    form = _IN_MEMORY if suffix == STASH_SUFFIX else Form(str(path), path=path)
    return [content_of(form, frame)]


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn what Polars makes of a broken file into an error that names it."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause, suffix = str(error).partition("\n")[0][:200], suffix_of(path)
        raise fault(f"{path} is cut short, damaged, or not a {suffix} file ({cause}).") from None


def _json(path: Path, encoding: str) -> pl.DataFrame:
    """An object for each row, or an array for each basket, one on a line."""
    lines = pl.concat([pl.Series(dtype=pl.String), *(b.rows(" ") for b in blocks(path, encoding))])
    lines = lines.str.strip_chars()
    sound = lines.str.contains(r"^(\{.*\}|\[.*\]|)$")
    if len(wrong := (~sound).arg_true()):
        raise fault(
            f"{path}, line {wrong[0] + 1}: JSON Lines has one whole object or array on each line."
        )
    lines = lines.filter(lines != "")
    if lines.str.starts_with("[").any():
        lines = '{"items":' + lines + "}"
    if not len(lines):
        return pl.DataFrame()
    return pl.read_ndjson(lines.str.join("\n").item().encode(), infer_schema_length=None)


def joined(parts: list[Sheet | Baskets]) -> Sheet | Baskets:
    """Several files as one. They must all be of one kind, but for those with no row."""
    parts = [part for part in parts if isinstance(part, Sheet) or len(part.places.row)] or parts[:1]
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts:
        if not _alike(first, part):
            raise fault(
                f"{first.places.name} and {part.places.name} do not have the same layout and "
                "columns. Name only files of one kind, as in 'sales/*.csv', or give the --layout."
            )
    places = Places.joined([part.places for part in parts])
    if isinstance(first, Baskets):
        return Baskets.joined(places, [part for part in parts if isinstance(part, Baskets)])
    frames = [
        part.cells.select(
            part.cells[_column(part, name)].alias(name) for name in first.cells.columns
        )
        for part in parts
        if isinstance(part, Sheet)
    ]
    return Sheet(places, of_one_type(frames))


def of_one_type(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Frames with the same columns as one: of text, unless they have the same types."""
    if any(frame.schema != frames[0].schema for frame in frames):
        frames = [
            pl.DataFrame([c if c.dtype == pl.List else as_text(c) for c in f]) for f in frames
        ]
    return pl.concat(frames, how="vertical_relaxed")


def _alike(first: Sheet | Baskets, other: Sheet | Baskets) -> bool:
    if isinstance(first, Sheet) and isinstance(other, Sheet):
        same = all(_column(other, name) for name in first.cells.columns)
        return same and first.cells.width == other.cells.width
    if isinstance(first, Baskets) and isinstance(other, Baskets):
        return (first.utilities is None) == (other.utilities is None)
    return False


def _column(sheet: Sheet, name: str) -> str:
    return find(sheet.cells.columns, name) or ""
