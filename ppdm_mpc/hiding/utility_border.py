"""Border for utilities: the changes that use up least of the other valuable itemsets' slack.

Removing an entry takes a row's whole utility from every itemset with that item, and trimming its
quantity takes the same sum from each. Both are priced for each unit that the target loses.
"""

from math import ceil

import numpy as np

from ppdm_mpc.arrays import Counts
from ppdm_mpc.hiding.bystanders import MOST_VICTIMS, Bystanders, in_tree, nodes_of
from ppdm_mpc.hiding.sensitive import Target
from ppdm_mpc.hiding.worth import WorthIndex
from ppdm_mpc.job import Job
from ppdm_mpc.mining.patterns import Patterns

_CELLS_AT_ONCE = 1 << 23
_ROWS_AT_ONCE = 1 << 13
_CHANGE = 1e-6  # what a change costs that endangers nothing
_STRIDE = 4  # costs are worked out again when this part of what is owed has been taken


def utility_border(index: WorthIndex, patterns: Patterns, job: Job) -> None:
    least = ceil((job.min_utility or 0) * 10**index.data.decimals)
    slack = np.where(patterns.reported, patterns.number("utility"), 0) - least
    mined = in_tree(index.targets, index.data.places_in(patterns.outcome.names))
    slack[nodes_of(patterns, [target.items for target in mined])] = -1
    others = Bystanders(index, patterns, slack)
    for target in index.exposed():
        for rows, to_come in others.parts(index.rows(target.items), _CELLS_AT_ONCE, _ROWS_AT_ONCE):
            _take(index, others, target, rows, -(-index.excess(target) // to_come))


def _take(index: WorthIndex, others: Bystanders, target: Target, rows: Counts, owed: int) -> None:
    """Lower the target's utility by `owed`, with at most one change in each of these rows."""
    victims = target.items[:MOST_VICTIMS]
    entries = index.entries(victims, rows)
    worth, step = index.worth[entries], index.step[entries]
    own = index.worth[index.entries(target.items, rows)].sum(axis=0)
    nodes, masks, theirs = others.worth_in(rows, victims, index.worth)
    held, theirs = np.isfinite(theirs).astype(np.float32), np.maximum(theirs, 0)
    having = (masks >> np.arange(len(victims))[:, None] & 1).astype(np.bool_)
    slack, served, free = others.slack[nodes], index.served(victims, rows), own > 0
    rough = theirs.astype(np.float32)
    while owed > 0 and free.any():
        weights = ((slack >= 0) / (np.abs(slack) + 1.0)).astype(np.float32)
        removing = having @ np.minimum(rough * weights[:, None], 1)
        trims = np.clip(worth - step, 0, -(-owed // step) * step)
        trimming = (having * weights) @ held * trims
        gains = np.concatenate([np.broadcast_to(own, worth.shape), trims])
        useful = np.minimum(gains, owed) * np.tile(served, (2, 1))
        change = _CHANGE * (1 + gains / (gains + owed))  # of two that would do, the smaller
        prices = (np.concatenate([removing, trimming]) + change) / np.maximum(useful, 1)
        prices[(gains == 0) | ~free] = np.inf
        ways, enough = prices.argmin(axis=0), owed - owed // _STRIDE - 1
        for place in np.argsort(prices.min(axis=0), kind="stable")[: free.sum()]:
            trim, victim = divmod(ways[place], len(victims))
            amount = min(trims[victim, place], owed) if trim else worth[victim, place]
            taken = index.lower(victims[victim], rows[place], amount)
            losses = theirs[:, place] if taken is None else taken * (held[:, place] > 0)
            slack -= losses.astype(np.int64) * having[victim]
            owed, free[place] = owed - int(own[place] if taken is None else taken), False
            if owed <= enough:
                break
    others.slack[nodes] = slack
