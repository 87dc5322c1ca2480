"""Options that shape the rows, and one table serving jobs of every kind."""

from collections import defaultdict
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError
from tests.data.reading import refusal, rows_in, rows_of, saved, table_of
from tests.shared_data import data_file

TILL = """shop,receipt,when,code,units,price
a,1,2024-01-31 23:00,T,2,0.10
a,1,2024-01-31 09:00,J,1,0.2
a,1,2024-01-31 10:00,T,1,0.10
b,1,2024-02-01 08:00,bag,1,0
b,C2,2024-02-02 08:00,T,-1,0.10
"""
LONG = {"id": ["shop", "receipt"], "item": "code"}


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({}, [["j", "t"], ["bag"], ["t"]]),
        ({"where": "units > 0"}, [["j", "t"], ["bag"]]),
        ({"where": "price = 0.1"}, [["t"], ["t"]]),
        ({"where": "receipt not starting with c"}, [["j", "t"], ["bag"]]),
        ({"where": "when <= 2024-01-31"}, [["j", "t"]]),
        ({"where": ["when > 2024-01-31 09:30", "shop != B"]}, [["t"]]),
        ({"where": "when = 2024-02-01"}, [["bag"]]),
        ({"ignore": "Bag"}, [["j", "t"], [], ["t"]]),
        ({"missing": "T"}, [["j"], ["bag"], []]),
        ({"rename": {"t": "Tea", "J": "tea"}}, [["tea"], ["bag"], ["tea"]]),
    ],
)
def test_filters_and_mappings(tmp_path, options, rows):
    assert rows_of(saved(tmp_path, TILL), **LONG, **options) == rows


def test_a_date_that_could_be_read_two_ways_needs_its_format(tmp_path):
    path = saved(tmp_path, "id,item,day\n1,a,01/02/2024\n2,b,02/01/2024\n")
    options = {"id": "id", "item": "item", "where": "day < 2024-02-01"}
    assert "--date-format" in str(refusal(path, **options))
    assert rows_of(path, date_format="%d/%m/%Y", **options) == [["b"]]


def test_one_table_serves_itemsets_sequences_and_utilities(tmp_path):
    options = {"where": "units > 0", "order": "when", "quantity": "units", "price": "price"}
    table = table_of(saved(tmp_path, TILL), **LONG, **options)
    assert rows_in(table.transactions(ordered=True)) == [["j", "t", "t"], ["bag"]]
    data = table.transactions(utilities=True)
    worth = {
        data.names[item]: units for item, units in zip(data.items, data.utilities, strict=True)
    }
    assert (worth, data.decimals) == ({"t": 3, "j": 2, "bag": 0}, 1)
    assert table.transactions() is table.transactions()


def test_a_negative_or_missing_utility_names_the_remedy(tmp_path):
    path, needs = saved(tmp_path, TILL), {"utilities": True}
    error = refusal(path, needs, **LONG, quantity="units", price="price")
    assert "row 6" in str(error)
    assert "--where 'units > 0'" in str(error)
    assert "--where" in error.public
    assert "--where 'units >= 0'" in str(refusal(path, needs, **LONG, price="units"))
    assert "'bag' has no price" in str(refusal(path, needs, **LONG, profits={"T": 1, "J": 2}))
    assert "--price" in str(refusal(path, needs, **LONG))
    assert "negative" in str(refusal(saved(tmp_path, "1 2:1:3 -2\n", "u.txt"), needs))
    assert "row 2" in str(refusal(saved(tmp_path, "1 2:5:3 2\n1 2:3:3\n", "u.txt"), needs))


def test_a_profit_table_prices_one_hot_quantities(tmp_path):
    profits = saved(tmp_path, "item,profit\nA,0.25\nb,3\n", "profits.csv")
    table = table_of(pl.DataFrame({"a": [2, 0], "b": [1, 5]}), layout="onehot", profits=profits)
    data = table.transactions(utilities=True)
    assert (data.utilities.tolist(), data.decimals) == ([50, 300, 1500], 2)


@pytest.mark.parametrize(
    ("name", "total"), [("foodmart_utility.txt", 12_011_023), ("chess_utility.txt.gz", 2_156_659)]
)
def test_spmf_files_are_known_by_their_shape(name, total):
    assert table_of(data_file(name)).transactions(utilities=True).utilities.sum() == total


money = st.decimals(0, 10**6, places=3)


@given(
    st.lists(
        st.tuples(st.sampled_from(["1", "2", "30", "x"]), st.sampled_from("abc"), money, money),
        min_size=1,
    )
)
def test_long_rows_in_any_order_add_up_exactly(sales):
    sales = [(basket, item, units % 100 + 1, price) for basket, item, units, price in sales]
    rows = [list(map(str, sale)) for sale in sales]
    frame = pl.DataFrame(rows, ["id", "item", "units", "price"], orient="row")
    table = table_of(frame, id="id", item="item", quantity="units", price="price")
    data, wanted = table.transactions(ids=True, utilities=True), defaultdict(Decimal)
    for basket, item, units, price in sales:
        wanted[basket, item] += units * price
    assert wanted == {
        (data.ids[row], data.names[data.items[k]]): Decimal(int(data.utilities[k]))
        / 10**data.decimals
        for row in range(len(data))
        for k in range(data.offsets[row], data.offsets[row + 1])
    }
    origins = table.origins()
    found = {
        row: data.names[data.items[k]] for row, k in zip(origins.row, origins.entry, strict=True)
    }
    assert found == dict(enumerate(frame["item"]))


def test_a_stars_keys_are_never_items(tmp_path):
    facts = saved(tmp_path, "plane,to,late\nN1,7.0,yes\nNA,8,no\nN1,,no\n")
    data = table_of(facts, "star").transactions(keys=["plane", "to"])
    assert data.keys.rows() == [("n1", "7"), (None, "8"), ("n1", None)]
    assert rows_in(data) == [["late=yes"], ["late=no"], ["late=no"]]
    data = table_of(saved(tmp_path, "tail,make\nN1,x\n"), "star").transactions(key="tail")
    assert (data.ids.to_list(), rows_in(data)) == (["n1"], [["make=x"]])


def test_a_range_holds_its_upper_edge():
    people = pl.DataFrame({"age": [30.0, 30.5, 50, 51, None]})
    names = ["age=(-inf,30]", "age=(30,50]", "age=(30,50]", "age=(50,inf)"]
    assert rows_of(people, ranges="age=30,50") == [[name] for name in names] + [[]]
    assert rows_of(people, ranges={"age": [30, 50]}) == rows_of(people, ranges="age=30,50")


@pytest.mark.parametrize(
    "options",
    [
        {"where": "units"},
        {"where": "a > 0 and b > 0"},
        {"ranges": "age=50,30"},
        {"bins": 1},
        {"separator": "::"},
        {"encoding": "hex"},
        {"layout": "table", "item": "a"},
        {"rename": [("a", "b"), ("a", "c")]},
    ],
)
def test_a_wrong_option_is_refused_by_name(options):
    with pytest.raises(InputError, match=f"--{list(options)[-1]}"):
        Dataset.of(**options)
