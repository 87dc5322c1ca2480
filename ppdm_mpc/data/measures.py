"""Columns that must hold numbers, dates or money. A cell that holds none is an error."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Counts
from ppdm_mpc.data.cells import Coded, Numbers, blank, moments, numbers, tidy, unread
from ppdm_mpc.data.content import Sheet, fault
from ppdm_mpc.data.dataset import Dataset

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
NOT_A_NUMBER = (
    "That is not a plain number. Mend the cell, name it with --missing, or say what a comma in a "
    "number means with --decimal-comma yes or no."
)

_MOST_DECIMALS = 9


def present(values: pl.Series, dataset: Dataset, usual: tuple[str, ...] = MISSING) -> pl.Series:
    """The values tidied, with null for each marker of a missing value."""
    values, markers = tidy(values), usual if dataset.missing is None else dataset.missing
    return (
        blank(values, values.is_in([marker.strip() for marker in markers])) if markers else values
    )


def numbers_of(sheet: Sheet, column: str, values: pl.Series, dataset: Dataset) -> Numbers:
    """The numbers that a column's distinct values spell, unless a point may mark thousands."""
    if sheet.cells[column].dtype != pl.String:
        return numbers(values)
    form = sheet.places.forms[0]
    if dataset.decimal_comma is None and (form.separator == ";" or form.kind == "workbook"):
        dotted = values.filter(values.str.contains(".", literal=True))
        grouped = dotted.str.contains(r"^-?[1-9]\d{0,2}(\.\d{3})+$").all()
        # A workbook shows its true numbers with a point, but never with a last digit of 0.
        if grouped and len(dotted) >= (
            1 if form.separator or dotted.str.ends_with("0").any() else 5
        ):
            raise fault(
                f"{sheet.places.name}: column {column!r} holds {dotted.min()!r}. Give "
                "--decimal-comma yes if that point marks thousands, or no if it marks decimals."
            )
    return numbers(values, dataset.decimal_comma)


def numbers_in(sheet: Sheet, column: str, dataset: Dataset) -> Numbers:
    parse = partial(numbers_of, sheet, column, dataset=dataset)
    return _parsed(sheet, column, dataset, parse, NOT_A_NUMBER)


def dates_in(sheet: Sheet, column: str, dataset: Dataset) -> Numbers:
    why = "That is not a date like 2024-01-31. Give its --date-format, such as '%d/%m/%Y %H:%M'."
    try:
        return _parsed(sheet, column, dataset, lambda v: moments(v, dataset.date_format), why)
    except pl.exceptions.PolarsError:
        raise fault("--date-format should read like %d/%m/%Y or '%d/%m/%Y %H:%M'.") from None


def ranks_in(sheet: Sheet, column: str, dataset: Dataset) -> Counts | Numbers:
    """What orders the rows: the column's numbers, or else its dates."""
    cells = sheet.cells[column]
    if cells.dtype == pl.String or cells.dtype.is_integer():
        whole = cells.cast(pl.Int64, strict=False)  # floats would merge nanosecond stamps
        if not whole.has_nulls():
            return whole.to_numpy()
    first = present(Coded.of(cells.drop_nulls().head(1)).values, dataset)
    dated = dataset.date_format or np.isnan(numbers(first, dataset.decimal_comma)).all()
    ranks = (dates_in if dated else numbers_in)(sheet, column, dataset)
    sheet.refuse(column, np.isnan(ranks), "Every row needs its place in the order.")
    return ranks


def _parsed(
    sheet: Sheet, column: str, dataset: Dataset, parse: Callable[[pl.Series], Numbers], why: str
) -> Numbers:
    coded = Coded.of(sheet.cells[column])
    values = present(coded.values, dataset)
    parsed = parse(values)
    if (wrong := unread(values, parsed)).any():
        sheet.refuse(column, coded.where(wrong), why)
    return parsed[coded.codes]


def exact_units(amounts: Numbers, what: str) -> tuple[Counts, int]:
    """Amounts as whole numbers of 10^-decimals, with the fewest decimals that lose nothing.

    A float tells apart all decimals of up to 15 digits, so this recovers what was written.
    """
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = amounts * 10**decimals
        units = np.rint(scaled)
        if np.abs(units).max(initial=0) >= 1e15:
            break
        if (np.abs(scaled - units) <= np.abs(scaled) * 5e-16).all():
            return units.astype(np.int64), decimals
    raise fault(f"{what} need more than 15 digits or {_MOST_DECIMALS} decimals. Round them.")


def times(units: Counts, factor: Counts | int) -> Counts:
    """The product, if all of it adds up within 64 bits."""
    if np.sum(units.astype(np.float64) * factor) >= 2.0**62:
        public = "A site's utilities are too large to add exactly. Use fewer decimals."
        raise fault(public, public)
    return units * factor
