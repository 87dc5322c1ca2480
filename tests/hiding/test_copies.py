import bz2
import gzip
import io
import json
import lzma
import zipfile

import polars as pl
import pytest

import ppdm_mpc as ppdm

pytestmark = pytest.mark.usefixtures("no_page")

RULE = [(["a"], ["b"])]
DSR = {"method": "dsr", "min_count": 2}
ISL = {"method": "isl", "min_count": 2, "min_confidence": 1}
PRICED = {"method": "hhuif", "id": "id", "item": "item", "quantity": "n", "price": "price"}


def copy_of(folder, name, content, sensitive=RULE, **options):
    (folder / name).write_bytes(content)
    copy = ppdm.hide(folder / name, sensitive, folder / "out", **options).copy
    assert (folder / name).read_bytes() == content
    assert copy == folder / "out" / name
    return copy.read_bytes()


# Each is one text: `<old|new>` marks what changes.
TEXTS = {
    "fimi": ("d.dat", "a<  b b|> \n\nc a b d \nc", DSR),
    "quotes and line ends": (
        "d.csv",
        '\ufeff"x,\r\ny",c\r\n\r\n"a"<, B |>\r\na,b,"5"" nail"\r\n',
        DSR | {"layout": "baskets", "header": False},
    ),
    "padded": ("d.csv", "<b;a;|a;;>\na;b;c\nc;;\n", DSR | {"header": False}),
    "slots": ("d.csv", "id,item1,item2,item3\n1,<b|>,a,\n2,a,b,c\n", DSR),
    "long": (
        "d.csv",
        "Sales in May\n\norder,item,note\n1,a,007\n<1,b,x\n|>2,a,1.50\n2,b,\n2,c,\n<1,B,y\n|>",
        DSR | {"id": "order", "item": "item"},
    ),
    "long, filtered": (
        "d.tsv",
        "id\titem\tn\n1\ta\t1\n<1\tb\t1\n|>1\tb\t-1\n2\ta\t1\n2\tb\t1\n2\tc\t1\n",
        DSR | {"id": "id", "item": "item", "where": "n > 0"},
    ),
    "onehot": ("d.csv", "a,b,c\nTRUE,<TRUE|FALSE>,FALSE\nTRUE,TRUE,TRUE\nFALSE,FALSE,TRUE\n", DSR),
    "onehot with no no": ("d.csv", "a,b,c\n1,<1|0>,0\n1,1,1\n", DSR),
    "utility": ("d.txt", "@x\na< b|>:<5|2>:2< 3|>\na b c:3:1 1 1\n", DSR),
    "json objects": ("d.jsonl", '{"a": true, "b": <true|false>, "c": false}\n\n'
                     '{"a": true, "b": true, "c": true}\n', DSR),
    "json lists": ("d.jsonl", '["a"<, "b"|>]\n["a", "b", "c"]\n', DSR),
    "isl in baskets": ("d.dat", "a b\na b\nc<| a>", ISL),
    "isl in slots": ("d.csv", "item1,item2\na,b\na,b\nc,d\nc,<|a>\n", ISL),
    "isl in onehot": ("d.csv", "a,b\n1,1\n1,1\n<0|1>,0\n", ISL),
    "isl in utility": ("d.txt", "a b:5:2 3\na b:2:1 1\nc<| a>:<4|6>:4<| 2>\n", ISL),
    "isl in long": (
        "d.csv",
        "id,day,item,price\n1,mo,a,3\n1,mo,b,4\n2,tu,a,3\n2,tu,b,4\n3,we,c,5<|\n3,we,a,3>",
        ISL | {"id": "id", "item": "item"},
    ),
    "quantity": (
        "d.csv",
        "id;item;n;price\n1;a;<10,5|5,5>;0,25\n1;b;1;1\n",
        PRICED | {"min_utility": 2.5, "decimal_comma": True},
    ),
    "two lots": (
        "d.csv",
        "id,item,n,price\n<1,a,1,5\n|>1,b,1,1\n1,a,<4|3>,2\n",
        PRICED | {"min_utility": 8},
    ),
    "utilities": ("d.txt", "a b:<12|7>:<9|4> 3\n", {"method": "hhuif", "min_utility": 8}),
}  # fmt: skip


def sides(text):
    parts = [part.split("|") for piece in text.split("<") for part in piece.split(">")]
    return ("".join(part[side] for part in parts) for side in (0, -1))


@pytest.mark.parametrize(("name", "text", "options"), TEXTS.values(), ids=TEXTS)
def test_every_other_byte_stays(tmp_path, name, text, options):
    old, new = sides(text)
    sensitive = [["a", "b"]] if "min_utility" in options else RULE
    assert copy_of(tmp_path, name, old.encode(), sensitive, **options).decode() == new


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("p,q,r\nx,<y|NA>,\nx,y,z\nw,NA,z\n", DSR),
        ("p,q,r\nx,<y|?>,\nx,y,z\nw,NA,z\n", {"method": "blocking", "min_count": 2}),
        ("p,q\nx,y\nx,y\n<w|x>,z\n", ISL),
    ],
)
def test_a_table_s_cell_is_missing_unknown_or_replaced(tmp_path, text, options):
    old, new = sides(text)
    options = options | {"layout": "table"}
    if options["method"] == "blocking":
        old, new = (t.replace("w,NA,z\n", "x,v,z\nx,v,z\n") for t in (old, new))
        assert copy_of(tmp_path, "d.csv", old.encode(), [["q=y"]], **options).decode() == new
    else:
        copy = copy_of(tmp_path, "d.csv", old.encode(), [(["p=x"], ["q=y"])], **options)
        assert copy.decode() == new


