"""A text file with some rows edited. Every other byte stays, line ends and quotes too."""

import codecs
import json
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.data.column_names import find
from ppdm_mpc.data.content import Form
from ppdm_mpc.data.text import blocks
from ppdm_mpc.hiding.edits import Edits, RowEdit

Rewrite = Callable[[str, RowEdit], list[str]]  # from a row's text to those that take its place


def text_copy(content: bytes, edits: Edits) -> bytes:
    table, form = edits.table, edits.table.forms[0]
    encoding = _keeping_mark(table.dataset.encoding, content)
    text = content if encoding == "utf-8" else content.decode(encoding).encode()
    body = text.removeprefix(codecs.BOM_UTF8)
    lines = body.splitlines(keepends=True)
    rewrite: Rewrite
    if form.kind != "text":
        rewrite = partial(_json_row, edits)
        starts = np.flatnonzero([bool(line.decode().strip()) for line in lines])
        ends = starts + 1
    else:
        rewrite = _utility_row if table.layout == "utility" else partial(_delimited_row, edits)
        ends = _row_ends(form) if b'"' in body else np.arange(1, len(lines) + 1)
        starts = np.append(0, ends[:-1])
    usual = re.search(r"\r\n?|\n|$", lines[0].decode() if lines else "")
    for row, edit in edits.rows.items():
        start, end = int(starts[row]), int(ends[row])
        old = b"".join(lines[start:end]).decode()
        bare = old.rstrip("\r\n")
        ending = old[len(bare) :]
        new = rewrite(bare.replace("\0", ""), edit)
        joined = (ending or (usual and usual[0]) or "\n").join(new) + ending * bool(new)
        lines[start:end] = [joined.encode()] + [b""] * (end - start - 1)
    text = text[: len(text) - len(body)] + b"".join(lines)
    return text if encoding == "utf-8" else text.decode().encode(encoding)


def _keeping_mark(encoding: str, content: bytes) -> str:
    """The codec that takes a byte-order mark as a character, so that it is written back."""
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-be" if content.startswith((b"\xfe\xff", b"\0\0\xfe\xff")) else "-le")
    return encoding.removesuffix("-sig")


def _row_ends(form: Form) -> Any:
    """The line after each row's last, as a quoted cell may hold line ends."""
    assert form.path and form.separator
    rows = pl.concat([block.rows(form.separator) for block in blocks(form.path, form.encoding)])
    return (rows.str.count_matches("\n", literal=True) + 1).cum_sum().to_numpy()


def _delimited_row(edits: Edits, row: str, edit: RowEdit) -> list[str]:
    separator = edits.table.forms[0].separator or ","
    written = partial(_written, separator, bool(edits.table.dataset.decimal_comma), row[:1] == '"')
    if separator == " ":
        return [_spaced(row, cells) for cells in edit.applied(_words(row), written)]
    cells = _cell(separator).findall(row + separator) if '"' in row else row.split(separator)
    rows = edit.applied(cells, written)
    if edits.ragged and not cells[-1].strip():  # a spreadsheet's padding stays at the end
        filled = [cell for cell in rows[0] if cell.strip()]
        rows = [filled + [""] * (len(cells) - len(filled))]
    # A blank line would be no row at all.
    return [separator.join(cells) or (separator if edits.ragged else '""') for cells in rows]


def _written(separator: str, decimal_comma: bool, quoting: bool, value: Any) -> str:
    if isinstance(value, Decimal):
        value = f"{value.normalize():f}".replace(".", "," if decimal_comma else ".")
    if separator == " ":
        return str(value or "?")  # cells apart by blanks cannot be empty
    if value and (quoting or re.search(f'["\r\n{re.escape(separator)}]', value)):
        return '"' + str(value).replace('"', '""') + '"'
    return str(value or "")


@cache
def _cell(separator: str) -> re.Pattern[str]:
    stop = re.escape(separator)
    return re.compile(rf'( *"(?:[^"]|"")*" *|[^{stop}]*){stop}')


def _words(row: str) -> list[str]:
    return re.findall(r"[^ \t]+", row)


def _spaced(row: str, words: list[str]) -> str:
    """The words, with the blanks that the row had around and between its own."""
    lead, trail = row[: len(row) - len(row.lstrip(" \t"))], row[len(row.rstrip(" \t")) :]
    gap = "\t" if "\t" in row.strip() else " "
    return lead + gap.join(words) + trail if words else ""


def _utility_row(row: str, edit: RowEdit) -> list[str]:
    """`items:total:utilities`, with a total that follows the utilities."""
    items, total, utilities = row.split(":")
    old = list(zip(_words(items), map(Decimal, _words(utilities)), strict=True))
    new = []
    for place, (item, worth) in enumerate(old):
        value = edit.cells.get(place, item)
        if place not in edit.dropped:
            new.append((item, value) if isinstance(value, Decimal) else (value or "?", worth))
    new += [(word.split(":")[0], Decimal(word.split(":")[1])) for word in edit.appended]
    change = sum(worth for _, worth in new) - sum(worth for _, worth in old)
    names, worths = [item for item, _ in new], [f"{worth:f}" for _, worth in new]
    parts = _spaced(items, names), f"{Decimal(total) + change:f}", _spaced(utilities, worths)
    return [":".join(parts) if new else ""]


def _json_row(edits: Edits, row: str, edit: RowEdit) -> list[str]:
    record, columns = json.loads(row), edits.table.columns
    compact = (",", ":") if '": ' not in row and ", " not in row else None
    dumped = partial(json.dumps, ensure_ascii=row.isascii(), separators=compact, default=str)
    if not edits.ragged:
        keys = [find(list(record), column) or column for column in columns]
        old = [record.get(key) for key in keys]
        changed = (
            {key: cell for key, cell, was in zip(keys, cells, old, strict=True) if cell is not was}
            for cells in edit.applied(old, partial(_in_json, False))
        )
        return [dumped(record | cells) for cells in changed]
    if isinstance(record, list):
        return [dumped(_json_list(record, edit))]
    key = find(list(record), edits.list_column or next(iter(record), "")) or edits.list_column
    return [dumped(record | {key: _json_list(record.get(key) or [], edit)})]


def _json_list(items: list[Any], edit: RowEdit) -> list[Any]:
    numeric = any(isinstance(item, int) for item in items)
    return edit.applied(items, partial(_in_json, numeric))[0]


def _in_json(numeric: bool, value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if numeric and isinstance(value, str):
        return int(value) if value.removeprefix("-").isdecimal() else None
    return value
