"""The search for valuable itemsets: the level-wise loop, with bounds in place of Apriori's rule.

Items are in the order of their names. An order by worth would prune more, and would publish a
ranking. Every party learns these bits, and no others:

1. Of each candidate: whether it is in `min_count` rows AND its local bound reaches `min_utility`.
   If not, its last item is dropped from under its prefix. Which test failed stays secret.
2. Of those that pass, and are not the last of their family: whether the sub-tree bound reaches
   `min_utility`. Only then is it extended.
3. Of those that pass: whether the utility reaches `min_utility` AND the count is at most
   `max_count`. These are the result, and only their numbers are opened, to the coordinator.

At the job's last length there is nothing to extend, and all of a candidate's own tests are one bit.
Cost: for each level a threshold, or two if it is large, and a sum.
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
from ppdm_mpc.utility.families import Families, last_of_families
from ppdm_mpc.utility.index import COUNT, LOCAL, SUBTREE, UTILITY, UtilityIndex

# This party's own non-negative numbers, and the least that their sums must reach.
Condition = tuple[Counts, int]

_AT_ONCE = 1 << 15  # candidates for which needless comparisons cost less than more rounds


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

    async def reaching(party: Party, measures: Counts, kinds: list[int]) -> Flags:
        """A row of bits for each kind of worth, all from one threshold."""
        counts = measures[[COUNT] * len(kinds)]
        conditions = goal.reached_by(measures[kinds].ravel(), counts.ravel())
        absent = goal.transactions - (job.max_count or goal.transactions)
        if absent > 0 and UTILITY in kinds:
            # In at most so many rows is absent from at least the rest. A bound need not be rare.
            tested = counts * np.equal(kinds, UTILITY)[:, None]
            conditions.append((index.rows - tested.ravel(), absent))
        return (await pooling.meet(party, conditions)).reshape(counts.shape)

    async def judge(party: Party, batch: Batch) -> Verdict:
        measures = await compute(index.cost(batch), index.measure, batch)
        measures[SUBTREE, last_of_families(batch.parent)] = 0
        if batch.length == job.max_length:
            (passed,) = await reaching(party, measures, [UTILITY])
            reported = extended = passed[passed]
        elif len(batch) <= _AT_ONCE:
            # The other two bits imply the first, so they are 0 wherever it is, and say no more.
            passed, *bits = await reaching(party, measures, [LOCAL, UTILITY, SUBTREE])
            reported, extended = (flags[passed] for flags in bits)
        else:
            (passed,) = await reaching(party, measures, [LOCAL])
            hopeful = measures[:, np.flatnonzero(passed)]
            reported, extended = await reaching(party, hopeful, [UTILITY, SUBTREE])
        if job.release == "patterns":
            return Verdict(passed, reported=reported, extended=extended)
        numbers = np.full((2, len(reported)), UNKNOWN)
        results = measures[:, np.flatnonzero(passed)[reported]]
        numbers[:, reported] = await pooling.total(party, results[[COUNT, UTILITY]])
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
