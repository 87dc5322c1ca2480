"""Noisy itemsets of vertical data, counted by the scalar products of an exact vertical job.

Neighbours replace one person's row at one site. The ids, and so who is in the join, are not
protected, and the guarantee holds only as far as the products hide a site's columns from the rest.

Which site holds an item is learned with noise too: at first the catalogue is counted once for each
site. No site knows a joined row's load, so each caps its own rows' length, and the bound follows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, prod

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices, Shares
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.candidates import BATCH
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import ROW, Accountant, Estimates
from ppdm_mpc.privacy.passes import Passes, believable, knots_up_to
from ppdm_mpc.privacy.queries import Candidates, Loads
from ppdm_mpc.privacy.rows import Site
from ppdm_mpc.privacy.search import Survey, reachable, search_by_passes, sift, singles
from ppdm_mpc.protocols.party import Party, Progress, compute
from ppdm_mpc.vertical.factors import Factors
from ppdm_mpc.vertical.products import Products
from ppdm_mpc.vertical.rows import Rows


async def survey_join(
    party: Party, job: Job, accountant: Accountant[Site], size: int, join: Rows
) -> Survey:
    """Spend the whole budget. Item `site * size + i` is that site's item i of the catalogue."""
    party.seat.report(Progress("items"))
    threshold = reachable(job.threshold(join.joined), accountant)
    every = singles(len(party.sites) * size)
    kept, counts = await sift(Passes(accountant, threshold).measure, threshold, None, party, every)
    shortlist = kept.astype(np.int32)
    if len(shortlist) and not join.complete:  # a site's own count is only an upper bound
        passes = _JoinPasses(accountant, job, join, threshold, shortlist, shortlist // size)
        kept, counts = await sift(passes.measure, threshold, None, party, singles(len(shortlist)))
        shortlist = shortlist[kept]
    party.seat.report(Progress("items", len(every), len(every), len(shortlist)))
    passes = _JoinPasses(accountant, job, join, threshold, shortlist, shortlist // size)
    levels = await search_by_passes(party, job, counts, passes.measure, threshold)
    return Survey(shortlist, levels, join.joined, threshold)


@dataclass(frozen=True)
class Reach:
    """How many of some itemsets a joined row can hold, among those with an item of one site."""

    degrees: list[Counts]  # for each site, the itemsets with each of its items, the most first
    shapes: Counts  # the distinct ways in which itemsets spread over the sites
    sizes: Counts  # the itemsets of each shape

    @classmethod
    def of(cls, patterns: Sequence[Indices], owners: Indices, sites: int) -> "Reach":
        degrees = sum(np.bincount(items.ravel(), minlength=len(owners)) for items in patterns)
        spreads = [
            (owners[items][:, :, None] == np.arange(sites)).sum(axis=1) for items in patterns
        ]
        shapes, sizes = np.unique(np.concatenate(spreads), axis=0, return_counts=True)
        own = [-np.sort(-np.asarray(degrees)[owners == site]) for site in range(sites)]
        return cls(own, shapes, sizes)

    def at(self, cap: int) -> int:
        held = [
            min(size, prod(comb(cap, items) for items in shape))
            for shape, size in zip(self.shapes.tolist(), self.sizes.tolist(), strict=True)
        ]
        by_shape = (np.array(held)[:, None] * (self.shapes > 0)).sum(axis=0)
        by_degree = [degrees[:cap].sum() for degrees in self.degrees]
        return max(int(np.minimum(by_shape, by_degree).max()), 1)


@dataclass(frozen=True)
class Capped:
    """A query: counts in the join, after each site has cut its rows to `cap` random items."""

    job: Job
    join: Rows
    patterns: Sequence[Indices]
    shortlist: Indices
    owners: Indices
    sites: int
    cap: int

    def sensitivity(self, power: int) -> int:
        """A site's row moves only the itemsets that hold an item of that site."""
        return int(Reach.of(self.patterns, self.owners, self.sites).at(self.cap) * ROW**power)

    async def answer(self, party: Party, data: Site) -> Shares:
        rows = await compute(50 * len(data.rows.items), data.within, self.shortlist)
        cut = rows.capped(self.cap, party.stream(party.keys.own, "caps"))
        places = np.arange(len(self.shortlist), dtype=np.int32)
        table = Transactions(offsets=cut.offsets, items=cut.items)
        factors = Factors.of(party, table, self.join, places, self.owners)
        products = Products(party, self.job, factors, np.dtype(np.uint64))
        shares = [
            await products.shares(party, Batch.of(items[at : at + BATCH]))
            for items in self.patterns
            for at in range(0, len(items), BATCH)
        ]
        return np.asarray(np.concatenate(shares) * np.uint64(ROW))


@dataclass(frozen=True)
class _JoinPasses:
    accountant: Accountant[Site]
    job: Job
    join: Rows
    threshold: int
    shortlist: Indices
    owners: Indices

    async def measure(
        self, party: Party, patterns: Sequence[Indices], known: Estimates | None, share: float
    ) -> Estimates:
        """A `Measure`. Only the items in use count towards a row's length."""
        accountant, sites = self.accountant, len(party.sites)
        used = np.unique(np.concatenate([items.ravel() for items in patterns]))
        patterns = [np.searchsorted(used, items).astype(np.int32) for items in patterns]
        shortlist, owners, knots = self.shortlist[used], self.owners[used], knots_up_to(len(used))
        lengths = np.concatenate([np.full(len(items), items.shape[1]) for items in patterns])
        share *= accountant.left
        query = Loads(Candidates([singles(len(used))], np.zeros(len(used), bool), shortlist), knots)
        rows = believable(await accountant.measure(party, query, share * tuning.LOADS)).mean
        share = min(share * (1 - tuning.LOADS), accountant.left)

        reach, threshold = Reach.of(patterns, owners, sites), self.threshold
        caps, kept = knots[1:], _kept(knots[1:], rows[1:], int(lengths.max()))
        noise = np.array([accountant.deviation(share, reach.at(cap)) for cap in caps.tolist()])
        usual = kept[:, np.bincount(lengths).argmax()]
        errors = np.square(noise / threshold) + np.square(tuning.CAPPING_ERROR * (1 - usual))
        best = int(np.argmin(errors / np.square(usual)))
        capped = Capped(self.job, self.join, patterns, shortlist, owners, sites, int(caps[best]))
        totals, left = await accountant.measure(party, capped, share), kept[best, lengths]
        counts = totals.mean / left
        bias = tuning.CAPPING_ERROR * (1 - left) * np.maximum(counts, threshold)
        fresh = Estimates(counts, totals.variance / np.square(left) + np.square(bias))
        return fresh if known is None else known.merged(fresh)


def _kept(lengths: Counts, rows: Array, longest: int) -> Array:
    """By cap, and then by an itemset's length, about what share of its count the cap leaves."""
    survival = np.minimum(lengths[:, None] / lengths, 1)
    kept, whole = np.ones((len(lengths), longest + 1)), np.ones_like(survival)
    for length in range(1, longest + 1):
        # Longer rows hold more itemsets. Beyond pairs, that would only magnify the tail's noise.
        mass = rows * (lengths if length == 1 else lengths * lengths) + 1e-9
        whole = whole * survival
        kept[:, length] = (whole * mass).sum(axis=1) / mass.sum()
    return kept.clip(1e-9)
