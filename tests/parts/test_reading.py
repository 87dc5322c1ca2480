"""A source in parts gives the rows, and the errors, that it gives in memory."""

import gzip
from collections import Counter

import numpy as np
import polars as pl
import pytest

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import InputError
from ppdm_mpc.parts.read import Room, read_within
from ppdm_mpc.parts.table import PartedTable
from tests.parts.cutting import SMALL, baskets, folded, in_parts, lines, long_table, rows_in

ROWS = baskets()
N = 2400


def same(source, parted=True, needs=None, **options):
    table, whole = in_parts(source, **options), read(source, Dataset.of(**options))
    assert isinstance(table, PartedTable) == parted
    assert (table.rows, table.layout, table.columns) == (whole.rows, whole.layout, whole.columns)
    ours, theirs = table.transactions(**needs or {}), whole.transactions(**needs or {})
    assert (ours.names, ours.spellings) == (theirs.names, theirs.spellings)
    assert ours.supports.tolist() == theirs.supports.tolist()
    assert rows_in(ours) == rows_in(theirs)
    return table


def same_error(source, match, **options):
    with pytest.raises(InputError, match=match) as expected:
        read(source, Dataset.of(**options)).transactions()
    with pytest.raises(InputError) as raised:
        in_parts(source, **options).transactions()
    assert (str(raised.value), raised.value.public) == (str(expected.value), expected.value.public)


def saved(folder, name, content):
    path = folder / name
    if isinstance(content, pl.DataFrame):
        content.write_parquet(path) if name.endswith("parquet") else content.write_csv(path)
    else:
        path.write_bytes(gzip.compress(content.encode()) if "gz" in name else content.encode())
    return path


def people(**more):
    random = np.random.default_rng(1)
    columns = {
        "serial": range(5, N + 5),
        "age": np.sort(random.integers(18, 90, N)),  # no part has 20 ages, though the whole has
        "pay": random.random(N).round(6) * 1000,
        "town": random.choice(["Ayr", "ayr", "Ely", "?"], N),
    }
    return pl.DataFrame(columns | more, strict=False)


@pytest.fixture(autouse=True)
def few_values(monkeypatch):
    monkeypatch.setattr("ppdm_mpc.parts.columns.FEW_VALUES", 100)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.dat", lines(ROWS)),
        ("a.csv.gz", "# a comment\n" + lines(ROWS, ",")),
        ("a.parquet", pl.DataFrame({"items": ROWS})),
        ("a.parquet", pl.DataFrame({"id": range(len(ROWS)), "items": ROWS})),
        ("a.csv", long_table(ROWS)),
        ("a.csv", long_table(ROWS, shuffled=True)),
        ("a.parquet", long_table(ROWS, shuffled=True)),
    ],
    ids=["text", "compressed", "lists", "lists with ids", "long", "shuffled", "typed"],
)
def test_every_form_gives_the_baskets_that_were_saved(tmp_path, name, content):
    table = same(saved(tmp_path, name, content))
    assert len(table.transactions().parts) > 2
    assert rows_in(table.transactions()) == Counter(tuple(sorted(row)) for row in folded(ROWS))


def test_a_small_source_or_a_vertical_job_stays_in_memory(tmp_path):
    same(saved(tmp_path, "a.dat", lines(ROWS[:50])), parted=False)
    path = saved(tmp_path, "a.csv", long_table(ROWS))
    assert len(read_within(SMALL, path, Dataset(), "vertical").transactions(ids=True).ids) == 1200


def test_a_basket_may_span_files_of_other_types_and_orders(tmp_path):
    frame = long_table(ROWS, shuffled=True)
    saved(tmp_path, "0.csv", "")
    saved(tmp_path, "1.parquet", frame[:1500])
    saved(tmp_path, "2.csv", frame[1500:2500].select(Product="product", Order="order"))
    saved(tmp_path, "3.parquet", frame[2500:].cast({"order": pl.Float64}))
    assert same(tmp_path).rows == len(ROWS)


def test_a_long_table_keeps_its_order_filters_and_utilities(tmp_path):
    frame = long_table(ROWS, shuffled=True).with_row_index("time")
    frame = frame.with_columns(n=pl.col("time") % 3, cost=(pl.col("time") == 7) * 0.25 + 2)
    path = saved(tmp_path, "a.csv", frame)
    options = {"id": "order", "item": "product", "where": "time > 5"}
    same(path, needs={"ordered": True}, **options)
    same(path, needs={"ordered": True}, order="n", **options)
    table = same(path, needs={"utilities": True}, quantity="n", price="cost", **options)
    data, kept = table.transactions(utilities=True), frame.filter(pl.col("time") > 5)
    assert (data.decimals, data.utilities.sum()) == (2, 100 * (kept["n"] * kept["cost"]).sum())


