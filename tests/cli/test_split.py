import gzip

import polars as pl
import pytest
from click.testing import CliRunner

from ppdm_mpc.cli import main
from ppdm_mpc.job import Job
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle
from tests.data.reading import rows_of, saved, table_of
from tests.shared_data import data_file

FILES = {
    "baskets.csv": 'tea,"nuts, salted"\n,\n\nTea\ntea,0,1\n',
    "baskets.dat": "1 2 \n2\n3 1\n1 2 3\n",
    "baskets.jsonl": '["tea","a,b"]\n[]\n["tea"]\n',
    "long.csv": "Till 4\norder;product\n1;tea\n2;tea\n3;bun\n1;jam\n",
    "onehot.csv": "tea,jam,bun\n1,0,1\n0,0,0\n1,1,0\n",
    "table.csv": "id,sex,dose\n7,f,2\n7,m,3\n8,f,?\n9,m,3\n5,f,2\n",
    "utility.txt": "1 2:5:3 2\n2:4:4\n1 3:2:1 1\n",
}


def split(*arguments):
    return CliRunner().invoke(main, ["split", *map(str, arguments)])


@pytest.mark.parametrize("name", FILES)
def test_rows_are_dealt_out_whole(tmp_path, name):
    path = saved(tmp_path, FILES[name], name)
    assert split(path, "--sites", 2, "--out", tmp_path / "parts").exit_code == 0
    layout = table_of(path).layout
    first, second = (rows_of(part, layout=layout) for part in sorted(tmp_path.glob("parts/site*")))
    assert first
    assert first + second == rows_of(path)


@pytest.mark.parametrize("name", FILES)
def test_columns_join_up_again_on_the_added_id(tmp_path, name):
    path = saved(tmp_path, FILES[name], name)
    split(path, "--sites", 2, "--partition", "vertical", "--out", tmp_path / "parts")
    tables = [table_of(part, "vertical", id="id") for part in tmp_path.glob("parts/*.csv")]
    outcome = simulate(tables, Job.of(min_count=1, partition="vertical"))
    found = {frozenset(map(str.lower, items)): n for items, n in oracle.found(outcome).items()}
    assert (found, outcome.transactions) == (oracle.frequent(rows_of(path), 1), len(rows_of(path)))


def test_retail_is_cut_with_skew_and_no_byte_changed(tmp_path):
    split(path := data_file("retail.dat.gz"), "--sites", 3, "--skew", 10, "--out", tmp_path)
    parts = [part.read_bytes() for part in sorted(tmp_path.glob("*.dat"))]
    assert b"".join(parts) == gzip.decompress(path.read_bytes())
    assert [round(part.count(b"\n") / 88162 * 111) for part in parts] == [100, 10, 1]


def test_adult_in_columns_mines_as_the_whole_file_does(tmp_path):
    path = data_file("adult.csv.gz")
    split(path, "--sites", 3, "--partition", "vertical", "--out", tmp_path)
    tables = [table_of(part, "vertical", id="id") for part in tmp_path.glob("*.csv")]
    found = oracle.found(simulate(tables, Job.of(min_count=20_000, partition="vertical")))
    assert found[frozenset({"capital-gain=(-inf,0]", "sex=Male"})] == len(
        pl.read_csv(path).filter(pl.col("capital-gain") == 0, sex="Male")
    )
    assert len(found) == len(oracle.found(mine_plain(table_of(path).transactions(), 20_000)))


def test_nothing_is_overwritten_or_left_half_written(tmp_path):
    path, out = saved(tmp_path, FILES["baskets.dat"], "a.dat"), tmp_path / "parts"
    assert "too few" in split(path, "--sites", 5, "--out", out).output
    assert list(tmp_path.iterdir()) == [path]
    split(path, "--sites", 2, "--out", out)
    (out / "site-1.dat").write_text("edited")
    assert split(path, "--sites", 3, "--out", out).exit_code == 2
    assert split(path, "--sites", 3, "--out", tmp_path).exit_code == 2
    assert (out / "site-1.dat").read_text() == "edited"
