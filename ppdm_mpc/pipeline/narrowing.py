"""A site's rows as the job sees them: with the taxonomy's groups, and without unwanted items."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ppdm_mpc.arrays import Counts, Indices
from ppdm_mpc.data.transactions import Transactions, name_key
from ppdm_mpc.job import Job
from ppdm_mpc.kernel import kernel
from ppdm_mpc.mining.taxonomy import ancestors
from ppdm_mpc.ragged import offsets_of


def narrow(job: Job, data: Transactions, site: str) -> tuple[Job, Transactions]:
    """The job with its catalogue adjusted likewise, and the rows."""
    catalogue, key = job.catalogue, name_key(data.exact_case)
    if job.taxonomy:
        above = ancestors(job.taxonomy, key)
        data = data.changed(partial(_with_groups, above))
        catalogue += tuple(group for name in catalogue for group in above.get(key(name), ()))

    def keys(names: Sequence[str]) -> set[str]:
        """A vertical job may call an item by its site, as its result does."""
        own = f"{site}:" if job.partition != "horizontal" else ""
        return {key(name.removeprefix(own)) for name in names}

    excluded = keys(job.exclude)
    sides = keys(job.antecedent + job.consequent) if job.antecedent and job.consequent else None

    def kept(name: str) -> bool:
        return name not in excluded and (sides is None or name in sides)

    if excluded or sides:
        data = data.changed(partial(_only, kept))
    # An empty catalogue would mean "any item", and the rows no longer hold the unwanted ones.
    return replace(job, catalogue=_remaining(job, catalogue, key) or catalogue), data


def _remaining(job: Job, catalogue: Sequence[str], key: Callable[[str], str]) -> tuple[str, ...]:
    """The names that some site may keep. Noisy counts go by place, so all parties need one list."""
    excluded, sides = set(map(key, job.exclude)), set(map(key, job.antecedent + job.consequent))
    if job.partition != "horizontal":
        sides |= {name.partition(":")[2] for name in sides}
    both = job.antecedent and job.consequent
    return tuple(n for n in catalogue if key(n) not in excluded and (not both or key(n) in sides))


def _only(kept: Callable[[str], bool], data: Transactions) -> Transactions:
    entries = np.array([kept(name) for name in data.names], np.bool_)[data.items]
    return replace(
        data,
        offsets=offsets_of(entries)[data.offsets],
        items=data.items[entries],
        utilities=None if data.utilities is None else data.utilities[entries],
    )


def _with_groups(above: dict[str, list[str]], data: Transactions) -> Transactions:
    key = name_key(data.exact_case)
    place = {name: item for item, name in enumerate(data.names)}
    spelled, lineages = {}, []
    for item, name in enumerate(data.names):
        lineages.append([item])
        for group in above.get(name, ()):
            lineages[-1].append(place.setdefault(key(group), len(place)))
            spelled[place[key(group)]] = group
    starts = np.cumsum([0, *map(len, lineages)])
    flat = np.array([item for lineage in lineages for item in lineage], np.int32)
    offsets, items = _expand(data.offsets, data.items, starts, flat, len(place))
    data = replace(data, names=tuple(place), offsets=offsets, items=items, utilities=None)
    groups = {item: {group: int(data.supports[item])} for item, group in spelled.items()}
    return replace(data, spellings={**data.spellings, **groups})


@kernel
def _expand(
    offsets: Counts, items: Indices, starts: Counts, lineages: Indices, size: int
) -> tuple[Counts, Indices]:
    """Replace each item by its lineage, with each group once in a row."""
    room = 0
    for item in items:
        room += starts[item + 1] - starts[item]
    ends, grown, last_row = np.zeros_like(offsets), np.empty(room, np.int32), np.full(size, -1)
    for row in range(len(offsets) - 1):
        end = ends[row]
        for item in items[offsets[row] : offsets[row + 1]]:
            for member in lineages[starts[item] : starts[item + 1]]:
                if last_row[member] != row:
                    grown[end], last_row[member] = member, row
                    end += 1
        ends[row + 1] = end
    return ends, grown[: ends[-1]]
