"""Sequence jobs through the whole pipeline, with the parties in memory."""

import csv
import gzip
from collections import defaultdict
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle
from tests.jobs import mine, world
from tests.sequences.plain import prefix_span
from tests.shared_data import data_file
from tests.views import assert_same_view

ROWS = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=7), min_size=3, max_size=12)
VISITS = oracle.baskets("abca x3, acb x2, bab, cc x2, d")


def mined(rows, **options):
    sites = 2 if options.get("protocol") == "ot" else 3
    return mine([rows[site::sites] for site in range(sites)], sequences=True, **options)


def found(outcome):
    return oracle.found(outcome, kind=tuple)


def test_order_matters_gaps_do_not_and_a_row_counts_once():
    outcome = mined(oracle.baskets("abab, acb, ba"), min_count=2)
    assert found(outcome) == {("a",): 3, ("b",): 3, ("a", "b"): 2, ("b", "a"): 2}


@given(ROWS, st.integers(1, 4), st.none() | st.integers(1, 4))
def test_any_rows_equal_prefix_span(rows, min_count, max_length):
    outcome = mined(rows, min_count=min_count, max_length=max_length)
    assert found(outcome) == prefix_span(rows, min_count, max_length)


def test_many_items_equal_prefix_span():
    rng = np.random.default_rng(1)
    rows = [[f"p{n % 150}" for n in rng.zipf(1.2, rng.integers(1, 20))] for _ in range(1500)]
    assert found(mined(rows, min_count=10)) == prefix_span(rows, 10)


def check_rules(confidence, antecedent="", consequent=""):
    sides = {"antecedent": list(antecedent), "consequent": list(consequent)}
    outcome = mined(VISITS, min_count=2, min_confidence=confidence, release="patterns", **sides)
    counts, patterns = prefix_span(VISITS, 2), oracle.patterns_in(outcome)
    rules = zip(outcome.rules.antecedent, outcome.rules.consequent, strict=True)
    assert sorted((patterns[x], patterns[y]) for x, y in rules) == sorted(
        (pattern[:cut], pattern[cut:])
        for pattern, count in counts.items()
        for cut in range(1, len(pattern))
        if count >= Fraction(confidence) * counts[pattern[:cut]]
        and set(pattern[:cut]) <= set(antecedent or pattern)
        and set(pattern[cut:]) <= set(consequent or pattern)
    )
    assert not any(layer.numbers for layer in outcome.layers)


@pytest.mark.parametrize("confidence", ["0.4", "0.6", "1"])
def test_rules_with_no_numbers_lead_from_a_prefix_to_the_rest(confidence):
    check_rules(confidence)


@pytest.mark.parametrize("sides", [("", "a"), ("b", ""), ("ac", ""), ("ab", "c")])
def test_sides_choose_among_rules(sides):
    check_rules("0.4", *sides)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"min_count": 2, "protocol": "ot"}, lambda _pattern, _count: True),
        ({"min_count": 2, "exclude": "b"}, lambda pattern, _count: "b" not in pattern),
        ({"min_count": 2, "catalogue": list("bcz")}, lambda pattern, _count: "a" not in pattern),
        ({"top_k": 4}, lambda _pattern, count: count >= 6),
    ],
)
def test_other_options_combine(options, wanted):
    everything = prefix_span(VISITS, 2).items()
    assert found(mined(VISITS, **options)) == {p: n for p, n in everything if wanted(p, n)}


def test_customers_purchases_equal_prefix_span():
    path, purchases = data_file("online_retail_2010_12.csv.gz"), defaultdict(list)
    with gzip.open(path, "rt") as file:
        for line in sorted(csv.DictReader(file), key=lambda line: line["InvoiceDate"]):
            if line["CustomerID"]:
                purchases[line["CustomerID"]].append(line["StockCode"])
    frame = pl.read_csv(path, infer_schema=False).drop_nulls("CustomerID")
    dataset = Dataset.of(id="CustomerID", item="StockCode", order="InvoiceDate", exact_case=True)
    shop = pl.col("CustomerID").cast(float) % 3
    tables = [read(frame.filter(shop == site), dataset) for site in range(3)]
    outcome = simulate(tables, Job.of(sequences=True, min_count=8))
    assert found(outcome) == prefix_span(list(purchases.values()), 8)
    assert len(outcome.layers) > 2


@pytest.mark.parametrize("coalition", [[0], [COORDINATOR]])
def test_nothing_shows_of_rare_orders_or_who_holds_what(coalition):
    options = {"sequences": True, "min_count": 3, "catalogue": list("abc"), "max_length": 2}
    worlds = (world(sites, **options) for sites in ("ab | aba x2 | c", "ab | cc, cabb | ab"))
    assert_same_view(*worlds, sites=3, coalition=coalition)
