"""Text files: CSV and its kin, FIMI baskets, and SPMF utilities."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from ppdm_mpc.data.content import Baskets, Form, Places, Sheet, fault
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.heading import HEAD_ROWS, Heading, find_heading, needs_columns
from ppdm_mpc.data.text import Block, blocks, cells_of, suffix_of, without_quoted

_UTILITY_ROW = r"^[^:,;]*:\s*-?[0-9.]+\s*:[-0-9.\s]*$"
_MOST_COMMENTS = 50
_SPMF_COMMENT = r"^[#%@]"


def read_text(
    path: Path, dataset: Dataset, tabular: bool, remarks: list[str]
) -> Iterator[Sheet | Baskets]:
    """The file's content, a block at a time. There is at least one."""
    stream = blocks(path, dataset.encoding)
    first = next(stream, Block(path, b"\n"))
    stream = chain([first], stream)
    size = _head_size(first.content)
    lines = first.content[:size].decode().split("\n")[dataset.skip_rows or 0 : HEAD_ROWS]
    form = Form(str(path), "text", path, " ", dataset.encoding)

    if dataset.layout == "utility" or (dataset.layout is None and _has_utilities(lines)):
        return (parse_utilities(form, *part) for part in _rows(stream, form, 0))
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0])):  # Excel's own hint
        skipped = (dataset.skip_rows or 0) + 1
        dataset = replace(dataset, separator=dataset.separator or declared[1], skip_rows=skipped)
    form = replace(form, separator=(separator := dataset.separator or _separator(path, lines)))
    if separator == " " and dataset.header is None and not needs_columns(dataset, tabular):
        dataset = replace(dataset, header=False)  # FIMI has no header, so nothing is in doubt
        head = [[line] for line in lines[:_MOST_COMMENTS]] if dataset.skip_rows is None else []
    else:
        head = _head(first, size, separator)
    heading = find_heading(form.name, head, dataset, tabular, remarks)
    if heading.names is None:
        return (parse_baskets(form, *part) for part in _rows(stream, form, heading.first_row))
    return _sheets(replace(form, header_row=heading.header_row), stream, heading)


def parse_baskets(form: Form, rows: pl.Series, first_row: int) -> Baskets:
    """The baskets of some rows of a file. A blank line is no basket."""
    filled = _filled(rows, form)
    places = Places.within(form, first_row + np.flatnonzero(filled))
    return Baskets.of(places, cells_of(rows.filter(filled), form.separator or ","))


def parse_utilities(form: Form, rows: pl.Series, first_row: int) -> Baskets:
    """The baskets of some rows that read `items:total:utilities`."""
    filled = _filled(rows, form) & ~rows.str.contains(_SPMF_COMMENT)
    places = Places.within(form, first_row + np.flatnonzero(filled))
    rows = rows.filter(filled)
    items, _, utilities = rows.str.split_exact(":", 2).struct.unnest()
    items, utilities = cells_of(items, " "), cells_of(utilities, " ")
    sound = rows.str.contains(_UTILITY_ROW) & (items.list.len() == utilities.list.len())
    if len(wrong := (~sound).arg_true()):
        raise fault(
            f"{places.of(wrong[0])}: a row of a utility file reads items:total:utilities, "
            "with one utility for each item, as in '3 5:9:4 5'."
        )
    return Baskets.of(places, items, utilities)


def parse_sheet(form: Form, block: Block, heading: Heading, first_row: int) -> tuple[Sheet, int]:
    """The columns of a block that starts at `first_row`, and the number of rows in the block."""
    names, separator = heading.names or (), form.separator or ","
    skipped = max(heading.first_row - first_row, 0)
    cells = _by_polars(block, names, separator, skipped)
    # Polars shows a blank line as a row of nulls, and fills up a last row that was cut short.
    if cells is not None and block.content.endswith(b"\n") and not _may_have_blanks(cells):
        numbers = np.arange(first_row + skipped, first_row + skipped + len(cells), dtype=np.int32)
        return Sheet(Places.within(form, numbers), cells), skipped + len(cells)

    rows = block.rows(separator, first_row)
    filled = _filled(rows, form) & pl.Series(np.arange(len(rows)) >= skipped)
    places = Places.within(form, first_row + np.flatnonzero(filled))
    last = cells_of(rows.tail(1), separator)[0]
    if filled[-1] and not block.content.endswith(b"\n") and len(last) < heading.least_cells:
        raise fault(f"{places.of(-1)}: the file ends in the middle of a row. Export it again.")
    if cells is not None and skipped + len(cells) == len(rows):
        return Sheet(places, cells.filter(filled[skipped:])), len(rows)
    lists = cells_of(rows.filter(filled), separator)
    if heading.ragged:
        widest = lists.list.len().to_numpy().max(initial=0)
        names += tuple(f"Unnamed: {place}" for place in range(len(names), widest))
    surplus = lists.list.slice(len(names)).list.join("").str.strip_chars() != ""
    if len(wrong := surplus.arg_true()):
        raise fault(
            f"{places.of(wrong[0])}: {len(lists[wrong[0]])} cells under {len(names)} column "
            f"names. Put quotes around a cell that holds {separator!r}; or, if each row "
            "is a basket, give --layout baskets."
        )
    columns = {name: lists.list.get(i, null_on_oob=True) for i, name in enumerate(names)}
    return Sheet(places, pl.DataFrame(columns)), len(rows)


