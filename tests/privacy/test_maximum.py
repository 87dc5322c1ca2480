import numpy as np
import pytest

from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.privacy import maximum
from ppdm_mpc.protocols import dealer_free
from ppdm_mpc.protocols.in_memory import run_in_memory
from tests.views import assert_same_view


def contest(scores, running=None, dealer=True):
    """A program in which the first two sites share the scores."""
    scores = np.array(scores, np.int64).view(np.uint64)
    half = np.random.default_rng(0).integers(2**64, size=scores.shape, dtype=np.uint64)
    running = np.ones(scores.shape, bool) if running is None else running

    async def program(party):
        if not dealer:
            party.gates = await dealer_free.set_up(party)
        shares = {0: half, 1: scores - half}.get(party.index, np.zeros_like(half))
        return await maximum.open_largest(party, shares, running)

    return program


@pytest.mark.parametrize(
    ("sites", "hosts", "dealer"), [(2, (), True), (3, (0,), True), (2, (0,), False)]
)
@pytest.mark.parametrize("size", [2, 3, 21])
def test_the_first_of_the_largest_running_scores_wins(size, sites, hosts, dealer, monkeypatch):
    monkeypatch.setattr(maximum, "_COMPARISONS_AT_ONCE", 4000)
    rng = np.random.default_rng(size)
    scores = rng.integers(-4, 4, (20, size)) << rng.integers(58, size=(20, 1))
    running = rng.random(scores.shape) < 0.7
    running[:, -1] = True
    expected = np.where(running, scores, -(2**62)).argmax(axis=1)
    for winners in run_in_memory(contest(scores, running, dealer), sites, hosts=hosts):
        assert winners.tolist() == expected.tolist()


@pytest.mark.parametrize("coalition", [[COORDINATOR], [2]])
def test_the_order_of_the_losers_stays_secret(coalition):
    one, other = contest([[1, 9, 2, 3]]), contest([[7, 8, 5, -4]])
    assert_same_view(one, other, sites=3, coalition=coalition)
