"""What a horizontal job may ask of a site, each query with the bound on one row's effect.

Neighbours differ by one row, added or removed. Every answer is a sum, over the rows, of a vector
that depends on that row and on public values alone, so the sensitivity is the largest such vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices, Shares
from ppdm_mpc.privacy.accountant import ROW
from ppdm_mpc.privacy.rows import Rows, Site, Trie
from ppdm_mpc.protocols.party import Party, compute


class SiteQuery:
    """A site's share is its own answer. The coordinator holds no rows, so its answer is zeros."""

    def of(self, site: Site) -> Counts:
        raise NotImplementedError

    async def answer(self, party: Party, data: Site) -> Shares:
        return await compute(20 * len(data.rows.items), self.of, data)


class Histogram(SiteQuery):
    """A row adds one whole row, in one place or split over several."""

    def sensitivity(self, power: int) -> int:
        return int(ROW**power)


class RowCount(Histogram):
    def of(self, site: Site) -> Counts:
        return np.array([ROW * len(site.rows)], np.int64)


@dataclass(eq=False)
class Candidates:
    """Patterns that are measured together. A row's load is the number of them that it adds to.

    For a pattern marked `absent` the rows without it are counted, as those are fewer.
    """

    patterns: Sequence[Indices]
    absent: Flags
    shortlist: Indices | None = None  # what the patterns' items index; None for the catalogue
    _walked: tuple[Rows, Trie, Indices, Counts] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.absent)

    def walked(self, site: Site) -> tuple[Rows, Trie, Indices, Counts]:
        """The rows, the trie, each row's load, and each pattern's plain count in fixed point."""
        if self._walked is None:
            rows = site.within(self.shortlist)
            trie = Trie.of(self.patterns, rows.size)
            whole = np.full(len(rows), ROW, np.int32)
            loads, totals = trie.walk(rows, np.where(self.absent, -1, 1), whole)
            self._walked = rows, trie, loads + np.int32(self.absent.sum()), totals
        return self._walked


@dataclass(frozen=True)
class Loads(Histogram):
    """A histogram of the loads. A row is split between the two knots round it, keeping its mean."""

    candidates: Candidates
    knots: Counts  # ascending, from 0 to the number of candidates

    def of(self, site: Site) -> Counts:
        histogram = np.zeros(len(self.knots), np.int64)
        if len(site.rows):
            rows = np.bincount(self.candidates.walked(site)[2])
            loads = np.arange(len(rows))
            upper = np.searchsorted(self.knots, loads).clip(1)
            low, high = self.knots[upper - 1], self.knots[upper]
            part = ROW * (loads - low) // (high - low)
            np.add.at(histogram, upper, rows * part)
            np.add.at(histogram, upper - 1, rows * (ROW - part))
        return histogram


@dataclass(frozen=True)
class Clipped(SiteQuery):
    """The candidates' counts, where a row with a load above `clip` weighs less."""

    candidates: Candidates
    clip: int
    power: int

    def sensitivity(self, power: int) -> int:
        if power != self.power:
            raise RuntimeError("the rows were clipped in another norm")
        return int(self.clip * ROW**power)

    def of(self, site: Site) -> Counts:
        if not len(site.rows):
            return np.zeros(len(self.candidates), np.int64)
        rows, trie, loads, totals = self.candidates.walked(site)
        excess = ROW - weights(loads, self.clip, self.power)  # only those rows are walked again
        totals = totals - trie.walk(rows, np.zeros(len(totals), np.int8), excess)[1]
        return np.where(self.candidates.absent, ROW * len(rows) - excess.sum() - totals, totals)


@dataclass(frozen=True)
class Split:
    """One table: the rows of each branch, by which of some items they hold."""

    items: Indices
    branches: int
    onward: Indices  # the next table's branch for each cell; empty until the table is known


@dataclass(frozen=True)
class Cells(Histogram):
    """The last of some nested tables. A row falls in just one of its cells."""

    shortlist: Indices
    splits: Sequence[Split]

    def of(self, site: Site) -> Counts:
        rows = site.within(self.shortlist)
        branch = np.zeros(len(rows), np.int32)
        *earlier, last = self.splits
        for split in earlier:
            branch = split.onward[branch << len(split.items) | rows.cells(split.items)]
        cells = branch << len(last.items) | rows.cells(last.items)
        return ROW * np.bincount(cells, minlength=last.branches << len(last.items))


def weights(loads: Array, clip: int, power: int) -> Indices:
    """The largest weights w, up to a whole row, with load * w^power <= clip * ROW^power."""
    most = clip * ROW**power // np.arange(int(loads.max(initial=0)) + 1).clip(clip)
    by_load = most if power == 1 else np.sqrt(most)  # exact when cut: `most` is at most 2^24
    return np.asarray(by_load, np.int32).take(loads)


def over_supersets(cells: Array) -> Array:
    """For each row of a table and each set of bits, the sum of the cells that have those bits."""
    sums, bit = cells.copy(), 1
    while bit < cells.shape[1]:
        halves = sums.reshape(len(sums), -1, 2, bit)
        halves[:, :, 0] += halves[:, :, 1]
        bit *= 2
    return sums
