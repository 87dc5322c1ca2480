import csv
import json
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from ppdm_mpc.cli import display, main
from ppdm_mpc.cluster import local
from ppdm_mpc.protocols.party import Progress


def ppdm(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for site, text in (("x", "a b\n" * 2 + "a\n"), ("y", "a b\nc\n")):
        (tmp_path / site).mkdir()
        (tmp_path / site / "same.dat").write_text(text)


def test_files_of_the_same_name_are_mined_into_a_folder(tmp_path):
    run = ppdm(
        "mine",
        "x/same.dat",
        "y/same.dat",
        "--min-count",
        3,
        "--min-confidence",
        0.75,
        "--out",
        "out",
    )
    assert run.exit_code == 0 and "level 2: 1 found among 1 candidate" in run.stderr
    assert "Who learned what" in run.stdout
    with (tmp_path / "out" / "itemsets.csv").open() as table:
        counts = {"".join(json.loads(r["items"])): int(r["count"]) for r in csv.DictReader(table)}
    assert counts == {"a": 4, "b": 3, "ab": 3}
    assert len((tmp_path / "out" / "rules.csv").read_text().splitlines()) == 3


def test_a_failed_job_writes_no_folder(tmp_path):
    run = ppdm("mine", "x/same.dat", "absent.dat", "--min-count", 3, "--out", "out")
    assert run.exit_code == 2 and "absent.dat" in run.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("x/same.dat y/same.dat --min-count 2 --out x", "Choose a new or empty folder"),
        ("x/same.dat y/same.dat --min-count 2", "Give --out"),
        ("x/same.dat y/same.dat --min-support 5 --out o", "5%"),
        ("x/same.dat y/same.dat --min-count 2 --no-wait", "only submits to a consortium"),
        ("x/same.dat y/same.dat --min-count 2 --out o --roster r", "not both"),
        ("x/same.dat --min-count 2 --out o", "ppdm split"),
        ("--min-count 2 --out o", "a file for each site"),
    ],
)
def test_a_mistake_is_named_before_any_process_starts(monkeypatch, arguments, remedy):
    monkeypatch.setattr(local, "Launch", None)
    run = ppdm("mine", *arguments.split())
    assert run.exit_code == 2 and remedy in run.stderr


def test_the_demo_finds_its_meals(tmp_path):
    assert ppdm("demo").exit_code == 0
    assert '[""basil""]' in (tmp_path / "ppdm-demo" / "rules.csv").read_text()
    assert (tmp_path / "ppdm-demo" / "report.html").exists()


def test_a_terminal_gets_live_bars_and_names_stay_text(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    progress = (Progress("level 1", 9, 9, 4), Progress("level 2", 2, 6))
    with display.live_display() as shown:
        shown.watch(SimpleNamespace(detail="For [red]a\x07", progress=progress, finished=None))
    text = capsys.readouterr().err
    assert all(t in text for t in ("[red]a\\x07", "4 found among 9 candidates", "2 of 6", "━"))
