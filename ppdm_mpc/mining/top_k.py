"""The k most frequent itemsets: the threshold is lowered in public steps until k pass.

A try opens names and pass bits, no count, and stops at the level where k have passed. Thresholds
halve until one is low enough, and then close in to within a tenth. The job runs at that one, and
the coordinator keeps the top k, with ties.
"""

import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from math import isqrt

import numpy as np

from ppdm_mpc.arrays import Flags
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.job import Job
from ppdm_mpc.mining.anchored import Ranking
from ppdm_mpc.mining.candidates import Frontier
from ppdm_mpc.mining.constraints import Constraints
from ppdm_mpc.mining.counter import Counter, ThresholdRule
from ppdm_mpc.mining.frequent import judge_for
from ppdm_mpc.mining.levels import Verdict, levelwise
from ppdm_mpc.mining.outcome import Outcome, layers_of, spell_out
from ppdm_mpc.protocols.party import Party


async def find_threshold(
    party: Party,
    job: Job,
    open_counter: Callable[[Party, ThresholdRule], Awaitable[Counter]],
    exact_case: bool,
    floor: int,
) -> tuple[Counter, int]:
    """A threshold at which k itemsets pass, or else the lowest allowed, and a counter for it."""
    party = party.step("top")

    async def enough(threshold: int) -> bool:
        trial = replace(job, min_count=threshold, min_support=None, release="patterns")
        asked = Constraints.of(
            trial, counter.names, counter.owners, counter.transactions, exact_case
        )
        ranking = Ranking.of(asked, job.sequences)
        return await _count_results(party, trial, counter, ranking) >= (job.top_k or 0)

    def halved(rows: int) -> int:
        return max(min(high, rows) // 2, floor, job.threshold(rows))

    high = sys.maxsize  # the lowest threshold known to be too high
    counter = await open_counter(party, halved)
    high = counter.transactions + 1
    while not await enough(counter.threshold):
        if counter.threshold <= max(floor, job.threshold(counter.transactions)):
            return counter, counter.threshold
        high = counter.threshold
        counter = await open_counter(party, halved)
    low = counter.threshold
    while high > low + 1 and 10 * high > 11 * low:
        middle = max(isqrt(low * high), low + 1)
        low, high = (middle, high) if await enough(middle) else (low, middle)
    return counter, low


def keep_top(outcome: Outcome, k: int) -> Outcome:
    """Drop every itemset and name under the k-th count. Subsets of those kept count no less."""
    counts = [layer.numbers["count"][layer.reported] for layer in outcome.layers]
    best = np.sort(np.concatenate([np.zeros(0, np.int64), *counts]))[::-1]
    least = int(best[k - 1]) if len(best) >= k else outcome.min_count
    tree = list(zip(spell_out(outcome.layers), outcome.layers, strict=True))
    keep = [layer.numbers["count"] >= least for _, layer in tree]
    used = tree[0][1].tail[keep[0]] if tree else np.zeros(0, np.int32)
    layers = layers_of(
        [
            (
                np.searchsorted(used, items[kept]),
                on.reported[kept],
                {"count": on.numbers["count"][kept]},
            )
            for (items, on), kept in zip(tree, keep, strict=True)
        ]
    )
    owners = outcome.owners and [outcome.owners[item] for item in used]
    names = [outcome.names[item] for item in used]
    return replace(outcome, names=names, owners=owners, layers=layers, min_count=least)


async def _count_results(party: Party, job: Job, counter: Counter, ranking: Ranking) -> int:
    """How many itemsets pass, up to the end of the level that makes it k."""
    judge, results = judge_for(job, counter, ranking), 0

    async def tally(party: Party, batch: Batch) -> Verdict:
        nonlocal results
        verdict = await judge(party, batch)
        results += int((verdict.passed if verdict.reported is None else verdict.reported).sum())
        return verdict

    await levelwise(party, _Until(ranking, lambda: results >= (job.top_k or 0)), tally, job, {})
    return results


@dataclass(frozen=True)
class _Until:
    search: Frontier
    done: Callable[[], bool]

    def batches(self) -> Iterator[Batch]:
        return iter(()) if self.done() else self.search.batches()

    def grow(self, survivors: Batch, extended: Flags) -> "_Until":
        return _Until(self.search.grow(survivors, extended), self.done)
