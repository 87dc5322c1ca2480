import asyncio
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.errors import InputError, RefusedError
from ppdm_mpc.job import Job
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.privacy.accountant import ROW, Accountant, rho_for
from ppdm_mpc.privacy.queries import Histogram, weights
from ppdm_mpc.protocols.in_memory import run_parties
from tests.jobs import tables
from tests.privacy.jobs import noisy

SMALL = {"min_count": 5, "catalogue": ["a", "b"]}


class Ones(Histogram):
    async def answer(self, party, data):
        return np.full(50_000, ROW * (party.index == 0))


def measured(*shares, sites=3, **options):
    job = Job.of(**{"release": "noisy", "epsilon": 1} | SMALL | options)

    async def program(party):
        accountant = Accountant(None, sites, job, lambda *_: None)
        return [await accountant.measure(party, Ones(), share) for share in shares]

    entropy = np.random.default_rng(0).bytes
    return asyncio.run(run_parties(program, sites, frozenset(), Network(), entropy))[0]


@pytest.mark.parametrize(
    ("options", "each"),
    [({}, 2 * 4**2), ({"partition": "vertical"}, 2 * 8**2), ({"delta": "1e-6"}, 4 / 2 / 0.02436)],
)
def test_each_site_adds_the_whole_noise_and_totals_may_be_negative(options, each):
    first, second = measured(0.25, 0.25, **options)
    assert first.variance[0] == pytest.approx(3 * each, rel=0.01)
    assert first.mean.var() == pytest.approx(3 * each, rel=0.03)
    assert first.mean.mean() == pytest.approx(1, abs=0.3)
    assert first.mean.min() < -2
    assert abs(np.corrcoef(first.mean, second.mean)[0, 1]) < 0.02


def test_no_measurement_passes_the_budget():
    with pytest.raises(RuntimeError, match="privacy budget"):
        measured(0.5, 0.5, 1e-9)


@pytest.mark.parametrize("epsilon", ["0.01", "1", "8"])
@pytest.mark.parametrize("delta", ["1e-3", "1e-6", "1e-12"])
def test_rho_is_the_most_that_opendp_allows(epsilon, delta):
    dp = pytest.importorskip("opendp.prelude")
    dp.enable_features("contrib")
    scale = float(2 * rho_for(Fraction(epsilon), Fraction(delta))) ** -0.5
    space = dp.atom_domain(T=float, nan=False), dp.absolute_distance(T=float)
    profile = dp.c.make_zCDP_to_approxDP(dp.m.make_gaussian(*space, scale)).map(1.0)
    assert 0.99 * float(epsilon) <= profile.epsilon(float(delta)) <= float(epsilon)


@given(st.integers(1, 5000), st.sampled_from([1, 2]))
def test_a_clipped_row_stays_within_the_sensitivity_and_loses_no_more_than_it_must(clip, power):
    loads = np.arange(20_000)
    weight = weights(loads, clip, power).astype(np.int64)
    assert (loads * weight**power <= clip * ROW**power).all()
    assert ((weight == ROW) | (loads * (weight + 1) ** power > clip * ROW**power)).all()


def test_a_site_spends_once_and_before_its_first_share_leaves():
    network, spends = Network(record=True), []

    def shares_sent():
        return sum(m.sender == 0 and "noisy" in m.step for m in network.transcript)

    one, other = tables("ab x9 | a")
    paying = Holding(one, spend=lambda *loss: spends.append((*loss, shares_sent())))
    noisy([paying, other], network=network, epsilon="0.3", delta="1e-6", **SMALL)
    assert spends == [(Fraction(3, 10), Fraction(1, 10**6), 0)]
    assert shares_sent() > 0


def test_a_site_that_cannot_pay_sends_no_share():
    def refuse(*_):
        raise RefusedError("No budget.")

    network, (one, other) = Network(record=True), tables("ab x9 | a")
    with pytest.raises(RefusedError):
        noisy([Holding(one, spend=refuse), other], network=network, **SMALL)
    assert not any(m.sender == 0 and "noisy" in m.step for m in network.transcript)


@pytest.mark.parametrize("options", [{"epsilon": "1e-9"}, {"delta": "1e-6", "epsilon": "1e-4"}])
def test_a_useless_epsilon_is_refused_before_it_is_spent(options):
    holdings = [Holding(table, spend=pytest.fail) for table in tables("ab | a")]
    with pytest.raises(InputError, match="--epsilon"):
        noisy(holdings, **SMALL, **options)
