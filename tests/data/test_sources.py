"""Every kind of source gives the same baskets."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import make_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import xlsxwriter

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.handover import stash
from ppdm_mpc.data.read import read
from tests.data.reading import refusal, rows_of, saved, table_of

SALES = pl.DataFrame({"order": [2**53, 2**53, 2**53 + 1], "product": ["tea", "jam", "tea"]})
BASKETS = [["jam", "tea"], ["tea"]]
FLAGS = {"tea": [True, True], "jam": [True, False]}


@pytest.mark.parametrize(
    "source",
    [
        SALES,
        SALES.lazy(),
        SALES.with_columns(pl.col("product").cast(pl.Categorical)),
        pd.DataFrame(SALES.to_dict(as_series=False)),
        pd.DataFrame(SALES.to_dict(as_series=False)).convert_dtypes().set_index("order"),
        pl.DataFrame(FLAGS),
        pd.DataFrame(FLAGS, index=["a", "b"]).astype(pd.SparseDtype(bool, False)),
        pd.DataFrame({"tea": [1, 1], "jam": [1, np.nan]}),
        pl.DataFrame({"id": [1, 2], "bought": BASKETS}),
        pd.DataFrame({"bought": BASKETS}),
        pd.Series(BASKETS),
        np.array([["jam", "tea"], ["tea", None]]),
        [np.array(basket) for basket in BASKETS],
    ],
)
def test_data_in_memory_is_read_alike_here_and_at_a_site(tmp_path, source):
    assert rows_of(source) == rows_of(stash(source, tmp_path)) == BASKETS


def test_a_sparse_matrix_names_items_by_column(tmp_path):
    matrix = scipy.sparse.coo_array(([2, 0, 1.0], ([0, 1, 2], [5, 3, 0])), shape=(4, 9))
    assert rows_of(stash(matrix, tmp_path)) == [["5"], [], ["0"], []]
    assert "negative quantity -2" in str(refusal(-matrix))


def test_parquet_and_json_lines(tmp_path):
    SALES.write_parquet(tmp_path / "a.parquet")
    SALES.write_ndjson(tmp_path / "b.jsonl")
    saved(tmp_path, "\n".join(map(json.dumps, BASKETS)), "c.ndjson")
    for path in list(tmp_path.iterdir()):
        assert rows_of(path) == BASKETS
        assert path.name in str(refusal(saved(tmp_path, path.read_bytes()[:-3], path.name)))


def test_a_workbook_is_read_from_its_sheet_with_data(tmp_path):
    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "sales.xlsx") as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "sales.xlsx"

    rows = [[], ["Sales"], ["order", "product"], [1, "tea"], [1.0, 7], [], ["2", "007"]]
    path = book(cover=[["Read me"]], may=rows)
    assert rows_of(path) == [["7", "tea"], ["007"]]
    assert table_of(path).origins().row.tolist() == [3, 4, 6]
    assert "--sheet" in str(refusal(path := book(may=rows, june=rows[:4])))
    assert rows_of(path, sheet="June") == [["tea"]]
    assert rows_of(book(only=BASKETS)) == BASKETS


def test_a_folder_or_glob_is_one_data_set(tmp_path):
    saved(tmp_path, "order,product\n1,tea\n2,tea\n", "1.csv")
    saved(tmp_path, "Product;Order\njam;1\n", "2.csv")
    saved(tmp_path, "{}", ".hidden.json")
    assert rows_of(tmp_path) == rows_of(f"{tmp_path}/*.csv") == BASKETS
    assert "1 baskets have rows in several files" in table_of(tmp_path).remarks[-1]
    saved(tmp_path, "order,product\n3,bun\n,bun\n", "3.csv")
    assert "3.csv, row 3" in str(refusal(tmp_path))
    saved(tmp_path, "order,sku\n3,bun\n", "3.csv")
    assert "same layout" in str(refusal(tmp_path))
    assert "no data file" in str(refusal(tmp_path / "none*.csv"))


def test_the_fingerprint_outlasts_a_version_that_adds_an_option():
    later = make_dataclass("Later", [("novel", bool, False)], bases=(Dataset,), frozen=True)
    baskets = [["tea", "jam"]]
    assert read(baskets, later()).fingerprint == read(baskets, Dataset()).fingerprint


def test_the_fingerprint_follows_content_and_description(tmp_path):
    def digest(content, **options):
        return table_of(saved(tmp_path, content), **options).fingerprint

    assert digest("a,b\na\n") == digest("a;b\r\na\r\n")
    others = ["a,b\nb\n", "a\nb,a\n", "id,item\n1,a\n", "id,item\n2,a\n"]
    assert len({digest("a,b\na\n"), digest("a,b\na\n", ignore="c"), *map(digest, others)}) == 6


SCHEMA = """
create table sales (basket bigint, product text, price numeric(8, 2), sold date);
insert into sales values (9007199254740992, 'tea', 0.1, '2024-01-31'),
    (9007199254740992, 'jam', 0.2, '2024-01-31'), (9007199254740993, 'tea', 3, '2024-02-01');
"""


def check_database(source):
    query = "select * from sales where product like '%' and product != ':x'"
    assert rows_of(source, query=query) == BASKETS
    table = table_of(source, query=query, price="price", where="sold < 2024-02-01")
    data = table.transactions(utilities=True)
    assert (data.utilities.sum(), data.decimals) == (3, 1)
    assert "nowhere" in str(refusal(source, query="select * from nowhere"))
    refusal(source, query="delete from sales returning *")
    assert table_of(source, query=query).rows == 2
    assert rows_of(source, query=query + " and 1 = 0") == []


def test_sqlite_is_queried_and_never_written(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(SCHEMA)
    check_database(tmp_path / "shop.db")
    assert "--query" in str(refusal(tmp_path / "shop.db"))


@pytest.fixture
def postgresql():
    """The URL of a throwaway server, on a socket in its own folder."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL is absent")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(found[-1]).resolve().parent / program, *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run(
            "initdb",
            "-D",
            "data",
            "-U",
            "shop",
            "--auth=trust",
            "--no-sync",
            "--no-locale",
            "-EUTF8",
        )
        options = f"-k {folder} -c listen_addresses='' -F"
        run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)
        try:
            run("psql", "-h", folder, "-U", "shop", "-d", "postgres", "-c", SCHEMA)
            yield f"postgresql://shop:hunter2@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


def test_postgresql_is_queried_and_never_written(postgresql):
    check_database(postgresql)
    error = refusal(postgresql.replace("/postgres?", "/absent?"), query="select 1")
    assert "absent" in str(error)
    assert "hunter2" not in str(error) + str(refusal(postgresql))
