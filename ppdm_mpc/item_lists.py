"""The lists of items that a job can carry, read from a file or taken as given."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import Any

from ppdm_mpc.options import exact, texts


def names(value: object) -> tuple[str, ...]:
    """Distinct item names, tidied as a site tidies its own."""
    tidied = (
        unicodedata.normalize("NFC", name).replace("\xa0", " ").strip() for name in texts(value)
    )
    return tuple(sorted(set(filter(None, tidied))))


def catalogue(value: object) -> tuple[str, ...]:
    """Names, or a file with one on each line."""
    found = names(_read(value).splitlines() if isinstance(value, str | os.PathLike) else value)
    if not found:
        raise ValueError("it names no item. Put one name on each line.")
    return found


def taxonomy(value: object) -> tuple[tuple[str, str], ...]:
    """Pairs of an item and its parent, from rows that run from an item to its widest group.

    A header is taken as one more row. That is harmless, as no basket holds the item that it names.
    """
    chains = [[name for cell in row for name in names(cell)] for row in rows_of(value)]
    # Two columns are edges, in which a group comes up again as a child. More columns are levels,
    # and there a group with the name of something narrower is another thing: it gets a star.
    for level in range(1, depth := max(map(len, chains), default=0)):
        deep = [chain for chain in chains if len(chain) > level]
        own = {chain[0].lower() for chain in deep if chain[0].lower() == chain[level].lower()}
        taken = {name.lower() for chain in chains for name in chain[:level]} if depth > 2 else own
        for chain in deep:
            while chain[level].lower() in taken:
                chain[level] += "*"
    return tuple(sorted({pair for chain in chains for pair in pairwise(chain)}))


def item_supports(value: object) -> tuple[tuple[str, Fraction], ...]:
    """Pairs of an item and its own minimum support."""
    rows = [row for row in rows_of(value) if len(row) > 1]
    # A title or a header has no digit where a support would stand.
    rows = list(dropwhile(lambda row: not any(c.isdigit() for c in str(row[1])), rows))
    if not all(len(row) == 2 and names(row[0]) for row in rows):
        raise ValueError("each row needs an item and its minimum support, such as tea,0.5%.")
    return tuple(sorted({names(item)[0]: exact(support) for item, support in rows}.items()))


def rows_of(value: Any) -> Iterable[Any]:
    """The rows of a mapping, a series, a frame, a list or a CSV file, without empty cells."""
    if isinstance(value, str | os.PathLike):
        text = _read(value)
        separator = max("\t;,", key=lambda mark: sum(mark in line for line in text.splitlines()))
        lines = csv.reader(io.StringIO(text), delimiter=separator)
        table = [[cell for cell in line if cell.strip()] for line in lines]
        if all(len(row) < 2 for row in table):
            raise ValueError("it needs two columns or more.")
        return table
    if hasattr(value, "items") and not hasattr(value, "columns"):  # a mapping, or a pandas series
        rows = [(key, cell) for key, cells in value.items() for cell in _several(cells)]
    else:
        rows = value.to_numpy().tolist() if hasattr(value, "to_numpy") else list(value)
    if any(isinstance(row, str) or not isinstance(row, Iterable) for row in rows):
        raise ValueError("give a mapping, or rows of two cells or more.")
    return [[cell for cell in row if cell is not None and cell == cell] for row in rows]


def _several(cells: Any) -> Iterable[Any]:
    return cells if isinstance(cells, Iterable) and not isinstance(cells, str) else [cells]


def _read(path: str | os.PathLike[str]) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"{error.strerror}. Give the path of a text file.") from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text. Save it as UTF-8.") from None
