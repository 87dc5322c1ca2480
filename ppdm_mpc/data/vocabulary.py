"""From the labels in a site's cells to the names that sites match."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Counts, Indices
from ppdm_mpc.data.cells import Coded, blank, folded, tidy
from ppdm_mpc.data.dataset import Dataset, Pairs
from ppdm_mpc.data.layout import listed
from ppdm_mpc.data.measures import present


def matched(texts: pl.Series, dataset: Dataset) -> pl.Series:
    return texts if dataset.exact_case else folded(texts)


def looked_up(texts: pl.Series, pairs: Pairs, dataset: Dataset) -> pl.Series:
    """What each text stands for in a list of pairs, or null."""
    keys = matched(pl.Series([key for key, _ in pairs], dtype=pl.String), dataset)
    table = dict(zip(keys, (value for _, value in pairs), strict=True))
    return matched(texts, dataset).replace_strict(table, default=None, return_dtype=pl.String)


def renamed(texts: pl.Series, dataset: Dataset) -> pl.Series:
    return looked_up(texts, dataset.rename, dataset).fill_null(texts) if dataset.rename else texts


def _lookalikes(names: pl.Series) -> list[str]:
    """Names that differ only in a last full stop, in spacing, or in the style of a character."""
    names = names.drop_nulls().unique()
    if not names.str.contains(r"\.$|\s\s|[^ -~]").any():
        return []
    plain = names.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars_end(".")
    plain = plain.str.replace_many(list("\u2018\u2019\u201c\u201d\u2013\u2014"), list("''\"\"--"))
    groups = pl.DataFrame({"name": names, "plain": plain}).filter(plain.is_duplicated())
    return sorted(groups.group_by("plain").agg(pl.col("name").sort().str.join(" ~ "))["name"])


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    names: tuple[str, ...]  # sorted
    spelled: pl.Series  # each label as its name is written, or null where it gives no item
    item_of: Indices  # each label's name, or -1

    @classmethod
    def of(cls, labels: Coded, dataset: Dataset, remarks: list[str]) -> "Vocabulary":
        used = np.zeros(len(labels.values), np.bool_)
        used[labels.codes] = True
        local = blank(present(labels.values, dataset, ()), pl.Series(~used))
        spelled = renamed(local, dataset)
        if dataset.rename:
            unmapped = local.filter(
                looked_up(local, dataset.rename, dataset).is_null()
            ).drop_nulls()
            if len(unmapped):
                remarks.append(f"Not in --rename, so kept: {listed(sorted(set(unmapped)), 5)}.")
        if dataset.ignore:
            ignored = matched(tidy(pl.Series(dataset.ignore)), dataset).to_list()
            hit = matched(local, dataset).is_in(ignored) | matched(spelled, dataset).is_in(ignored)
            dropped = sorted(set(spelled.filter(hit)))
            remarks.append(f"Left out by --ignore: {listed(dropped, 5) or 'nothing'}.")
            spelled = blank(spelled, hit)
        keys = matched(spelled, dataset)
        if alike := _lookalikes(keys):
            remarks.append(f"Alike, but kept apart: {listed(alike, 3)}. --rename can merge them.")
        item_of = (keys.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy(writable=True)
        return cls(tuple(keys.drop_nulls().unique().sort().to_list()), spelled, item_of)

    def spellings(self, label_rows: Counts, remarks: list[str]) -> dict[int, dict[str, int]]:
        """The rows with each spelling, for the items that were not always written as named."""
        if not self.names:
            return {}
        labels = pl.DataFrame({"item": self.item_of, "spelled": self.spelled, "rows": label_rows})
        labels = labels.drop_nulls()
        differs = labels["spelled"] != pl.Series(self.names)[labels["item"]]
        labels = labels.filter(pl.col("item").is_in(labels["item"].filter(differs).implode()))
        found: dict[int, dict[str, int]] = {}
        for item, spelling, rows in labels.sort("item", "spelled").iter_rows():
            ways = found.setdefault(item, {})
            ways[spelling] = ways.get(spelling, 0) + rows
        if merged := [" = ".join(ways) for ways in found.values() if len(ways) > 1]:
            remarks.append(
                f"Spellings that differ only in case are one item: {listed(merged, 3)}. "
                "--exact-case keeps them apart."
            )
        return found
