"""A sheet of an Excel or OpenDocument workbook, read as its CSV would be."""

from pathlib import Path

import numpy as np
import polars as pl

from ppdm_mpc.data.column_names import find
from ppdm_mpc.data.content import Baskets, Form, Places, Sheet, fault
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.heading import HEAD_ROWS, find_heading


def read_workbook(
    path: Path, dataset: Dataset, tabular: bool, remarks: list[str]
) -> Sheet | Baskets:
    sheet, cells = _choose(path, _sheets(path, dataset.sheet), remarks)
    name = f"{path}, sheet {sheet!r}"
    head = [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).rows()]
    heading = find_heading(name, head, dataset, tabular, remarks)
    form = Form(name, "workbook", path, sheet=sheet, header_row=heading.header_row)
    rows = np.arange(len(cells))
    if cells.width:  # an empty row is a blank line
        rows = rows[cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()]
    rows = rows[rows >= heading.first_row]
    places, cells = Places.within(form, rows), cells[rows]
    if heading.names is not None:
        return Sheet(places, cells.rename(dict(zip(cells.columns, heading.names, strict=True))))
    if not cells.width:
        return Baskets.of(places, pl.Series(dtype=pl.List(pl.String)))
    return Baskets.of(places, cells.select(pl.concat_list(pl.all())).to_series())


def _sheets(path: Path, wanted: str | None) -> dict[str, pl.DataFrame]:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        names = book.sheet_names
        if wanted is not None:
            if (found := find(names, wanted)) is None:
                raise fault(f"{path} has no sheet {wanted!r}. It has {', '.join(names)}.")
            names = [found]
        sheets = [book.load_sheet(n, header_row=None, skip_rows=0, dtypes="string") for n in names]
        shown = [sheet for sheet in sheets if wanted or sheet.visible == "visible"]
        return {sheet.name: pl.DataFrame(sheet) for sheet in shown}
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise fault(f"{path} is damaged, locked or no workbook ({cause}).") from None


def _choose(
    path: Path, sheets: dict[str, pl.DataFrame], remarks: list[str]
) -> tuple[str, pl.DataFrame]:
    """The one sheet with data. A cover or a few notes beside it do not count."""
    sizes = {name: cells.height * cells.width for name, cells in sheets.items()}
    largest = max(sizes, key=sizes.__getitem__)
    others = [name for name in sheets if name != largest and sizes[name]]
    for name in others:
        if 4 * sizes[name] > sizes[largest] or sheets[name].row(0) == sheets[largest].row(0):
            raise fault(f"{path} has data on sheets {largest!r} and {name!r}. Give the --sheet.")
    if others:
        remarks.append(f"{path}: only sheet {largest!r} is read; --sheet names another.")
    return largest, sheets[largest]
