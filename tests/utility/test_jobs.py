"""Utility jobs through the whole pipeline, with the parties in memory."""

import csv
import gzip
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import InputError, LimitError, UnreachableError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import UNKNOWN
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.pipeline.simulate import simulate
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.utility import search
from tests import oracle
from tests.shared_data import data_file
from tests.utility.plain import brute_force, depth_first, valued

PROFITS = {"A": 5, "B": 2, "C": 1, "D": 2, "E": 3, "F": 1, "G": 1}
BASKETS = ["A1 C1 D1", "A2 C6 E2 G5", "A1 B2 C1 D6 E1 F5", "B4 C3 D3 E1", "B2 C2 E1 G2"]
SHOP = [{cell[0]: int(cell[1:]) * PROFITS[cell[0]] for cell in b.split()} for b in BASKETS]
VALUABLE = {"BD": 30, "ACE": 31, "BCD": 34, "BCE": 31, "BDE": 36, "BCDE": 40, "ABCDEF": 30}


def table(rows):
    lines = [
        (str(r), item, str(worth)) for r, row in enumerate(rows) for item, worth in row.items()
    ]
    frame = pl.DataFrame(lines, dict.fromkeys(["id", "item", "price"], pl.String), orient="row")
    return read(frame, Dataset.of(id="id", item="item", price="price"))


def dealt(rows, sites=3):
    return [table(rows[site::sites]) for site in range(sites)]


def attempt(job, journal):
    holdings = [*map(Holding, dealt(SHOP)), Holding()]

    def play(party):
        return run_job(party, job, holdings[party.index], journal if party.is_coordinator else {})

    return run_in_memory(play, 3)[-1]


def worth(outcome):
    return {"".join(sorted(i)): u for i, u in oracle.found(outcome, "utility").items()}


@pytest.mark.parametrize("sites", [2, 3, 6])
@pytest.mark.parametrize(
    ("max_count", "wanted"),
    [(None, list(VALUABLE)), (2, [i for i in VALUABLE if i != "BCE"]), (1, ["ABCDEF"])],
)
def test_the_papers_shop_however_it_is_dealt(sites, max_count, wanted):
    outcome = simulate(dealt(SHOP, sites), Job.of(min_utility=30, max_count=max_count))
    assert worth(outcome) == {itemset: VALUABLE[itemset] for itemset in wanted}


@pytest.mark.parametrize("release", ["counts", "patterns"])
def test_large_and_small_levels_open_the_same_bits(release, monkeypatch):
    def bits():
        journal = {}
        attempt(Job.of(min_utility=30, max_count=2, protocol="masking", release=release), journal)
        return journal

    at_once = bits()
    monkeypatch.setattr(search, "_AT_ONCE", 0)
    assert bits() == at_once
    assert len(at_once) == 6


def test_quantities_with_a_profit_table():
    lines = [(r, cell[0], int(cell[1:])) for r, b in enumerate(BASKETS) for cell in b.split()]
    frame = pl.DataFrame(lines, ["id", "item", "n"], orient="row")
    dataset = Dataset.of(id="id", item="item", quantity="n", profits=PROFITS)
    tables = [read(part, dataset) for part in (frame[:7], frame[7:])]
    assert worth(simulate(tables, Job.of(min_utility=30))) == VALUABLE


@pytest.mark.parametrize(("least", "wanted"), [("0.3", {"ab": 300}), ("0.3001", {})])
def test_money_is_exact_in_the_finest_unit_of_any_site(least, wanted):
    tables = [table([{"a": 0.1, "b": 0.2}]), table([{"c": 0.125}])]
    outcome = simulate(tables, Job.of(min_utility=least))
    assert (worth(outcome), outcome.decimals) == (wanted, 3)


@pytest.mark.parametrize("price", [2**15, 2**31, 10**14])
def test_sums_do_not_wrap(price):
    tables = dealt([{"a": price, "b": price}] * 6)
    assert worth(simulate(tables, Job.of(min_utility=12 * price))) == {"ab": 12 * price}
    assert worth(simulate(tables, Job.of(min_utility=1)))["ab"] == 12 * price


def test_a_threshold_past_64_bits_is_refused():
    with pytest.raises(LimitError, match="fewer digits"):
        simulate(dealt([{"a": 0.001}] * 3), Job.of(min_utility=10**18))


def test_a_negative_utility_names_the_row_filter():
    with pytest.raises(InputError, match="--where"):
        simulate([table([{"a": -1}]), table([{"a": 5}])], Job.of(min_utility=1))


