"""A cell may hold a whole basket."""

import pandas as pd
import pytest
from click.testing import CliRunner

from ppdm_mpc.cli import main
from tests.data.reading import refusal, rows_in, rows_of, saved, table_of

BASKETS = [["tea", "jam"], ["tea"], [], ["jam", "chef's bun", "tea"]]
JOINED = [", ".join(basket) for basket in BASKETS]


@pytest.mark.parametrize(
    "content",
    [
        pd.DataFrame({"id": range(4), "items": JOINED}).to_csv(index=False),
        pd.DataFrame({"id": range(4), "items": BASKETS}).to_csv(index=False),
        pd.DataFrame({"items": BASKETS}).to_csv(index=False),
        "".join(f'"{line}"\n' for line in JOINED),
    ],
)
def test_packed_cells_are_refused_until_their_separator_is_given(tmp_path, content):
    file = saved(tmp_path, content)
    assert "--item-separator ','" in str(refusal(file))
    assert rows_of(file, item_separator="comma") == list(map(sorted, BASKETS))


def test_packed_rows_of_one_id_are_one_sequence():
    frame = pd.DataFrame({"id": [1, 2, 1], "item": ["b|a", None, "b"]})
    table = table_of(frame, id="id", item="item", item_separator="|")
    assert rows_in(table.transactions(ordered=True)) == [["b", "a", "b"], []]


def test_names_with_commas_stay_whole():
    names = ["nuts, salted", "nuts, raw", "cheese, blue", "sauce, cheese"]
    frame = pd.DataFrame({"id": 1, "item": names})
    assert rows_of(frame, id="id", item="item") == [sorted(names)]
    frame = pd.DataFrame({"id": 1, "item": ["a,b", "b,a"]})
    assert rows_of(frame, id="id", item="item", layout="long") == [["a,b", "b,a"]]


def test_a_split_does_not_pass_packed_cells_on_as_items(tmp_path):
    file = saved(tmp_path, '"a,b"\n"b,a,c"\n')
    words = ["split", str(file), "--sites", "2", "--out", str(tmp_path / "parts")]
    assert "seem to hold several items" in CliRunner().invoke(main, words).output
    assert "--item-separator" in CliRunner().invoke(main, [*words, "--item-separator", ","]).stdout
