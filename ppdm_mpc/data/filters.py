"""Which rows of a sheet count: those that hold data and pass the `--where` tests."""

import operator

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Flags
from ppdm_mpc.data.cells import Coded, Numbers, as_text, folded, moments, numbers, tidy, unread
from ppdm_mpc.data.cells import whole_numbers_bare as bare
from ppdm_mpc.data.content import Sheet, fault
from ppdm_mpc.data.dataset import Dataset, condition
from ppdm_mpc.data.layout import Finder, Roles, find_roles
from ppdm_mpc.data.measures import dates_in, numbers_in

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DAY = 86_400


def rows_that_count(
    sheet: Sheet, dataset: Dataset, partition: str, remarks: list[str], is_last: bool = True
) -> tuple[Sheet, Roles]:
    """The sheet without the rows that are no data or fail a filter, and its layout.

    Of a data set in parts, only the last can end in totals.
    """
    whole, empty = sheet, empty_rows(sheet)
    kept = ~empty
    sheet = whole.keep(kept)
    if is_last and totals_label(sheet, dataset):
        remarks.append(f"{sheet.places.of(-1)} holds totals, and is left out.")
        kept[np.flatnonzero(kept)[-1]] = False
        sheet = whole.keep(kept)
    roles = find_roles(sheet, dataset, partition, remarks)
    if empty.any() and may_be_empty(sheet, roles):
        sheet = whole.keep(kept | empty)
    elif empty.any():
        remarks.append(f"{empty.sum():,} rows with nothing in them are left out.")
    finder = Finder(sheet, partition != "horizontal")
    for text in dataset.where:
        for column in finder.own([condition(text)[0]], "--where"):
            passed = _passing(sheet, column, text, dataset)
            remarks.append(f"--where {text!r} drops {(~passed).sum():,} of {len(passed):,} rows.")
            sheet = sheet.keep(passed)
    return sheet, roles


def may_be_empty(sheet: Sheet, roles: Roles) -> bool:
    """Whether bare separators are how this sheet writes a basket with nothing in it."""
    if len(roles.mined) < sheet.cells.width or roles.layout not in ("baskets", "onehot"):
        return False
    noes = (column.str.contains(r"(?i)^\s*(0|0\.0|f|false|no?)\s*$") for column in sheet.cells)
    return roles.layout == "baskets" or not any(said.any() for said in noes)


def _passing(sheet: Sheet, column: str, text: str, dataset: Dataset) -> Flags:
    """Which rows pass one test on that column. An empty cell passes only `!=` and `not ...`."""
    _, test, value = condition(text)
    given = tidy(pl.Series([value]))
    if test in _ORDERS:
        cells, bound = _comparable(sheet, column, given, dataset)
        passed: Flags = _ORDERS[test](cells, bound)
        return passed
    coded = Coded.of(sheet.cells[column])
    values = tidy(coded.values)
    if not dataset.exact_case:
        values, given = folded(values), folded(given)
    if test.endswith("starting with"):
        met = coded.where(values.str.starts_with(given[0] or ""))
    elif not np.isnan(moments(pl.Series([value]), None)[0]):
        met = np.equal(*_comparable(sheet, column, pl.Series([value]), dataset))
    else:
        met = coded.where(bare(values).eq_missing(bare(given)[0]))
        if not value.startswith("0") or value == "0" or "." in value:  # 007 is a code, not 7
            bound = numbers(given)[0]
            if abs(bound) < 2**53:
                met |= (numbers(values, dataset.decimal_comma) == bound)[coded.codes]
    return ~met if test in ("!=", "not starting with") else met


def _comparable(
    sheet: Sheet, column: str, given: pl.Series, dataset: Dataset
) -> tuple[Numbers, float]:
    if not np.isnan(bound := numbers(given)[0]):
        return numbers_in(sheet, column, dataset), bound
    if np.isnan(bound := moments(given, None)[0]):
        raise fault(
            f"--where compares {column!r} with {given[0]!r}. Give a number, such as 2.5, or a "
            "date, such as 2024-01-31."
        )
    cells = dates_in(sheet, column, dataset)
    if ":" not in given[0]:  # a day, with all of its hours
        return cells // _DAY * _DAY, bound
    return (cells % _DAY if given.str.contains(r"^\d\d?:")[0] else cells), bound


def empty_rows(sheet: Sheet) -> Flags:
    """The rows of bare separators that a spreadsheet leaves."""
    empty = np.zeros(len(sheet.cells), np.bool_)
    if not _is_saved(sheet):
        return empty
    # A short cut: any cell that starts with a visible character sorts after every blank one.
    suspects = (sheet.cells.to_series() < "!").fill_null(True).arg_true().to_numpy()
    for column in sheet.cells if len(suspects) else ():
        suspects = suspects[tidy(column[suspects]).is_null().to_numpy()]
    empty[suspects] = True
    return empty


def totals_label(sheet: Sheet, dataset: Dataset) -> tuple[str, str] | None:
    """The column and cell if the last row says Total, as no other does, beside only numbers."""
    if len(sheet.cells) < 3 or not _is_saved(sheet):
        return None
    last = tidy(pl.concat([as_text(column.tail(1)).alias("") for column in sheet.cells]))
    words = np.flatnonzero(unread(last, numbers(last, dataset.decimal_comma)))
    if len(words) != 1 or not last[words].str.contains(r"(?i)^((grand )?totals?|sum):?$")[0]:
        return None
    column = sheet.cells[:, int(words[0])]
    alone = last[: int(words[0])].is_null().all() and (column == column[-1]).sum() == 1
    return (column.name, column[-1]) if alone else None


def _is_saved(sheet: Sheet) -> bool:
    return sheet.places.forms[0].kind in ("text", "workbook")