@given(
    rows=st.lists(
        st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 9), min_size=1), min_size=3
    ),
    least=st.integers(1, 60),
    floor=st.integers(1, 3),
    spread=st.none() | st.integers(0, 3),
    max_length=st.none() | st.integers(1, 4),
    release=st.sampled_from(["counts", "patterns"]),
)
def test_any_rows_equal_brute_force(rows, least, floor, spread, max_length, release):
    most = None if spread is None else floor + spread
    job = Job.of(min_utility=least, max_count=most, max_length=max_length, release=release)
    first, *others = dealt(rows)
    outcome = simulate([*others, Holding(first, min_count=floor)], job)
    assert valued(outcome) == {
        itemset: (count, utility) if release == "counts" else (None, None)
        for itemset, (count, utility) in brute_force(rows).items()
        if utility >= least and floor <= count <= (most or count)
        if len(itemset) <= (max_length or 6)
    }


def test_one_valuable_basket_names_nothing_under_a_sites_minimum():
    rows = [{"tea": 10, "dust": 0}] * 2 + [{"ring": 900, "tea": 10}] + [{"gum": 1}] * 4
    first, second = dealt(rows, 2)
    checked = []
    holding = Holding(second, min_count=3, check_threshold=checked.append)
    outcome = simulate([first, holding], Job.of(min_utility=30))
    assert (outcome.names, outcome.min_count, checked) == (["tea"], 3, [3])
    assert valued(outcome) == {frozenset({"tea"}): (3, 30)}
    assert "fewer than 3 rows" in outcome.notes[0]


def test_a_most_count_under_the_sites_minimum_is_refused():
    tables = [Holding(part, min_count=3) for part in dealt(SHOP)]
    with pytest.raises(InputError, match="--max-count 3 or more"):
        simulate(tables, Job.of(min_utility=30, max_count=2))


def test_the_outcome_holds_results_and_their_bare_prefixes_only():
    outcome = simulate(dealt(SHOP), Job.of(min_utility=30))
    prefixes = {itemset[:end] for itemset in VALUABLE for end in range(1, len(itemset) + 1)}
    assert set(map("".join, oracle.patterns_in(outcome))) == prefixes
    for layer in outcome.layers:
        assert all((n[~layer.reported] == UNKNOWN).all() for n in layer.numbers.values())


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"exclude": "c"}, ["BD", "BDE"]),
        ({"catalogue": ["B", "D", "E", "Z"]}, ["BD", "BDE"]),
        ({"min_support": "50%"}, ["BCE"]),
        ({"protocol": "ot"}, list(VALUABLE)),
        ({"min_utility": 97}, []),
    ],
)
def test_other_options_combine(options, wanted):
    job = Job.of(**{"min_utility": 30, **options})
    outcome = simulate(dealt(SHOP, 2), job, hosts=[0] * (job.protocol == "ot"))
    assert worth(outcome) == {itemset: VALUABLE[itemset] for itemset in wanted}


def test_a_resumed_job_goes_on_from_its_last_level():
    job = Job.of(min_utility=30, protocol="masking", release="counts")

    class Failing(dict):
        def __setitem__(self, key, value):
            if len(self) == 3:
                raise UnreachableError("lost")
            super().__setitem__(key, value)

    with pytest.raises(UnreachableError):
        attempt(job, journal := Failing())
    assert worth(attempt(job, dict(journal))) == VALUABLE


@pytest.mark.parametrize(
    ("name", "least"), [("foodmart_utility.txt", 9000), ("chess_utility.txt.gz", 640_000)]
)
def test_spmf_files_equal_a_plain_miner(name, least, tmp_path):
    with (gzip.open if name.endswith(".gz") else open)(data_file(name), "rt") as file:
        lines = file.read().splitlines()
    cells = (line.split(":") for line in lines)
    rows = [dict(zip(c[0].split(), map(int, c[2].split()), strict=True)) for c in cells]
    for site in range(3):
        (tmp_path / f"{site}.txt").write_text("\n".join(lines[site::3]))
    tables = [read(path, Dataset.of(layout="utility")) for path in sorted(tmp_path.iterdir())]
    outcome = simulate(tables, Job.of(min_utility=least))
    assert valued(outcome) == depth_first(rows, least) != {}


def test_invoices_equal_a_plain_miner():
    path, invoices = (
        data_file("online_retail_2010_12.csv.gz"),
        defaultdict(lambda: defaultdict(int)),
    )
    with gzip.open(path, "rt") as file:
        for line in csv.DictReader(file):
            if int(line["Quantity"]) > 0 and line["CustomerID"]:
                pence = int(Decimal(line["UnitPrice"]) * 100)
                invoices[line["InvoiceNo"]][line["StockCode"]] += int(line["Quantity"]) * pence
    frame = pl.read_csv(path, infer_schema=False).drop_nulls("CustomerID")
    dataset = Dataset.of(id="InvoiceNo", item="StockCode", quantity="Quantity", price="UnitPrice")
    dataset = replace(dataset, where=("Quantity > 0",), exact_case=True)
    shop = pl.col("InvoiceNo").str.tail(1).cast(int) % 3
    tables = [read(frame.filter(shop == site), dataset) for site in range(3)]
    outcome = simulate(tables, Job.of(min_utility=3000, min_count=10))
    assert outcome.decimals == 2
    assert valued(outcome) == depth_first(list(invoices.values()), 300_000, 10) != {}
