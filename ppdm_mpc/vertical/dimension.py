"""One dimension table of a star, tied to the fact rows by a route that the fact site keeps."""

from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Indices, Shares, Words
from ppdm_mpc.counting.bit_matrix import transposed
from ppdm_mpc.crypto.groups import XOR, ring
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.protocols.alignment import Ids, align
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.public import publish
from ppdm_mpc.protocols.routing import Route, collect, collect_any, lay_route, spread
from ppdm_mpc.vertical.rows import Rows, words_for

FACTS = 0  # the site of the fact table


@dataclass(frozen=True, repr=False)
class Dimension:
    site: int
    min_keys: int
    table: Transactions  # empty at every other party
    keys: Rows  # a slot for each key of either table, and spare ones that match nothing
    route: Route  # the facts are its rows, and the slots its groups

    @classmethod
    async def of(
        cls, party: Party, site: int, min_keys: int, data: Transactions, facts: int
    ) -> "Dimension":
        """Align the keys, as the ids of a vertical job. Whether they overlap is not told."""
        table, ids = data if party.index == site else Transactions(), Ids()
        codes = np.zeros(64 * words_for(facts), np.int32)
        if party.index == FACTS:
            ids, codes[:facts] = await compute(200 * facts, _foreign_keys, data, site)
        elif table.ids is not None:
            ids = await compute(100 * len(table), Ids.of_column, table.ids)
        aligned = await align(party, ids)
        size = 64 * words_for(aligned.size + 1)
        route = await lay_route(party, FACTS, np.append(size - 1, aligned.slots)[codes], size)
        keys = Rows(size, 0, aligned.slots[: len(table)], np.zeros(size // 64, np.uint64))
        return cls(site, min_keys, table, keys, route)

    async def at_facts(self, party: Party, columns: Words) -> Words:
        """Up to 64 of this table's bit columns, over the facts: as XOR shares with their site."""
        by_slot = await compute(50 * columns.size, transposed, columns)
        narrow = by_slot.ravel().astype(ring(len(columns)))
        by_fact = await spread(party, self.route, narrow, (FACTS, self.site), XOR)
        return (await compute(50 * by_fact.size, transposed, by_fact[:, None]))[: len(columns)]

    async def keys_behind(self, party: Party, columns: Words) -> Words:
        """For shared columns over the fact rows, which slots have a row in each."""
        by_fact = await compute(50 * columns.size, transposed, columns)
        by_slot = await collect_any(party, self.route, by_fact)
        return (await compute(50 * by_slot.size, transposed, by_slot))[: len(columns)]

    async def item_totals(
        self, party: Party, weights: Shares, places: Indices, size: int
    ) -> Shares:
        """For each of `size` items, the sum of the shared weights of the slots that hold it.

        Any item may be frequent, as one key can stand behind many facts. So this takes no column
        for each: the dimension's site routes weights to its entries, and those to its items. The
        number of entries shows, rounded up to a power of two.
        """
        slots = np.repeat(self.keys.slots, np.diff(self.table.offsets))
        listed = (items := places[self.table.items]) >= 0
        room = (await publish(party, 1 << int(listed.sum()).bit_length(), int))[self.site]
        by_slot = await lay_route(party, self.site, _padded(slots[listed], room, 0), self.keys.size)
        by_item = await lay_route(party, self.site, _padded(items[listed], room, size), size + 1)
        at_entries = await spread(party, by_slot, weights, party.sites)
        return (await collect(party, by_item, at_entries))[:size]


def _foreign_keys(facts: Transactions, site: int) -> tuple[Ids, Indices]:
    """The distinct keys, and each row's number among them from 1, or 0 if it has none."""
    from ppdm_mpc.data.cells import Coded

    assert facts.keys is not None
    coded = Coded.of(facts.keys.to_series(site - 1))
    return Ids.of_column(coded.values[1:]), coded.codes


def _padded(values: Indices, size: int, filler: int) -> Indices:
    return np.append(values, np.full(size - len(values), filler)).astype(np.int32)
