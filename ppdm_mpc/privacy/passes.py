"""A pass over horizontal rows: bound what a row contributes, count, and correct for the bound.

A row that holds m > c candidates gives each c / m (the root of that, for Gaussian noise). A noisy
histogram of m picks the c with the least error, and says what share of the counts it keeps.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Counts, Indices
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import Accountant, Estimates, Reals
from ppdm_mpc.privacy.queries import Candidates, Clipped, Loads
from ppdm_mpc.privacy.rows import Site
from ppdm_mpc.protocols.party import Party


@dataclass(frozen=True)
class Passes:
    accountant: Accountant[Site]
    threshold: int
    rows: Estimates | None = None  # their number; with it, common patterns count their absences
    shortlist: Indices | None = None  # what the patterns' items index; None for the catalogue

    async def measure(
        self, party: Party, patterns: Sequence[Indices], known: Estimates | None, share: float
    ) -> Estimates:
        """The patterns' counts, for a share of what is left, merged with what was `known`."""
        accountant, absent = self.accountant, np.zeros(sum(map(len, patterns)), np.bool_)
        rows, typical = 0.0, float(self.threshold)
        if self.rows is not None and known is not None:
            rows = float(self.rows.mean[0])
            absent = 2 * known.mean > rows
            counted = np.where(absent, rows - known.mean, known.mean)
            typical = max(min(typical, rows - typical), np.sqrt(np.square(counted).mean()), 1)
        candidates, knots = Candidates(patterns, absent, self.shortlist), knots_up_to(len(absent))
        share *= accountant.left
        part = share * self._share_for_loads(share)
        loads = await accountant.measure(party, Loads(candidates, knots), part)
        share = min(share - part, accountant.left)
        unit = accountant.deviation(share) / typical
        clip = _best_clip(knots, loads, accountant.power, unit * unit)
        query = Clipped(candidates, clip.limit, accountant.power)
        totals = await accountant.measure(party, query, share)
        counts = totals.mean / clip.kept
        variance = totals.variance / (clip.kept * clip.kept)
        variance += clip.bias * np.square(np.maximum(counts, typical))
        fresh = Estimates(np.where(absent, rows - counts, counts), variance)
        return fresh if known is None else known.merged(fresh, tuning.SHARED_ERROR)

    def _share_for_loads(self, share: float) -> float:
        """More of a pass goes to the histogram where there are few rows to fill it."""
        if self.rows is None:
            return tuning.LOADS
        noise = self.accountant.deviation(share * tuning.LOADS) / max(self.rows.mean[0], 1)
        return tuning.LOADS * float(np.clip(np.sqrt(100 * noise), 0.7, 2.5))


@dataclass(frozen=True)
class _Clip:
    limit: int
    kept: float  # the share of all counts that is left
    bias: float  # the variance of a corrected count's relative error


def knots_up_to(most: int) -> Counts:
    """0, 1, 2, 3, 4, 6, 8, 12, ..., as far as needed."""
    knots = np.unique([0, *(base << step for step in range(31) for base in (1, 3))])
    return knots[: np.searchsorted(knots, most) + 1]


def believable(loads: Estimates, decay: float = tuning.TAIL_DECAY[0]) -> Estimates:
    """The histogram without the noise in its tail, where a few rows would stand for a great load.

    A bin that does not stand out is drawn towards a decay from the bin before.
    """
    noisy, deviation = loads.mean.tolist(), float(loads.deviation[0])
    believed: list[float] = []
    trusts = []
    for value in noisy:
        guess, trust = decay * believed[-1] if believed else 0.0, 1.0
        isolated = bool(believed) and 4 * guess < deviation
        if value < min((1 + isolated) * tuning.SURE * deviation, max(noisy)):
            trust = guess * guess / (guess * guess + deviation * deviation)
        believed.append(max(guess + trust * (value - guess), 0))
        trusts.append(trust)
    return Estimates(np.array(believed), np.array(trusts) * loads.variance)


def _best_clip(knots: Counts, histogram: Estimates, power: int, noise: float) -> _Clip:
    """`noise` is the relative variance of a count at the threshold, were the clip 1."""
    loads = knots[1:]
    rows, long_tailed = (believable(histogram, decay)[1:] for decay in tuning.TAIL_DECAY)
    mass = rows.mean * loads
    if not mass.any():
        return _Clip(1, 1.0, 0.0)
    weights = np.minimum(loads[:, None] / loads, 1)  # by clip, then by load
    weights = weights if power == 1 else np.sqrt(weights)

    def average(values: Reals, mass: Reals = mass) -> Reals:
        means: Reals = (values * mass).sum(axis=1) / max(mass.sum(), 1e-9)
        return means

    kept = average(weights)
    shortfall = 1 - weights / kept[:, None]
    # A pattern's rows are not the average ones, the histogram is noisy, and its tail is a guess.
    bias = np.square(tuning.CLIPPING_ERROR) * average(np.square(shortfall))
    bias += (np.square(shortfall.clip(0) * loads / mass.sum()) * rows.variance).sum(axis=1)
    bias += np.square((1 - average(weights, long_tailed.mean * loads) / kept) / 2)
    bias += np.square((1 - kept) / 10)
    widths = loads * loads if power == 1 else loads
    best = int(np.argmin(noise * widths / (kept * kept) + bias))
    return _Clip(int(loads[best]), float(kept[best]), float(bias[best]))
