"""One site's rows, in the form that counting takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ppdm_mpc.arrays import Counts, Indices

if TYPE_CHECKING:
    import polars as pl

    from ppdm_mpc.data.collection import Parts


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Row r holds `items[offsets[r]:offsets[r + 1]]`, which are indices into `names`.

    A row's items are distinct and in any order. In an `ordered` data set they are in the order of
    events, and may repeat. With no arguments this is the coordinator's data: no rows at all.
    """

    names: Sequence[str] = ()  # as sites match them: passed through `fold`, unless `exact_case`
    offsets: Counts = field(default_factory=lambda: np.zeros(1, np.int64))
    items: Indices = field(default_factory=lambda: np.zeros(0, np.int32))
    exact_case: bool = False
    # For each item that was not always written as in `names`: the rows with each spelling.
    spellings: Mapping[int, Mapping[str, int]] = field(default_factory=dict)
    ordered: bool = False
    ids: "pl.Series | None" = None  # distinct text, one for each row, folded like the names
    keys: "pl.DataFrame | None" = None  # a fact table's foreign keys, as text or null, likewise
    utilities: Counts | None = None  # one for each entry of `items`, in units of 10^-decimals
    decimals: int = 0
    parts: "Parts[Transactions] | None" = None  # where the rows are, if not in the arrays above

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def entries(self) -> int:
        return len(self.items)

    def changed(self, change: "Callable[[Transactions], Transactions]") -> "Transactions":
        """The rows after a change that treats each on its own, and so can go part by part."""
        return change(self)

    def whole(self) -> "Transactions":
        """All the rows in memory, for work that cannot go part by part."""
        return self

    def in_units_of(self, decimals: int) -> "Transactions":
        """The same utilities, with that many decimals."""
        if self.utilities is None or self.decimals == decimals:
            return self
        from ppdm_mpc.data.measures import times

        utilities = times(self.utilities, 10 ** (decimals - self.decimals))
        return replace(self, utilities=utilities, decimals=decimals)

    @cached_property
    def supports(self) -> Counts:
        """The number of rows that hold each item."""
        items = self.items
        if self.ordered:
            rows = np.repeat(np.arange(len(self)), np.diff(self.offsets))
            items = (np.unique(rows << 32 | items) & 0xFFFFFFFF).astype(np.int32)
        return np.bincount(items, minlength=len(self.names))

    def distinct(self, catalogue: Sequence[str]) -> list[str]:
        """The catalogue in order, without the second spelling of any item."""
        keys = map(name_key(self.exact_case), catalogue)
        return sorted(dict(zip(keys, catalogue, strict=True)).values())

    def places_in(self, catalogue: Sequence[str]) -> Indices:
        """For each of this site's items, its index in the catalogue, or -1."""
        keys = map(name_key(self.exact_case), catalogue)
        places = np.full(len(self.names) + 1, -1, np.int32)  # the last takes names that are absent
        places[[self._item_named.get(key, -1) for key in keys]] = np.arange(len(catalogue))
        return places[:-1]

    @cached_property
    def _item_named(self) -> dict[str, int]:
        return {name: item for item, name in enumerate(self.names)}


def fold(name: str) -> str:
    """The name in lower case, letter for letter, so that capitals can be put back by position."""
    lowered = name.lower()
    if len(lowered) == len(name):
        return lowered
    return "".join(letter if len(letter.lower()) > 1 else letter.lower() for letter in name)


def name_key(exact_case: bool) -> Callable[[str], str]:
    """What a name is matched by."""
    return str if exact_case else fold
