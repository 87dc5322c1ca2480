"""Negative rules, X -> not y, which need count(Xy) even where Xy is infrequent.

That count is opened only if three secret tests all pass: the rule is frequent, it is confident,
and Xy is not under the sites' minimum count, since the complement of a small cell is a small cell.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices
from ppdm_mpc.errors import LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.candidates import BATCH
from ppdm_mpc.mining.constraints import Constraints
from ppdm_mpc.mining.counter import Counter, job_ring
from ppdm_mpc.mining.loose import shares_of
from ppdm_mpc.mining.outcome import Outcome, layers_of, locate, spell_out
from ppdm_mpc.protocols.party import Party, Progress
from ppdm_mpc.protocols.threshold import at_least

MOST_TESTS = 1 << 30
_IN_FLIGHT = 2

_Group = tuple[Indices, Flags, dict[str, Array]]


async def with_negative_counts(
    party: Party, job: Job, counter: Counter, constraints: Constraints, found: Outcome, floor: int
) -> Outcome:
    """Add the counts that negative rules need to the tree. A `floor` of 1 protects nothing."""
    party, confidence = party.step("negative"), job.min_confidence or Fraction(1)
    matrices, dtype = spell_out(found.layers), job_ring(job, counter.transactions)
    if not matrices:
        return found
    rights = matrices[0][constraints.right[matrices[0][:, 0]], 0]
    lefts = [m[constraints.left[m].all(axis=1)] for m in matrices if m.shape[1] != job.max_length]
    if sum(map(len, lefts)) * len(rights) > MOST_TESTS:
        raise LimitError(
            f"Negative rules would take over {MOST_TESTS:,} tests. Raise the threshold, or give "
            "--max-length or --consequent."
        )
    bounds = np.array([[found.min_count], [0], [floor if floor > 1 else 0]])
    tested = opened = 0

    async def test(party: Party, left: Indices) -> _Group:
        nonlocal tested, opened
        rule, whole = _unreleased(found, constraints, left, rights)
        if not len(rule):
            return whole, np.zeros(0, np.bool_), {}
        x = (await shares_of(party, counter, left)).astype(dtype)[rule]
        xy = (await shares_of(party, counter, whole)).astype(dtype)
        surplus = confidence.denominator * (x - xy) - confidence.numerator * x
        reach = max(confidence.denominator * counter.transactions, floor) + 1
        passed = await at_least(party, np.stack([x - xy, surplus, xy]), bounds, reach)
        tested, opened = tested + len(passed), opened + int(passed.sum())
        if opened > job.max_itemsets:
            raise LimitError(
                f"The result passes the limit of {job.max_itemsets:,} negative rules. Raise a "
                "threshold, give --max-length or --consequent, or raise --max-itemsets."
            )
        party.seat.report(Progress("negative rules", tested))
        counts = (await counter.open(party, xy[passed])).astype(np.int64)
        return whole[passed], np.zeros(len(counts), np.bool_), {"count": counts}

    def parts() -> Iterator[Indices]:
        size = max(1, BATCH // max(len(rights), 1))
        return (left[at : at + size] for left in lefts for at in range(0, len(left), size))

    groups = await party.pipeline(test, parts(), _IN_FLIGHT)
    party.seat.report(Progress("negative rules", tested, tested, opened))
    known = zip(matrices, found.layers, strict=True)
    groups += [(items, layer.reported, layer.numbers) for items, layer in known]
    return replace(found, layers=layers_of(groups))


def _unreleased(
    found: Outcome, constraints: Constraints, left: Indices, rights: Indices
) -> tuple[Array, Indices]:
    """Each rule whose count does not follow from the result: its row in `left`, and its items."""
    rule, right = np.repeat(np.arange(len(left)), len(rights)), np.tile(rights, len(left))[:, None]
    apart = ~((left[rule] == right) | constraints.are_kin(left[rule], right)).any(axis=1)
    whole = np.sort(np.hstack([left[rule[apart]], right[apart]]), axis=1)
    unreleased = locate(found.layers, whole) < 0
    return rule[apart][unreleased], whole[unreleased]
