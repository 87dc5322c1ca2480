import pytest
from click.testing import CliRunner

from ppdm_mpc.cli import main
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.options import exact
from tests.data.reading import saved, table_of
from tests.shared_data import data_file


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def test_it_shows_the_reading_and_what_was_dropped_or_merged(tmp_path):
    content = "order;product;units\n1;Tea;1\n1;\x1b[2Jjam;1\n2;tea;2\n3;tea;-1\n4;tea.;1\n"
    shown = inspect(saved(tmp_path, content), "--where", "units > 0").output
    for words in ("semicolons", "id 'order'", "3 baskets, 3 items", "66.7%", "drops 1 of 5"):
        assert words in shown
    assert "'Tea = tea'" in shown
    assert "'tea ~ tea.'" in shown
    assert "\x1b" not in shown


def test_an_empty_file_is_said_to_be_empty(tmp_path):
    assert "has no rows" in inspect(saved(tmp_path, "")).output


@pytest.mark.parametrize("name", ["chess.dat.gz", "groceries.csv.gz", "T10I4D100K.dat.gz"])
def test_the_first_threshold_gives_a_result_of_a_useful_size(name):
    support = exact(inspect(data_file(name)).output.split()[-1])
    data = table_of(data_file(name)).transactions()
    layers = mine_plain(data, int(support * len(data))).layers
    assert 50 < sum(layer.reported.sum() for layer in layers[1:]) < 20_000
