"""The one pipeline: agree on the data, agree on items and rows, search level by level.

Each kind of job imports its own parts as it starts, so that the others do not pay to load them.
"""

from dataclasses import replace

from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.constraints import Constraints, lowest_threshold
from ppdm_mpc.mining.counter import Counter, ThresholdRule
from ppdm_mpc.mining.frequent import mine_frequent
from ppdm_mpc.mining.levels import Journal
from ppdm_mpc.mining.negative import with_negative_counts
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.mining.top_k import find_threshold, keep_top
from ppdm_mpc.pipeline.agreement import agree_on_data
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.horizontal import horizontal_counter
from ppdm_mpc.pipeline.narrowing import narrow
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.public import publish


async def run_job(party: Party, job: Job, holding: Holding, journal: Journal) -> Outcome | None:
    """Play one party's part. Only the coordinator is left with the outcome."""
    if job.protocol != "masking":
        from ppdm_mpc.protocols import dealer_free

        party.gates = await dealer_free.set_up(party)
    data = await agree_on_data(party, job, holding)
    job, data = await compute(data.entries, narrow, job, data, party.name_of(party.index))
    outcome = await _mine(party, job, data, holding, journal)
    return outcome if party.is_coordinator else None


async def _mine(
    party: Party, job: Job, data: Transactions, holding: Holding, journal: Journal
) -> Outcome:
    if job.release == "noisy":
        from ppdm_mpc.privacy.release import mine_noisy

        data = await compute(data.entries, data.whole)
        return await mine_noisy(party, job, data, holding.spend, holding.tell_operator)
    if job.min_utility:
        from ppdm_mpc.pipeline.utility import mine_utility

        return await mine_utility(party, job, data, holding, journal)
    return await _mine_itemsets(party, job, data, holding, journal)


async def _mine_itemsets(
    party: Party, job: Job, data: Transactions, holding: Holding, journal: Journal
) -> Outcome:
    async def open_counter(party: Party, rule: ThresholdRule) -> Counter:
        return await _counter(party, job, data, holding.checked(rule), holding.min_keys)

    floor = 1
    if job.top_k or job.negative:
        floor = max(await publish(party, max(holding.min_count, holding.min_keys), int))
    if job.top_k:
        counter, threshold = await find_threshold(party, job, open_counter, data.exact_case, floor)
        job = replace(job, min_count=threshold, min_support=None)
    else:
        counter = await open_counter(party, lambda rows: lowest_threshold(job, rows))
    constraints = Constraints.of(
        job, counter.names, counter.owners, counter.transactions, data.exact_case
    )
    outcome = await mine_frequent(party, job, counter, constraints, journal)
    if job.negative:
        outcome = await with_negative_counts(party, job, counter, constraints, outcome, floor)
    return keep_top(outcome, job.top_k) if job.top_k and party.is_coordinator else outcome


async def _counter(
    party: Party, job: Job, data: Transactions, threshold_for: ThresholdRule, min_keys: int
) -> Counter:
    if job.partition == "vertical":
        from ppdm_mpc.vertical.counter import vertical_counter

        return await vertical_counter(party, job, data, threshold_for)
    if job.partition == "star":
        from ppdm_mpc.vertical.star import star_counter

        return await star_counter(party, job, data, threshold_for, min_keys)
    return await horizontal_counter(party, job, data, threshold_for)
