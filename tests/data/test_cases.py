"""Small inputs that mining tools get wrong, and real files with known answers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ppdm_mpc.job import Job
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle
from tests.data.reading import refusal, rows_in, rows_of, saved, table_of
from tests.shared_data import data_file, expected


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("a,a,b\na\nb\n", {}, [["a", "b"], ["a"], ["b"]]),
        ("a,b\na\n,\n\n,\n", {}, [["a", "b"], ["a"], [], []]),
        ("a,b,\na,,\nNA,,", {}, [["a", "b"], ["a"], ["na"]]),
        (
            "\ufefftea,caf\u00e9\r\n tea ,cafe\u0301\r\ntea\u00a0\r\n",
            {},
            [["caf\u00e9", "tea"], ["caf\u00e9", "tea"], ["tea"]],
        ),
        ('"nuts, salted",chef\'s mix\n', {}, [["chef's mix", "nuts, salted"]]),
        ('5" nail, "a ""b"""\n5" nail\n', {}, [['5" nail', 'a "b"'], ['5" nail']]),
        ("007\n7\n", {}, [["007"], ["7"]]),
        ("id,item\n1,a\n2,a\n1,b\n1,a\n", {}, [["a", "b"], ["a"]]),
        ("id,item\n9007199254740992,a\n9007199254740993,b\n", {}, [["a"], ["b"]]),
        ("id,item\n007,a\n7,b\n7.0,c\n+7,d\n", {}, [["a"], ["b", "c"], ["d"]]),
        ("p,q\ny,n\nn,y\n", {"layout": "table"}, [["p=y", "q=n"], ["p=n", "q=y"]]),
        ("id,item\naB3,a\nAb3,b\n", {"exact_case": True}, [["a"], ["b"]]),
        ("a,b\n1,0\n0,0\n1,1\n", {}, [["a"], [], ["a", "b"]]),
        ("a,b\nTrue,False\nFalse,False\nTrue,True\n", {}, [["a"], [], ["a", "b"]]),
        ("a,b\nTRUE,\n,\n\nTRUE,TRUE\n", {}, [["a"], [], ["a", "b"]]),
        ("a,b\nt,?\n?,?\nt,t\n", {}, [["a"], [], ["a", "b"]]),
        ("a,b\n2,0\nNA,0\n1,3\n", {"layout": "onehot"}, [["a"], [], ["a", "b"]]),
    ],
)
def test_a_file_gives_its_baskets(tmp_path, text, options, rows):
    assert rows_of(saved(tmp_path, text), **options) == rows


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ('a,b\n"tea,jam\na\n', {}, ["data.csv, row 2", "quote"]),
        ('id,item\n1,"tea\n2,jam\n', {"id": "id", "item": "item"}, ["row 2", "quote"]),
        ("id,item\n1,a\n\n,b\n", {}, ["row 4", "id"]),
        ("a,b\n1,0\n-2,1\n", {"layout": "onehot"}, ["row 3", "'-2'", "negative"]),
        ("id,item\naB3,a\nAb3,b\n", {}, ["aB3", "--exact-case"]),
        ("id,item\n1.23457E+12,a\n", {}, ["1.23457E+12", "as text"]),
    ],
)
def test_a_wrong_file_is_refused_and_only_its_operator_sees_the_data(
    tmp_path, text, options, words
):
    error = refusal(saved(tmp_path, text), **options)
    assert all(word in str(error) for word in words), error
    assert words[0] not in error.public


def test_lists_keep_their_empty_baskets():
    assert rows_of([["a", "b"], ("a",), [], set()]) == [["a", "b"], ["a"], [], []]


@pytest.mark.parametrize("source", [["tea", "jam"], pd.Series(["tea"]), np.array(["tea"]), {}, 7])
def test_words_are_not_mined_letter_by_letter(source):
    assert "list" in str(refusal(source))


def test_numbers_match_their_text_across_sites():
    sites = [[["007"], ["7"]], [[7]], [[7.0], [None, float("nan")]]]
    outcome = simulate([table_of(site) for site in sites], Job.of(min_count=1))
    assert oracle.found(outcome) == {frozenset({"007"}): 1, frozenset({"7"}): 3}


def test_case_is_folded_unless_exact_and_the_operator_is_told():
    tables = [table_of([["Milk"], ["Milk"]]), table_of([["milk"]])]
    assert oracle.found(simulate(tables, Job.of(min_count=1))) == {frozenset({"Milk"}): 3}
    mixed = table_of(baskets := [["Milk", "milk"], ["Milk"]])
    assert mixed.transactions().spellings == {0: {"Milk": 2, "milk": 1}}
    assert "Milk = milk" in mixed.remarks[0]
    assert rows_of(baskets, exact_case=True) == baskets


def test_folding_keeps_the_length_of_a_name():
    assert rows_of([["\u0130ZM\u0130R"]]) == [["\u0130zm\u0130r"]]


def test_vertical_ids_are_folded_and_must_not_repeat():
    people = pl.DataFrame({"id": ["Ann", "Bo"], "sex": ["f", "m"]})
    data = table_of(people, "vertical", id="id").transactions(ids=True)
    assert (data.ids.to_list(), rows_in(data)) == (["ann", "bo"], [["sex=f"], ["sex=m"]])
    twice = pl.concat([people, people[:1]])
    error = refusal(twice, {"ids": True}, partition="vertical", id="id", layout="table")
    assert "'ann'" in str(error)
    assert "repeated" in error.public
    assert "ann" not in error.public


CATEGORICAL = "workclass education marital-status occupation relationship race sex native-country"


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        ("bread_basket", {"where": "Item != NONE"}),
        (
            "online_retail_2010_12",
            {
                "id": "InvoiceNo",
                "item": "StockCode",
                "where": ["Quantity > 0", "UnitPrice > 0"],
                "exact_case": True,
            },
        ),
        ("adult", {"columns": [*CATEGORICAL.split(), "income"]}),
        ("breast_cancer_wisconsin", {}),
        ("breast_cancer_wisconsin", {"id": "id"}),
        ("groceries", {}),
        ("mushroom", {}),
        ("foodmart", {}),
    ],
)
def test_real_files_give_the_known_answers(dataset, options):
    known = expected(dataset)
    data = table_of(data_file(known["file"]), **options).transactions()
    sizes = [known[name] for name in ("transactions", "distinct_items", "item_occurrences")]
    assert [len(data), len(data.names), len(data.items)] == sizes
    for level in ("easy", "medium"):
        answer = known["thresholds"][level]
        layers = mine_plain(data, answer["min_count"]).layers
        counts = np.concatenate([layer.numbers["count"][layer.reported] for layer in layers])
        assert (len(counts), counts.sum()) == (answer["frequent"], answer["support_sum"])