def _by_polars(
    block: Block, names: tuple[str, ...], separator: str, skipped: int
) -> pl.DataFrame | None:
    """The cells by the fast reader, unless the block bends the rules that it relies on."""
    if separator == " " or (b'"' in block.content and _has_loose_quotes(block, separator)):
        return None
    start = 0
    for _ in range(skipped):
        start = block.content.find(b"\n", start) + 1 or len(block.content)
    if block.content.count(b'"', 0, start) % 2:
        return None
    try:
        return pl.read_csv(
            block.content[start:],
            has_header=False,
            separator=separator,
            schema=dict.fromkeys(names, pl.String),
        )
    except pl.exceptions.PolarsError:
        return None


def _has_loose_quotes(block: Block, separator: str) -> bool:
    """Whether some quote neither opens a cell, nor closes one, nor is doubled."""
    content = np.frombuffer(b"\n" + block.content + b"\n", np.uint8)
    quotes = np.flatnonzero(content == ord('"'))
    outside = np.concatenate([content[quotes[::2] - 1], content[quotes[1::2] + 1]])
    return bool(len(quotes) % 2 or not np.isin(outside, list(f'"\n{separator}'.encode())).all())


def _may_have_blanks(cells: pl.DataFrame) -> bool:
    return cells.width == 1 or (
        all(column.has_nulls() for column in cells[:, 1:])
        and cells[:, 1:].select(pl.all_horizontal(pl.all().is_null()).any()).item()
    )


def _filled(rows: pl.Series, form: Form) -> pl.Series:
    """Which rows are not blank lines. Bare separators, tabs too, are a row of empty cells."""
    return rows.str.strip_chars(" \u00a0" if form.separator == "\t" else None) != ""


def _rows(stream: Iterable[Block], form: Form, skipped: int) -> Iterator[tuple[pl.Series, int]]:
    row = 0
    for block in stream:
        rows = block.rows(form.separator or ",", row)
        yield rows.slice(max(skipped - row, 0)), max(row, skipped)
        row += len(rows)


def _sheets(form: Form, stream: Iterable[Block], heading: Heading) -> Iterator[Sheet]:
    row = 0
    for block in stream:
        part, rows = parse_sheet(form, block, heading, row)
        yield part
        row += rows


def _head_size(content: bytes) -> int:
    """Whole lines: a few dozen however wide they are, and more if they are short."""
    end = 0
    for _ in range(32):
        end = content.find(b"\n", end + (1 << 12)) + 1 or len(content)
    return end


def _head(first: Block, size: int, separator: str) -> list[list[str]]:
    """The cells of the first rows. A blank line has none."""
    content = first.content[:size]
    rows = (first if content.count(b'"') % 2 else Block(first.path, content)).rows(separator)
    head = cells_of(rows.head(HEAD_ROWS), separator).to_list()
    return [row if len(row) > 1 or row[0].strip() else [] for row in head]


def _has_utilities(lines: list[str]) -> bool:
    rows = [line for line in lines[:50] if line.strip() and not re.match(_SPMF_COMMENT, line)]
    matching = [row for row in rows if re.match(_UTILITY_ROW, row)]
    # A column of clock times matches too, but its totals do not add up.
    return 2 * len(matching) > len(rows) and any(
        " " in row.strip() or row.split(":")[1] == row.split(":")[2] != "00" for row in matching
    )


def _separator(path: Path, lines: list[str]) -> str:
    suffix = suffix_of(path)
    if suffix in (".tsv", ".tab"):
        return "\t"
    lines = [line for line in without_quoted("\n".join(lines)).split("\n") if line.strip()]
    having = {mark: sum(mark in line for line in lines) for mark in ",;\t"}
    if suffix == ".dat":
        if 2 * max(having[","], having[";"]) <= len(lines):
            return " "
        raise fault(
            f"{path}: items of a .dat file are separated by spaces, but most of its lines have "
            "commas or semicolons. Give the --separator."
        )
    for mark in "\t;,|":
        count, agreeing = Counter(line.count(mark) for line in lines or [""]).most_common(1)[0]
        if count and agreeing >= 0.9 * len(lines) and (mark != "|" or agreeing > 4):
            return mark
    best, second, _ = sorted(having, key=lambda mark: -having[mark])
    if having[best] and having[best] < 2 * having[second]:
        raise fault(f"{path}: its lines have both {best!r} and {second!r}. Give the --separator.")
    if having[best] or not any(" " in line.strip() for line in lines):
        return best
    if all(re.fullmatch(r"[0-9 ]+", line) for line in lines):
        return " "
    if suffix == ".csv":
        return ","
    raise fault(
        f"{path}: its lines have spaces, but no comma, semicolon or tab. Give --separator space "
        "if each word is an item, or --separator comma if each line is one."
    )
