"""What whole vertical jobs show. Two worlds agree on the result and on what the docs say leaks."""

import numpy as np
import pytest

from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.vertical import rows
from tests.vertical.joins import long_table
from tests.views import assert_same_view, leak_between

JOB = Job(partition="vertical", protocol="masking", release="counts", min_count=2)
FIRST = {1: "a", 2: "a", 3: "a", 4: "a"}
# Other ids match, the frequent item is in other rows, and the rest differ in name and count.
ONE = {1: "xp", 2: "xq", 3: "", 8: "pz", 9: "p"}
OTHER = {7: "y", 4: "x", 6: "y", 2: "", 3: "x"}


@pytest.fixture(autouse=True)
def _every_run_aligns(monkeypatch):
    monkeypatch.setattr(rows, "_memory_of", lambda _ids: {})


def world(*sites):
    holdings = [*(Holding(long_table(people)) for people in sites), Holding()]
    return lambda party: run_job(party, JOB, holdings[party.index], {})


@pytest.mark.parametrize("coalition", [[COORDINATOR], [0]])
def test_ids_matches_columns_and_infrequent_items_stay_hidden(coalition):
    assert_same_view(world(FIRST, ONE), world(FIRST, OTHER), sites=2, coalition=coalition)


def test_two_sites_together_learn_nothing_of_the_third():
    last = dict.fromkeys(FIRST, "")
    worlds = world(FIRST, ONE, last), world(FIRST, OTHER, last)
    assert_same_view(*worlds, sites=3, coalition=[0, 2])


def test_the_view_test_fails_when_nothing_is_shuffled(monkeypatch):
    monkeypatch.setattr(Stream, "permutation", lambda _self, size: np.arange(size))
    assert leak_between(world(FIRST, ONE), world(FIRST, OTHER), sites=2, coalition=[COORDINATOR])
