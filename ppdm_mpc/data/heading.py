"""What the first rows of a text file or a worksheet are: titles, column names or baskets."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import polars as pl

from ppdm_mpc.data.cells import DATE, NUMBER
from ppdm_mpc.data.column_names import is_basket, is_id, is_item, is_numbered, squashed
from ppdm_mpc.data.content import fault
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.item_lists import names as tidied

HEAD_ROWS = 1000

_MOST_TITLES = 20
_ENOUGH = 12  # rows, before the absence of something says anything
_TRUTHS = {"0", "1", "true", "false", "t", "f", "?"}

Row = list[str]


@dataclass(frozen=True)
class Heading:
    first_row: int  # of the data
    names: tuple[str, ...] | None = None  # None when each row is just a basket
    header_row: int | None = None
    least_cells: int = 0  # a last row with fewer was cut short
    ragged: bool = False  # whether rows may have more cells than there are names


def find_heading(
    name: str, head: list[Row], dataset: Dataset, tabular: bool, remarks: list[str]
) -> Heading:
    """`tabular` says that the job needs columns, whatever the options say."""
    start = dataset.skip_rows or 0
    rows = {
        number: [cell.strip() for cell in row]
        for number, row in enumerate(head)
        if number >= start and any(cell.strip() for cell in row)
    }
    if dataset.skip_rows is None and (
        comments := list(takewhile(lambda n: _is_comment(rows[n]), rows))
    ):
        remarks.append(f"{name}: rows 1 to {comments[-1] + 1} are comments, and are left out.")
        start, rows = comments[-1] + 1, {n: row for n, row in rows.items() if n > comments[-1]}
    if not rows:
        return Heading(start)
    if next(iter(rows.values()))[0].startswith("```"):
        raise fault(f"{name} starts with a Markdown code fence. Delete the lines with ```.")
    named = dataset.named_columns
    tabular = needs_columns(dataset, tabular)
    width = max(map(len, rows.values()))
    ragged = dataset.layout == "baskets"
    by_number = ragged and named and all(column.isdigit() for column in named)
    if dataset.header is False or (by_number and dataset.header is None):
        numbers = tuple(map(str, range(1, width + 1)))
        return Heading(start, numbers if tabular else None, ragged=ragged)

    if not (tabular or dataset.header) and _names_the_baskets(list(rows.values())):
        remarks.append(f"{name}: row {min(rows) + 1} is a header, and is left out.")
        return Heading(min(rows) + 1)

    at = min(rows) if dataset.skip_rows is not None else _header_row(rows, named)
    header, body = rows[at], [row for number, row in rows.items() if number > at]
    if dataset.header or tabular:
        if not dataset.header and not {squashed(n) for n in named} & set(map(squashed, header)):
            _check_is_header(name, at, header, body)
    elif not _has_header(name, at, header, body, dataset):
        if dataset.skip_rows is None:
            _check_no_title(name, rows)
        if dataset.layout is None and len(rows) == 1 and len(header) > 1:
            remarks.append(f"{name}: its only row is taken as a basket, not as column names.")
        if dataset.layout is None:
            _check_are_baskets(name, list(rows.values()))
        return Heading(start)
    if at > min(rows):
        remarks.append(f"{name}: the column names are in row {at + 1}; rows above are left out.")
    whole = sum(len(row) >= len(header) for row in body) >= len(body) - 1 and not ragged
    is_stated = dataset.header and dataset.skip_rows is not None  # then no row has a say
    if units := not is_stated and at + 1 in rows and _is_units(body):
        remarks.append(f"{name}: row {at + 2} holds units, and is left out.")
    names = column_names(name, header)
    return Heading(at + 1 + units, names, at, len(header) if whole else 0, ragged)


def needs_columns(dataset: Dataset, tabular: bool) -> bool:
    return tabular or bool(dataset.named_columns) or dataset.layout in ("long", "onehot", "table")


def column_names(name: str, header: Row) -> tuple[str, ...]:
    names = [(tidied(cell) or (f"Unnamed: {i}",))[0] for i, cell in enumerate(header)]
    for column, times in Counter(names).most_common(1):
        if times > 1:
            raise fault(
                f"{name} has {times} columns named {column!r:.80}. Rename one, or, if that row "
                "does not name the columns, give --skip-rows or --header no."
            )
    return tuple(names)


def _header_row(rows: dict[int, Row], named: tuple[str, ...]) -> int:
    """The first row that could name all the columns, since titles fill fewer cells."""
    first = list(rows)[:_MOST_TITLES]
    if sought := {squashed(column) for column in named if not column.isdigit()}:
        found = {n: len(sought.intersection(map(squashed, rows[n]))) for n in first}
        if any(found.values()):
            return max(found, key=found.__getitem__)
    filled = {number: [cell for cell in row if cell] for number, row in rows.items()}
    usual = sorted(map(len, filled.values()))[len(rows) * 3 // 4]
    for number in first:
        if _names_a_long_table(cells := filled[number]):
            return number
        index = not rows[number][0] and all(rows[number][1 : len(cells) + 1])
        if len(cells) + index >= usual:
            below = filled.get(number + 1, [])
            groups = len(set(cells)) < len(cells) and len(set(below)) == len(below) >= usual
            return number + 1 if groups and not any(map(_is_value, cells + below)) else number
    return first[0]


def _names_the_baskets(rows: list[Row]) -> bool:
    """Whether one word such as `Items` stands over rows of several cells, and in none of them."""
    (word, *rest), body = rows[0], rows[1:]
    return (
        (is_item(word) or is_basket(word.removesuffix("s")))
        and not any(rest)
        and any(any(row[1:]) for row in body)
        and not any(cell.lower() == word.lower() for row in body for cell in row)
        and not any(map(_could_name_columns, body[:_MOST_TITLES]))
    )


def _could_name_columns(row: Row) -> bool:
    return any(is_id(cell) or is_item(cell) for cell in row)


def _has_header(name: str, at: int, header: Row, body: list[Row], dataset: Dataset) -> bool:
    """Whether a file that no option calls a table has column names. Doubt is an error."""
    cells = [cell for cell in header if cell]
    indexed = not header[0] and all(row[0].isdigit() for row in body)  # as pandas saves a frame
    below = {cell.lower() for row in body for cell in row[indexed:] if cell}
    recurring = sum(cell.lower() in below for cell in cells)
    if len(cells) > 1 and below and below <= _TRUTHS and not set(cells) <= _TRUTHS:
        return dataset.layout is None
    if 2 * recurring >= len(cells) or len(set(cells)) < len(cells):
        return False
    slots = [cell for cell in cells if is_numbered([cell]) or is_item(cell)]
    stem = re.escape(cells[-1].lower().rstrip("0123456789"))
    if body and not recurring and len(slots) + is_id(cells[0]) >= len(cells):
        if all(map(is_item, cells)) or not any(re.fullmatch(stem + r"\d+", c) for c in below):
            return all(map(is_item, slots)) or is_numbered(slots[1:] or slots)
        return False
    labelled = not recurring and (any(map(is_id, cells)) or _names_a_long_table(cells))
    if not body:
        padded = is_numbered(cells) and " " in cells[0]  # `Item 1`; `item1` may well be an item
        return (labelled or padded) and len(cells) > 1
    if dataset.layout == "baskets":
        return labelled and is_id(cells[0])
    even = sum(len(row) == len(header) for row in body) >= 0.9 * len(body) - (len(body) > 4)
    if len(cells) < 2 or any(map(_is_value, cells)):
        return False
    columns = [[row[i] for row in body if i < len(row) and row[i]] for i in range(len(header))]
    typed = [c and sum(map(_is_value, c)) >= 0.9 * len(c) for c in columns]
    if labelled or (any(typed) and (even or (len(body) > 2 and not (recurring or all(typed))))):
        return True
    if not even:
        return False
    # Baskets fill their cells from the left, and share their items among the columns.
    gaps = any("" in row[: sum(map(bool, row))] for row in body)
    shared = sum(len(set(column)) for column in columns) > 1.5 * len(below)
    padded = len({sum(map(bool, row)) for row in [header, *body]}) > 1 and not gaps
    repeating = any(len(c) >= _ENOUGH and 3 * len(set(c)) <= len(c) for c in columns)
    doubled = 4 * sum(len(set(row) - {""}) < sum(map(bool, row)) for row in body) > len(body)
    if repeating and not recurring and (doubled or not shared):
        return True
    if (recurring or padded) and not (repeating and not shared):
        return False
    raise fault(
        f"{name}, row {at + 1}: {_shown(header)} may be column names or a basket. Give --layout "
        "baskets, table or onehot; or, for one item a row, --id and --item."
    )


def _check_is_header(name: str, at: int, header: Row, body: list[Row]) -> None:
    """Column names may be shown to other sites, so a row of data must not pass for them."""
    cells = [(i, cell) for i, cell in enumerate(header) if cell]
    again = sum(any(row[i : i + 1] == [cell] for row in body) for i, cell in cells)
    values = sum(_is_value(cell) for _, cell in cells)
    flags = {cell.lower() for row in body for cell in row if cell} <= _TRUTHS
    if not (flags and again < len(cells)) and (2 * again > len(cells) or 2 * values > len(cells)):
        raise fault(
            f"{name}, row {at + 1}: {_shown(header)} looks like data, not column names. Give "
            "--header no to number the columns from 1, or --header yes if those are their names."
        )


def _check_no_title(name: str, rows: dict[int, Row]) -> None:
    """A phrase or two, set off by the only blank row, is a title more likely than a basket."""
    numbers = list(rows)
    gaps = [place for place in range(1, len(rows)) if numbers[place] - numbers[place - 1] > 1]
    if len(gaps) == 1 and gaps[0] <= 5 and len(rows) >= _ENOUGH:
        above = {cell for number in numbers[: gaps[0]] for cell in rows[number] if cell}
        below = {cell for number in numbers[gaps[0] :] for cell in rows[number]}
        if not above & below and any(" " in cell for cell in above):
            raise fault(
                f"{name}: {_shown(rows[numbers[0]])} looks like a title. Give --skip-rows "
                f"{numbers[gaps[0]]} to leave it out, or --skip-rows 0 if it is a basket."
            )


def _check_are_baskets(name: str, rows: list[Row]) -> None:
    """Refuse rows with no header whose cells do not all look like items."""
    cells = pl.Series([cell for row in rows for cell in row if cell])
    firsts, others = [row[0] for row in rows], {cell for row in rows for cell in row[1:]} - {""}
    even = len(set(map(len, rows))) == 1
    seen = None
    if 2 * cells.str.contains(DATE).sum() > len(rows):
        seen = "its rows hold dates"
    elif len(rows) < _ENOUGH or not others:
        return
    elif len(set(firsts)) == len(rows) and 2 * len(others.intersection(firsts)) < min(
        len(others), len(rows) / 5
    ):
        if 2 * len(others) < len(cells) - len(rows) or all(map(str.isdigit, firsts)):
            seen = "its first column looks like an id"
    elif even and all(map(_is_value, firsts)) and not any(_is_value(row[1]) for row in rows):
        seen = "its first column holds numbers, and its second names"
    elif even and 2 * sum(len(set(r) - {""}) < sum(map(bool, r)) for r in rows) > len(rows):
        seen = "most rows hold a value twice"
    if seen:
        raise fault(
            f"{name} has no column names, but {seen}: {_shown(rows[0])}. Give --layout baskets to "
            "mine every cell, with --id 1 to leave the first out; or --header no, with --layout "
            "table or with --id and --item as column numbers."
        )


def _names_a_long_table(row: Row) -> bool:
    return any(map(is_basket, row)) and any(map(is_item, row))


def _is_comment(row: Row) -> bool:
    return bool(re.match(r"# |@[A-Z_]+(=|$)", row[0])) and not any(row[1:])


def _is_units(body: list[Row]) -> bool:
    """Whether the first row has only dashes and bracketed words, over columns of numbers."""
    cells = [(i, cell) for i, cell in enumerate(body[0]) if cell]
    return (
        len(body) > 2
        and all(re.fullmatch(r"-|%|\(\D+\)|\[\D+\]", cell) for _, cell in cells)
        and any(all(_is_value("".join(row[i : i + 1])) for row in body[1:20]) for i, _ in cells)
    )


def _is_value(cell: str) -> bool:
    return bool(re.match(NUMBER, cell.replace(",", ".")) or re.match(DATE, cell))


def _shown(row: Row) -> str:
    return repr(", ".join(filter(None, row))[:100])
