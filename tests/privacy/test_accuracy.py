"""The F-scores that the defaults must reach on public data: three sites, and epsilon 1."""

from functools import cache

import numpy as np
import pytest

from ppdm_mpc.job import Job
from ppdm_mpc.mining.plain import mine_plain
from tests import oracle
from tests.jobs import tables
from tests.privacy.jobs import noisy
from tests.shared_data import baskets_of


@cache
def dealt(dataset):
    rows = baskets_of(dataset)
    return tables([rows[site::3] for site in range(3)]), tables([rows])[0].transactions()


@pytest.mark.parametrize(
    ("dataset", "support", "delta", "least", "runs"),
    [
        ("retail", "1%", None, 0.94, 5),
        ("retail", "0.5%", None, 0.83, 3),
        ("retail", "0.5%", "1e-6", 0.91, 1),
        ("T10I4D100K", "0.75%", None, 0.90, 3),
        ("T10I4D100K", "0.75%", "1e-6", 0.93, 1),
        ("mushroom", "50%", None, 0.97, 8),
        ("mushroom", "40%", None, 0.84, 8),
        ("mushroom", "40%", "1e-6", 0.83, 8),
        ("chess", "90%", None, 0.73, 20),
        ("chess", "90%", "1e-6", 0.78, 20),
    ],
)
def test_f_score(dataset, support, delta, least, runs):
    sites, pooled = dealt(dataset)
    threshold = Job.of(min_support=support).threshold(len(pooled))
    real = oracle.found(mine_plain(pooled, threshold, 5)).keys()
    options = {"min_support": support, "max_length": 5, "catalogue": pooled.names, "delta": delta}
    found = [oracle.found(noisy(sites, seed, **options)).keys() for seed in range(runs)]
    assert np.mean([2 * len(real & f) / (len(real) + len(f)) for f in found]) >= least
