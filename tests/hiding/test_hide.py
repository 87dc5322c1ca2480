import json
import random

import polars as pl
import pytest
from click.testing import CliRunner

import ppdm_mpc as ppdm
from ppdm_mpc.cli import main
from ppdm_mpc.data.read import read
from ppdm_mpc.hiding import sanitise
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle
from tests.hiding.plain import hidden
from tests.report.browser import chromium, opened
from tests.results.made import result_of
from tests.shared_data import baskets_of, data_file
from tests.utility.test_jobs import BASKETS, PROFITS

ROWS = oracle.baskets("ab x4, bc x2")


def test_the_rare_valuable_itemsets_are_mined_hidden_and_not_found_again(tmp_path):
    lines = [
        f"{n},{c[0]},{c[1:]},{PROFITS[c[0]]}\n" for n, b in enumerate(BASKETS) for c in b.split()
    ]
    (shop := tmp_path / "shop.csv").write_text("id,item,n,price\n" + "".join(lines))
    asked = {"min_utility": 30, "max_count": 2}
    columns = {"id": "id", "item": "item", "quantity": "n", "price": "price"}

    def mine(file):
        sites = [read(file, ppdm.Dataset.of(**columns, where=w)) for w in ("id < 2", "id >= 2")]
        return result_of(simulate(sites, ppdm.Job.of(**asked)), **asked)

    rare = mine(shop)
    rare.save(tmp_path / "rare")
    names = {"".join(items) for items in rare.itemsets["items"]}
    assert names == {"BD", "ACE", "BCD", "BDE", "BCDE", "ABCDEF"}
    words = [f"--{name.replace('_', '-')}={value}" for name, value in (asked | columns).items()]
    words += [f"--sensitive={tmp_path / 'rare/itemsets.csv'}", f"--out={tmp_path / 'out'}"]
    done = CliRunner().invoke(main, ["hide", str(shop), *words])
    assert done.exit_code == 0, done.output
    assert "Hid 6 sensitive patterns" in done.output
    again = mine(tmp_path / "out/shop.csv").itemsets["items"]
    assert not names & {"".join(items) for items in again}
    effects = json.loads((tmp_path / "out/effects.json").read_text())
    assert (effects["sensitive_left"], effects["itemsets"]["sensitive"]) == (0, 6)
    assert all(fate["after"]["utility"] < 30 for fate in effects["sensitive"])


@pytest.mark.usefixtures("no_page")
def test_border_loses_a_fraction_of_what_dsr_loses_in_groceries(tmp_path):
    file, rows = data_file("groceries.csv.gz"), list(map(set, baskets_of("groceries")))
    frequent = oracle.found(mine_plain(read(file).transactions(), 50))
    sensitive = random.Random(0).sample(sorted(sorted(f) for f in frequent if len(f) > 1), 10)
    ours = ppdm.hide(file, sensitive, tmp_path / "border", min_count=50)
    theirs = ppdm.hide(file, sensitive, tmp_path / "dsr", min_count=50, method="dsr")

    copy = [set(map(str.strip, line.split(","))) for line in pl.read_lines(ours.copy)[:, 0]]
    assert all(new <= old for old, new in zip(rows, copy, strict=True))
    assert max(sum(set(s) <= row for row in copy) for s in sensitive) == 49
    assert ours.ghosts == 0
    assert 5 * ours.lost <= theirs.lost > 0


def test_a_method_that_fails_writes_nothing_and_keeps_the_earlier_output(tmp_path, monkeypatch):
    hidden(tmp_path, ROWS, [["a", "b"]], min_count=3)
    earlier = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    monkeypatch.setattr(sanitise, "border", lambda *_: None)
    for options in ({"min_count": 4}, {"min_count": 5, "margin": 0.5}):
        with pytest.raises(ppdm.PpdmError, match="still shows 1 sensitive pattern"):
            hidden(tmp_path, ROWS, [["a", "b"]], **options)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == earlier


@pytest.mark.usefixtures("no_page")
@pytest.mark.parametrize("method", ["border", "exact", "blocking"])
def test_what_does_not_show_changes_nothing(tmp_path, method):
    copy, effects = hidden(tmp_path, ROWS, [["a", "c"]], min_count=99, method=method)
    assert (copy, effects.entries_changed) == (list(map(set, ROWS)), 0)


@pytest.mark.parametrize(
    ("sensitive", "options", "cause"),
    [
        ([["a", "bb"]], {}, "no such item. Did you mean 'b'"),
        ([(["a"], ["A"])], {}, "both sides"),
        ([["a"]], {"method": "isl"}, "needs rows of a rules.csv"),
        ([["a"]], {"method": "hhuif"}, "needs --min-utility"),
        ([["a"]], {"method": "dsr", "min_utility": 3}, "one of border, hhuif, msicf"),
        ([["a"]], {"method": "fuzzy-dsr"}, "columns of numbers"),
        ([["a"]], {"method": "filter"}, "folder that ppdm mine wrote"),
        ([["a"]], {"margin": 20}, "as in 20%"),
        ([["a"]], {"min_count": None}, "Give a threshold"),
        ([["a"]], {"min_suport": 0.1}, "Did you mean min_support"),
    ],
)
def test_a_wrong_request_names_its_cause_and_writes_nothing(tmp_path, sensitive, options, cause):
    with pytest.raises(ppdm.InputError, match=cause):
        hidden(tmp_path, ROWS, sensitive, **{"min_count": 2} | options)
    assert [file.name for file in tmp_path.iterdir()] == ["d.dat"]


def test_the_input_is_never_replaced(tmp_path):
    copy = hidden(tmp_path, ROWS, [["a", "b"]], min_count=3)[1].copy
    for file in (copy, tmp_path / "d.dat"):
        with pytest.raises(ppdm.InputError, match="Choose"):
            ppdm.hide(file, [["a"]], file.parent, min_count=1)


def test_the_report_shows_names_as_text(tmp_path):
    name = "<script>alert(1)</script>"
    rows = [[name, "b"]] * 4 + [["b", "c"]]
    hidden(tmp_path, rows, [([name], ["b"])], min_count=2, min_confidence=0.6)
    with chromium() as browser, opened(browser, tmp_path / "out/report.html") as page:
        assert f"{name} -> b" in page.inner_text("#sensitive")
        assert page.locator(".chart .main-svg").count() >= 2


@pytest.mark.parametrize(
    ("name", "row", "threshold", "advice"),
    [
        ("rows.dat", "1 2 3 4", "--min-count=2", "threshold, give --max-length"),
        ("rows.txt", "1 2 3 4:20:5 5 5 5", "--min-utility=10", "give a larger --min-count"),
    ],
)
def test_the_limit_on_itemsets_can_be_raised_as_its_error_says(
    tmp_path, name, row, threshold, advice
):
    (tmp_path / name).write_text(f"{row}\n" * 3)
    (secret := tmp_path / "secret.csv").write_text('"[""1"", ""2""]"\n')
    words = ["hide", str(tmp_path / name), f"--sensitive={secret}", f"--out={tmp_path / 'out'}"]
    stopped = CliRunner().invoke(main, [*words, threshold, "--max-itemsets=14"])
    assert advice in stopped.output
    assert "raise --max-itemsets" in stopped.output
    assert not (tmp_path / "out").exists()
    done = CliRunner().invoke(main, [*words, threshold, "--max-itemsets=15"])
    assert "Hid 1 sensitive pattern" in done.output