def test_a_range_is_hidden_by_the_original_s_edges(tmp_path):
    text = "age,ill\n" + "".join(
        f"{7 * n % 40 + 1},{'yes' if 7 * n % 40 > 29 else 'no'}\n" for n in range(40)
    )
    copy = copy_of(tmp_path, "d.csv", text.encode(), [["age=(30,inf)"]], min_count=4)
    assert (pl.read_csv(copy)["age"] > 30).sum() == 3


def test_blocking_a_onehot_table_blocks_noes_too(tmp_path):
    text = "a,b\n" + "1,1\n" * 4 + "1,0\n0,1\n" * 4
    copy = copy_of(tmp_path, "d.csv", text.encode(), [["a", "b"]], method="blocking", min_count=3)
    were = [old for old, new in zip(text, copy.decode(), strict=True) if new == "?"]
    assert sorted(were) == ["0", "0", "1", "1"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_encoding_stays(tmp_path, encoding):
    old, new = (text.encode(encoding) for text in sides("a<,b|>,é\na,b,c,é\n"))
    assert copy_of(tmp_path, "d.csv", old, encoding=encoding, header=False, **DSR) == new


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_the_compression_stays(tmp_path, suffix, library):
    copy = copy_of(tmp_path, f"d.dat.{suffix}", library.compress(b"a b\na b c\n"), **DSR)
    assert library.decompress(copy) == b"a\na b c\n"


def test_a_zip_keeps_its_member_s_name(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("may.dat", "a b\na b c\n")
    copy = copy_of(tmp_path, "d.dat.zip", packed.getvalue(), **DSR)
    assert zipfile.ZipFile(io.BytesIO(copy)).read("may.dat") == b"a\na b c\n"


def test_a_copy_that_no_longer_shows_its_separator_is_still_checked(tmp_path):
    copy = copy_of(
        tmp_path, "d.txt", b"a x,b\na x,b\n", [(["a x"], ["b"])], method="dsr", min_count=1
    )
    assert copy == b"a x\na x\n"


LONG = pl.DataFrame(
    {"id": [1, 1, 2, 2, 2, 3], "item": list("ababcc"), "n": [4, 1, 1, 1, 1, 1], "price": 1.5},
    schema_overrides={"item": pl.Categorical, "n": pl.UInt8},
)
FLAGS = pl.DataFrame({"a": [True, True], "b": [True, True], "c": [False, True]})
LISTS = pl.DataFrame({"day": [1, 2, 3], "items": [["a", "b"], ["a", "b", "c"], ["c"]]})
COLUMNS = {"id": "id", "item": "item"}


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "jsonl"])
@pytest.mark.parametrize(
    ("frame", "options", "rows"),
    [
        (LONG, DSR | COLUMNS, [row for n, row in enumerate(LONG.rows()) if n != 1]),
        (LONG, ISL | COLUMNS, [*LONG.rows(), (3, "a", 4, 1.5)]),
        (LONG, PRICED | {"min_utility": 8}, [(1, "a", 2, 1.5), *LONG.rows()[1:]]),
        (FLAGS, DSR, [(True, False, False), (True, True, True)]),
        (LISTS, DSR, [(1, ["a"]), *LISTS.rows()[1:]]),
        (LISTS[:, 1:], ISL, [(["a", "b"],), (["a", "b", "c"],), (["c", "a"],)]),
    ],
)
def test_typed_columns_keep_their_types(tmp_path, suffix, frame, options, rows):
    kind = {"arrow": "ipc", "jsonl": "ndjson"}.get(suffix, suffix)
    getattr(frame, f"write_{kind}")(old := io.BytesIO())
    sensitive = [["a", "b"]] if "min_utility" in options else RULE
    new = copy_of(tmp_path, f"d.{suffix}", old.getvalue(), sensitive, **options)
    old, new = map(getattr(pl, f"read_{kind}"), (old.getvalue(), new))
    assert new.schema == old.schema
    assert new.rows() == rows


def test_numbers_in_json_lists_stay_numbers(tmp_path):
    copy = copy_of(tmp_path, "d.jsonl", b"[1,2]\n[1,2]\n[3]\n", [([1], [2])], **ISL)
    assert json.loads(copy.splitlines()[2]) == [3, 1]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        (DSR | COLUMNS, [row for n, row in enumerate(LONG.rows()) if n != 1]),
        (ISL | COLUMNS, [*LONG.rows(), (3, "a", 4, 1.5)]),
        (PRICED | {"min_utility": 8}, [(1, "a", 2, 1.5), *LONG.rows()[1:]]),
    ],
)
def test_a_workbook_keeps_its_title_its_types_and_its_other_sheets(tmp_path, options, rows):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in [(), ("Sales",), LONG.columns, *LONG.rows()]:
        book.active.append([None, *row])
    book.create_sheet("notes").append(["kept"])
    book.save(old := io.BytesIO())
    sensitive = [["a", "b"]] if "min_utility" in options else RULE
    new = io.BytesIO(copy_of(tmp_path, "d.xlsx", old.getvalue(), sensitive, **options))
    book = openpyxl.load_workbook(new)
    assert (book.active["B2"].value, book["notes"]["A1"].value) == ("Sales", "kept")
    assert [row[1:] for row in list(book.active.values)[3:] if any(row)] == rows
