"""Each coalition recovers exactly what the papers, and docs/security.md, say that it can."""

import pytest

from ppdm_mpc import lab
from ppdm_mpc.errors import InputError
from ppdm_mpc.lab.audits import describe
from tests.lab.cases import horizontal, tutorial, vertical

RARE, UNION = "rare counts", "union"
NAMES = {"c": "coordinator"} | {str(n): f"site-{n}" for n in range(1, 5)}


def findings(trial, coalition):
    return {f.inference: f for f in lab.audit(trial, [NAMES[m] for m in coalition]) if f.succeeded}


def assert_recovers(case, protocol, **expected):
    """Keywords are coalitions: `c13` is the coordinator and sites 1 and 3, `s13` those two."""
    trial = lab.run_trial(case, protocol, seed=1, record=True)
    found = {name: set(findings(trial, name.removeprefix("s"))) for name in expected}
    assert found == {name: set(inferences) for name, inferences in expected.items()}
    return trial


def test_count_distribution_shows_every_count():
    assert_recovers(horizontal(4), "plain", c=["open counts", RARE], s1=[RARE])


def test_fdm_shows_local_frequency():
    polling_site = ["local frequency", "open counts", UNION, RARE]
    assert_recovers(horizontal(4), "fdm", c=polling_site, s2=[UNION, RARE])


def test_only_a_sites_two_neighbours_recover_its_counts_from_the_ring():
    trial = assert_recovers(
        horizontal(5), "ring", c=[RARE], s1=[RARE], s12=[RARE], s13=["neighbours", RARE]
    )
    found = findings(trial, "13")["neighbours"]
    assert found.victims == ("site-2",)
    assert found.right == found.claimed > 100


def test_the_commutative_union_shows_duplicates_and_tassas_does_not():
    both = [UNION, "duplicates"]
    expected = {"c": [UNION], "s3": [UNION], "s1": both, "s2": both, "s13": [*both, "neighbours"]}
    assert_recovers(horizontal(4), "kantarcioglu-clifton", **expected)
    assert_recovers(horizontal(4), "tassa", s1=[UNION], s2=[UNION], s13=[UNION, "neighbours"])


def test_mask_shows_as_many_bits_as_it_keeps():
    trial = assert_recovers(horizontal(2), "mask:keep=0.8", c=["blurred rows"], s1=[])
    found = findings(trial, "c")["blurred rows"]
    assert found.right / found.claimed == pytest.approx(0.8, abs=0.02)


def test_linear_equations_give_whole_columns_away():
    trial = assert_recovers(vertical(2), "vaidya-clifton", s1=["equations", "supports", RARE])
    assert findings(trial, "1")["equations"].right == 5 * 120
    assert_recovers(vertical(2), "paillier-unpacked:bits=256", s1=["supports", RARE], c=[RARE])


def test_horizontal_masking_falls_to_the_dealer_with_a_site():
    assert_recovers(horizontal(4), "masking", c=[], s1=[], s13=[], s123=[], c2=[RARE], c4=[RARE])


def test_a_host_learns_nothing_and_all_its_guests_learn_its_counts():
    case = horizontal(4, coordinator_at=0)
    assert_recovers(case, "masking", c1=[], s23=[], s34=[], s134=[], s234=[RARE], c3=[RARE])


def test_two_site_totals_give_the_others_counts_unless_only_patterns_are_released():
    assert_recovers(horizontal(2), "masking", c=[], s1=[], c1=["totals", RARE])
    assert_recovers(horizontal(2, coordinator_at=0), "ot", c1=["totals"], s2=[])
    assert_recovers(horizontal(2, coordinator_at=0, release="patterns"), "ot", c1=[], s2=[])


def test_vertical_masking_falls_to_the_dealer_with_a_site():
    broken = ["dealt masks", RARE]
    trial = assert_recovers(vertical(2, release="patterns"), "masking", c=[], s1=[], c2=broken)
    assert findings(trial, "c2")["dealt masks"].right == 5 * 120
    case = vertical(3, missing=7, release="patterns")
    assert_recovers(case, "masking", c=["duplicates"], s12=[], c1=[*broken, "duplicates"])


@pytest.mark.parametrize("protocol", ["ot", "paillier"])
def test_without_a_dealer_only_exact_supports_give_bits_away(protocol):
    assert_recovers(vertical(2), protocol, c=[], s1=[], s2=[], c1=["supports"])
    assert_recovers(vertical(2, release="patterns"), protocol, c1=[], c2=[])


def test_a_flaw_in_a_new_protocol_is_found(tmp_path):
    assert_recovers(horizontal(3), tutorial(tmp_path), c=[RARE], s1=[])
    flawed = tutorial(tmp_path, "shares[0] +=", "shares *= 0; shares[0] +=")
    assert "open counts" in findings(lab.run_trial(horizontal(3), flawed, record=True), "1")


def test_a_failed_inference_was_really_tried():
    trial = lab.run_trial(horizontal(4), "masking", seed=1, record=True)
    tried = {f.inference: f for f in lab.audit(trial, ["coordinator"])}
    for name in ("open counts", "local frequency", "totals", RARE):
        assert tried[name].right < 0.8 * tried[name].claimed
    assert "does not show that there are none" in describe(list(tried.values()))


@pytest.mark.parametrize(
    ("coalition", "cause"), [(["site-9"], "no party"), (["site-1", "site-2"], "all the data")]
)
def test_a_senseless_coalition_is_refused(coalition, cause):
    with pytest.raises(InputError, match=cause):
        lab.audit(lab.run_trial(horizontal(2), "plain", record=True), coalition)
