"""Worlds with the same declared bits and the same result must look the same."""

import pytest

from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.utility import mine_utility
from tests.utility.plain import priced
from tests.views import assert_same_view, leak_between

FIRST = [{"a": 10, "b": 10}]
# The pair ab is worth 60 in 3 rows. In one world c is precious and in one row, in the other cheap
# and in three; a and b alone are worth different sums, and the last two sites trade places.
ONE = [FIRST, [{"a": 1, "b": 19}, {"a": 2, "b": 18}], [{"c": 900}, {}, {}]]
OTHER = [FIRST, [{"c": 1}] * 3, [{"a": 15, "b": 1}, {"a": 20, "b": 4}]]
DEARER = [FIRST, [{"a": 1, "b": 19}, {"a": 2, "b": 19}], ONE[2]]


def world(sites, release):
    job = Job.of(min_utility=60, max_count=4, catalogue=list("abc"), release=release)
    data = [*map(priced, sites), priced([])]
    return lambda party: mine_utility(party, job, data[party.index], Holding(min_count=3), {})


@pytest.mark.parametrize(("coalition", "hosts"), [([0], []), ([COORDINATOR, 0], [0])])
def test_nothing_shows_of_failed_candidates_bounds_or_who_holds_what(coalition, hosts):
    worlds = world(ONE, "counts"), world(OTHER, "counts")
    assert_same_view(*worlds, sites=3, coalition=coalition, hosts=hosts)


def test_the_coordinator_sees_a_results_utility_under_counts_only():
    def leak(release):
        worlds = world(ONE, release), world(DEARER, release)
        return leak_between(*worlds, sites=3, coalition=[COORDINATOR])

    assert leak("patterns") is None
    assert leak("counts") is not None
