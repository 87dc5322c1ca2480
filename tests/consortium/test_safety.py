from pathlib import Path

import pytest

from ppdm_mpc.consortium.combinations import CLASHES, check_combination
from ppdm_mpc.consortium.combinations_page import page
from ppdm_mpc.consortium.disclosure import who_learns_what
from ppdm_mpc.consortium.safety import Choice, Setting, assess
from ppdm_mpc.consortium.verdict import Verdict, open_choices, settle
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError, LimitError, RefusedError
from ppdm_mpc.job import Job
from ppdm_mpc.options import flag, options_of

NOISY = {"release": "noisy", "epsilon": 1, "catalogue": ["a", "b"]}


def setting(sites, coordinator="N", analyst="N"):
    return Setting({f"site{i}": org for i, org in enumerate(sites)}, coordinator, analyst)


def job(**options):
    return Job.of(min_count=50, **options)


@pytest.mark.parametrize(
    ("partition", "parties", "protocols", "counts"),
    [
        ("horizontal", "AB N N", "masking ot", True),
        ("horizontal", "AB N A", "masking ot", False),
        ("horizontal", "AB A N", "ot", False),
        ("horizontal", "ABC A A", "masking", True),
        ("horizontal", "ABC A B", "masking", False),
        ("horizontal", "ABCD A B", "masking", True),
        ("horizontal", "ABB A A", "", False),
        ("horizontal", "AAB N A", "masking", False),
        ("horizontal", "AAA N N", "masking", True),
        ("vertical", "AB N N", "masking ot paillier", True),
        ("vertical", "AB A A", "ot paillier", False),
        ("vertical", "ABC N A", "masking", False),
        ("vertical", "ABC A N", "", False),
        ("star", "AB N N", "masking", True),
        ("star", "AB B N", "", False),
    ],
)
def test_what_is_safe_follows_from_the_organisations(partition, parties, protocols, counts):
    safety = assess(partition, setting(*parties.split()))
    assert safety.protocols == tuple(protocols.split())
    assert safety.releases == ("counts",) * counts + ("patterns", "noisy")


def test_a_job_that_names_nothing_gets_the_fastest_and_fullest_and_never_noise():
    assert open_choices(job(), setting("ABC"))[0] == Choice("masking", "counts")
    assert open_choices(job(), setting("AB", "A", "A")) == (Choice("ot", "patterns"),)
    assert open_choices(job(**NOISY), setting("ABC")) == (Choice("masking", "noisy"),)


def test_the_link_decides_between_ot_and_paillier():
    hosted = setting("AB", "A", "A")
    assert open_choices(job(partition="vertical"), hosted)[0].protocol == "ot"
    assert open_choices(job(partition="vertical", link_speed=1), hosted)[0].protocol == "paillier"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"release": "counts"}, "A would see exact totals.*Use --release patterns"),
        ({"protocol": "masking", "partition": "vertical"}, "rows and ids.*Use --protocol ot or"),
        ({"target": "closed"}, "exact totals.*exact counts are needed.*No release is left"),
    ],
)
def test_an_unsafe_job_is_refused_with_the_reason_and_the_alternatives(options, message):
    with pytest.raises(RefusedError, match=message):
        open_choices(job(**options), setting("AB", "A", "A"))


def test_the_job_gets_the_best_choice_that_every_site_accepts():
    choices = open_choices(job(), setting("AB"))
    generous = Verdict("a", "accepted", choices=choices)
    wary = Verdict("b", "accepted", choices=choices[-1:])
    assert settle(job(), [generous, wary]) == Choice("ot", "patterns")
    with pytest.raises(RefusedError, match="suits every site"):
        settle(job(), [Verdict("a", "accepted", choices=choices[:1]), wary])
    full = Verdict.refusal("b", LimitError("/secret/path is full", public="The disk is full."))
    with pytest.raises(LimitError, match=r"^Refused by b: The disk is full\.$"):
        settle(job(), [generous, full])


