"""Text as it is really saved, and text that is damaged."""

import bz2
import csv
import gzip
import io
import lzma
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.data import text
from tests.data.reading import refusal, rows_of, saved, table_of

SALES = "order,product,price\n1,tea,2.5\n1,jam,3\n2,tea,2.5\n3,bun,1\n"
BASKETS = [["jam", "tea"], ["tea"], ["bun"]]


@pytest.mark.parametrize(
    "content",
    [
        SALES.replace(",", ";"),
        SALES.replace(",", "\t"),
        SALES.replace(",", ", "),
        SALES.replace("\n", "\r"),
        SALES.replace("\n", ",\r\n"),
        SALES.replace("\n2", "\n \n\n\x002").rstrip() + "\n,,\n,,\n",
        SALES.replace("order,product", " ORDER ,Product"),
        SALES.replace("price\n", "price\n,,(EUR)\n"),
        "Sales report\n\n" + SALES,
        "# Exported: 2024-01-31\n# Till: 4\n" + SALES,
        "sep=;\n" + SALES.replace(",", ";"),
        SALES + "Total,,9\n",
        "".join('"' + '", "'.join(line.split(",")) + '"\n' for line in SALES.split()),
    ],
)
@pytest.mark.parametrize("options", [{}, {"id": "order", "item": "product"}])
def test_an_export_gives_the_clean_files_baskets(tmp_path, content, options):
    assert rows_of(saved(tmp_path, content), **options) == BASKETS


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files_are_read_unless_cut_short(tmp_path, suffix, module):
    packed = module.compress(SALES.encode())
    assert rows_of(saved(tmp_path, packed, f"a.csv.{suffix}")) == BASKETS
    assert "cut short" in str(refusal(saved(tmp_path, packed[:-9], f"b.csv.{suffix}")))


def test_a_zip_of_one_file_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "sales.zip", "w") as archive:
        archive.writestr("sales.csv", SALES)
    assert rows_of(tmp_path / "sales.zip") == BASKETS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(tmp_path, encoding):
    path = saved(tmp_path, "tea\ncaf\u00e9,tea\n".encode(encoding))
    assert "--encoding" in str(refusal(path))
    assert rows_of(path, encoding=encoding) == [["tea"], ["caf\u00e9", "tea"]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SALES[:-4].encode(), "row 5: the file ends in the middle"),
        (b"a,b\n" + random.Random(0).randbytes(9000), "line "),
        (b"a,b\na\n" + bytes(600), "line 3: binary"),
        (b"a\n" + b"a," * text.LONGEST_LINE, "line 2: the line is longer"),
        (SALES.replace("bun", "bun, iced").encode(), "row 5: 4 cells under 3"),
    ],
    ids=["cut", "random", "zeros", "long", "surplus"],
)
def test_damage_is_named_with_its_place(tmp_path, content, words):
    assert f"data.csv, {words}" in str(refusal(saved(tmp_path, content)))


def test_fimi_takes_any_blanks_and_comments(tmp_path):
    path = saved(tmp_path, "# three baskets\n1 2 \n\n 3\t1  2\n10", "data.dat")
    assert rows_of(path) == [["1", "2"], ["1", "2", "3"], ["10"]]


names = st.text('ab ,;"\n\u00e9', max_size=4)


@given(
    st.lists(st.lists(names, min_size=3, max_size=3), min_size=1, max_size=12),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([16, 1 << 20]),
)
def test_cells_and_their_places_are_those_of_the_csv_module(
    tmp_path, monkeypatch, rows, separator, end, block
):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    rows = [["p", "q", "r"], *rows]
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator=end).writerows(rows)
    path = saved(tmp_path, file.getvalue())
    options = {"separator": separator, "layout": "baskets", "skip_rows": 0}
    for header in (False, True):
        table = table_of(path, header=header, **options)
        data, origins = table.transactions(), table.origins()
        found = zip(origins.row, origins.column, data.items[origins.entry], strict=True)
        assert [(row, column, data.names[item]) for row, column, item in found] == [
            (row, column, cell.strip())
            for row in range(header, len(rows))
            for column, cell in enumerate(rows[row])
            if cell.strip()
        ]


def test_a_late_fault_is_placed_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    assert "line 101:" in str(refusal(saved(tmp_path, b"a,b\r\n" * 100 + b"\xff\r\n")))
    assert "row 101:" in str(refusal(saved(tmp_path, b"a,b\r\n" * 100 + b'"a\r\n')))
