"""An exact job on any counter: the frequent itemsets, then their counts or their rules."""

from dataclasses import replace

import numpy as np

from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.job import Job
from ppdm_mpc.mining.candidates import Singles
from ppdm_mpc.mining.confidence import confident_rules
from ppdm_mpc.mining.counter import Counter
from ppdm_mpc.mining.levels import Journal, Judge, Verdict, levelwise
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.protocols.party import Party


async def mine_frequent(party: Party, job: Job, counter: Counter, journal: Journal) -> Outcome:
    judge = judge_by_count(job, counter, counter.threshold)
    levels = await levelwise(party, Singles(len(counter.names)), judge, job, journal)
    outcome = Outcome(
        counter.names,
        counter.transactions,
        [level.layer for level in levels],
        min_count=counter.threshold,
        owners=counter.owners,
        notes=counter.notes,
    )
    if job.release == "patterns" and job.min_confidence:
        return replace(outcome, rules=await confident_rules(party, job, counter, levels))
    return outcome


def judge_by_count(job: Job, counter: Counter, threshold: int) -> Judge:
    async def judge(party: Party, batch: Batch) -> Verdict:
        shares = await counter.shares(party, batch)
        passed = await counter.reaching(party, shares, threshold)
        shares = shares[np.flatnonzero(passed)]
        if job.release == "patterns":
            return Verdict(passed, shares=shares)
        return Verdict(passed, {"count": (await counter.open(party, shares)).astype(np.int64)})

    return judge