@pytest.mark.parametrize(
    "options",
    [
        {"release": "patterns", "target": "closed"},
        {"release": "patterns", "top_k": 5},
        {"release": "patterns", "negative": True, "min_confidence": 0.5},
        {"partition": "vertical", "sequences": True},
        {"partition": "vertical", "min_utility": 5},
        {"protocol": "paillier"},
        {"partition": "star", "key": "k", **NOISY},
    ],
)
def test_options_that_do_not_go_together_are_refused(options):
    with pytest.raises(InputError, match="does not go with"):
        check_combination(job(**options))
    check_combination(job(partition="vertical", protocol="paillier", release="patterns"))


def test_every_name_in_the_table_is_a_real_option():
    options = {
        flag(name): option for kind in (Job, Dataset) for name, option in options_of(kind).items()
    }
    for name, *value in (name.split() for c in CLASHES for name in (*c.these, *c.those)):
        assert name in options
        assert all(v in options[name].metavar.split("|") for v in value)


def test_the_page_in_the_docs_is_current():
    assert (Path(__file__).parents[2] / "docs/combinations.md").read_text() == page()


def learned(parties, protocol="masking", release="counts", **options):
    said = who_learns_what(job(protocol=protocol, release=release, **options), parties)
    assert all(said.values())
    return {party: " ".join(facts) for party, facts in said.items()}


def test_a_host_is_told_that_the_other_sites_together_can_read_its_counts():
    assert "A's count of every" in learned(setting("ABC", "A"))["All sites outside A together"]
    assert not any("outside" in party for party in learned(setting("ABC")))


def test_sites_are_told_who_can_read_the_scores_of_noisy_draws():
    def uncovered(parties, protocol, method):
        said = learned(parties, protocol, **NOISY, top_rules=5, rule_method=method)
        assert ("Any parties together" in said) != ("not cover" in str(said))
        return [party for party, facts in said.items() if "Epsilon does not cover" in facts]

    dealer = "The coordinator with a site of another organisation"
    assert uncovered(setting("ABC"), "masking", "hcr-mine") == [dealer]
    guests = "All sites outside A together"
    assert uncovered(setting("ABC", "A"), "masking", "hcr-bins") == [dealer, guests]
    assert not uncovered(setting("ABC"), "masking", "itemsets")
    assert not uncovered(setting("AB"), "ot", "hcr-mine")


def test_sites_are_told_that_only_a_catalogue_hides_every_infrequent_name():
    assert "infrequent" in learned(setting("ABC"))["Any group of sites"]
    assert "infrequent" not in learned(setting("ABC"), catalogue=["a"])["Any group of sites"]


def test_only_masking_exposes_rows_to_the_coordinator_with_a_site():
    for protocol in ("masking", "ot", "paillier"):
        pooled = learned(setting("AB"), protocol, partition="vertical")
        assert ("rows and ids" in pooled["The coordinator with any site"]) == (
            protocol == "masking"
        )


def test_patterns_promise_no_number_to_the_analyst_or_the_coordinator():
    said = learned(setting("AB", "A", "A"), "ot", "patterns")
    assert "count" not in said["The analyst"] + said["The coordinator"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"top_k": 5}, "Each threshold tried"),
        ({"item_supports": {"a": 0.1}}, "subsets outside the result"),
        ({"require": "a"}, "subsets outside the result"),
        ({"consequent": "a", "min_confidence": 0.5}, "subsets outside the result"),
        ({"antecedent": "a", "min_confidence": 0.5}, "without a required item"),
        ({"negative": True, "min_confidence": 0.5}, "may be under the threshold"),
        ({"min_utility": 9}, "upper bound on utility"),
        ({"taxonomy": [("a", "b")]}, "groups of items"),
        ({"target": "maximal"}, "All frequent itemsets"),
        ({"sequences": True}, "which sequences pass"),
        ({"partition": "star", "key": "k"}, "distinct keys"),
        (NOISY, "epsilon 1"),
    ],
)
def test_each_option_adds_what_it_reveals(options, words):
    assert words in " ".join(learned(setting("ABC"), **options).values())
    assert words not in " ".join(learned(setting("ABC")).values())
