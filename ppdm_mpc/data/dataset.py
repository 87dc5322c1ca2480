"""The one description of how to read a data set. The source is given apart from it."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal

from ppdm_mpc import item_lists
from ppdm_mpc.errors import InputError
from ppdm_mpc.options import Option, build, choice, exact, flag, switch, texts, whole

Layout = Literal["baskets", "long", "onehot", "table", "utility"]
Pairs = tuple[tuple[str, str], ...]

MOST_BINS = 20

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_CONDITION = re.compile(
    r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>| not starting with | starting with )\s*(.*?)\s*", re.S
)


def condition(text: str) -> tuple[str, str, str]:
    """A row filter's column, test and value."""
    if not (match := _CONDITION.fullmatch(text[:1000])) or len(text) > 1000:
        raise ValueError("write a column, a test and a value, such as 'Quantity > 0'.")
    column, test, value = match.groups()
    if re.search(r" (and|or) .*[<>=]", value, re.I):
        raise ValueError("give each condition as a --where of its own. A row must meet them all.")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    return column, test.strip().replace("==", "="), value


def _conditions(value: object) -> tuple[str, ...]:
    for text in (given := texts(value)):
        condition(text)
    return given


def _ranges(value: Any) -> tuple[tuple[str, tuple[float, ...]], ...]:
    if isinstance(value, Mapping):
        value = value.items()
    ranges = {}
    for entry in [value] if isinstance(value, str) else value:
        column, edges = entry.rpartition("=")[::2] if isinstance(entry, str) else entry
        numbers = [float(exact(e)) for e in (edges.split(",") if isinstance(edges, str) else edges)]
        if not column or not numbers or any(low >= high for low, high in pairwise(numbers)):
            raise ValueError("write a column and its rising edges, such as age=30,50,65.")
        ranges[str(column).strip()] = tuple(numbers)
    return tuple(sorted(ranges.items()))


def _pairs(value: object) -> Pairs:
    pairs: dict[str, str] = {}
    for row in item_lists.rows_of(value):
        cells = [name for cell in row for name in item_lists.names(cell)]
        if len(cells) != 2:
            raise ValueError("each row needs two cells: an item, and what it stands for.")
        if pairs.setdefault(cells[0], cells[1]) != cells[1]:
            raise ValueError(f"it lists {cells[0]!r} twice, with different values.")
    return tuple(sorted(pairs.items()))


def _separator(value: object) -> str:
    separator = _SEPARATORS.get(str(value).lower(), str(value))
    if len(separator.encode()) != 1 or separator in '"\r\n' or separator.isalnum():
        raise ValueError("give one character, or comma, semicolon, tab or space.")
    return separator


def _encoding(value: object) -> str:
    try:
        "".encode(str(value))
        return codecs.lookup(str(value)).name
    except LookupError:
        raise ValueError("give an encoding, such as cp1252 or utf-16.") from None


def _question(description: str) -> Option:
    """Unanswered, it is settled by the file where that is plain."""
    answers = {"yes": True, "true": True, "no": False, "false": False}
    return Option(description, lambda v: switch(answers.get(str(v).lower(), v)), "yes|no")


def _column(description: str) -> Option:
    return Option(description, str, "COLUMN")


def _columns(description: str) -> Option:
    return Option(description, texts, "COLUMN", repeats=True)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Make one with `Dataset.of(id="order", item="product", ...)`. All of it is optional."""

    layout: Annotated[
        Layout | None,
        choice("How rows hold items.", "baskets", "long", "onehot", "table", "utility"),
    ] = None
    id: Annotated[tuple[str, ...], _columns("What identifies a basket or a person.")] = ()
    item: Annotated[str | None, _column("Long: the item.")] = None
    order: Annotated[tuple[str, ...], _columns("Long: what orders a sequence.")] = ()
    quantity: Annotated[str | None, _column("Long: how many were bought.")] = None
    price: Annotated[str | None, _column("Long: what one is worth.")] = None
    profits: Annotated[Pairs, Option("Each item, and what one is worth.", _pairs, "CSV")] = ()

    columns: Annotated[tuple[str, ...], _columns("Mine only these columns.")] = ()
    ignore_columns: Annotated[tuple[str, ...], _columns("Do not mine this column.")] = ()
    where: Annotated[
        tuple[str, ...],
        Option("Keep the rows that pass, such as 'Quantity > 0'.", _conditions, "TEST", True),
    ] = ()
    missing: Annotated[
        tuple[str, ...] | None, Option("A cell that stands for no value.", texts, "TEXT", True)
    ] = None
    ignore: Annotated[
        tuple[str, ...], Option("Leave this item out of the data.", item_lists.names, "ITEM", True)
    ] = ()
    rename: Annotated[Pairs, Option("Each local code, and its shared name.", _pairs, "CSV")] = ()
    exact_case: Annotated[bool, Option("Keep Milk and milk apart.", switch)] = False

    ranges: Annotated[
        tuple[tuple[str, tuple[float, ...]], ...],
        Option("A numeric column's edges, as age=30,50.", _ranges, "COLUMN=EDGES", True),
    ] = ()
    bins: Annotated[int, Option("Ranges for a numeric column with no edges.", whole, "N")] = 4
    categories: Annotated[tuple[str, ...], _columns("Mine each value of this column.")] = ()

    separator: Annotated[str | None, Option("What separates cells.", _separator, "CHAR")] = None
    item_separator: Annotated[
        str | None, Option("What separates the items in one cell.", _separator, "CHAR")
    ] = None
    encoding: Annotated[str, Option("The text's encoding, if not UTF-8.", _encoding, "NAME")] = (
        "utf-8"
    )
    header: Annotated[bool | None, _question("Whether a row names the columns.")] = None
    skip_rows: Annotated[int | None, Option("Rows above the header or data.", whole, "N")] = None
    decimal_comma: Annotated[bool | None, _question("Whether 1,234 is a little over one.")] = None
    date_format: Annotated[str | None, Option("Dates, such as %d/%m/%Y.", str, "FORMAT")] = None
    sheet: Annotated[str | None, Option("The sheet of a workbook.", str, "NAME")] = None
    query: Annotated[str | None, Option("The SELECT to run on a database.", str, "SQL")] = None

    @classmethod
    def of(cls, **options: Any) -> "Dataset":
        return build(cls, options)

    def __post_init__(self) -> None:
        if not 2 <= self.bins <= MOST_BINS:
            raise InputError(f"--bins must be from 2 to {MOST_BINS}.")
        if not 0 <= (self.skip_rows or 0) <= 500:
            raise InputError("--skip-rows must be from 0 to 500.")
        if self.price and self.profits:
            raise InputError("Give --price or --profits, not both.")
        for name in ("item", "order", "quantity", "price"):
            if getattr(self, name) and self.layout not in (None, "long"):
                raise InputError(f"{flag(name)} is for --layout long, not {self.layout}.")
        if self.item_separator and (self.quantity or self.price or self.profits):
            raise InputError("--item-separator does not go with a quantity or price for each row.")
        for name in ("ranges", "categories"):
            if getattr(self, name) and self.layout not in (None, "table"):
                raise InputError(f"{flag(name)} is for --layout table, not {self.layout}.")

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Every column that an option names."""
        single = filter(None, (self.item, self.quantity, self.price))
        filtered = (condition(text)[0] for text in self.where)
        ranged = (column for column, _ in self.ranges)
        chosen = (*self.columns, *self.ignore_columns, *self.categories)
        return tuple(dict.fromkeys((*self.id, *single, *self.order, *filtered, *ranged, *chosen)))
