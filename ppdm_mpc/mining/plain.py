"""Mining rows that one party holds, with the same candidates and kernels and no protocol."""

import numpy as np

from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.index import RowIndex
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.candidates import Singles
from ppdm_mpc.mining.levels import Verdict, levelwise
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.party import Party


def mine_plain(
    data: Transactions,
    min_count: int,
    max_length: int | None = None,
    max_itemsets: int = Job.max_itemsets,
) -> Outcome:
    """The outcome's names are as in `data.names`, so in lower case unless `data.exact_case`."""
    names = sorted(data.names[item] for item in np.flatnonzero(data.supports >= min_count).tolist())
    index = RowIndex(data, data.places_in(names), len(names))

    async def judge(_party: Party, batch: Batch) -> Verdict:
        counts = index.count(batch)
        passed = counts >= min_count
        return Verdict(passed, {"count": counts[passed].astype(np.int64)})

    job = Job(min_count=min_count, max_length=max_length, max_itemsets=max_itemsets)
    (levels,) = run_in_memory(lambda p: levelwise(p, Singles(len(names)), judge, job, {}), sites=0)
    return Outcome(names, len(data), [level.layer for level in levels], min_count=min_count)
