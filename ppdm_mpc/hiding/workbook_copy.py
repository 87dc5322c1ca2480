"""A workbook with some rows of one sheet edited. Formulas become their values."""

import re
from copy import copy
from decimal import Decimal
from pathlib import Path
from typing import Any

from ppdm_mpc.hiding.edits import Edits


def workbook_copy(source: Path, edits: Edits, target: Path) -> None:
    import openpyxl  # slow to import

    book = openpyxl.load_workbook(source, data_only=True, keep_vba=source.suffix.lower() == ".xlsm")
    sheet: Any = book[str(edits.table.forms[0].sheet)]
    grid = [[(cell.value, cell) for cell in row] for row in sheet.iter_rows(min_row=1, min_col=1)]
    # The reader counts columns from the first that holds anything.
    left = min(p for row in grid for p, (value, _) in enumerate(row) if value is not None)
    rows: list[list[tuple[Any, Any]]] = []
    for number, row in enumerate(grid):
        if (edit := edits.rows.get(number)) is None:
            rows.append(row)
            continue
        for cells in edit.applied(row[left:], lambda value: (value, None)):
            cells = [c for c in cells if c[0] is not None] if edits.ragged else cells
            rows.append(row[:left] + cells)
    texts = {value for row in grid for value, _ in row if isinstance(value, str)}
    styles = {id(cell): copy(cell._style) for row in grid for _, cell in row}
    width = max(map(len, [*rows, *grid]))
    rows += [[]] * (len(grid) - len(rows))
    for number, row in enumerate(rows):
        if number < len(grid) and row is grid[number]:
            continue
        for place, (value, old) in enumerate(row + [(None, None)] * (width - len(row))):
            cell = sheet.cell(number + 1, place + 1)
            if isinstance(cell, openpyxl.cell.MergedCell):
                continue
            cell.value = value if old is not None else _typed(value, texts)
            if isinstance(cell.value, str):
                cell.data_type = "s"  # text that starts with = stays text
            if old is not None:
                cell._style = styles[id(old)]
    book.save(target)


def _typed(value: Any, texts: set[str]) -> Any:
    """The reader gives every cell as text. It was a number or a truth unless the sheet has it."""
    if isinstance(value, str) and value not in texts:
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value):
            return Decimal(value)
        return {"true": True, "false": False, "": None}.get(value, value)
    return value
