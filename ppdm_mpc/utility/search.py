"""The search for valuable itemsets: the level-wise loop, with bounds in place of Apriori's rule.

Items are in the order of their names. An order by worth would prune more, and would publish a
ranking. Every party learns these bits, and no others:

1. Of each candidate: whether it is in `min_count` rows AND its local bound reaches `min_utility`.
   If not, its last item is dropped from under its prefix. Which test failed stays secret.
2. Of those that pass, and have a later sibling that does: whether the sub-tree bound reaches
   `min_utility`. Only then is it extended.
3. Of those that pass: whether the utility reaches `min_utility` AND the count is at most
   `max_count`. These are the result, and only their numbers are opened, to the coordinator.

At the job's last length there is nothing to extend, and all of a candidate's own tests are one bit.
Cost: two thresholds and a sum for each level.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.job import Job
from ppdm_mpc.mining.levels import Journal, Verdict, levelwise
from ppdm_mpc.mining.outcome import UNKNOWN, Layer
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.utility.families import Families, later_siblings
from ppdm_mpc.utility.index import COUNT, LOCAL, SUBTREE, UTILITY, UtilityIndex

# This party's own non-negative numbers, and the least that their sums must reach.
Condition = tuple[Counts, int]


@dataclass(frozen=True)
class Goal:
    min_utility: int  # in the units of the data
    min_count: int
    transactions: int

    @classmethod
    def of(cls, min_utility: Fraction, decimals: int, min_count: int, transactions: int) -> "Goal":
        return cls(ceil(min_utility * 10**decimals), min_count, transactions)

    def reached_by(self, worth: Counts, counts: Counts) -> list[Condition]:
        """Whatever has worth is in a row, so a least count of 1 needs no test."""
        return [(worth, self.min_utility), (counts, self.min_count)][: 1 + (self.min_count > 1)]


@dataclass(frozen=True)
class Pooling:
    """How the parties' numbers are put together."""

    meet: Callable[[Party, Sequence[Condition]], Awaitable[Flags]]  # opens the conditions' AND
    total: Callable[[Party, Counts], Awaitable[Counts]]  # opens the sums to the coordinator


async def search(
    party: Party, job: Job, goal: Goal, index: UtilityIndex, pooling: Pooling, journal: Journal
) -> list[Layer]:
    """The tree of the result, with no node but those that lead to a reported itemset."""

    def rare(counts: Counts) -> list[Condition]:
        """In at most so many rows is absent from at least the rest."""
        absent = goal.transactions - (job.max_count or goal.transactions)
        return [(index.rows - counts, absent)] if absent > 0 else []

    async def judge(party: Party, batch: Batch) -> Verdict:
        measures = await compute(index.cost(batch), index.measure, batch)
        if batch.length == job.max_length:
            wanted = goal.reached_by(measures[UTILITY], measures[COUNT]) + rare(measures[COUNT])
            passed = await pooling.meet(party, wanted)
            measures = measures[:, np.flatnonzero(passed)]
            reported = extended = np.ones(measures.shape[1], np.bool_)
        else:
            passed = await pooling.meet(party, goal.reached_by(measures[LOCAL], measures[COUNT]))
            kept = np.flatnonzero(passed)
            measures, extended = measures[:, kept], later_siblings(batch.parent[kept]) > 0
            valuable = [(measures[UTILITY], goal.min_utility), *rare(measures[COUNT])]
            promising = [(measures[SUBTREE, extended], goal.min_utility)]
            reported, deeper = await party.pipeline(pooling.meet, [valuable, promising], 2)
            extended[np.flatnonzero(extended)] = deeper
        if job.release == "patterns":
            return Verdict(passed, reported=reported, extended=extended)
        numbers = np.full((2, len(reported)), UNKNOWN)
        numbers[:, reported] = await pooling.total(party, measures[[COUNT, UTILITY]][:, reported])
        opened = {"count": numbers[0], "utility": numbers[1]}
        return Verdict(passed, opened, reported, extended=extended)

    levels = await levelwise(party, Families.of_items(index.size), judge, job, journal)
    return _pruned([level.layer for level in levels]) if party.is_coordinator else []


def _pruned(layers: Sequence[Layer]) -> list[Layer]:
    kept: list[Array] = []
    for depth in reversed(range(len(layers))):
        needed = layers[depth].reported.copy()
        if kept:
            needed[layers[depth + 1].parent[kept[0]]] = True
        kept.insert(0, np.flatnonzero(needed))
    return [
        Layer(
            np.searchsorted(above, layer.parent[nodes]).astype(np.int32),
            layer.tail[nodes],
            layer.reported[nodes],
            {name: values[nodes] for name, values in layer.numbers.items()},
        )
        for layer, nodes, above in zip(layers, kept, [np.array([0]), *kept], strict=False)
        if len(nodes)
    ]
