"""The layout is taken from the file where it is plain, and asked for where it is not."""

import random

import pandas as pd
import pytest

from ppdm_mpc.errors import InputError
from tests.data.reading import refusal, rows_of, saved, table_of


def lines(header, row, count=30):
    return "".join(f"{line}\n" for line in [header, *map(row, range(count))] if line)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("Item 1,Item 2\ntea,jam\ntea,\n", ["jam", "tea"]),
        (",0,1\n0,tea,jam\n1,tea,\n", ["jam", "tea"]),
        ("items\ntea\njam\n", ["tea"]),
        ("sex,dose,note\nf,1\nm,2,x\nf,3\n", ["dose=1", "sex=f"]),
        ("id,sex\n1,F\n2,F\n", ["sex=f"]),
        ("item1,item2\nitem3\nitem4,item5\n", ["item1", "item2"]),
        (",tea,jam\n0,1,0\n1,1,1\n", ["tea"]),
        ("tea,date,jam\n1,2024-01-31,0\n1,2024-02-01,1\n", ["tea"]),
        (lines("sex,town", lambda i: f"{'fm'[i % 2]},{'xyz'[i % 3]}"), ["sex=f", "town=x"]),
        (lines("n,seen,sex", lambda i: f"{i},{i % 9 + 1}/1/2024,m"), ["sex=m"]),
        (lines("patient_id,shop_id", lambda i: f"p{i * 7},{i % 2 + 5}"), ["shop_id=5"]),
        (lines("zip,dose", lambda i: f"0{1000 + 3 * i},2.50"), ["dose=2.5", "zip=01000"]),
    ],
)
def test_no_header_id_index_or_date_is_mined(tmp_path, content, first):
    assert rows_of(saved(tmp_path, content))[0] == first


def test_a_column_that_is_left_out_is_remarked_on_and_can_be_asked_for(tmp_path):
    path = saved(tmp_path, "id,day,sex\n1,2024-01-31,f\n2,2024-01-31,m\n")
    table = table_of(path)
    table.transactions()
    assert ["'id'" in table.remarks[0], "'day'" in table.remarks[1]] == [True, True]
    assert rows_of(path, categories="day")[0] == ["day=2024-01-31", "sex=f"]


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ("p,q\ny,n\nn,y\n", "--layout"),
        ("a,b\n2,0\n0,1\n", "--layout onehot"),
        (lines("a,b,c,note", lambda i: f"{i % 2},1,{i % 3 // 2},seen"), "--ignore-columns"),
        ("invoice,sku,description\n1,7,tea\n1,8,jam\n", "--item"),
        (lines("", lambda i: f"{i // 2},{['tea', 'jam'][i % 2]}"), "--header no"),
        (lines("", lambda i: f"T{i},tea" + ",jam" * (i % 2)), "--id 1"),
        (lines("", lambda i: "2024-01-31,tea" + ",jam" * (i % 2)), "dates"),
        (lines("Weekly report\n", lambda i: "tea" + ",jam" * (i % 2)), "--skip-rows 2"),
        ("id,items\n1,tea,jam\n2,tea\n3,bun,tea,jam\n", "--layout baskets"),
        ("a,b\nc;d\n", "--separator"),
        (lines("sex;pay", lambda i: f"f;{i + 1}.500"), "--decimal-comma"),
        (lines("sex;pay", lambda i: f"f;{i % 3},5"), "--decimal-comma"),
        (lines("sex,age", lambda i: f"f,{'about ' * (i == 9)}{2 * i}"), "--missing"),
    ],
)
def test_doubt_names_the_option_that_settles_it(tmp_path, content, option):
    assert option in str(refusal(saved(tmp_path, content)))


def test_columns_without_a_header_go_by_number(tmp_path):
    assert rows_of(saved(tmp_path, "1,a\n1,b\n"), header="no", id=1, item=2) == [["a", "b"]]
    path = saved(tmp_path, "T1,a\nT2,a,b\n")
    assert rows_of(path, layout="baskets", id=1) == [["a"], ["a", "b"]]


def test_baskets_may_follow_an_id_under_a_short_header(tmp_path):
    path = saved(tmp_path, "id,items\n1,tea,jam\n2,tea\n3,bun,tea,jam\n")
    assert rows_of(path, layout="baskets") == [["jam", "tea"], ["tea"], ["bun", "jam", "tea"]]


def test_a_very_wide_header_is_no_basket(tmp_path):
    header = ",".join(f"{'long name ' * 100}{number}" for number in range(300))
    assert table_of(saved(tmp_path, lines(header, lambda _: "1," * 299 + "0"))).layout == "onehot"


def test_a_row_of_data_does_not_pass_for_column_names(tmp_path):
    path = saved(tmp_path, "f,flu\nm,flu\nf,cold\n")
    assert "--header no" in str(refusal(path, layout="table"))


def test_a_frame_of_padded_baskets_is_baskets():
    assert rows_of(pd.DataFrame([["tea", "jam"], ["tea", None]])) == [["jam", "tea"], ["tea"]]


@pytest.mark.parametrize("stem", ["", "i", "item", "Item ", "whole milk "])
def test_a_file_of_baskets_is_never_misread(tmp_path, stem):
    refused = 0
    for seed in range(40):
        draw = random.Random(seed)
        items = [f"{stem}{number}" for number in range(draw.choice([2, 6, 30, 500]))]
        most, padded = min(len(items), draw.choice([1, 2, 5])), draw.random() < 0.3
        least = draw.choice([1, most])
        rows = [draw.sample(items, draw.randint(least, most)) for _ in range(draw.choice([3, 99]))]
        content = "".join(",".join(r + [""] * padded * (most - len(r))) + "\n" for r in rows)
        try:
            assert rows_of(saved(tmp_path, content), exact_case=True) == list(map(sorted, rows))
        except InputError:
            refused += 1
            assert len(rows) == 3 or len(items) == 500, seed
    assert refused <= 8


@pytest.mark.parametrize("word", ["items", "Products,,", "Transactions"])
def test_one_word_over_baskets_is_their_header(tmp_path, word):
    file = saved(tmp_path, f"{word}\ntea,jam\ntea\njam,tea,bun\n")
    assert rows_of(file) == [["jam", "tea"], ["tea"], ["bun", "jam", "tea"]]
    assert len(rows_of(file, header=False)) == 4


def test_numbered_columns_over_nothing_are_no_basket(tmp_path):
    assert rows_of(saved(tmp_path, "Item 1,Item 2\n")) == []
