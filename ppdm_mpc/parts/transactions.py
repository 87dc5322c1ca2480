"""A site's rows in parts. Only the names of the items, and their counts, are in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import polars as pl

from ppdm_mpc.data.collection import Parts, itself
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.ragged import offsets_of


class PartedTransactions(Transactions):
    """Each part numbers its items its own way. The whole has no `offsets` and no `items`."""

    parts: Parts[Transactions]
    _census: "_Census"

    def __init__(self, parts: Parts[Transactions], exact_case: bool, ordered: bool) -> None:
        census = reduce(add, parts.each(_Census.of))
        items = census.items.sort("name")
        vars(self).update(  # as the fields of a frozen dataclass are set
            parts=parts,
            names=tuple(items["name"].to_list()),
            supports=items["support"].to_numpy(writable=True),
            spellings=_spellings(items, census.spellings),
            exact_case=exact_case,
            ordered=ordered,
            decimals=census.decimals,
            _census=census,
        )

    def __len__(self) -> int:
        return self._census.rows

    @property
    def entries(self) -> int:
        return self._census.entries

    def changed(self, change: Callable[[Transactions], Transactions]) -> "PartedTransactions":
        return PartedTransactions(self.parts.map(change).kept(), self.exact_case, self.ordered)

    def whole(self) -> Transactions:
        items, lengths, worth, end = np.empty(self.entries, np.int32), [], [], 0
        names = pl.Series(self.names, dtype=pl.String)
        for part in self.parts.each(itself):
            places = names.search_sorted(pl.Series(part.names, dtype=pl.String)).to_numpy()
            items[end : end + part.entries] = places[part.items]
            end += part.entries
            lengths.append(np.diff(part.offsets))
            if (utilities := part.in_units_of(self.decimals).utilities) is not None:
                worth.append(utilities)
        return Transactions(
            self.names,
            offsets_of(np.concatenate(lengths)),
            items,
            exact_case=self.exact_case,
            spellings=self.spellings,
            ordered=self.ordered,
            utilities=np.concatenate(worth) if worth else None,
            decimals=self.decimals,
        )


@dataclass(frozen=True, repr=False)
class _Census:
    rows: int
    entries: int
    decimals: int
    items: pl.DataFrame  # each name's support, and how much of it comes with no `spellings`
    spellings: pl.DataFrame

    @classmethod
    def of(cls, part: Transactions) -> "_Census":
        plain = part.supports.copy()
        plain[list(part.spellings)] = 0
        names = pl.Series(part.names, dtype=pl.String)
        items = pl.DataFrame({"name": names, "support": part.supports, "plain": plain})
        ways = [(part.names[i], *way) for i, ways in part.spellings.items() for way in ways.items()]
        schema = {"name": pl.String, "spelling": pl.String, "rows": pl.Int64}
        spellings = pl.DataFrame(ways, schema, orient="row")
        return cls(len(part), part.entries, part.decimals, items, spellings)

    def __add__(self, other: "_Census") -> "_Census":
        return _Census(
            self.rows + other.rows,
            self.entries + other.entries,
            max(self.decimals, other.decimals),
            pl.concat([self.items, other.items]).group_by("name").sum(),
            pl.concat([self.spellings, other.spellings]).group_by("name", "spelling").sum(),
        )


def _spellings(items: pl.DataFrame, spellings: pl.DataFrame) -> dict[int, dict[str, int]]:
    found: dict[int, dict[str, int]] = {}
    spelled = items.with_row_index("item").join(spellings, "name")
    for item, name, _, plain, spelling, rows in spelled.iter_rows():
        ways = found.setdefault(item, {name: plain} if plain else {})
        ways[spelling] = ways.get(spelling, 0) + rows
    return found
