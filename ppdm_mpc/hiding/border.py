"""Remove the entries that least endanger the other frequent itemsets (after Sun and Yu, 2005).

An entry costs the weights of the itemsets that would lose a row with it, and an itemset weighs
more as its slack over the threshold shrinks. The cost is shared among the targets that it serves.
"""

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Words
from ppdm_mpc.hiding.bystanders import MOST_VICTIMS, by_count
from ppdm_mpc.hiding.index import Index
from ppdm_mpc.kernel import kernel, popcount
from ppdm_mpc.mining.patterns import Patterns

_BITS_AT_ONCE = 1 << 29
_ROWS_AT_ONCE = 1 << 13
_MOST_ALONE = 6  # victims that are tried on their own
_NEAR_MISS = 0.2  # the harm of leaving an itemset with no slack, where losing it is 1
_CHANGE = 1e-12  # what a change costs that endangers nothing
_EMPTYING = 1.0  # an emptied row may lower a threshold that is a share, and so make ghosts


def border(index: Index, patterns: Patterns) -> None:
    doomed = [t for t in index.targets if not t.left or index.victims(t) == t.items]
    others = by_count(index, patterns, doomed)
    for target in index.exposed():
        victims = index.victims(target)[:MOST_VICTIMS]
        for rows, to_come in others.parts(index.rows(target.items), _BITS_AT_ONCE, _ROWS_AT_ONCE):
            quota = min(-(-index.excess(target) // to_come), len(rows))
            nodes, masks, bits = others.bits_in(rows, victims)
            shares = 1 / index.served(victims, rows)
            cost = np.tile(_CHANGE + _EMPTYING * (index.lengths[rows] == 1), (len(victims), 1))
            chosen, others.slack[nodes] = _best(
                bits, masks, others.slack[nodes], cost, shares, quota
            )
            for place, item in enumerate(victims):
                index.remove(item, rows[chosen == place])


def _best(
    bits: Words, masks: Counts, slack: Counts, cost: Array, shares: Array, quota: int
) -> tuple[Counts, Counts]:
    """The choice that harms least, and the slack that it leaves. No one weighting always wins.

    Steep weights do best in sparse rows. In dense ones it is often best to give up a single item.
    """
    victims = np.arange(len(cost))
    trials = [(2, cost), (1, cost), (4, cost)]
    trials += [(2, np.where(victims[:, None] == v, cost, np.inf)) for v in victims[:_MOST_ALONE]]
    results = []
    for power, start in trials:
        left = slack.copy()
        chosen = _choose(bits, masks, left, start.copy(), shares, quota, power)
        results.append((np.where(left < 0, 1, _NEAR_MISS / (np.abs(left) + 1)).sum(), chosen, left))
        if not (left < 0).any():
            break
    return min(results, key=lambda result: result[0])[1:]


@kernel
def _choose(
    bits: Words, masks: Counts, slack: Counts, cost: Array, share: Array, quota: int, power: int
) -> Counts:
    """The victim of each row, or -1: `quota` times, the cheapest. It lowers `slack` to match."""
    victims, rows = cost.shape
    chosen, weights = np.full(rows, -1), np.zeros(len(slack))
    for other in range(len(slack)):
        weights[other] = _weight(slack[other], power)
        _spread(bits[other], masks[other], weights[other], cost)
    for _ in range(quota):
        least, victim, row = np.inf, 0, 0
        for v in range(victims):
            for r in range(rows):
                if cost[v, r] * share[v, r] < least:
                    least, victim, row = cost[v, r] * share[v, r], v, r
        chosen[row] = victim
        for v in range(victims):
            cost[v, row] = np.inf
        word, bit = row >> 6, np.uint64(1 << (row & 63))
        for other in range(len(slack)):
            if masks[other] >> victim & 1 and slack[other] >= 0 and bits[other, word] & bit:
                slack[other] -= 1
                weight = _weight(slack[other], power)
                # Passing on only large steps keeps the updates to a few for each itemset.
                if weight == 0 or weight > 1.5 * weights[other]:
                    _spread(bits[other], masks[other], weight - weights[other], cost)
                    weights[other] = weight
    return chosen


@kernel
def _weight(slack: int, power: int) -> float:
    return float(1 / (slack + 1.0) ** power) if slack >= 0 else 0.0


@kernel
def _spread(bits: Words, mask: int, weight: float, cost: Array) -> None:
    for victim in range(len(cost)):
        if mask >> victim & 1:
            for place in range(len(bits)):
                word = bits[place]
                while word:
                    below = word - np.uint64(1)
                    cost[victim, 64 * place + popcount(below & ~word)] += weight
                    word &= below
