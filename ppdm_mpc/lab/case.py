"""The sites' data and a job, and what only someone who holds all of it can know."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.cluster.keywords import split_options
from ppdm_mpc.consortium.combinations import check_combination
from ppdm_mpc.data.handover import is_named
from ppdm_mpc.data.read import read
from ppdm_mpc.data.table import Table
from ppdm_mpc.data.transactions import Transactions, name_key
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.network import ModelledNetwork, party_name
from ppdm_mpc.lab.seats import run_with_given_keys
from ppdm_mpc.mining.outcome import Outcome, spell_out
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.options import flag
from ppdm_mpc.pipeline.agreement import agree_on_data
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.narrowing import narrow
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.ragged import offsets_of, row_of_entry
from ppdm_mpc.vertical.items import told_apart

MOST_SITES = 1000

# The options of a search for all frequent itemsets, which every protocol can do.
_PLAIN = (
    *("dataset", "partition", "protocol", "release", "min_support", "min_count", "max_length"),
    *("min_confidence", "target", "exclude", "catalogue", "epsilon", "delta"),
    *("key_bits", "link_speed", "max_itemsets"),
)

Itemsets = dict[tuple[int, ...], int | None]  # with their counts, where those are known


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    tables: Sequence[Table]
    job: Job
    hosts: frozenset[int] = frozenset()

    @classmethod
    def of(
        cls, sources: Iterable[Any], *, coordinator_at: int | None = None, **options: Any
    ) -> "Case":
        """The arguments are those of `LocalCluster` and its `mine`."""
        job, dataset = split_options(options)
        check_combination(job, dataset)
        sources = [sources] if is_named(sources) else list(sources)
        if not 2 <= len(sources) <= MOST_SITES:
            raise InputError(
                f"Give a source for each of 2 to {MOST_SITES:,} sites, not {len(sources)}. "
                "`ppdm split` deals one file into several."
            )
        if coordinator_at is not None and coordinator_at not in range(len(sources)):
            raise InputError(f"--coordinator-at is a site's index, from 0 to {len(sources) - 1}.")
        tables = [read(source, dataset, partition=job.partition) for source in sources]
        return cls(tables, job, frozenset(() if coordinator_at is None else [coordinator_at]))

    @property
    def beyond_plain(self) -> str:
        """An option that asks for something other than all frequent itemsets, or nothing."""
        used = (f.name for f in fields(Job) if getattr(self.job, f.name) != f.default)
        return next((flag(name) for name in used if name not in _PLAIN), "")

    def holdings(self) -> list[Holding]:
        """Each party's, read already. Vertical ones are new, or ppdm would reuse its alignment."""
        tables, partition = self.tables, self.job.partition
        if partition == "horizontal":
            self._own  # noqa: B018 (the tables keep what it builds)
        else:
            tables = [Table(table.content, table.dataset, partition, []) for table in tables]
            self._agree(tables)
        return [*map(Holding, tables), Holding()]

    def site(self, index: int) -> Site:
        """A party's input to a published protocol, with nothing counted yet."""
        names, owners = self._items
        data = Transactions(names) if index == COORDINATOR else self._public[index]
        return Site(index, self.job, data, self.transactions, owners)

    @cached_property
    def transactions(self) -> int:
        return len(self.joined[0]) if self.is_vertical else sum(map(len, self._own))

    @property
    def is_vertical(self) -> bool:
        return self.job.partition == "vertical"

    @cached_property
    def ids(self) -> list[pl.Series]:
        return [data.ids for data in self._own if data.ids is not None]

    @cached_property
    def joined(self) -> list[Counts]:
        """Each site's rows of the inner join, in one order."""
        frames = [ids.to_frame("id").with_row_index(str(s)) for s, ids in enumerate(self.ids)]
        join = frames[0]
        for frame in frames[1:]:
            join = join.join(frame, on="id", maintain_order="left")
        if join.is_empty():
            raise InputError("No id is held by every site. Check --id at each of them.")
        return [join[str(site)].to_numpy().astype(np.int64) for site in range(len(frames))]

    @cached_property
    def pooled(self) -> Site:
        """One site that holds everything."""
        rows = [row_of_entry(d.offsets).astype(np.int64) for d in self._public]
        if not self.is_vertical:
            starts = np.cumsum([0, *map(len, self._public)])
            rows = [own + start for own, start in zip(rows, starts, strict=False)]
        items = np.concatenate([data.items for data in self._public])
        data = _from_entries(self._items[0], np.concatenate(rows), items, self.transactions)
        return Site(0, self.job, data, self.transactions)

    @cached_property
    def truth(self) -> Itemsets:
        pooled = self.pooled
        outcome = mine_plain(pooled.data, pooled.threshold, self.job.max_length)
        return self.itemsets_of(outcome)

    def items_of(self, outcome: Outcome) -> Indices:
        """The public number of each of an outcome's items, however it spells them."""
        places, key = self._places, name_key(self._own[0].exact_case)
        found = [places.get(key(name), -1) for name in outcome.names]
        # An outcome puts a site before a name only if that clashes with another frequent one.
        for item, owner in enumerate(outcome.owners or ()):
            found[item] = places.get(key(f"{owner}:{outcome.names[item]}"), found[item])
        return np.array(found, np.int32)

    def itemsets_of(self, outcome: Outcome) -> Itemsets:
        places, found = self.items_of(outcome), Itemsets()
        for layer, items in zip(outcome.layers, spell_out(outcome.layers), strict=True):
            rows = np.sort(places[items[layer.reported]], axis=1).tolist()
            counts = layer.numbers.get("count", np.full(len(items), None))[layer.reported]
            found.update(zip(map(tuple, rows), counts.tolist(), strict=True))
        return found

    def _agree(self, tables: Sequence[Table]) -> list[Transactions]:
        holdings, network = [*map(Holding, tables), Holding()], ModelledNetwork()

        async def agree(party: Party) -> Transactions:
            return await agree_on_data(party, self.job, holdings[party.index])

        return network.run(run_with_given_keys(agree, len(tables), frozenset(), network))[:-1]

    @cached_property
    def _own(self) -> list[Transactions]:
        agreed = enumerate(self._agree(self.tables))
        return [narrow(self.job, data, party_name(site))[1] for site, data in agreed]

    @cached_property
    def _names(self) -> list[list[str]]:
        """The public name of each site's items."""
        names = [list(data.names) for data in self._own]
        if not self.is_vertical:
            return names
        owners = [party_name(site) for site, own in enumerate(names) for _ in own]
        flat = iter(told_apart([n for own in names for n in own], owners, self._own[0].exact_case))
        return [[next(flat) for _ in own] for own in names]

    @cached_property
    def _items(self) -> tuple[list[str], Indices | None]:
        """The public items, which are all that occur and that the catalogue allows, and owners."""
        catalogue, owners = (
            narrow(self.job, self._own[0], party_name(0))[0].catalogue,
            dict[str, int](),
        )
        for site, (data, names) in enumerate(zip(self._own, self._names, strict=True)):
            listed = data.places_in(catalogue) >= 0 if catalogue else data.supports > 0
            owners |= {names[item]: site for item in np.flatnonzero(listed)}
        if catalogue and not self.is_vertical:
            owners = dict.fromkeys(map(name_key(self._own[0].exact_case), catalogue), 0)
        items = sorted(owners)
        return items, np.array([owners[n] for n in items], np.int32) if self.is_vertical else None

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._items[0])}

    @cached_property
    def _public(self) -> list[Transactions]:
        """Each site's rows in the public items; only those of the join, if it is vertical."""
        public = []
        for site, (data, names) in enumerate(zip(self._own, self._names, strict=True)):
            kept = self.joined[site] if self.is_vertical else np.arange(len(data))
            row_of = np.full(len(data), -1)
            row_of[kept] = np.arange(len(kept))
            rows = np.repeat(row_of, np.diff(data.offsets))
            items = np.array([self._places.get(name, -1) for name in names], np.int32)[data.items]
            both = (rows >= 0) & (items >= 0)
            public.append(_from_entries(self._items[0], rows[both], items[both], len(kept)))
        return public


def _from_entries(names: Sequence[str], rows: Array, items: Indices, size: int) -> Transactions:
    offsets = offsets_of(np.bincount(rows, minlength=size))
    return Transactions(names, offsets, items[rows.argsort(kind="stable")])
