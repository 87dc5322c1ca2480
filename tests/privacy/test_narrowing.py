import pytest

from ppdm_mpc.results.summary import notes
from tests import oracle
from tests.privacy.jobs import columns, noisy
from tests.results.made import result_of

SIDES = {"antecedent": ["site-1:a"], "consequent": ["site-2:c"], "min_confidence": 0.5}


@pytest.mark.parametrize(
    ("options", "items"),
    [({"exclude": ["site-1:a"]}, "bcd"), ({"exclude": ["site-1:a", "d"]}, "bc"), (SIDES, "ac")],
)
def test_a_vertical_job_may_call_items_by_their_sites(options, items):
    sites = columns(dict.fromkeys(range(9), "ab"), dict.fromkeys(range(9), "cd"))
    job = {"partition": "vertical", "min_count": 5, "catalogue": list("abcd"), "epsilon": 10**7}
    found = oracle.found(noisy(sites, **job, **options))
    assert frozenset().union(*found) == set(items)
    assert found[frozenset(items)] == 9


@pytest.mark.parametrize("release", ["counts", "noisy"])
def test_a_side_keeps_its_site_when_the_other_sites_namesake_is_left_out(release):
    sites = columns(dict.fromkeys(range(9), "a"), dict.fromkeys(range(9), "ac"))
    job = {"partition": "vertical", "min_count": 5, "catalogue": list("ac"), **SIDES}
    job |= {"release": release, "epsilon": 10**7 if release == "noisy" else None}
    result = result_of(noisy(sites, **job), **job)
    assert result.rules().select("antecedent", "consequent", "count").rows() == [(["a"], ["c"], 9)]
    assert not notes(result)
