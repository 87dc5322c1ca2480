"""Whole jobs on neighbouring inputs.

The job runs on both with the same keys. In the second run each site's answer is recorded and then
swapped for the first run's, as if its noise had fallen so. If the data reaches anyone by another
way, the two runs differ. Otherwise the recorded answers hold all of the privacy loss.
"""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from ppdm_mpc.codec import encode
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.net.memory import Network
from ppdm_mpc.privacy import accountant, noise, queries
from ppdm_mpc.privacy.accountant import ROW, Accountant, rho_for
from tests import oracle
from tests.jobs import tables
from tests.privacy.jobs import by_parity, catalogue, columns, noisy, shoppers

TRIALS = 5000
SPARSE, DENSE = shoppers(6000, 30, 3), shoppers(3000, 12, 7)
ALL = catalogue(31)  # no shopper has the last
NEIGHBOURS = {
    "a long row": (SPARSE, ALL, {"min_support": "5%"}),
    "an item that no other row has": (SPARSE, ["i30"], {"min_support": "5%"}),
    "an item outside the catalogue": (SPARSE, ["i0", "secret"], {"min_support": "5%"}),
    "a long row in dense data": (DENSE, ALL, {"min_support": "40%"}),
    "an empty row in dense data": (DENSE, [], {"min_support": "40%"}),
    "a row that tips the threshold": (
        oracle.baskets("ab x2999, a x3000, - x20000"),
        ["a", "b"],
        {"min_count": 3000, "catalogue": ["a", "b"]},
    ),
}


@dataclass
class Measurement:
    shift: np.ndarray  # of the totals, between the neighbours
    sample: object
    scale: int

    def loss(self, power):
        """Epsilon, or for power 2, rho."""
        if self.shift.ndim == 2:  # contests
            each = 2 * np.abs(self.shift).max(axis=1) / self.scale
        else:
            each = np.abs(self.shift) / self.scale
            assert self.sample is (noise.laplace, noise.gaussian)[power - 1]
        return (each**power).sum() / power


def measurements(one, other, **options):
    blur, answers, shifts, noises = accountant._blurred, {}, defaultdict(int), {}

    async def blurred(party, answer, sample, scale):
        first = answers.setdefault((party.path, party.index), answer)
        shifts[party.path] += answer.view(np.uint64) - first.view(np.uint64)
        assert noises.setdefault(party.path, (sample, scale)) == (sample, scale)
        return await blur(party, first, sample, scale)

    def view(sites):
        network, news = Network(record=True), []
        outcome = noisy(sites, 0, network, news.append, **{"catalogue": ALL} | options)
        # Signatures are never the same twice, and masked columns are the products' own concern.
        exact = options.get("partition") != "vertical"
        messages = [
            (m.step, m.sender, m.recipient, len(m.payload), m.payload * exact)
            for m in network.transcript
            if "keys" not in m.step
        ]
        return sorted(messages), sorted(map(repr, news)), encode(outcome)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(accountant, "_blurred", blurred)
        same = view(one) == view(other)
    assert same, "the data shows outside the accountant's answers"
    return [Measurement(shifts[path].view(np.int64) * 1.0, *noises[path]) for path in shifts]


def with_and_without(case, **options):
    rows, row, own = NEIGHBOURS[case]
    return measurements(tables([rows, []]), tables([[*rows, row], []]), **own | options)


def audited_loss(measured):
    """A lower bound on epsilon, at 99.9%, from the best test between the neighbours.

    The tester sees one site's noisy answers, and repeats the job's measurements with its sampler.
    """
    stream, ratios = Stream(bytes(32)), np.zeros((2, TRIALS))
    for m in measured:
        shift = m.shift[m.shift != 0]
        seen = m.sample(stream, m.scale, 2 * TRIALS * len(shift)).reshape(2, TRIALS, len(shift))
        seen = seen + np.array([0, 1])[:, None, None] * shift
        ratios += (np.abs(seen) - np.abs(seen - shift)).sum(axis=2) / m.scale
    cuts = np.quantile(ratios[1], np.linspace(0.05, 0.95, 19)) - 1e-9
    alarms, hits = (ratios[:, :, None] >= cuts).sum(axis=1)
    risk = 0.001 / (2 * len(cuts))
    least_hits = stats.beta.ppf(risk, hits, TRIALS - hits + 1)
    most_alarms = stats.beta.ppf(1 - risk, alarms + 1, np.maximum(TRIALS - alarms, 1))
    return np.log(least_hits / most_alarms).max()


@pytest.mark.parametrize("case", NEIGHBOURS)
def test_no_loss_above_epsilon_is_found_and_none_is_possible(case):
    measured = with_and_without(case)
    assert audited_loss(measured) <= 1
    assert 0 < sum(m.loss(1) for m in measured) <= 1


@pytest.mark.parametrize("case", NEIGHBOURS)
def test_with_a_delta_the_loss_stays_within_rho(case):
    rho = rho_for(Fraction(1), Fraction("1e-6"))
    assert 0 < sum(m.loss(2) for m in with_and_without(case, delta="1e-6")) <= rho


def test_the_audit_finds_halved_noise(monkeypatch):
    scale = Accountant._scale
    monkeypatch.setattr(Accountant, "_scale", lambda *arguments: scale(*arguments) // 2)
    assert audited_loss(with_and_without("a row that tips the threshold")) > 1


def test_the_audit_finds_that_clipping_was_removed(monkeypatch):
    monkeypatch.setattr(queries, "weights", lambda loads, *_: np.full_like(loads, ROW))
    assert audited_loss(with_and_without("a long row")) > 1


def within_budget(measured, delta):
    budget = rho_for(Fraction(1), Fraction(delta)) if delta else 1
    return budget / 20 < sum(m.loss(2 if delta else 1) for m in measured) <= budget


@pytest.mark.parametrize("delta", [None, "1e-6"])
@pytest.mark.parametrize("method", ["itemsets", "hcr-mine", "hcr-bins", "hcr-plus"])
def test_top_rules_stay_within_the_budget(method, delta):
    sites = [tables([[*SPARSE, *extra], []]) for extra in ([], [ALL])]
    assert within_budget(measurements(*sites, top_rules=16, rule_method=method, delta=delta), delta)


@pytest.mark.parametrize("delta", [None, "1e-6"])
def test_sequences_stay_within_the_budget(delta):
    sites = [tables([[*SPARSE, *extra], []]) for extra in ([], [ALL * 5])]
    assert within_budget(measurements(*sites, sequences=True, min_count=400, delta=delta), delta)


@pytest.mark.parametrize("delta", [None, "1e-6"])
@pytest.mark.parametrize("absent", [0, 500])
def test_a_vertical_job_hides_a_replaced_row(absent, delta):
    even, odd = by_parity(SPARSE)
    odd = dict(list(odd.items())[absent:]) | {-1: ALL[1::2]}
    sites = [columns(even | {-1: row}, odd) for row in (ALL[0::4], ALL[2::4])]
    options = {"partition": "vertical", "min_count": 500, "delta": delta}
    assert within_budget(measurements(*sites, **options), delta)
