import base64
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from ppdm_mpc import lab
from ppdm_mpc.cli import main
from ppdm_mpc.errors import InputError
from ppdm_mpc.lab import plots
from tests import oracle
from tests.lab.cases import PAGE, ROWS, site_files, tutorial

GRID = """
protocols = ["ring", "mask", "split_sum.py", "tassa"]
sites = [2, 3]
min_count = 30
seeds = [1, 2]
[job]
max_length = 2
[[data]]
file = "shop-0.csv"
name = "=<b>shop</b> $x^$"
"""


def ppdm(*words):
    return CliRunner().invoke(main, ["lab", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(plots, "draw_plots", lambda *_: [])


@pytest.fixture
def grid(tmp_path):
    site_files(tmp_path, sites=1), tutorial(tmp_path)
    (tmp_path / "grid.toml").write_text(GRID)
    return tmp_path / "grid.toml"


def test_compare_writes_tables_versions_and_plots(tmp_path):
    protocols, out = ["masking", "fdm", tutorial(tmp_path)], tmp_path / "out"
    chosen = [word for protocol in protocols for word in ("--protocol", protocol)]
    run = ppdm("compare", *site_files(tmp_path), *chosen, "--min-count", 20, "--out", out)
    assert run.exit_code == 0, run.output
    table = pl.read_csv(out / "comparison.csv")
    assert table.columns[:5] == ["protocol", "itemsets", "seconds", "bytes_sent", "rounds"]
    assert table["protocol"].to_list() == ["masking", "fdm", "split-sum"]
    assert table["itemsets"].to_list() == [len(oracle.frequent(ROWS, 20))] * 3
    assert pl.read_csv(out / "costs.csv")["bytes_sent"].sum() == table["bytes_sent"].sum()
    assert json.loads((out / "versions.json").read_text())["software"]["numpy"] == np.__version__
    for name in ("seconds", "bytes_sent", "rounds", "phases"):
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        png = base64.b64encode((out / f"{name}.png").read_bytes()).decode()
        assert png in (out / "report.html").read_text("utf-8")


def test_compare_refuses_before_it_runs_anything(tmp_path):
    words = ["compare", *site_files(tmp_path), "--min-count", 20, "--protocol", "ring"]
    for more, cause in [
        (["--protocol", "ot", "--out", tmp_path / "out"], "ot serves"),
        (["--protocol", "ring", "--out", tmp_path / "out"], "Two of the protocols"),
        (["--out", tmp_path], "left alone"),
    ]:
        run = ppdm(*words, *more)
        assert (run.exit_code, cause in run.output, "Running" in run.output) == (2, True, False)
    assert not (tmp_path / "out").exists()


def test_a_grid_runs_every_combination_that_fits(grid, tmp_path):
    run = ppdm("run", grid, "--out", out := tmp_path / "out")
    assert "Left out: tassa serves" in run.output
    table = pl.read_csv(out / "comparison.csv")
    assert len(table) == table.n_unique(["protocol", "sites", "seed"]) == 4 * 2 * 2 - 2
    exact = table.filter(pl.col("protocol") != "mask")
    assert set(exact["itemsets"]) == {len(oracle.frequent(ROWS, 30, 2))}
    assert table.filter(protocol="mask")["count_error"].min() > 0
    assert (out / "recall-by-sites.pdf").exists()
    assert not table["data"][0].startswith("=")
    assert "<b>shop" not in (out / "report.html").read_text("utf-8")


def test_an_interrupted_grid_goes_on_and_only_changed_runs_are_redone(grid, tmp_path, no_plots):
    out = tmp_path / "out"

    def runs(stop_at=None):
        started = []

        def say(news):
            if len(started) == stop_at:
                raise KeyboardInterrupt
            started.extend(news.split()[1:2] * news.startswith("["))

        assert len(lab.run_experiment(grid, out, say).totals) == 14
        return started

    with pytest.raises(KeyboardInterrupt):
        runs(stop_at=5)
    assert len(runs()) == 14 - 5
    (out / "notes.txt").write_text("mine")
    assert runs() == []
    tutorial(tmp_path, "zeros_like(counts)", "zeros_like(counts)  # changed")
    assert runs() == ["split-sum:"] * 4
    site_files(tmp_path, ROWS[:200], sites=1)
    assert len(runs()) == 14
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seeds", "sedes", "Did you mean seeds"),
        ("[2, 3]", "[1]", "sites"),
        ("[2, 3]", "[2]", "tassa serves"),
        ("min_count = 30", "", "Give a threshold"),
        ("max_length", "max_lenght", "Did you mean max_length"),
        ("max_length = 2", "top_k = 2", "does not know --top-k"),
        ("shop-0", "absent", "no data file"),
        ('file = "shop-0.csv"', "rows = 5", "needs a `file`"),
    ],
)
def test_a_mistake_in_a_grid_is_named_before_any_run(grid, tmp_path, old, new, cause):
    grid.write_text(GRID.replace(old, new))
    with pytest.raises(InputError, match=cause):
        lab.run_experiment(grid, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_grid_leaves_another_folder_alone(grid, tmp_path):
    with pytest.raises(InputError, match="left alone"):
        lab.run_experiment(grid, tmp_path)


def test_the_shipped_experiment_gives_the_table_in_the_docs(tmp_path, no_plots):
    shipped = Path(lab.__file__).with_name("experiments") / "protocols.toml"
    quick = shipped.read_text().replace("unpacked", "unpacked:bits=256")
    (tmp_path / "quick.toml").write_text(quick)
    made = lab.run_experiment(tmp_path / "quick.toml", tmp_path / "out").summary()

    def facts(text):
        cells = [[cell.strip() for cell in line.split("|")] for line in text.splitlines()]
        rows = [row for row in cells if len(row) > 12 and row[2].startswith("made-up")]
        return [(row[1].partition(":")[0], *row[2:7], *row[-3:]) for row in rows]

    assert len(facts(made)) == 12
    assert facts(made) == facts(PAGE.read_text())


def test_audit_and_check_and_list_print_their_findings(tmp_path):
    words = [*site_files(tmp_path, sites=4), "--min-count", 20, "--protocol", "ring"]
    output = ppdm("audit", *words, "--coalition", "site-1,site-3").output
    assert "neighbours       RECOVERED a site's own counts (site-2, site-4)" in output
    assert "kantarcioglu-clifton" in ppdm("list").output
    assert ppdm("check", tutorial(tmp_path, "uint32", "uint8")).exit_code == 1


def test_a_transcript_holds_each_partys_view_and_no_more(tmp_path):
    words = [*site_files(tmp_path), "--min-count", 20, "--max-length", 1, "--protocol", "ring"]
    ppdm("transcript", *words, "--round-trip-ms", 2000, "--out", out := tmp_path / "out")
    lines = (out / "site-2.jsonl").read_text().splitlines()
    head, _journal, given, passed, totals = map(json.loads, lines)
    assert (head["version"], given["from"], passed["to"]) == (1, "site-1", "site-3")
    assert (round(given["seconds"]), totals["from"]) == (3, "coordinator")
    before, after = (np.frombuffer(base64.b64decode(m["payload"]), "u2") for m in (given, passed))
    own = oracle.frequent(ROWS[1::3], 1, 1)
    assert (after - before).tolist() == [own[item] for item in sorted(own, key=min)]
    assert given["payload"] not in (out / "coordinator.jsonl").read_text()
    for name, arrows in (("site-2", 4), ("all", 12)):
        drawn = ElementTree.parse(out / f"{name}.svg").findall(".//*[@class='message']")
        assert len(drawn) == arrows
