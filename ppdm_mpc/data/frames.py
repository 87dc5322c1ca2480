"""Objects in memory, and sources with typed columns, as Polars frames and then as content."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array
from ppdm_mpc.data.content import Baskets, Form, Places, Sheet, fault
from ppdm_mpc.data.heading import column_names
from ppdm_mpc.ragged import offsets_of

STASH_SUFFIX = ".ppdm-arrow"

_KINDS = "Give a path, a DataFrame, a sparse matrix or a list of baskets."


def as_frame(source: Any) -> pl.DataFrame:
    """Baskets become one column of lists."""
    library = type(source).__module__.partition(".")[0]
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    if isinstance(source, pl.Series) and source.dtype.is_nested():
        return source.to_frame("items")
    if library == "pandas" and source.ndim == 2:
        return _from_pandas(source)
    if library == "scipy" and hasattr(source, "tocsr"):
        return _from_sparse(source)
    if library == "pyarrow":
        return pl.DataFrame(source)
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return pl.DataFrame({str(i): column_of(cells) for i, cells in enumerate(source.T)})
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise fault(f"A site's data cannot be a {type(source).__name__}. {_KINDS}")
    return _lists(list(source)).to_frame("items")


def content_of(form: Form, frame: pl.DataFrame) -> Sheet | Baskets:
    frame = frame.rename(
        dict(zip(frame.columns, column_names(form.name, frame.columns), strict=True))
    )
    places = Places.within(form, np.arange(len(frame), dtype=np.int32))
    for column in frame:
        inner = getattr(column.dtype, "inner", column.dtype)
        if inner.is_nested() or inner in (pl.Object, pl.Binary):
            raise fault(
                f"{form.name}: column {column.name!r} holds {column.dtype}, not text, numbers or "
                "lists of them. Flatten it or drop it."
            )
    frame = frame.with_columns(c.arr.to_list() for c in frame if c.dtype == pl.Array)
    if frame.width == 1 and frame.dtypes[0] == pl.List:
        return Baskets.of(places, frame.to_series())
    return Sheet(places, frame) if frame.width else Baskets.of(places, _lists([]))


def _lists(baskets: list[Any]) -> pl.Series:
    for kind in set(map(type, baskets)):
        if issubclass(kind, str | bytes | Mapping) or not issubclass(kind, Iterable):
            raise fault(
                f"Each basket must be a list of items, not a {kind.__name__}: write "
                '[["tea", "jam"], ["tea"]]. For records with named fields, give a DataFrame.'
            )
        if not hasattr(kind, "__len__"):
            baskets = list(map(list, baskets))
    offsets = offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    return cut(_cells(list(chain.from_iterable(baskets))), offsets)


def cut(cells: pl.Series, offsets: Array) -> pl.Series:
    """The lists that start at those offsets."""
    if len(offsets) == 1:
        return pl.Series(dtype=pl.List(pl.String))
    spans = pl.DataFrame({"start": offsets[:-1], "length": np.diff(offsets)})
    return spans.select(pl.lit(cells).implode().list.slice("start", "length")).to_series()


def _cells(cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(cells, dtype=pl.String)
    if kinds == {int} and None not in cells and -(2**63) <= min(cells) <= max(cells) < 2**63:
        return pl.Series(cells, dtype=pl.Int64)
    if any(issubclass(kind, Iterable) and not issubclass(kind, str) for kind in kinds):
        raise fault("An item must be text or a number, not bytes or a collection.")
    return pl.Series(list(map(_written, cells)), dtype=pl.String)


def _written(cell: object) -> str | None:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType") or cell != cell:
        return None
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def column_of(cells: Array) -> pl.Series:
    if cells.dtype.kind in "biuf":
        return pl.Series(cells)
    if cells.dtype.kind in "Mm":
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
    values = cells.tolist()
    if set(map(type, values)) & {list, tuple, set, frozenset, np.ndarray}:
        return _lists([() if cell is None or isinstance(cell, float) else cell for cell in values])
    return _cells(values)


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, since Polars' own conversion needs pyarrow. A named index is a column."""
    if named := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(named)
    columns = {}
    names = column_names("The frame", list(map(str, frame.columns)))
    for name, (_, cells) in zip(names, frame.items(), strict=True):
        if hasattr(cells, "sparse"):
            cells = cells.sparse.to_dense()
        # As floats, a nullable column of long integers would lose its last digits.
        plain = isinstance(cells.dtype, np.dtype)
        columns[name] = column_of(
            cells.to_numpy() if plain else cells.to_numpy(object, na_value=None)
        )
    return pl.DataFrame(columns)


def _from_sparse(matrix: Any) -> pl.DataFrame:
    """A row for each basket, and a column for each item, which its number names."""
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.data[matrix.data != matrix.data] = 0
    matrix.eliminate_zeros()
    if (negative := matrix.data < 0).any():
        entry = negative.argmax()
        raise fault(
            f"Row {np.searchsorted(matrix.indptr, entry, 'right') - 1} of the matrix holds the "
            f"negative quantity {matrix.data[entry]}. Set returns to 0, or drop their rows."
        )
    return cut(pl.Series(matrix.indices), matrix.indptr).to_frame("items")
