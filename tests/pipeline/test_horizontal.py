import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.errors import LimitError, PeerError
from ppdm_mpc.job import Job
from ppdm_mpc.mining import candidates
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.pipeline.simulate import simulate
from ppdm_mpc.protocols import secure_sum
from ppdm_mpc.protocols.in_memory import run_in_memory
from tests import oracle
from tests.jobs import SITES, mine, pooled, tables, world, written
from tests.shared_data import baskets_of, expected
from tests.views import assert_same_view, leak_between


@given(SITES, st.integers(1, 6), st.none() | st.integers(1, 4))
def test_the_result_is_that_of_pooling(sites, min_count, max_length):
    outcome = mine(sites, min_count=min_count, max_length=max_length)
    assert oracle.found(outcome) == oracle.frequent(pooled(sites), min_count, max_length)
    assert outcome.transactions == len(pooled(sites))


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("name", ["chess", "mushroom", "retail", "T10I4D100K", "groceries"])
def test_public_data_gives_the_known_answers(name, skewed):
    rows = baskets_of(name)
    sites = tables([rows[:1], rows[1:99], rows[99:]] if skewed else [rows[i::3] for i in range(3)])
    for known in expected(name)["thresholds"].values():
        layers = simulate(sites, Job(min_count=known["min_count"])).layers
        assert [len(layer.tail) for layer in layers] == list(known["by_length"].values())
        assert sum(layer.numbers["count"].sum() for layer in layers) == known["support_sum"]


@pytest.mark.parametrize(
    ("sites", "options", "result"),
    [
        ("ab x7, c x43 | c x50", {"min_support": 0.07}, {"a": 7, "b": 7, "ab": 7, "c": 93}),
        ("a x2 | b x8", {"min_support": 0.25}, {"b": 8}),
        ("a | b", {"min_count": 2}, {}),
        ("a | a", {"min_count": 2**59}, {}),
        ("ab, a | ac", {"min_support": 1}, {"a": 3}),
        ("ab x3 | a, c x2 | b, c x3", {"min_support": 0.4}, {"a": 4, "b": 4, "c": 5}),
        ("ab x2 | | z", {"min_count": 2}, {"a": 2, "b": 2, "ab": 2}),
        ("ab, a | -, -", {"min_support": 0.5}, {"a": 2}),
        ("abc | abc", {"min_count": 2, "catalogue": ["a", "c", "z"]}, {"a": 2, "c": 2, "ac": 2}),
    ],
)
def test_small_cases(sites, options, result):
    assert written(oracle.found(mine(sites, **options))) == result


@pytest.mark.parametrize("rows", [2**8, 2**15, 2**16, 100_000])
def test_counts_at_the_edge_of_a_ring_are_exact(rows):
    outcome = mine(f"ab x{rows - 9} | ab x9", min_support=1)
    assert written(oracle.found(outcome)) == {"a": rows, "b": rows, "ab": rows}


def test_length_has_no_hidden_cap():
    assert len(oracle.found(mine("abcdefghijk | ", min_count=1))) == 2047


def test_an_exploding_result_stops_with_the_remedies():
    sites = [[[f"item {i}" for i in range(30)]], []]
    with pytest.raises(LimitError, match="Raise the threshold, give --max-length 4 or less"):
        mine(sites, min_count=1, max_itemsets=100_000)
    assert len(oracle.found(mine(sites, min_count=1, max_length=2))) == 465


def test_too_many_pairs_are_refused_before_counting(monkeypatch):
    monkeypatch.setattr(candidates, "MOST_PAIRS", 3)
    with pytest.raises(LimitError, match="4 items are frequent"):
        mine("abcd | ", min_count=1)


def test_fifty_sites():
    outcome = mine([[["a", f"own {site}"]] for site in range(50)], min_count=2)
    assert written(oracle.found(outcome)) == {"a": 50}


