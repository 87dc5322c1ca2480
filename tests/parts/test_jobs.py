"""Whole jobs in which one site's rows are in parts."""

import os
import stat
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.index import RowIndex
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.parts.index import PartedIndex
from ppdm_mpc.parts.read import Room
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle
from tests.parts.cutting import baskets, folded, in_parts, lines

ROWS, OTHERS = baskets(), baskets(60, seed=1)


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "a.dat").write_text(lines(ROWS))
    return path


def mined(table, kind=frozenset, number="count", others=OTHERS, **options):
    return oracle.found(
        simulate([table, read(others), read(others)], Job.of(**options)), number, kind
    )


def test_the_result_is_that_of_the_pooled_rows(path):
    found = mined(in_parts(path), min_count=12)
    expected = oracle.frequent(folded(ROWS + 2 * OTHERS), 12)
    assert {frozenset(map(str.lower, items)): n for items, n in found.items()} == expected
    assert {frozenset(["Late"]), frozenset(["Milk"])} <= found.keys()


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 15},
        {"min_count": 30, "exclude": "tea", "require": "jam"},
        {"min_count": 90, "taxonomy": [("tea", "Drink"), ("milk", "Drink")]},
        {"min_count": 40, "sequences": True},
        {"min_count": 90, "catalogue": ["tea", "jam", "absent"]},
    ],
    ids=lambda options: list(options)[-1],
)
def test_every_kind_of_job_gives_what_it_does_in_memory(path, options):
    expected = mined(read(path), tuple, **options)
    assert len(expected) > 2
    assert mined(in_parts(path), tuple, **options) == expected


def test_a_utility_job_loads_the_rows(tmp_path):
    text = "1 2:5:2 3\n2 3:3:1 2\n" * 600
    (tmp_path / "a.txt").write_text(text + "1 2:0.75:0.25 0.5\n")
    (small := tmp_path / "b.txt").write_text("1:1:1\n1 2:2:1 1\n")
    found = mined(in_parts(tmp_path / "a.txt"), number="utility", others=small, min_utility=3000)
    assert found == {frozenset("12"): 300_475}


def test_a_noisy_job_loads_the_rows(path):
    found = mined(in_parts(path), min_count=300, epsilon=20, release="noisy", catalogue=["tea"])
    exact = sum("tea" in row for row in ROWS + 2 * OTHERS)
    assert found[frozenset(["tea"])] == pytest.approx(exact, abs=50)


def test_an_attribute_table_in_parts_has_its_say_in_the_ranges(tmp_path):
    pl.DataFrame({"age": np.arange(4000) // 50 + 10, "town": "Ayr"}).write_csv(tmp_path / "a.csv")
    others = pl.DataFrame({"age": [70, 80, 85] * 300, "town": "Ely"})
    table = in_parts(tmp_path / "a.csv")
    expected = mined(read(tmp_path / "a.csv"), others=others, min_count=50)
    assert mined(table, others=others, min_count=50) == expected
    assert table.is_small is False


def test_a_level_of_many_batches_does_not_index_the_rows_for_each(path):
    data, made = in_parts(path).transactions(), []

    def layout(*arguments):
        made.append(None)
        return RowIndex(*arguments)

    index, expected = (
        PartedIndex(layout, data, data.parts, data.names),
        oracle.frequent(folded(ROWS), 1),
    )
    for a, b in product(range(4), range(4, 8)):
        (count,) = index.count(Batch.of(np.array([[a, b]])))
        assert count == expected.get(frozenset([data.names[a], data.names[b]]), 0)
    assert len(made) == 2 * len(data.parts)


def spill_files(folder):
    found = []
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if link.readlink().parent == folder:
                found.append(link.stat())
    return found


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
def test_the_spill_file_is_compact_private_nameless_and_goes_with_its_table(path):
    (folder := path.parent / "spill").mkdir()
    path.write_text(lines(ROWS) * 20)
    table = in_parts(path, Room(90_000, folder))
    (file,) = spill_files(folder)
    assert (stat.S_IMODE(file.st_mode), file.st_uid, file.st_nlink) == (0o600, os.getuid(), 0)
    assert file.st_size < path.stat().st_size / 1.5
    table.transactions()
    assert not list(folder.iterdir())
    del table
    assert not spill_files(folder)


def test_a_folder_that_cannot_be_written_is_a_clear_error(path):
    with pytest.raises(LimitError, match="name another folder") as raised:
        in_parts(path, Room(3000, path.parent / "absent"))
    assert "absent" not in raised.value.public
