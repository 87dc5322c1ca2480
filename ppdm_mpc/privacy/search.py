"""The level-wise search on noisy counts: screen, retest, and settle the doubtful at the end.

A cheap pass discards a level's hopeless candidates. The rest share a row with few others, so a
second pass measures them far better. Every party derives these steps from the accountant's answers,
in arithmetic that IEEE 754 fixes to the bit, so all take the same ones.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.errors import LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.candidates import Frontier, Singles
from ppdm_mpc.mining.levels import Verdict, concatenated, levelwise
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import Accountant, Estimates
from ppdm_mpc.protocols.party import Party

MOST_CANDIDATES = 1 << 25  # of one level, which is held whole

# Measures patterns for a share of what is left of the budget, and merges that with what is known.
Measure = Callable[[Party, Sequence[Indices], Estimates | None, float], Awaitable[Estimates]]
# Picks the candidates of a level that may be frequent, and gives their counts.
Sieve = Callable[[Party, Indices], Awaitable[tuple[Array, Estimates]]]


@dataclass(frozen=True)
class Counted:
    """Patterns of one length, in sorted order."""

    items: Indices
    counts: Estimates

    def __getitem__(self, which: Array) -> "Counted":
        return Counted(self.items[which], self.counts[which])


@dataclass(frozen=True)
class Survey:
    """All that was learned: the patterns that may be frequent, as indices into the shortlist."""

    shortlist: Indices
    levels: list[Counted]
    rows: int
    threshold: int


def singles(size: int) -> Indices:
    return np.arange(size, dtype=np.int32)[:, None]


def reachable(threshold: int, accountant: Accountant[Any]) -> int:
    """Under some threshold every pattern might be frequent, and the search would list them all."""
    return max(threshold, round(tuning.LEAST_THRESHOLD * accountant.deviation(1)))


def frequent(counts: Estimates, threshold: int) -> Flags:
    """A count must also stand clear of its noise, or a low threshold would pass anything."""
    return counts.mean >= np.maximum(threshold - 0.5, tuning.CLEAR * counts.deviation)


def hopeful(counts: Estimates, threshold: int) -> Flags:
    near = counts.mean + tuning.HOPE * counts.deviation >= threshold - 0.5
    return near & (counts.mean > tuning.FAINT * counts.deviation)


async def sift(
    measure: Measure, threshold: int, items: Estimates | None, party: Party, patterns: Indices
) -> tuple[Array, Estimates]:
    """A `Sieve` of two passes. The counts of the `items` give a first guess at those of pairs."""
    length, stages = patterns.shape[1], len(tuning.SCREEN)
    screen, retest = (shares[min(length, stages) - 1] for shares in (tuning.SCREEN, tuning.RETEST))
    if length >= stages:
        effort = float(np.clip(np.sqrt(len(patterns) / tuning.USUAL_LEVEL), 1, 2.5))
        screen, retest = (share * effort * stages / length for share in (screen, retest))
    few = length > 1 and len(patterns) < tuning.USUAL_LEVEL  # a screen would discard too little
    counts = await measure(party, [patterns], None, screen + retest * few)
    if length == 2 and items is not None:
        counts = counts.merged(_guess_at_pairs(items, patterns, counts, threshold))
    kept = np.flatnonzero(hopeful(counts, threshold))
    level = Counted(patterns[kept], counts[kept])
    unsure = level.counts.mean - tuning.SETTLED * level.counts.deviation < threshold
    if not few:
        (level,) = await _again(party, measure, [level], unsure | ~unsure.any(), retest)
    still = hopeful(level.counts, threshold)
    if length == 1:  # the larger a catalogue, the more of it noise alone lifts
        chance = tuning.CHANCE * len(patterns).bit_length()
        still &= level.counts.mean > chance * level.counts.deviation
    return kept[still], level.counts[still]


async def search(
    party: Party, job: Job, items: Estimates, sieve: Sieve, threshold: int
) -> list[Counted]:
    """What may be frequent at each length, given the counts of the items."""
    levels: list[Counted] = []

    async def judge(party: Party, batch: Batch) -> Verdict:
        patterns = batch.items()
        kept, counts = (batch.tail, items) if batch.length == 1 else await sieve(party, patterns)
        levels.append(Counted(patterns[kept], counts))
        passed = np.zeros(len(batch), np.bool_)
        passed[kept] = frequent(counts, threshold)
        return Verdict(passed)

    await levelwise(party, _Whole(Singles(len(items.mean), job.sequences)), judge, job, {})
    return levels


async def search_by_passes(
    party: Party, job: Job, items: Estimates, measure: Measure, threshold: int
) -> list[Counted]:
    """`search` with `sift`, and then all that is left of the budget for the doubtful."""
    levels = await search(party, job, items, partial(sift, measure, threshold, items), threshold)
    if levels:
        # Passes that are clipped for counts near the threshold are crude for far larger ones.
        large = _counts(levels).mean >= tuning.LARGE * threshold
        levels = await _again(party, measure, levels, large, tuning.LARGE_COUNTS)
        levels = await settle(party, measure, levels, threshold, 1.0)
    return levels


async def settle(
    party: Party, measure: Measure, levels: Sequence[Counted], threshold: int, share: float
) -> list[Counted]:
    """Measure the patterns near the threshold again, or all of them if none is."""
    counts = _counts(levels)
    doubtful = np.abs(counts.mean - threshold) <= tuning.HOPE * counts.deviation
    return await _again(party, measure, levels, doubtful | ~doubtful.any(), share)


async def _again(
    party: Party, measure: Measure, levels: Sequence[Counted], chosen: Flags, share: float
) -> list[Counted]:
    """Measure some of the patterns together. They are flagged through all levels, in order."""
    if not chosen.any():
        return list(levels)
    counts, ends = _counts(levels), np.cumsum([len(level.items) for level in levels])
    spans = [slice(end - len(level.items), end) for level, end in zip(levels, ends, strict=True)]
    patterns = [level.items[chosen[span]] for level, span in zip(levels, spans, strict=True)]
    better = await measure(party, patterns, counts[chosen], share)
    counts.mean[chosen], counts.variance[chosen] = better.mean, better.variance
    return [Counted(level.items, counts[span]) for level, span in zip(levels, spans, strict=True)]


def _counts(levels: Sequence[Counted]) -> Estimates:
    return Estimates.joined([level.counts for level in levels])


def _guess_at_pairs(items: Estimates, pairs: Indices, seen: Estimates, threshold: int) -> Estimates:
    """Independence, scaled to the total that was seen. A pair that is far above it is let off."""
    guess = items.mean[pairs[:, 0]] * items.mean[pairs[:, 1]]
    guess *= max(seen.mean.sum(), 0) / guess.sum()
    of_guess, of_threshold = tuning.PAIR_ERROR
    excess = seen.mean - guess
    surprise = excess * (excess > tuning.HOPE * seen.deviation)
    doubt = np.square(of_guess * guess) + np.square(of_threshold * threshold)
    return Estimates(guess, doubt + np.square(2 * surprise))


@dataclass(frozen=True)
class _Whole:
    """A frontier that gives each level as one batch, since a row's load is taken over all of it."""

    frontier: Frontier

    def batches(self) -> Iterator[Batch]:
        parts, size = [], 0
        for batch in self.frontier.batches():
            parts.append(batch)
            if (size := size + len(batch)) > MOST_CANDIDATES:
                raise LimitError(
                    f"Length {batch.length} has over {MOST_CANDIDATES:,} candidates, the limit of "
                    "a noisy job. Raise the threshold, or lower --max-length."
                )
        if parts:
            yield concatenated(parts)

    def grow(self, survivors: Batch, extended: Flags, /) -> "_Whole":
        return _Whole(self.frontier.grow(survivors, extended))
