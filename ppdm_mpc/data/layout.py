"""A sheet's layout, and the part that each column plays: from the options, or where plain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ppdm_mpc.data.cells import Coded, Numbers, as_text, numbers
from ppdm_mpc.data.column_names import (
    find,
    is_basket,
    is_date,
    is_id,
    is_index,
    is_item,
    is_numbered,
)
from ppdm_mpc.data.content import Baskets, Sheet, fault
from ppdm_mpc.data.dataset import Dataset, Layout
from ppdm_mpc.data.measures import present

_SAMPLED_CELLS = 20_000
PLAIN_TRUTHS = {"1": 1.0, "true": 1.0, "t": 1.0, "0": 0.0, "false": 0.0, "f": 0.0}


@dataclass(frozen=True)
class Roles:
    layout: Layout
    id: tuple[str, ...] = ()
    item: str | None = None
    mined: tuple[str, ...] = ()  # the columns that may give items, in any layout but long


class Finder:
    """Finds the columns that options name. A site may lack those of other sites."""

    def __init__(self, sheet: Sheet, shared_out: bool) -> None:
        self._name, self._columns = sheet.places.name, sheet.cells.columns
        self._shared_out = shared_out

    def one(self, name: str, option: str) -> str:
        if (found := find(self._columns, name)) is None:
            raise fault(
                f"{self._name} has no column {name!r} for {option}. "
                f"It has {listed(self._columns)}.",
                f"The data set has no column {name!r} for {option}.",
            )
        return found

    def own(self, names: Sequence[str | None], option: str) -> tuple[str, ...]:
        held = (n for n in names if n and (not self._shared_out or find(self._columns, n)))
        return tuple(self.one(name, option) for name in held)


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def basket_roles(baskets: Baskets, dataset: Dataset, remarks: list[str]) -> Roles:
    layout: Layout = "baskets" if baskets.utilities is None else "utility"
    if not len(baskets.places.row):
        remarks.append(f"{baskets.places.name} has no rows.")
        return Roles("baskets")
    # A sparse matrix comes as baskets, and its owner may well call it one-hot.
    if dataset.named_columns or dataset.layout not in (None, layout, "onehot"):
        public = "The options name columns, or a layout with columns, but the data is baskets."
        raise fault(f"{baskets.places.name}: {public}", public)
    return Roles(layout)


def find_roles(sheet: Sheet, dataset: Dataset, partition: str, remarks: list[str]) -> Roles:
    finder, cells = Finder(sheet, partition != "horizontal"), sheet.cells
    if partition == "star":
        ids = finder.own(dataset.id, "--id")
    else:
        ids = tuple(finder.one(name, "--id") for name in dataset.id)
    chosen = finder.own(dataset.columns, "--columns") if dataset.columns else cells.columns
    unwanted = {*ids, *finder.own(dataset.ignore_columns, "--ignore-columns")}
    mined = tuple(c for c in chosen if c not in unwanted and not _is_filler(cells[c]))
    roles = Roles(dataset.layout or "table", ids, None, mined)

    if dataset.layout == "utility":
        raise fault(f"{sheet.places.name} has columns, but --layout utility is for SPMF text.")
    lists = [column for column in mined if cells[column].dtype == pl.List]
    items = finder.own([dataset.item], "--item")
    measured = finder.own([dataset.quantity], "--quantity") + finder.own([dataset.price], "--price")
    if lists and (items or lists)[0] in lists:
        if len(lists) > 1 and not items:
            raise fault(f"{sheet.places.name} has lists in {listed(lists)}. Give the --item.")
        return replace(roles, layout="baskets", mined=items or tuple(lists))
    if items or dataset.layout == "long" or measured:
        return _long(sheet, roles, items[0] if items else None, remarks)
    if dataset.layout == "baskets":
        return _slots(roles, remarks)
    if dataset.layout or dataset.ranges or dataset.categories:
        return roles
    if ids and len(mined) == 1 and is_item(mined[0]) and partition != "star":
        return Roles("long", ids, mined[0])
    if _is_onehot(sheet, mined, dataset, partition):
        return replace(roles, layout="onehot")
    slots = _slots(roles, []).mined
    if slots and (is_numbered(slots) or (cells.width == 1 and is_item(slots[0]))):
        return _slots(replace(roles, layout="baskets"), remarks)
    if partition != "star" and _looks_long(sheet, roles):
        return _long(sheet, roles, None, remarks)
    return roles


def _is_filler(column: pl.Series) -> bool:
    """The nameless, empty column that a separator at the end of each row makes."""
    nameless = column.name.startswith("Unnamed: ")
    return nameless and bool((as_text(column).str.strip_chars() == "").all())


def _slots(roles: Roles, remarks: list[str]) -> Roles:
    """Baskets under a header: the cells of numbered columns, or of all that are no ids."""
    numbered = [column for column in roles.mined if is_numbered([column])]
    numbered += [column for column in roles.mined if re.fullmatch(r"Unnamed: [1-9]\d*", column)]
    plain = [c for c in roles.mined if c in numbered or not (is_id(c) or is_date(c))]
    if len(plain) == len(numbered) + 1 > 2 and is_item(plain[0]):  # the count, as in "Item(s)"
        plain = numbered if "(" in plain[0] else plain
    if left := [column for column in roles.mined if column not in plain]:
        remarks.append(f"Not mined, since they hold no items: {listed(left)}.")
    return replace(roles, mined=tuple(plain))


def _is_onehot(sheet: Sheet, mined: Sequence[str], dataset: Dataset, partition: str) -> bool:
    """Whether every cell says yes or no. If only most do, the options must say."""
    columns = [column for column in mined if not (is_id(column) or is_date(column))]
    if not columns or sheet.cells.is_empty():
        return False
    sample = sheet.cells.select(columns).head(max(1, _SAMPLED_CELLS // len(columns)))
    cells = Coded.of(pl.concat([as_text(column).alias("") for column in sample]))
    amounts = _amounts(cells.values, dataset)[cells.codes].reshape(len(columns), -1)
    flags = np.isin(amounts, (0, 1)).all(axis=1)
    if flags.all():
        values = pl.concat([as_text(sheet.cells[c].unique()).alias("") for c in columns]).unique()
        said = set(present(values, dataset).drop_nulls().str.to_lowercase())
        if np.isin(_amounts(values, dataset), (0, 1)).all():
            return said != {"f"}  # with no t beside it, f is as likely to be a sex
    if partition == "star":  # the cells that are not flags may be keys, which only the job names
        return False
    counts = (np.abs(amounts) < 1000).all() and (amounts == np.rint(amounts)).all()
    sparse = len(columns) > 1 and (amounts <= 1).mean() > 0.5 and (amounts == 0).mean() > 0.2
    bought = flags & amounts.any(axis=1)
    if flags.all() or (counts and sparse) or bought.sum() >= max(3, 3 * (~flags).sum()):
        others = [column for column, flag in zip(columns, np.ravel(flags), strict=True) if not flag]
        raise fault(
            f"{sheet.places.name}: most cells are 0 or 1, but not all{' in ' * bool(others)}"
            f"{listed(others, 4)}. Give --layout onehot if each column is an item, with "
            "--ignore-columns for any that is not; or --layout table to mine column=value."
        )
    return False


def _amounts(values: pl.Series, dataset: Dataset) -> Numbers:
    """Yes as 1, no and nothing as 0, a number as itself, and NaN for anything else."""
    said = present(values, dataset).str.to_lowercase().fill_null("0")
    return numbers(said.replace({word: str(truth) for word, truth in PLAIN_TRUTHS.items()}))


def _looks_long(sheet: Sheet, roles: Roles) -> bool:
    if not (ids := likely_ids(roles)):
        return False
    if any(map(is_item, roles.mined)) and len({*roles.mined, *ids}) == len(ids) + 1:
        return True
    rows = len(sheet.cells)
    return ids_recur(roles, sheet.cells.select(ids).n_unique() if rows else 0, rows)


def likely_ids(roles: Roles) -> tuple[str, ...]:
    """The columns that would tell baskets apart, if the table were long."""
    return roles.id or tuple(filter(is_basket, roles.mined))[:1]


def ids_recur(roles: Roles, distinct: int, rows: int) -> bool:
    """Whether so few distinct ids in so many rows make the table long."""
    return distinct < (rows if any(map(is_item, roles.mined)) else 0.8 * rows)


def _long(sheet: Sheet, roles: Roles, item: str | None, remarks: list[str]) -> Roles:
    others = [column for column in roles.mined if column != item]
    ids = roles.id or [column for column in others if is_basket(column)]
    if not roles.id and len(ids) > 1:  # a row's own number is not its basket's
        ids = [column for column in ids if not is_index(column)] or ids
    others = [column for column in others if column not in ids]
    if not ids and item and len(others) == 1:
        ids = others
    items = [item] if item else list(filter(is_item, others)) or others
    if len(items) != 1 or not ids or (len(ids) > 1 and not roles.id):
        raise fault(
            f"{sheet.places.name} seems to have a row for each item, under "
            f"{listed(sheet.cells.columns)}. Say which is the basket and which the item, with "
            "--id and --item; or give --layout table to mine each row on its own."
        )
    if not (roles.id and item):
        remarks.append(f"Read as a long table: a basket for each {listed(ids)}, of {items[0]!r}.")
    return Roles("long", tuple(ids), items[0])
