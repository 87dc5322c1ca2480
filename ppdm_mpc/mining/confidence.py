"""Rules with no count opened: X -> Y holds at p/q when q count(XY) - p count(X) is at least 0.

That is one more shared number, and it passes through the same threshold. Moving an item to the
right of a rule can only lower its confidence, so right sides grow from the rules that passed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices, Shares
from ppdm_mpc.errors import LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.constraints import Constraints
from ppdm_mpc.mining.counter import Counter, job_ring
from ppdm_mpc.mining.levels import IN_FLIGHT
from ppdm_mpc.mining.outcome import Layer, Rules, locate, spell_out
from ppdm_mpc.protocols.party import Party, Progress
from ppdm_mpc.protocols.threshold import at_least

_ITEMSETS_AT_ONCE = 1 << 13


@dataclass(frozen=True)
class _Splits:
    """Rules over itemsets of one length."""

    items: Indices
    right: Flags  # which of the items are on the right
    last: Array  # the position that was last moved there; only later ones may follow

    def __getitem__(self, which: Array) -> "_Splits":
        return _Splits(self.items[which], self.right[which], self.last[which])

    def moved(self, may_move: Flags, ordered: bool) -> "_Splits":
        """Each way to move one more item to the right, leaving one on the left."""
        positions, left = np.arange(self.items.shape[1]), (~self.right).sum(axis=1, keepdims=True)
        # A sequence is only cut in two, into a prefix and the rest.
        next_up = positions == left - 1 if ordered else positions > self.last[:, None]
        rule, position = np.nonzero(next_up & (left > 1) & ~self.right & may_move[self.items])
        right = self.right[rule]
        right[np.arange(len(rule)), position] = True
        return _Splits(self.items[rule], right, position)


async def confident_rules(
    party: Party,
    job: Job,
    counter: Counter,
    constraints: Constraints,
    layers: Sequence[Layer],
    parts: Sequence[Shares],
) -> Rules:
    """Test the reported itemsets' rules, given all their subsets, and shares for each layer."""
    party, confidence = party.step("confidence"), job.min_confidence or Fraction(1)
    dtype = job_ring(job, counter.transactions)
    shares = np.concatenate([np.zeros(0, dtype), *(part.astype(dtype) for part in parts)])
    may_stay, may_move = constraints.left, constraints.right
    found = [np.zeros((2, 0), np.int32)]
    tested = total = 0

    async def test(party: Party, splits: _Splits) -> _Splits:
        nonlocal tested, total
        whole, left = locate(layers, splits.items), locate(layers, splits.items, ~splits.right)
        margins = confidence.denominator * shares[whole] - confidence.numerator * shares[left]
        reach = confidence.denominator * counter.transactions + 1
        passed = await at_least(party, margins, 0, reach)
        splits = splits[passed]
        found.append(np.stack([left[passed], locate(layers, splits.items, splits.right)]))
        tested, total = tested + len(passed), total + len(splits.last)
        if total > job.max_itemsets:
            raise LimitError(
                f"The result passes the limit of {job.max_itemsets:,} rules. Raise a threshold, "
                "give --max-length or --consequent, or raise --max-itemsets."
            )
        party.seat.report(Progress("rules", tested))
        return splits

    async def search(party: Party, items: Indices) -> None:
        forced = ~may_stay[items]
        if job.sequences:  # what follows an item on the right is on the right too
            forced = np.logical_or.accumulate(forced, axis=1)
        possible = np.flatnonzero((may_move[items] | ~forced).all(axis=1) & ~forced.all(axis=1))
        splits = _Splits(items, forced, np.full(len(items), -1))[possible]
        is_rule = splits.right.sum(axis=1) > 0
        for start in (splits[is_rule], splits[~is_rule].moved(may_move, job.sequences)):
            while len(start.items):
                start = (await test(party, start)).moved(may_move, job.sequences)

    itemsets = (items[on.reported] for items, on in zip(spell_out(layers), layers, strict=True))
    chunks = (
        items[at : at + _ITEMSETS_AT_ONCE]
        for items in itemsets
        for at in range(0, len(items), _ITEMSETS_AT_ONCE)
    )
    await party.pipeline(search, chunks, IN_FLIGHT)
    party.seat.report(Progress("rules", tested, tested, total))
    left, right = np.concatenate(found, axis=1)
    order = np.lexsort((right, left))
    return Rules(left[order], right[order])
