import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppdm_mpc import lab
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.lab.inferences.duplicates import overlaps
from ppdm_mpc.lab.registry import find, names
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from tests import jobs, oracle
from tests.lab.cases import PAGE, horizontal, tutorial
from tests.shared_data import baskets_of, expected
from tests.test_docs import examples_in

QUICK = {"paillier-unpacked": "paillier-unpacked:bits=256"}


@pytest.mark.parametrize("name", names())
def test_every_protocol_keeps_the_contract(name):
    assert len(lab.check_contract(QUICK.get(name, name))) >= 8


@pytest.mark.parametrize("name", ["plain", "fdm", "ring", "mask:keep=1"])
@settings(max_examples=10)
@given(sites=jobs.SITES, min_count=st.integers(1, 4))
def test_random_rows_give_the_pooled_counts(name, sites, min_count):
    trial = lab.run_trial(lab.Case.of(sites, min_count=min_count), name)
    assert oracle.found(trial.outcome) == oracle.frequent(jobs.pooled(sites), min_count)


@pytest.mark.parametrize("name", ["fdm", "tassa"])
def test_groceries_gives_the_known_itemsets(name):
    rows, known = baskets_of("groceries"), expected("groceries")["thresholds"]["easy"]
    case = lab.Case.of([rows[:900], rows[900:4000], rows[4000:]], min_count=known["min_count"])
    totals = lab.run_trial(case, name).totals()
    assert (totals["itemsets"], totals["precision"], totals["recall"]) == (known["frequent"], 1, 1)


def standard_error(rows_holding, keep):
    """Of MASK's estimate, where `rows_holding[j]` rows hold exactly j of its items."""
    noise, length = keep * (1 - keep) / (2 * keep - 1) ** 2, len(rows_holding) - 1
    held = np.arange(length + 1)
    squares = (1 + noise) ** held * noise ** (length - held) - (held == length)
    return float(np.sqrt(squares @ rows_holding))


@pytest.mark.parametrize(("keep", "length"), [(0.9, 1), (0.7, 1), (0.9, 2), (0.8, 3)])
def test_masks_error_is_that_of_its_formula(keep, length):
    """Disjoint itemsets with the same bits are flipped independently, so each is one sample."""
    samples, holding = 300, {1: [300, 700], 2: [100, 200, 700], 3: [50, 100, 150, 700]}[length]
    rows = [
        [f"{sample:03}-{item}" for sample in range(samples) for item in range(held)]
        for held in range(length + 1)
    ]
    rows = [row for row, copies in zip(rows, holding, strict=True) for _ in range(copies)]
    itemsets, estimates = np.arange(samples * length).reshape(samples, length), []

    @lab.protocol("probe", exact=False)
    async def probe(party, site):
        judge = await find("mask").start(party, site, keep=keep)
        verdict = await judge(party, Batch.of(itemsets))
        estimates.extend(verdict.numbers.get("count", ()))
        return judge

    lab.run_trial(lab.Case.of([rows[::2], rows[1::2]], min_count=1, max_length=1), probe, seed=1)
    error = standard_error(np.array(holding), keep)
    assert len(estimates) == samples
    assert np.mean(estimates) == pytest.approx(700, abs=4 * error / samples**0.5)
    assert np.std(estimates) == pytest.approx(error, rel=0.13)


def test_the_formula_for_one_item_is_the_binomial_one():
    assert standard_error(np.array([30, 70]), 0.9) == pytest.approx((100 * 0.9 * 0.1) ** 0.5 / 0.8)


def test_precision_and_recall_are_against_the_pooled_rows():
    trial = lab.run_trial(horizontal(2), "mask:keep=0.8", seed=3)
    found, truth = oracle.found(trial.outcome), oracle.frequent(lab.made_up(400, 14), 20)
    right = len(found.keys() & truth.keys())
    assert right < len(truth)
    assert trial.totals()["precision"] == right / len(found)
    assert trial.totals()["recall"] == right / len(truth)


SETS = [{"tea", 7, "7", "x" * 70, "茶"}, {"tea", 7, "jam", ""}, {"tea", "jam", "x" * 71}]


def test_commutative_union_and_intersection_size():
    assert lab.commutative.set_union(SETS) == set().union(*SETS)
    assert lab.commutative.set_union([set(), set()]) == set()
    assert lab.commutative.intersection_size(SETS) == 1
    assert lab.commutative.intersection_size(SETS[:2]) == 2


def test_the_commutative_protocols_show_every_overlap():
    lab.commutative.intersection_size(SETS, network=(network := Network(record=True)))
    gathered = [m for m in network.view(COORDINATOR) if m.step.endswith("gather")]
    assert sorted(shared for *_, shared in overlaps(gathered, 32)) == [1, 2, 2]


def test_the_tutorial_is_short_and_keeps_the_contract(tmp_path):
    assert len(examples_in(PAGE)[0].splitlines()) < 40
    assert lab.check_contract(tutorial(tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("uint32", "uint8", "totals past 8 bits"),
        ("uint32", "uint16", "totals past 16 bits"),
        ("site, totals)", "site, totals - 1 * (totals > 0))", "at and just under.*misses"),
        ("site, totals)", "site, totals + (totals > 0))", "counts 4 rows with {a}"),
        ("await decide(party, site, totals)", "site.verdict(totals)", None),
    ],
)
def test_the_contract_catches_a_wrong_protocol(tmp_path, old, new, fault):
    with pytest.raises(lab.ContractError if fault else PeerError, match=fault or "waits for"):
        lab.check_contract(tutorial(tmp_path, old, new))


def test_a_protocol_comes_from_an_entry_point(tmp_path, monkeypatch):
    tutorial(tmp_path)
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ppdm.protocols]\nsplit-sum = split_sum:split_sum\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "split-sum" in names()
    assert lab.run_trial(horizontal(3), "split-sum").totals()["recall"] == 1


@pytest.mark.parametrize(
    ("protocol", "options", "cause"),
    [
        ("rnig", {}, "no protocol rnig"),
        ("absent.py", {}, "no file absent.py"),
        ("mask:p=1", {}, "no parameter p. Its parameters: keep"),
        ("mask:keep=much", {}, "must be a number"),
        ("mask:keep=0.5", {}, "above 0.5"),
        ("tassa", {}, r"3\+ sites"),
        ("vaidya-clifton", {}, "serves vertical"),
        ("ring", {"require": "item-01"}, "does not know --require"),
        ("ring", {"taxonomy": (("item-01", "food"),)}, "does not know --taxonomy"),
    ],
)
def test_a_protocol_that_cannot_run_says_why(protocol, options, cause):
    with pytest.raises(InputError, match=cause):
        lab.run_trial(horizontal(2, **options), protocol)


@pytest.mark.parametrize("options", [{}, {"exclude": "jam"}, {"catalogue": ["TEA", "Jam", "fig"]}])
def test_all_protocols_read_the_data_alike(options):
    case = lab.Case.of([[["Tea", "jam", "ham"]] * 3, [["tea", "JAM"]] * 2], min_count=3, **options)
    ours, theirs = (lab.run_trial(case, name) for name in ("masking", "ring"))
    assert case.itemsets_of(ours.outcome) == case.itemsets_of(theirs.outcome) == case.truth
    assert len(case.truth) == (3 if options else 7)
