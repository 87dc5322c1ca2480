"""Horizontal jobs: sites agree on the items, and each site's share is its own count."""

import asyncio
from collections.abc import Awaitable, Callable

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Shares
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.index import RowIndex
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.counter import Counter, ThresholdRule
from ppdm_mpc.parts.index import PartedIndex
from ppdm_mpc.pipeline.name_match import name_notes
from ppdm_mpc.pipeline.spelling import usual_spelling
from ppdm_mpc.protocols.party import Party, Progress, compute
from ppdm_mpc.protocols.secure_sum import open_sum
from ppdm_mpc.protocols.set_union import set_union
from ppdm_mpc.sequences.index import SequenceIndex


async def horizontal_counter(
    party: Party, job: Job, data: Transactions, threshold_for: ThresholdRule
) -> Counter:
    party = party.step("horizontal")
    transactions = await count_rows(party, data)
    threshold = threshold_for(transactions)
    names = await agree_on_items(party, job, data, data.supports, threshold, transactions)
    # On rows that a job has narrowed, the note could be aimed at one infrequent item.
    chosen = job.catalogue or job.exclude or (job.antecedent and job.consequent)
    notes = [] if chosen else await name_notes(party, data, names, threshold)
    count = await _counting(SequenceIndex if job.sequences else RowIndex, data, names)
    return Counter(names, transactions, threshold, lambda _party, batch: count(batch), notes=notes)


async def _counting(
    layout: type[RowIndex | SequenceIndex], data: Transactions, names: list[str]
) -> Callable[[Batch], Awaitable[Shares]]:
    if data.parts is None:
        places, cost = data.places_in(names), 20 * data.entries
        index: RowIndex | SequenceIndex = await compute(cost, layout, data, places, len(names))
        return lambda batch: compute(index.cost(batch), index.count, batch)
    parted, turn = PartedIndex(layout, data, data.parts, names), asyncio.Lock()

    async def count(batch: Batch) -> Shares:
        async with turn:  # each pass holds some parts in memory, and keeps all cores busy
            return await asyncio.to_thread(parted.count, batch)

    return count


async def count_rows(party: Party, data: Transactions) -> int:
    return int((await open_sum(party, np.array([len(data)], np.uint64)))[0])


async def agree_on_items(
    party: Party,
    job: Job,
    data: Transactions,
    counts: Counts,
    threshold: int | Array,
    transactions: int,
) -> list[str]:
    """The job's catalogue, or else the names whose `counts` reach the threshold over all sites."""
    party = party.step("items")
    party.seat.report(Progress("items"))
    if job.catalogue:
        names = data.distinct(job.catalogue)
    else:
        names = await set_union(party, data.names, counts, threshold)
        if not data.exact_case:
            names = sorted(await usual_spelling(party, names, data, transactions))
    party.seat.report(Progress("items", found=len(names)))
    return names