def test_ids_that_recur_only_far_apart_still_make_baskets(tmp_path):
    orders = [*range(N), *range(N)]
    frame = pl.DataFrame({"order": orders, "product": ["tea"] * N + ["jam"] * N, "n": 1})
    path = saved(tmp_path, "a.csv", frame)
    assert "ids recur" in same(path, parted=False).remarks[-1]
    assert rows_in(same(path, id="order", item="product").transactions()) == {("jam", "tea"): N}
    assert same(saved(tmp_path, "b.csv", frame[:N])).layout == "table"


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_an_attribute_table_gets_the_ranges_of_the_whole(tmp_path, name):
    path = saved(tmp_path, name, people(rare=[None] * (N - 5) + ["x"] * 5))
    names = same(path).transactions().names
    assert Counter(n.partition("=")[0] for n in names) == {"age": 4, "pay": 4, "town": 2, "rare": 1}
    same(path, ranges="age=30", where="pay < 500", ignore_columns="serial")


def test_a_counter_that_starts_again_is_not_taken_for_ids(tmp_path):
    for name in "ab":
        saved(tmp_path, f"{name}.parquet", people())
    same(tmp_path, parted=False)


def test_totals_are_left_out_at_the_end_alone(tmp_path):
    rows = [["shop", "sold"]] + [[f"shop{n % 3}", n % 4] for n in range(N)]
    table = same(saved(tmp_path, "a.csv", lines([*rows, ["Total", 9]], ",")), layout="table")
    assert table.rows == N
    assert any("holds totals" in remark for remark in table.remarks)
    rows[5] = ["Total", 1]
    same(saved(tmp_path, "b.csv", lines([*rows, ["Total", 9]], ",")), False, layout="table")


def test_one_hot_tables(tmp_path):
    flags = np.random.default_rng(2).integers(0, 2, (N, 3))
    frame = pl.DataFrame(flags, ["tea", "jam", "bun"]).with_columns(
        shop_id=pl.int_range(N) // 1000 + 1  # at first it looks like an item
    )
    assert same(saved(tmp_path, "a.csv", frame)).transactions().names == ("bun", "jam", "tea")
    ticks = "tea,jam\n" + "1,\n,\n,1\n" * N
    assert same(saved(tmp_path, "b.csv", ticks), layout="onehot").rows == 3 * N
    assert same(saved(tmp_path, "c.csv", ticks + "1,0\n"), False, layout="onehot").rows == 2 * N + 1


def test_baskets_with_ids_may_grow_longer(tmp_path):
    rows = [[n, *row] for n, row in enumerate(ROWS)] + [[-1, *"abcdefghijk"]]
    same(saved(tmp_path, "a.csv", lines(rows, ",")), layout="baskets", id="1")


def test_late_faults_get_the_same_errors(tmp_path):
    long = long_table(ROWS).write_csv()
    (tmp_path / "a.dat").write_bytes(lines(ROWS).encode() + b"\xff\n")
    same_error(tmp_path / "a.dat", "line 1201: not UTF-8")
    (tmp_path / "a.dat.gz").write_bytes(gzip.compress(lines(ROWS).encode())[:-9])
    same_error(tmp_path / "a.dat.gz", "cut short")
    same_error(saved(tmp_path, "a.csv", long + ",tea\n"), "needs its id")
    same_error(saved(tmp_path, "b.csv", long.replace("\n0,", "\nA,") + "a,tea\n"), "'A' and 'a'")
    same_error(saved(tmp_path, "c.csv", long + "x,tea\n"), "holds 'x'", where="order > 1")
    same_error(saved(tmp_path, "d.csv", people().write_csv() + "1,x,1,Ely\n"), "'age' holds 'x'")
    pay = people().write_csv() + f"{N + 5},1,x,Ely\n"
    same_error(saved(tmp_path, "e.csv", pay), "'pay' holds 'x'")
    same_error(saved(tmp_path, "f.csv", "a,b,c\n" + "1,0,0\n0,0,1\n" * N + "2,0,0\n"), "most cells")
    saved(tmp_path, "g1.csv", long), saved(tmp_path, "g2.csv", "order,thing\n1,tea\n")
    same_error(tmp_path / "g*.csv", "same layout", id="order", item="product")
    with pytest.raises(InputError, match=r"h\.parquet is cut short"):
        in_parts(saved(tmp_path, "h.parquet", "tea"))


def test_the_fingerprint_follows_the_content(tmp_path):
    def fingerprint(name, rows, **options):
        return in_parts(saved(tmp_path, name, lines(rows)), **options).fingerprint

    first = fingerprint("a.dat", ROWS)
    assert first == fingerprint("b.dat.gz", ROWS)
    assert first != fingerprint("a.dat", [*ROWS[:600], ["x"], *ROWS[601:]])
    assert first != fingerprint("a.dat", ROWS, ignore="tea")


def test_a_lower_memory_limit_holds_less():
    assert Room.within(256 << 20, None, None).cells < Room.within(2 << 30, None, None).cells
    assert Room.within(64 << 30, None, None) == Room()
