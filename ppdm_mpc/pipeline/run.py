"""The one pipeline: agree on the data, agree on items and rows, search level by level."""

from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.counter import Counter, ThresholdRule
from ppdm_mpc.mining.frequent import mine_frequent
from ppdm_mpc.mining.levels import Journal
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.pipeline.agreement import agree_on_data
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.horizontal import horizontal_counter
from ppdm_mpc.protocols.party import Party


async def run_job(party: Party, job: Job, holding: Holding, journal: Journal) -> Outcome | None:
    """Play one party's part. Only the coordinator is left with the outcome."""
    data = await agree_on_data(party, job, holding)
    outcome = await _mine(party, job, data, holding, journal)
    return outcome if party.is_coordinator else None


async def _mine(
    party: Party, job: Job, data: Transactions, holding: Holding, journal: Journal
) -> Outcome:
    def threshold_for(transactions: int) -> int:
        holding.check_threshold(job.threshold(transactions))
        return job.threshold(transactions)

    counter = await _counter(party, job, data, threshold_for)
    return await mine_frequent(party, job, counter, journal)


async def _counter(
    party: Party, job: Job, data: Transactions, threshold_for: ThresholdRule
) -> Counter:
    return await horizontal_counter(party, job, data, threshold_for)
