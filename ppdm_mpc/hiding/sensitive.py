"""The list of what must not be found. A row that cannot be read is an error, never skipped."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ppdm_mpc import item_lists
from ppdm_mpc.errors import InputError

_FORM = 'Write each itemset as in itemsets.csv, such as "[""milk"", ""tea""]".'
_HEADINGS = {"items", "antecedent", "consequent"}


@dataclass(frozen=True)
class Sensitive:
    """The rule `left -> right`, by name. An itemset has nothing on the left."""

    left: tuple[str, ...]
    right: tuple[str, ...]

    def __str__(self) -> str:
        return " -> ".join(", ".join(side) for side in (self.left, self.right) if side)


@dataclass(frozen=True)
class Target:
    """The same, by the numbers of its items."""

    left: tuple[int, ...]
    right: tuple[int, ...]

    @property
    def items(self) -> tuple[int, ...]:
        return self.left + self.right


def read_sensitive(given: Any) -> list[Sensitive]:
    """From a file, some rows of a result's frame, or a list of itemsets and (left, right) pairs."""
    if isinstance(given, str | os.PathLike):
        found = list(_in_table(str(given), _rows_of(Path(given).expanduser())))
    elif hasattr(given, "columns"):
        rows = zip(*(given[name].to_list() for name in given.columns), strict=True)
        found = list(_in_table("The sensitive list", [list(given.columns), *rows]))
    elif isinstance(given, Iterable):
        found = [_given(entry) for entry in given]
    else:
        raise InputError("Give the sensitive patterns as a path, a frame or a list of itemsets.")
    if not found:
        raise InputError(f"The sensitive list names no pattern. {_FORM}")
    return list(dict.fromkeys(found))


def targets_of(
    patterns: Sequence[Sensitive], names: Sequence[str], key: Callable[[str], str], where: str
) -> list[Target]:
    """Refuses a name that matches nothing, since a slip of the pen would hide nothing."""
    numbers = {key(name): item for item, name in enumerate(names)}

    def side(written: tuple[str, ...]) -> tuple[int, ...]:
        for name in (name for name in written if key(name) not in numbers):
            near = get_close_matches(key(name), numbers, 1)
            raise InputError(
                f"The sensitive list names {name!r:.80}, but {where} has no such item. "
                + (f"Did you mean {near[0]!r:.80}? " if near else "")
                + "Mend the name or drop its row, or give the options with which it was mined."
            )
        return tuple(sorted({numbers[key(name)] for name in written}))

    targets = [Target(side(pattern.left), side(pattern.right)) for pattern in patterns]
    for pattern, target in zip(patterns, targets, strict=True):
        if set(target.left) & set(target.right):
            raise InputError(f"The rule {pattern!s:.200} has an item on both sides. Mend it.")
    return targets


def _rows_of(path: Path) -> Sequence[Sequence[Any]]:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"--sensitive {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    try:
        readings = [list(csv.reader(io.StringIO(text), delimiter=mark)) for mark in ",;\t"]
    except csv.Error as error:
        raise InputError(f"{path} is no CSV file ({error}). {_FORM}") from None
    return max(readings, key=lambda rows: sum(bool(_names(c)) for row in rows for c in row))


def _in_table(name: str, rows: Sequence[Sequence[Any]]) -> Iterator[Sensitive]:
    """Without a header, a row's one list is an itemset, and its two lists are a rule."""
    words = [[c.strip().lower() if isinstance(c, str) else "" for c in row] for row in rows]
    first = next((number for number, row in enumerate(words) if _HEADINGS & set(row)), 0)
    header: list[str] = []
    for number, row in enumerate(rows):
        lists = [place for place, cell in enumerate(row) if _names(cell)]
        if not lists and _HEADINGS & set(words[number]):
            header = words[number]
            continue
        title = number < first and not any("[" in word for word in words[number])
        if title or not (lists or "".join(map(str, row)).strip()):
            continue
        place, negated = f"{name}, row {number + 1}", lists[-1] + 1 if lists else 0
        if "antecedent" in header and "consequent" in header:
            lists = [header.index("antecedent"), header.index("consequent")]
            negated = header.index("negated") if "negated" in header else len(row)
        elif "items" in header and len(lists) < 2:
            lists = [header.index("items")]
        sides = [_names(row[column]) if column < len(row) else () for column in lists]
        broken = any(word.startswith("[") and not _names(word) for word in words[number])
        if len(sides) not in (1, 2) or not all(sides) or (broken and not header):
            raise InputError(f"{place} holds no itemset or rule. {_FORM}")
        if len(sides) == 2 and [str(c).strip().lower() for c in row[negated:][:1]] == ["true"]:
            raise InputError(f"{place} is a negative rule, which cannot be hidden. Drop the row.")
        yield Sensitive(sides[0] if len(sides) == 2 else (), sides[-1])


def _names(cell: Any) -> tuple[str, ...]:
    """The items in a cell that holds a list, or one in JSON."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            cell = json.loads(cell, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            return ()
    if not _is_list(cell) or any(item is None or _is_list(item) for item in cell):
        return ()
    return item_lists.names([str(item).replace("\u00a0", " ") for item in cell])


def _given(entry: Any) -> Sensitive:
    parts = list(entry) if _is_list(entry) else []
    if itemset := _names(parts):
        return Sensitive((), itemset)
    if len(parts) == 2 and all(sides := list(map(_names, parts))):
        return Sensitive(*sides)
    raise InputError(
        f'{entry!r:.80} is no itemset or rule. Write ["milk", "tea"], or (["milk"], ["tea"]).'
    )


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
