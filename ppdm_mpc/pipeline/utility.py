"""Utility jobs: horizontal sites add up worth as well as rows.

An item is named only if the rows that hold it are enough, and are worth the threshold together.
`utility.search` says what is opened after that. The sites' minimum count is part of every test, or
one valuable basket would spell itself out.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.levels import Journal
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.horizontal import agree_on_items, count_rows
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.public import publish
from ppdm_mpc.protocols.secure_sum import secure_sum
from ppdm_mpc.protocols.threshold import counts_at_least
from ppdm_mpc.utility.index import UtilityIndex, worth_of_rows_with
from ppdm_mpc.utility.search import Condition, Goal, Pooling, search


async def mine_utility(
    party: Party, job: Job, data: Transactions, holding: Holding, journal: Journal
) -> Outcome:
    party = party.step("utility")
    floor = max(await publish(party, holding.min_count, int))
    transactions = await count_rows(party, data)
    min_count = max(floor, job.threshold(transactions))
    _check_rarity(job, min_count, floor)
    holding.check_threshold(min_count)
    goal = Goal.of(job.min_utility or Fraction(1), data.decimals, min_count, transactions)
    bounds = await compute(5 * len(data.items), worth_of_rows_with, data)
    hopeful = _stacked(goal.reached_by(bounds, data.supports))
    names = await agree_on_items(party, job, data, *hopeful, transactions)
    places = data.places_in(names)
    index = await compute(20 * len(data.items), UtilityIndex, data, places, len(names))
    layers = await search(party, job, goal, index, Pooling(_meet, _total), journal)
    notes = [f"Itemsets in fewer than {floor:,} rows are left out: that is the sites' minimum."]
    notes *= floor > job.threshold(transactions)
    return Outcome(
        names, transactions, layers, min_count=min_count, decimals=data.decimals, notes=notes
    )


def _check_rarity(job: Job, min_count: int, floor: int) -> None:
    if job.max_count and job.max_count < min_count:
        whose = "the sites allow" if min_count == floor else "the job asks for"
        raise InputError(
            f"--max-count {job.max_count} leaves nothing, since {whose} no itemset in fewer than "
            f"{min_count:,} rows. Give --max-count {min_count} or more."
        )


async def _meet(party: Party, conditions: Sequence[Condition]) -> Flags:
    values, bounds = _stacked(conditions)
    return await counts_at_least(party, values, bounds) if values.size else np.zeros(0, np.bool_)


async def _total(party: Party, values: Counts) -> Counts:
    return (await secure_sum(party, values.astype(np.uint64))).astype(np.int64)


def _stacked(conditions: Sequence[Condition]) -> tuple[Counts, Array]:
    values, bounds = zip(*conditions, strict=True)
    return np.stack(values), np.array(bounds)[:, None]
