"""Ids and keys: which rows belong together, and the text by which sites match them."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Indices
from ppdm_mpc.data.cells import Coded, as_text, folded, whole_numbers_bare
from ppdm_mpc.data.content import Sheet, fault
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.measures import MISSING, present

_SHOWN_IN_FULL = 1e11  # a spreadsheet rounds larger numbers when it saves them as text
_JOINT = "\x1f"  # between the parts of an id of several columns


def foreign_keys(sheet: Sheet, column: str, dataset: Dataset) -> pl.Series:
    coded = Coded.of(sheet.cells[column])
    return _matchable(sheet, column, coded.values, dataset, MISSING)[coded.codes].alias(column)


def row_ids(sheet: Sheet, columns: Sequence[str], dataset: Dataset) -> pl.Series:
    """The id of each row, where no two rows may have the same."""
    ids = _ids(sheet, columns, dataset)
    if ids.n_unique() < len(ids):
        again = int((~ids.is_first_distinct()).arg_true()[0])
        first = int((ids == ids[again]).arg_true()[0])
        raise fault(
            f"{sheet.places.of(again)}: id {ids[again].replace(_JOINT, ', ')!r:.80} is in row "
            f"{sheet.places.row[first] + 1} too. This table needs one row for each id; if it has "
            "one for each item, give --item.",
            "An id is repeated in a table that needs one row for each id.",
        )
    return ids


def group_rows(sheet: Sheet, columns: Sequence[str], dataset: Dataset) -> tuple[Indices, pl.Series]:
    """Each row's basket, and each basket's id. Baskets are numbered as they first appear."""
    cells = sheet.cells.select(columns)
    # Exports keep a basket's rows together, so only the first row of each run needs a look.
    changed = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    opens = cells.select(changed).to_series().to_numpy(writable=True)
    opens[:1] = True
    ids = _ids(Sheet(sheet.places, cells).keep(opens), columns, dataset)
    runs = np.cumsum(opens, dtype=np.int32)
    runs -= 1
    codes = _codes(ids)
    first = np.full(codes.max(initial=0) + 1, len(codes), np.int32)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
    firsts = np.sort(first[first < len(codes)])
    if len(firsts) == len(codes):
        return runs, ids
    number = np.zeros(len(first), np.int32)
    number[codes[firsts]] = np.arange(len(firsts))
    return number[codes][runs], ids[firsts]


def _codes(ids: pl.Series) -> Indices:
    """Small numbers that are equal where the ids are. Serial ids need no hashing."""
    if len(ids) and (serial := _serial(ids)) is not None:
        values = serial.to_numpy()
        if int(values.max()) - int(values.min()) < 8 * len(ids):
            codes: Indices = (values - values.min()).astype(np.int32)
            return codes
    return Coded.of(ids).codes


def _serial(ids: pl.Series) -> pl.Series | None:
    """The ids as integers, if each is written just as its integer would be."""
    whole = ids.cast(pl.Int64, strict=False)
    return None if whole.has_nulls() or (ids < "1").any() else whole


def _ids(sheet: Sheet, columns: Sequence[str], dataset: Dataset) -> pl.Series:
    parts = []
    for column in columns:
        part = _matchable(sheet, column, as_text(sheet.cells[column]), dataset, ())
        if part.has_nulls():
            why = f"Every row needs its id. Mend the row, or give --where \"{column} != ''\"."
            sheet.refuse(column, part.is_null().to_numpy(), why, "A row has no id.")
        parts.append(part)
    return reduce(lambda start, part: start + _JOINT + part, parts).alias("id")


def _matchable(
    sheet: Sheet, column: str, texts: pl.Series, dataset: Dataset, missing: tuple[str, ...]
) -> pl.Series:
    if dataset.missing is None and _serial(texts) is not None:
        return texts
    texts = whole_numbers_bare(present(texts, dataset, missing))
    if (scientific := texts.str.contains(r"^[1-9]\.[0-9]+[eE]\+[0-9]+$").fill_null(False)).any():
        written = texts.filter(scientific)
        if len(rounded := written.filter(written.cast(pl.Float64) >= _SHOWN_IN_FULL)):
            raise fault(
                f"{sheet.places.name}: column {column!r} holds {rounded[0]!r}, an id that lost "
                "its last digits as a number. Export the column as text."
            )
        texts = as_text(texts.cast(pl.Float64, strict=False)).zip_with(scientific, texts)
    if dataset.exact_case or (lowered := folded(texts)).equals(texts):
        return texts
    forms = pl.DataFrame({"written": texts, "folded": lowered}).unique("written")
    if len(alike := forms.filter(pl.col("folded").is_duplicated()).sort("folded", "written")):
        raise fault(
            f"{sheet.places.name}: column {column!r} has both {alike[0, 0]!r:.80} and "
            f"{alike[1, 0]!r:.80}. If they are two ids, give --exact-case; if one, spell it alike.",
            "Two ids differ only in case. Give --exact-case to keep them apart.",
        )
    return lowered
