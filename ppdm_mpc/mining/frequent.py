"""An exact job on any counter: the frequent itemsets, then their counts or their rules."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices, Shares
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.job import Job
from ppdm_mpc.mining.anchored import Ranking
from ppdm_mpc.mining.confidence import confident_rules
from ppdm_mpc.mining.constraints import Constraints
from ppdm_mpc.mining.counter import Counter
from ppdm_mpc.mining.levels import Journal, Judge, Level, Verdict, levelwise
from ppdm_mpc.mining.loose import distinct, shares_of
from ppdm_mpc.mining.outcome import Layer, Outcome, layers_of, locate, spell_out
from ppdm_mpc.protocols.party import Party


async def mine_frequent(
    party: Party, job: Job, counter: Counter, constraints: Constraints, journal: Journal
) -> Outcome:
    ranking = Ranking.of(constraints, job.sequences)
    levels = await levelwise(party, ranking, judge_for(job, counter, ranking), job, journal)
    layers, shares = [level.layer for level in levels], [level.shares for level in levels]
    if not ranking.is_plain:
        layers = await _with_subsets(party, job, counter, levels, ranking.items)
        shares = [None] * len(layers)
    outcome = Outcome(
        counter.names,
        counter.transactions,
        layers,
        min_count=job.threshold(counter.transactions),
        owners=counter.owners,
        notes=counter.notes,
    )
    if job.release == "patterns" and job.min_confidence:
        for depth in (depth for depth, known in enumerate(shares) if known is None):
            shares[depth] = await shares_of(party, counter, spell_out(layers[: depth + 1])[-1])
        known = [part for part in shares if part is not None]
        rules = await confident_rules(party, job, counter, constraints, layers, known)
        return replace(outcome, rules=rules)
    return outcome


def judge_by_count(job: Job, counter: Counter, threshold: int) -> Judge:
    async def judge(party: Party, batch: Batch) -> Verdict:
        shares = await counter.shares(party, batch)
        if batch.length == 1 and threshold == counter.threshold and not job.catalogue:
            passed = np.ones(len(batch), np.bool_)  # they were named because they pass
        else:
            passed = await counter.reaching(party, shares, threshold)
        shares = shares[np.flatnonzero(passed)]
        kept = shares if job.release == "patterns" else None
        return Verdict(passed, await _released(party, job, counter, shares), shares=kept)

    return judge


def judge_for(job: Job, counter: Counter, ranking: Ranking) -> Judge:
    """The judge of candidates that are written in ranks."""
    thresholds, wanted = ranking.constraints.thresholds, ranking.constraints.wanted
    lowest = int(thresholds.min(initial=counter.transactions + 1))
    if ranking.is_plain:
        return judge_by_count(job, counter, lowest)

    async def judge(party: Party, batch: Batch) -> Verdict:
        items = ranking.items[batch.items()]
        shares = await shares_of(party, counter, items)
        passed = frequent = await counter.reaching(party, shares, thresholds[items[:, 0]])
        if batch.length == 1 and thresholds.max() > lowest:
            passed = await counter.reaching(party, shares, lowest)  # it may join a rarer item
        reported = (frequent & wanted[items].any(axis=1))[passed]
        numbers = await _released(party, job, counter, shares[passed] * reported)
        return Verdict(passed, numbers, reported)

    return judge


async def _released(party: Party, job: Job, counter: Counter, shares: Shares) -> dict[str, Array]:
    if job.release == "patterns":
        return {}
    return {"count": (await counter.open(party, shares)).astype(np.int64)}


async def _with_subsets(
    party: Party, job: Job, counter: Counter, levels: Sequence[Level], items: Indices
) -> list[Layer]:
    """The reported itemsets and all their subsets, whose counts a rule's measures need."""
    groups: list[tuple[Indices, Flags, dict[str, Array]]] = []
    for level in levels:
        itemsets = np.sort(items[level.itemsets[level.reported].items()], axis=1)
        numbers = {name: values[level.reported] for name, values in level.numbers.items()}
        groups.append((itemsets, np.ones(len(itemsets), np.bool_), numbers))
    longer = np.zeros((0, len(levels) + 1), np.int32)
    for reported, flags, _ in groups[::-1]:
        without_one = [np.delete(longer, j, axis=1) for j in range(longer.shape[1])]
        subsets, _ = distinct(np.concatenate(without_one))
        missing = subsets[locate(layers_of([(reported, flags, {})]), subsets) < 0]
        numbers = {}
        if job.release != "patterns":
            numbers = await _released(party, job, counter, await shares_of(party, counter, missing))
        groups.append((missing, np.zeros(len(missing), np.bool_), numbers))
        longer = np.concatenate([reported, missing])
    return layers_of(groups)
