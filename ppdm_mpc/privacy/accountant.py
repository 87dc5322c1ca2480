"""The one door to a site's rows in a noisy job: every answer is paid for, and has its noise.

The argument. A query bounds how far one row can move a site's answer. For a share s of the budget
the site adds discrete Laplace noise of scale l1 / (s epsilon), which is (s epsilon)-private; or,
with a delta, discrete Gaussian noise of variance l2^2 / (2 s rho), which is (s rho)-zCDP. Losses
add, also when queries and shares are chosen from earlier answers (Feldman and Zrnic, 2021), and the
shares never pass 1. All else in this package computes on the answers, and is never given the rows.

Each site adds the whole of that noise, from a key of its own and at a scale that it works out
itself, so its guarantee holds against all other parties together. Everyone learns the noisy totals.
Only `elect` rests on more: it pays for the winners alone, so its comparisons must stay secret.
"""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ppdm_mpc.arrays import Array, Counts, Flags, Indices, Shares
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.privacy import noise
from ppdm_mpc.privacy.maximum import open_largest
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.secure_sum import open_sum

D = TypeVar("D")
D_contra = TypeVar("D_contra", contravariant=True)
Reals = NDArray[np.float64]
Spend = Callable[[Fraction, Fraction], None]

ROW = 1 << 12  # answers are in fixed point, and this is one whole row
LEAST_EPSILON = Fraction(1, 1000)
_GRAIN = 1 << 20  # shares are whole numbers of these parts of the budget


class Query(Protocol[D_contra]):
    def sensitivity(self, power: int) -> int:
        """The most that one row adds to the answer: the sum of its entries, each to this power."""

    async def answer(self, party: Party, data: D_contra) -> Shares:
        """This party's share, as 64-bit integers. Its shape must not depend on the data."""


class Ballot(Protocol[D_contra]):
    """Contests whose scores are a query's answer, a contest in each row."""

    @property
    def swing(self) -> int:
        """The most that one row moves any score, either way."""

    @property
    def contests(self) -> int:
        """One row's moves, each contest's largest, add up to at most this many swings."""

    async def answer(self, party: Party, data: D_contra) -> Shares:
        """This party's share of the scores."""


@dataclass(frozen=True)
class Estimates:
    """Numbers of rows, with the variance of their errors."""

    mean: Reals
    variance: Reals

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        means, variances = [part.mean for part in parts], [part.variance for part in parts]
        return cls(np.concatenate(means), np.concatenate(variances))

    def __getitem__(self, which: Array | slice) -> "Estimates":
        return Estimates(self.mean[which], self.variance[which])

    @property
    def deviation(self) -> Reals:
        return np.sqrt(self.variance)

    def merged(self, other: "Estimates", correlation: float = 0) -> "Estimates":
        """Two estimates as one, weighed by inverse variance. Their errors may be correlated."""
        gain = self.variance / (self.variance + other.variance)
        shared = 2 * correlation * gain * (1 - gain) * self.deviation * other.deviation
        return Estimates(
            self.mean + gain * (other.mean - self.mean), gain * other.variance + shared
        )


class Accountant(Generic[D]):
    """`spend` enters the job's whole loss in the site's ledger, before the first answer leaves."""

    def __init__(self, data: D, sites: int, job: Job, spend: Spend) -> None:
        epsilon, delta = job.epsilon or Fraction(0), job.delta or Fraction(0)
        if epsilon < LEAST_EPSILON:
            raise InputError(f"--epsilon must be {float(LEAST_EPSILON)} or more; 1 is usual.")
        self._data, self._sites, self._left = data, sites, _GRAIN
        self._pay = lambda: spend(epsilon, delta)
        self._budget = rho_for(epsilon, delta) if delta else epsilon
        # A vertical neighbour takes one row's vector away and adds another. No entry of either is
        # negative, so that at most doubles the l1 norm, and the square of the l2 norm.
        self._changes = 1 if job.partition == "horizontal" else 2
        self.power = 2 if delta else 1  # of the norm in which a row's effect must be bounded

    @property
    def left(self) -> float:
        """The share of the budget that is unspent."""
        return self._left / _GRAIN

    def deviation(self, share: float, patterns: int = 1) -> float:
        """Of the noise in a total, in rows, were a row to add to that many patterns."""
        return self._deviation(self._scale(patterns * ROW**self.power, _parts(share)))

    async def measure(self, party: Party, query: Query[D], share: float) -> Estimates:
        """Open the query's noisy totals to every party."""
        party = party.step("measure")
        scale = self._scale(query.sensitivity(self.power), await self._charge(share))
        sample = noise.laplace if self.power == 1 else noise.gaussian
        shares = await _blurred(party, await query.answer(party, self._data), sample, scale)
        totals = (await open_sum(party, shares)).view(np.int64) / ROW
        return Estimates(totals, np.full(totals.shape, np.square(self._deviation(scale))))

    async def elect(self, party: Party, ballot: Ballot[D], running: Flags, share: float) -> Indices:
        """Open each contest's winner among those `running`, and no score: the noisy maximum.

        Laplace noise of scale 2 swing / e makes a contest e-private, and so (e^2 / 2)-zCDP.
        """
        party = party.step("elect")
        each = self._budget * await self._charge(share) / _GRAIN / ballot.contests
        if self.power == 1:
            scale = math.ceil(2 * ballot.swing / each)
        else:
            scale = _root(2 * ballot.swing**2 / each)
        scores = await _blurred(party, await ballot.answer(party, self._data), noise.laplace, scale)
        return await open_largest(party, scores, running)

    async def _charge(self, share: float) -> int:
        parts = _parts(share)
        if parts > self._left:
            raise RuntimeError("a measurement would pass the job's privacy budget")
        if self._left == _GRAIN:
            await asyncio.to_thread(self._pay)
        self._left -= parts
        return parts

    def _scale(self, sensitivity: int, parts: int) -> int:
        """Rounded up, which only adds privacy."""
        ratio = self._changes * sensitivity * _GRAIN / (self._budget * parts)
        return math.ceil(ratio) if self.power == 1 else _root(ratio / 2)

    def _deviation(self, scale: int) -> float:
        return math.sqrt(self._sites * (2 if self.power == 1 else 1)) * scale / ROW


def rho_for(epsilon: Fraction, delta: Fraction) -> Fraction:
    """A rho for which zCDP gives (epsilon, delta), after Canonne, Kamath and Steinke (2020).

    Every order gives a valid one. The best is cut to 16 bits, which outweighs any rounding.
    """
    log_delta = math.log(delta.numerator) - math.log(delta.denominator)

    def at(excess: float) -> float:  # the Renyi order, less 1
        slack = (log_delta + math.log1p(excess)) / excess + math.log1p(1 / excess)
        return (float(epsilon) + slack) / (1 + excess)

    digits, exponent = math.frexp(max(at(2 ** (step / 16)) for step in range(-320, 640)))
    return Fraction(math.floor(digits * 2**16) - 1, 2**16) * Fraction(2) ** exponent


async def _blurred(
    party: Party, answer: Shares, sample: Callable[..., Counts], scale: int
) -> Shares:
    shares = answer.view(np.uint64)
    if party.is_coordinator:
        return shares
    stream = party.stream(party.keys.own, "noise")
    drawn = await compute(200 * shares.size, sample, stream, scale, shares.size)
    return shares + drawn.view(np.uint64).reshape(shares.shape)


def _parts(share: float) -> int:
    return max(math.floor(share * _GRAIN), 1)


def _root(value: Fraction) -> int:
    """The square root, rounded up."""
    return math.isqrt(math.ceil(value) - 1) + 1
