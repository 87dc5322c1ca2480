"""Cells that hold a whole basket, such as `tea,jam` or a saved list, `['tea', 'jam']`."""

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array
from ppdm_mpc.data.cells import Coded
from ppdm_mpc.data.content import fault
from ppdm_mpc.data.entries import Entries
from ppdm_mpc.ragged import offsets_of, row_of_entry

_SAMPLED_LABELS = 50_000
_LIST = r"^\s*[\[{]\s*(['\"\d].*)?[\]}]\s*$"


def unpacked(entries: Entries, separator: str) -> Entries:
    """An entry for each item of each cell. Each distinct cell is cut once."""
    lists = _cut(entries.labels.values, separator)
    parts = Coded.of(lists.explode(empty_as_null=False, keep_nulls=False))
    starts = offsets_of(lists.list.len().fill_null(0).to_numpy())
    ends = offsets_of(np.diff(starts)[entries.labels.codes])
    cell = row_of_entry(ends)
    part = starts[entries.labels.codes[cell]] + np.arange(len(cell)) - ends[cell]

    def sources() -> tuple[Array, Array]:
        rows, columns = entries.sources()
        return rows[cell], columns[cell]

    return Entries(ends[entries.offsets], Coded(parts.values, parts.codes[part]), sources)


def check_not_packed(name: str, labels: pl.Series) -> None:
    """Refuse names that are mostly lists of each other. `nuts, salted` is not such a name."""
    labels = labels.head(_SAMPLED_LABELS).drop_nulls()
    for separator in ",;|":
        packed = labels.filter(labels.str.contains(separator, literal=True))
        if len(packed) < max(2, len(labels) / 2):
            continue
        lists = _cut(labels, separator)
        later = lists.list.slice(1).explode(empty_as_null=False)
        if 2 * later.is_in(lists.list.first().implode()).sum() >= max(1, len(later)):
            raise fault(
                f"{name}: cells such as {packed[0]!r:.80} seem to hold several items. Give "
                f"--item-separator '{separator}'; or, if each cell is one item, the --layout."
            )


def _cut(cells: pl.Series, separator: str) -> pl.Series:
    cell, item = pl.first(), pl.element().str.strip_chars()
    in_list = cell.str.strip_chars().str.strip_chars("[]{}")
    in_list = in_list.str.extract_all(rf"""\s*'[^']*'|\s*"[^"]*"|[^\x{ord(separator):02x}]+""")
    in_list = in_list.list.eval(item.str.replace(r"""^['"](.*)['"]$""", "$1"))
    plain = cell.str.split(separator).list.eval(item)
    either = pl.when(cell.str.contains(_LIST)).then(in_list).otherwise(plain)
    return cells.to_frame().select(either).to_series()
