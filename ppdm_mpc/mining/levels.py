"""The level-wise loop, which every party runs: candidates, a verdict on each, the next level."""

from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Planes, Shares
from ppdm_mpc.codec import decode, encode
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.errors import LimitError, PeerError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.candidates import Frontier
from ppdm_mpc.mining.outcome import Layer
from ppdm_mpc.protocols.party import Party, Progress
from ppdm_mpc.protocols.public import announce

Journal = MutableMapping[str, bytes]  # the coordinator's memory of finished levels

IN_FLIGHT = 12  # batches: enough to hide a slow link's round trips, few enough to bound memory


@dataclass(frozen=True)
class Verdict:
    """Which candidates of a batch go on. The other fields cover those candidates only."""

    passed: Flags
    numbers: dict[str, Array] = field(default_factory=dict)  # opened to the coordinator
    reported: Flags | None = None  # which are results; None for all
    extended: Flags | None = None  # which get children, in a search that tells them apart
    shares: Shares | None = None  # this party's own, for later tests; never saved or sent


Judge = Callable[[Party, Batch], Awaitable[Verdict]]


@dataclass(frozen=True)
class Level:
    """The candidates of one length that went on. A resumed level has no shares."""

    itemsets: Batch
    reported: Flags
    extended: Flags
    numbers: dict[str, Array]
    shares: Shares | None

    @property
    def layer(self) -> Layer:
        return Layer(self.itemsets.parent, self.itemsets.tail, self.reported, self.numbers)


@dataclass(frozen=True)
class _Saved:
    """All that a later attempt needs of a level: public bits, and numbers that were released."""

    passed: list[Planes]
    reported: Flags
    extended: Flags
    numbers: dict[str, Array]


async def levelwise(
    party: Party, frontier: Frontier, judge: Judge, job: Job, journal: Journal
) -> list[Level]:
    """Search until a level is empty, resuming after the levels that the journal holds."""
    party = party.step("levels")
    saved = await _recall(party, journal)
    levels: list[Level] = []
    while True:
        step, length = party.step("level"), len(levels) + 1
        if length <= len(saved):
            level: Level | None = _replay(frontier, saved[length - 1])
        else:
            tally = _Tally(job, length, sum(len(level.itemsets) for level in levels))
            level, passed = await _judge_level(step, frontier, judge, tally)
            if level and party.is_coordinator:
                entry = _Saved(passed, level.reported, level.extended, level.numbers)
                journal[f"{party.path} {length}"] = encode(entry)
        if level is None:
            return levels
        levels.append(level)
        if length == job.max_length:
            return levels
        frontier = frontier.grow(level.itemsets, level.extended)


@dataclass
class _Tally:
    job: Job
    length: int
    earlier: int
    candidates: int = 0
    found: int = 0

    def add(self, candidates: int, found: int) -> None:
        self.candidates += candidates
        self.found += found
        if self.earlier + self.found > self.job.max_itemsets:
            shorter = f", give --max-length {self.length - 1} or less" * (self.length > 1)
            # Every large subset of one valuable basket is valuable, and a least count ends that.
            rows = ", give a larger --min-count" * bool(self.job.min_utility)
            raise LimitError(
                f"The result passes the limit of {self.job.max_itemsets:,} itemsets at length "
                f"{self.length}. Raise the threshold{rows}{shorter}, or raise --max-itemsets."
            )


async def _judge_level(
    party: Party, frontier: Frontier, judge: Judge, tally: _Tally
) -> tuple[Level | None, list[Planes]]:
    phase = f"level {tally.length}"

    async def judge_batch(party: Party, batch: Batch) -> tuple[Level, Planes]:
        verdict = await judge(party, batch)
        kept = batch[np.flatnonzero(verdict.passed)]
        tally.add(len(batch), len(kept))
        party.seat.report(Progress(phase, tally.candidates))
        every = np.ones(len(kept), np.bool_)
        reported, extended = (
            every if f is None else f for f in (verdict.reported, verdict.extended)
        )
        level = Level(kept, reported, extended, verdict.numbers, verdict.shares)
        return level, np.packbits(verdict.passed)

    parts = await party.pipeline(judge_batch, frontier.batches(), IN_FLIGHT)
    if not parts:
        return None, []
    level = _joined([part for part, _ in parts])
    party.seat.report(
        Progress(phase, tally.candidates, tally.candidates, int(level.reported.sum()))
    )
    return level if tally.found else None, [bits for _, bits in parts]


async def _recall(party: Party, journal: Journal) -> list[_Saved]:
    """The finished levels. Sites get the bits, which they have seen before, and no numbers."""
    saved: list[_Saved] = []
    while entry := journal.get(f"{party.path} {len(saved) + 1}"):
        saved.append(decode(entry, _Saved))
    public = await announce(party, [replace(s, numbers={}) for s in saved], list[_Saved])
    return saved if party.is_coordinator else public


def _replay(frontier: Frontier, saved: _Saved) -> Level:
    try:
        kept = [
            batch[np.unpackbits(bits, count=len(batch)).view(np.bool_)]
            for batch, bits in zip(frontier.batches(), saved.passed, strict=True)
        ]
        itemsets = concatenated(kept)
        for flags in (saved.reported, saved.extended):
            if flags.shape != (len(itemsets),) or flags.dtype != np.bool_:
                raise ValueError("not one flag for each itemset")
        return Level(itemsets, saved.reported, saved.extended, saved.numbers, None)
    except (ValueError, TypeError, IndexError):
        raise PeerError("A saved level does not fit this job. Submit the job again.") from None


def _joined(parts: Sequence[Level]) -> Level:
    if len(parts) == 1:
        return parts[0]
    shares = [part.shares for part in parts if part.shares is not None]
    return Level(
        concatenated([part.itemsets for part in parts]),
        np.concatenate([part.reported for part in parts]),
        np.concatenate([part.extended for part in parts]),
        {name: np.concatenate([p.numbers[name] for p in parts]) for name in parts[0].numbers},
        np.concatenate(shares) if shares else None,
    )


def concatenated(batches: Sequence[Batch]) -> Batch:
    """Batches of one level, as one."""
    parents, tails = [b.parent for b in batches], [b.tail for b in batches]
    return Batch(batches[0].prefixes, np.concatenate(parents), np.concatenate(tails))
