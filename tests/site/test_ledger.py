import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from fractions import Fraction

import pytest
from click.testing import CliRunner

from ppdm_mpc.errors import InputError, LimitError, RefusedError
from ppdm_site.cli import main
from ppdm_site.history import start_history
from ppdm_site.ledger import FILE, Ledger, total

TENTH, NONE = Fraction("0.1"), Fraction(0)
BUDGET = (Fraction("0.3"), NONE)

SPENDER = """
import os, signal, sys
from fractions import Fraction as F
from pathlib import Path
from ppdm_site.ledger import Ledger
ledger = Ledger(Path(sys.argv[1]))
print(flush=True), sys.stdin.readline()
ledger.spend("sales", "job", F(1, 10), F(0), (F(3, 10), F(0)))
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_budget_of_three_tenths_allows_three_spends_of_a_tenth(tmp_path):
    for job in "abc":
        Ledger(tmp_path).check("sales", TENTH, NONE, BUDGET)
        Ledger(tmp_path).spend("sales", job, TENTH, NONE, BUDGET)
    with pytest.raises(RefusedError, match=r"0 left of its privacy budget of 0\.3"):
        Ledger(tmp_path).spend("sales", "d", TENTH, NONE, BUDGET)
    with pytest.raises(RefusedError):
        Ledger(tmp_path).check("sales", Fraction(1, 10**30), NONE, BUDGET)
    assert total(Ledger(tmp_path).spends(), "sales") == BUDGET
    Ledger(tmp_path).spend("stock", "d", TENTH, NONE, BUDGET)


def test_delta_has_a_budget_of_its_own(tmp_path):
    ledger, delta = Ledger(tmp_path), Fraction("1e-6")
    with pytest.raises(RefusedError, match="delta"):
        ledger.spend("sales", "a", TENTH, delta, BUDGET)
    ledger.spend("sales", "a", TENTH, delta, (1, delta))
    with pytest.raises(RefusedError, match="delta"):
        ledger.spend("sales", "b", TENTH, delta, (1, delta))
    ledger.spend("sales", "b", TENTH, NONE, (1, NONE))


def test_nothing_is_refunded(tmp_path):
    with pytest.raises(InputError):
        Ledger(tmp_path).spend("sales", "a", -TENTH, NONE, BUDGET)


def test_threads_at_once_cannot_overspend(tmp_path):
    def spend(job):
        with suppress(RefusedError):
            Ledger(tmp_path).spend("sales", str(job), TENTH, NONE, BUDGET)
            return 1
        return 0

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(spend, range(16))) == 3


def test_processes_at_once_cannot_overspend_and_a_kill_loses_no_spend(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    sites = [subprocess.Popen([sys.executable, "-c", SPENDER, tmp_path], **pipes) for _ in range(5)]
    for site in sites:
        site.stdout.readline()
    for site in sites:
        site.stdin.write(b"\n")
        site.stdin.flush()
    assert sum(b"RefusedError" in site.communicate()[1] for site in sites) == 2
    assert [site.returncode for site in sites].count(-signal.SIGKILL) == 3
    assert total(Ledger(tmp_path).spends(), "sales") == BUDGET


def test_a_ledger_that_cannot_be_read_refuses_and_is_not_started_afresh(tmp_path):
    Ledger(tmp_path).spend("sales", "a", TENTH, NONE, BUDGET)
    with closing(sqlite3.connect(tmp_path / FILE)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="version 2"):
        Ledger(tmp_path).spend("sales", "b", TENTH, NONE, BUDGET)
    (tmp_path / FILE).write_text("not a database" * 20)
    with pytest.raises(LimitError, match="restored"):
        Ledger(tmp_path).spend("sales", "b", TENTH, NONE, BUDGET)


def test_the_budget_command_shows_what_is_spent_and_left(tmp_path):
    def shown(*arguments):
        return CliRunner().invoke(main, ["budget", "--state", *map(str, arguments)])

    assert shown(tmp_path).exit_code == shown(tmp_path / "typo").exit_code == 2
    start_history(tmp_path)
    assert "No noisy job" in shown(tmp_path).output
    Ledger(tmp_path).spend("sales", "job-1", TENTH, NONE, BUDGET)
    assert "0.1 spent of 0.3, 0.2 left" in shown(tmp_path).output
    assert "job-1" in shown(tmp_path).output
    (tmp_path / "sales.dat").write_text("a b\n")
    (tmp_path / "site.toml").write_text(
        '[datasets.sales]\npath = "sales.dat"\nlayout = "baskets"\nepsilon = 2\n'
    )
    assert "0.1 spent of 2, 1.9 left" in shown(tmp_path, "--config", tmp_path / "site.toml").output
