"""Valuable itemsets of rows that one party holds, by the same search and no protocol."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ppdm_mpc.arrays import Counts, Flags
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import Outcome, layers_of, spell_out
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.utility.index import UtilityIndex, worth_of_rows_with
from ppdm_mpc.utility.search import Condition, Goal, Pooling, search


def mine_plain_utility(data: Transactions, job: Job) -> Outcome:
    """Heeds the job's `min_utility`, least and most count, and length. Names are as in `data`."""
    min_count = job.threshold(len(data))
    goal = Goal.of(job.min_utility or Fraction(1), data.decimals, min_count, len(data))
    bounds = worth_of_rows_with(data)
    hopeful = np.flatnonzero((bounds >= goal.min_utility) & (data.supports >= min_count))
    # There is nobody to keep the ranking from, and rising bounds prune best.
    order = [data.names[item] for item in hopeful[np.argsort(bounds[hopeful], kind="stable")]]
    index, pooling = UtilityIndex(data, data.places_in(order), len(order)), Pooling(_meet, _total)
    (layers,) = run_in_memory(lambda party: search(party, job, goal, index, pooling, {}), sites=0)
    names = sorted(order)
    ranks = np.argsort(sorted(range(len(order)), key=order.__getitem__)).astype(np.int32)
    groups = [
        (
            np.sort(ranks[items[layer.reported]]),
            layer.reported[layer.reported],
            {name: values[layer.reported] for name, values in layer.numbers.items()},
        )
        for items, layer in zip(spell_out(layers), layers, strict=True)
    ]
    return Outcome(names, len(data), layers_of(groups), min_count=min_count, decimals=data.decimals)


async def _meet(_party: Party, conditions: Sequence[Condition]) -> Flags:
    met: Flags = np.logical_and.reduce([values >= least for values, least in conditions])
    return met


async def _total(_party: Party, values: Counts) -> Counts:
    return values
