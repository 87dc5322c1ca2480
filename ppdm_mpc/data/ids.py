"""Ids and keys: which rows belong together, and the text by which sites match them."""

from collections.abc import Sequence
from functools import reduce
from typing import cast

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Indices
from ppdm_mpc.data.cells import Coded, as_text, computed, folded, whole_numbers_bare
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
    ids = matchable_ids(sheet, columns, dataset)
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


def group_rows(
    sheet: Sheet, columns: Sequence[str], dataset: Dataset, remarks: list[str]
) -> tuple[Indices, pl.Series]:
    """Each row's basket, and each basket's id. Baskets are numbered as they first appear."""
    cells = sheet.cells.select(columns)
    # Exports keep a basket's rows together, so only the first row of each run needs a look.
    changed = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    opens = computed(cells, changed).scatter(0, True) if len(cells) else pl.Series(dtype=pl.Boolean)
    starts = opens.arg_true().to_numpy()
    heads = (
        sheet
        if 2 * len(starts) > len(cells)
        else Sheet(sheet.places.take(starts), cells.filter(opens))
    )
    ids, codes = _coded_ids(heads, columns, dataset)
    first = np.full(codes.max(initial=0) + 1, len(codes), np.int32)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
    firsts = np.sort(first[first < len(codes)])
    number = np.zeros(len(first), np.int32)
    number[codes[firsts]] = np.arange(len(firsts))
    baskets = number[codes]
    if heads is not sheet:
        baskets = np.repeat(baskets, np.diff(starts, append=len(cells)))
    if len(sheet.places.forms) > 1:
        files = sheet.places.file
        if spread := len(np.unique(baskets[files != heads.places.file[firsts][baskets]])):
            remarks.append(
                f"{spread:,} baskets have rows in several files. If each file counts its ids anew, "
                "add a column that tells them apart to --id."
            )
    return baskets, ids if len(firsts) == len(ids) else ids[firsts]


def _coded_ids(sheet: Sheet, columns: Sequence[str], dataset: Dataset) -> tuple[pl.Series, Indices]:
    """Each row's id, and small numbers that are equal where the ids are."""
    texts = as_text(sheet.cells[columns[0]]).alias("id")
    serial = _serial(texts, dataset) if len(columns) == 1 and len(texts) else None
    if serial is not None:  # such ids need no tidying and, if close together, no hashing
        low, high = cast(int, serial.min()), cast(int, serial.max())
        if high - low < min(8 * len(texts), 2**31):
            return texts, computed(serial.to_frame(), (pl.first() - low).cast(pl.Int32)).to_numpy()
    ids = matchable_ids(sheet, columns, dataset)
    if (ids[1:] > ids[:-1]).all():  # rising, so none comes twice
        return ids, np.arange(len(ids), dtype=np.int32)
    return ids, Coded.of(ids).codes


def _serial(ids: pl.Series, dataset: Dataset) -> pl.Series | None:
    """The ids as integers, if each is written just as its integer would be."""
    if dataset.missing is not None or ids.head(1).cast(pl.Int64, strict=False).has_nulls():
        return None
    plain = pl.when((pl.first() >= "1") | (pl.first() == "0"))
    whole = computed(ids.to_frame(), plain.then(pl.first().cast(pl.Int64, strict=False)))
    return None if whole.has_nulls() else whole


def matchable_ids(sheet: Sheet, columns: Sequence[str], dataset: Dataset) -> pl.Series:
    """Each row's id, as a text that is equal where the ids are."""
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
    if _serial(texts, dataset) is not None:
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
    if lowered.str.to_uppercase().equals(texts):  # all in capitals, so no two fold into one
        return lowered
    forms = pl.DataFrame({"written": texts, "folded": lowered}).unique("written")
    if len(alike := forms.filter(pl.col("folded").is_duplicated()).sort("folded", "written")):
        raise fault(
            f"{sheet.places.name}: column {column!r} has both {alike[0, 0]!r:.80} and "
            f"{alike[1, 0]!r:.80}. If they are two ids, give --exact-case; if one, spell it alike.",
            "Two ids differ only in case. Give --exact-case to keep them apart.",
        )
    return lowered