def test_names_come_back_in_their_usual_spelling():
    sites = [[["Milk", "tea"]] * 2, [["milk", "Tea", "ÉCLAIR"], ["TEA", "ÉCLAIR"]]]
    assert mine(sites, min_count=2).names == ["Milk", "tea", "ÉCLAIR"]
    assert simulate(tables(sites, exact_case=True), Job(min_count=2)).names == [
        "Milk",
        "tea",
        "ÉCLAIR",
    ]
    assert oracle.found(mine(sites, min_count=3)) == {
        frozenset({"Milk"}): 3,
        frozenset({"tea"}): 4,
        frozenset({"Milk", "tea"}): 3,
    }


@pytest.mark.parametrize("release", ["counts", "patterns"])
def test_a_second_attempt_resumes_after_the_finished_levels(release):
    rows = np.random.default_rng(0).random((60, 7)) < 0.7
    rows = [[f"i{item}" for item in np.flatnonzero(row)] for row in rows]
    holdings = [*map(Holding, tables([rows[:20], rows[20:]])), Holding()]
    job = Job.of(min_count=9, min_confidence=0.7, protocol="masking", release=release)

    def attempt(journal):
        network = Network(record=True)

        def program(party):
            return run_job(
                party, job, holdings[party.index], journal if party.is_coordinator else {}
            )

        outcome = run_in_memory(program, 2, network=network)[COORDINATOR]
        return outcome, {m.step.split("/")[2] for m in network.transcript if ".level/" in m.step}

    journal = {}
    whole, levels = attempt(journal)
    resumed, later_levels = attempt(dict(list(journal.items())[:2]))
    assert later_levels == set(sorted(levels)[-2:]) < levels  # of the four that there are
    assert oracle.found(resumed) == oracle.found(whole)
    if release == "patterns":
        assert oracle.rules_in(resumed) == oracle.rules(oracle.frequent(rows, 9), 0.7)


@pytest.mark.parametrize("field", ["reported", "extended"])
@pytest.mark.parametrize("flags", [np.ones(3, np.bool_), np.full(2, 1000)])
def test_a_saved_level_whose_flags_do_not_fit_is_refused(field, flags):
    holdings = [*map(Holding, tables("ab | ab")), Holding()]
    job, journal = Job.of(min_count=1, protocol="masking", release="counts"), {}

    def program(party):
        return run_job(party, job, holdings[party.index], journal if party.is_coordinator else {})

    run_in_memory(program, 2)
    first = min(journal)
    journal[first] = encode(decode(journal[first], dict) | {field: flags})
    with pytest.raises(PeerError, match="does not fit this job"):
        run_in_memory(program, 2)


# Both worlds give a=6, b=6, c=6, ab=4 of 12 rows, and the first site is the same in both.
# Local counts, the counts of ac and bc, and the infrequent names and their counts all differ.
ONE = "ab, cx | ab x3, a, b, cy | ac, bc, c x2"
OTHER = "ab, cx | ab, acz, ac, cz, bcw | ab x2, bc, -, -"


@pytest.mark.parametrize(
    ("coalition", "hosts"), [([COORDINATOR], []), ([0], []), ([COORDINATOR, 0], [0])]
)
def test_no_view_tells_apart_two_inputs_with_one_result(coalition, hosts):
    assert oracle.found(mine(ONE, min_count=4)) == oracle.found(mine(OTHER, min_count=4))
    worlds = world(ONE, min_count=4), world(OTHER, min_count=4)
    assert_same_view(*worlds, sites=3, coalition=coalition, hosts=hosts)


def test_without_masks_the_coordinator_tells_them_apart(monkeypatch):
    monkeypatch.setattr(secure_sum, "_mask", lambda _party, _peer, like, _group: like * 0)
    worlds = world(ONE, min_count=4), world(OTHER, min_count=4)
    assert leak_between(*worlds, sites=3, coalition=[COORDINATOR])
