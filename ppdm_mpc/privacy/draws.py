"""Sampling confident rules directly: HCRMine, HCRBins and HCRPlus (Maruseac and Ghinita).

At confidence p/q a rule X -> Y has the quality q count(XY) - p count(X), which adds up over sites.
The rules on offer are dealt round the draws, and each draw is a noisy maximum of their qualities.

- HCRMine slides a window down the order of the items; a window offers the rules with its newest.
- HCRBins offers the rules within disjoint bins. The bins do not share one budget, since a row
  touches many. So a row that touches m > c bins weighs c/m in each, and c bins are charged.
- HCRPlus does that for several random binnings, and their costs add.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.crypto.streams import Stream, derive
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import ROW, Accountant
from ppdm_mpc.privacy.queries import SiteQuery, over_supersets, weights
from ppdm_mpc.privacy.rows import Site
from ppdm_mpc.protocols.party import Party

Rule = tuple[tuple[int, ...], tuple[int, ...]]  # the items on its left and on its right, ascending
Allowed = Callable[[Rule], bool]


@dataclass(frozen=True)
class Qualities(SiteQuery):
    """A ballot. Its entries are rules, as sets of bits over the items of their group."""

    shortlist: Indices
    groups: Sequence[Indices]
    group: Array  # of each entry, with a contest in each row
    left: Array
    both: Array
    confidence: Fraction
    bins_per_row: int | None  # None for windows, in all of which a row has its whole weight

    @property
    def swing(self) -> int:
        p, q = self.confidence.as_integer_ratio()
        return ROW * max(p, q - p)

    @property
    def contests(self) -> int:
        if self.bins_per_row is None:
            return len(self.group)
        bins_in = np.array([np.isin(np.arange(len(self.groups)), row) for row in self.group])
        return min(self.bins_per_row * int(bins_in.sum(axis=0).max()), len(self.group))

    def of(self, site: Site) -> Counts:
        rows = site.within(self.shortlist)
        weight = np.full(len(rows), ROW, np.int32)
        if self.bins_per_row is not None:
            touched = sum(rows.cells(items) > 0 for items in self.groups)
            weight = weights(np.asarray(touched), self.bins_per_row, 1)
        # Sums of whole numbers under 2^53, which floats hold exactly.
        cells = [np.bincount(rows.cells(g), weight, 1 << tuning.WINDOW) for g in self.groups]
        counts = over_supersets(np.array(cells).astype(np.int64))
        p, q = self.confidence.as_integer_ratio()
        scores: Counts = q * counts[self.group, self.both] - p * counts[self.group, self.left]
        return scores


@dataclass(frozen=True)
class Draws:
    accountant: Accountant[Site]
    shortlist: Indices
    order: Indices  # the shortlist's places, the commonest item first
    confidence: Fraction
    allowed: Allowed

    async def hcr_mine(self, party: Party, draws: int, share: float) -> list[Rule]:
        starts = range(max(len(self.order) - tuning.WINDOW, 0) + 1)
        windows = [self.order[start : start + tuning.WINDOW] for start in starts]
        offers = [
            offer
            for start, window in enumerate(windows)
            for offer in self._offers(start, window)
            if not start or offer[2] >> (tuning.WINDOW - 1)
        ]
        hands = [offers[draw::draws] for draw in range(draws)]
        return await self._elect(party, windows, hands, None, share)

    async def hcr_bins(self, party: Party, draws: int, share: float) -> list[Rule]:
        return await self._from_bins(party, self.order, draws, share)

    async def hcr_plus(self, party: Party, draws: int, share: float) -> list[Rule]:
        rules, each = [], -(-draws // tuning.BINNINGS)
        for layer in range(tuning.BINNINGS):
            public = Stream(derive(b"", f"binning {layer}"))  # it need only ignore the data
            order = self.order[public.permutation(len(self.order))]
            rules += await self._from_bins(party, order, each, share / tuning.BINNINGS)
        return rules

    async def _from_bins(self, party: Party, order: Array, draws: int, share: float) -> list[Rule]:
        bins = np.split(order, range(tuning.WINDOW, len(order), tuning.WINDOW))
        each = -(-draws // len(bins))
        offers = [list(self._offers(number, items)) for number, items in enumerate(bins)]
        hands = [offered[draw::each] for offered in offers for draw in range(each)]
        return await self._elect(party, bins, hands, tuning.BINS_PER_ROW, share)

    def _offers(self, number: int, items: Indices) -> Iterator[tuple[int, int, int]]:
        for left, both in _splits(len(items)):
            if self.allowed(_rule(items.tolist(), left, both)):
                yield number, left, both

    async def _elect(
        self,
        party: Party,
        groups: Sequence[Indices],
        hands: Sequence[Sequence[tuple[int, int, int]]],
        bins_per_row: int | None,
        share: float,
    ) -> list[Rule]:
        if not (hands := [hand for hand in hands if hand]):
            return []
        width = max(2, *map(len, hands))
        running: Flags = np.arange(width) < np.array([[len(hand)] for hand in hands])
        entries = np.array([[*hand, *[hand[0]] * (width - len(hand))] for hand in hands])
        group, left, both = entries.transpose(2, 0, 1)
        ballot = Qualities(self.shortlist, groups, group, left, both, self.confidence, bins_per_row)
        winners = await self.accountant.elect(party, ballot, running, share)
        won = entries[np.arange(len(hands)), winners].tolist()
        return [_rule(groups[number].tolist(), *bits) for number, *bits in won]


def implied(rule: Rule) -> Iterator[Rule]:
    """The rule, and those at least as confident: from X -> YZ follow XY -> Z and X -> Y."""
    items, fixed = [*rule[0], *rule[1]], (1 << len(rule[0])) - 1
    for left, both in _splits(len(items)):
        if left & fixed == fixed:
            yield _rule(items, left, both)


@cache
def _splits(items: int) -> list[tuple[int, int]]:
    """Every rule over that many items, as the bits of its left side and of both sides."""
    sets = range(1, 1 << items)
    return [(left, both) for both in sets for left in sets if left & both == left != both]


def _rule(items: Sequence[int], left: int, both: int) -> Rule:
    def side(bits: int) -> tuple[int, ...]:
        return tuple(sorted(item for at, item in enumerate(items) if bits >> at & 1))

    return side(left), side(both & ~left)
