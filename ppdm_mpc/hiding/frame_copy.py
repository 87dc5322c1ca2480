"""A Parquet or Arrow file's frame with some rows edited. Its columns keep their types."""

from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.data.cells import as_text
from ppdm_mpc.hiding.edits import Edits

_SAME = object()


def frame_copy(frame: pl.DataFrame, edits: Edits) -> pl.DataFrame:
    repeats = np.ones(len(frame), np.int64)
    for row, edit in edits.rows.items():
        repeats[row] = (not edit.deleted) + len(edit.copies)
    firsts = np.cumsum(repeats) - repeats
    changes: list[dict[int, Any]] = [{} for _ in frame.columns]
    if edits.ragged:
        place = edits.table.columns.index(edits.list_column) if edits.list_column else 0
        rows = list(edits.rows)
        lists = frame[:, place].gather(rows).cast(pl.List(pl.String)).to_list()
        for row, items in zip(rows, lists, strict=True):
            changes[place][row] = edits.rows[row].applied(items or [], lambda word: word)[0]
    for row, edit in {} if edits.ragged else edits.rows.items():
        for later, cells in enumerate(edit.applied([_SAME] * frame.width, lambda value: value)):
            for changed, cell in zip(changes, cells, strict=True):
                if cell is not _SAME:
                    changed[firsts[row] + later] = cell
    frame = frame[np.repeat(np.arange(len(frame)), repeats)]
    return pl.DataFrame([_changed(*pair) for pair in zip(frame, changes, strict=True)])


def _changed(column: pl.Series, changes: dict[int, Any]) -> pl.Series:
    if not changes:
        return column
    if column.dtype.is_nested():  # an array of fixed width becomes a list
        column = column.cast(pl.List(getattr(column.dtype, "inner", pl.String)))
        new = pl.Series(list(changes.values()), dtype=pl.List(pl.String))
        new = new.cast(column.dtype, strict=False)
    else:
        distinct = list(dict.fromkeys(changes.values()))
        typed = pl.concat([_typed(value, column.dtype) for value in distinct])
        places = {value: place for place, value in enumerate(distinct)}
        new = typed.gather([places[value] for value in changes.values()])
    order = np.arange(len(column))
    order[list(changes)] = len(column) + np.arange(len(new))
    return pl.concat([column, new.alias(column.name)])[order]


def _typed(value: Any, dtype: pl.DataType) -> pl.Series:
    """A value in the column's type. One that it cannot hold, such as "?", becomes null."""
    if dtype == pl.Boolean and isinstance(value, str):  # Polars refuses that cast
        value = None
    if isinstance(value, Decimal):
        return as_text(pl.Series([float(value)])).cast(dtype)
    return pl.Series([value]).cast(dtype, strict=False)
