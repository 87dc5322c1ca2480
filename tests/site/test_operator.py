"""The operator's configuration, approvals and audit log."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.errors import InputError, LimitError
from ppdm_site import audit
from ppdm_site.cli import main
from ppdm_site.config import load_config
from tests.site.guarded import Guarded


def command(site, *words, exit_code=0):
    result = CliRunner().invoke(main, [*words, "--state", str(site.state)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def test_the_documented_configuration_loads(tmp_path):
    page = (Path(__file__).parents[2] / "docs/policy.md").read_text()
    (tmp_path / "site.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    published = load_config(tmp_path / "site.toml", ["extra=/data/a=b.csv"]).datasets
    assert published["visits"].source.path == str(tmp_path / "exports/visits-*.csv")
    assert published["visits"].description.id == ("visit",)
    assert [p.policy.approval for p in published.values()] == [
        "automatic",
        "manual",
        *["automatic"] * 2,
    ]
    assert (published["extra"].source.path, published["extra"].policy.min_count) == (
        "/data/a=b.csv",
        20,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[policy]\nmin_cuont = 50", "unknown key 'min_cuont'. Did you mean min_count?"),
        ("min_count = 50", "unknown key 'min_count'"),
        ('[datasets.a]\npath = "x"\nEpsilon = 1', "Did you mean epsilon?"),
        ("[policy]\nmin_count = 0", "give at least 1"),
        ("[policy]\nmin_count = true", "whole number"),
        ('[policy]\nreleases = ["count"]', "choose from counts"),
        ("[datasets.a]", "either a path"),
        ("[datasets.a]\npath = 3", "path cannot be 3"),
        ('[datasets.a]\ndatabase = "sqlite://"', "give the query"),
        ('[datasets.a]\npath = "x"\npublic = true', "only a star's dimension"),
        ('[datasets]\na = "x"', "must be a table"),
        ("[policy", "line 1"),
        (
            '[datasets.a]\npath = "x.csv"\nepsilon = 1',
            "state layout, separator, header, skip_rows too",
        ),
        ('[policy]\nepsilon = 1\n[datasets.a]\npath = "x.dat"', "state layout too"),
        ('[datasets.a]\npath = "x.parquet"\nepsilon = 1', "state layout too"),
        (
            '[datasets.a]\npath = "x.xlsx"\nlayout = "table"\nepsilon = 1',
            "state header, skip_rows, decimal_comma too",
        ),
    ],
)
def test_a_wrong_configuration_names_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "site.toml").write_text(text + "\n")
    with pytest.raises(InputError, match=f"site.toml.*{re.escape(message)}"):
        load_config(tmp_path / "site.toml")


def test_a_query_runs_again_for_each_job_so_that_changes_are_seen(tmp_path):
    site = Guarded(tmp_path)
    (tmp_path / "site.toml").write_text(
        '[datasets.data]\npath = "shop.db"\nquery = "SELECT * FROM sales"\nid = "n"\nitem = "item"'
    )
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as shop:
        shop.execute("CREATE TABLE sales (n, item)")
        shop.execute(f"INSERT INTO sales VALUES {', '.join(f'({n}, 7)' for n in range(100))}")
        site.restart()
        assert site.run(min_count=10).holding.table.rows == 100
        shop.execute("INSERT INTO sales VALUES (100, 7)")
    assert site.review(min_count=10).state == "pending"


def test_the_operator_sees_who_would_learn_what_and_decides(tmp_path):
    site = Guarded(tmp_path, 'approval = "manual"')
    wanted = site.members.sign(min_count=10)
    unwanted = site.members.sign(min_count=10, exclude="\x1b[2J\nJob 0")
    assert {site.gate.review(job).state for job in (wanted, wanted, unwanted)} == {"pending"}
    shown = command(site, "pending")
    assert all(words in shown for words in ("analyst asks", "--min-count 10", "exact count"))
    assert re.findall(r"^Job (\w+)", shown, re.M) == [site.id(wanted), site.id(unwanted)]
    assert "\x1b" not in shown

    command(site, "approve", site.id(wanted))
    assert site.gate.review(unwanted).state == "pending"
    command(site, "reject", site.id(unwanted), "--reason", "Not agreed.")
    assert site.admit(wanted).holding.table.rows == 137
    assert "rejected the job (rule approval). Not agreed." in site.gate.review(unwanted).reason
    assert "No job" in command(site, "pending")
    assert "No job" in command(site, "approve", site.id(unwanted), exit_code=2)

    site.gate.close(site.id(wanted), "Done.", 1234, final=True)
    log = command(site, "audit", "show", "--job", site.id(wanted))
    events = [line.split()[2] for line in log.splitlines()]
    assert events == ["pending", "approved", "accepted", "started", "ended"]
    assert "1234 bytes" in log


@pytest.mark.parametrize("crash", [False, True])
def test_a_job_waits_only_while_it_is_offered_and_keeps_its_decision(tmp_path, crash):
    site = Guarded(tmp_path, 'approval = "manual"')
    cancelled, offered, approved = jobs = [site.members.sign(min_count=10) for _ in range(3)]
    for job in jobs:
        site.gate.review(job)
    command(site, "approve", site.id(approved))
    for job in () if crash else jobs:
        site.gate.close(site.id(job), "The link was cut.", 0, final=False)
    if crash:
        site.restart()
    assert [site.gate.review(job).state for job in (offered, approved)] == ["pending", "accepted"]
    assert re.findall(r"^Job (\w+)", command(site, "pending"), re.M) == [site.id(offered)]
    command(site, "approve", site.id(cancelled), exit_code=2)


def test_a_name_in_the_policy_that_is_not_on_the_roster_is_pointed_out(tmp_path):
    assert not Guarded(tmp_path, 'analysts = ["analyst"]\ntrusted = ["B"]').remarks
    analysts, trusted = Guarded(tmp_path, 'analysts = ["anlyst"]\ntrusted = ["Bee"]').remarks
    assert "anlyst" in analysts and "Bee" in trusted


@pytest.fixture
def logged(tmp_path):
    site = Guarded(tmp_path)
    site.run(min_count=10)
    site.review(min_count=1)
    site.log = site.state / audit.FILE
    site.lines = site.log.read_bytes().splitlines(keepends=True)
    return site


@given(st.data())
def test_any_edited_byte_fails_verify(logged, data):
    content = bytearray(b"".join(logged.lines))
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    logged.log.write_bytes(content)
    command(logged, "audit", "verify", exit_code=7)


@pytest.mark.parametrize("order", [(0, 2, 1, 3), (0, 1, 3), (1, 2, 3), (0, 1, 2, 3, 3), ()])
def test_moved_removed_or_repeated_lines_fail_verify(logged, order):
    assert "4 entries" in command(logged, "audit", "verify")
    logged.log.write_bytes(b"".join(logged.lines[n] for n in order))
    command(logged, "audit", "verify", exit_code=7)


def test_a_shortened_log_fails_against_the_head_and_a_restart_does_not_hide_it(logged):
    head = logged.gate.head()
    assert audit.verify(logged.state, logged.members["a"].member, head).number == 4
    logged.log.write_bytes(b"".join(logged.lines[:3]))
    with pytest.raises(audit.BrokenLogError, match="shortened"):
        audit.verify(logged.state, given=head)
    logged.restart()
    with pytest.raises(audit.BrokenLogError, match="shortened"):
        audit.verify(logged.state, given=head)
    logged.gate.witness(head)
    assert "--known-gap 5" in command(logged, "audit", "verify", exit_code=7)
    command(logged, "audit", "verify", "--known-gap", "5")


def test_the_log_stays_whole_across_a_renewal_but_must_end_in_the_sites_key(logged):
    old = logged.members["a"].member
    renewed = logged.members.add("a", "site", "A").member
    logged.restart()
    assert audit.verify(logged.state, renewed).number == 5
    with pytest.raises(audit.BrokenLogError, match="another key"):
        audit.verify(logged.state, old)


def test_a_line_torn_by_a_crash_is_dropped_and_nothing_else(logged):
    logged.log.write_bytes(b"".join(logged.lines) + logged.lines[0][:50])
    logged.restart()
    assert audit.verify(logged.state).number == 5


def test_no_data_is_handed_out_when_the_log_cannot_be_written(logged):
    signed = logged.members.sign(min_count=10)
    choice = logged.gate.review(signed).choices[0]
    logged.log.unlink()
    logged.log.mkdir()
    with pytest.raises(LimitError, match="Cannot write"):
        logged.gate.admit(signed, choice, 1)


def test_state_of_an_unknown_version_is_a_clear_error(logged):
    logged.log.write_bytes(logged.lines[0].replace(b'"version":1', b'"version":2'))
    assert "format version 2" in command(logged, "audit", "show", exit_code=7)
    with closing(sqlite3.connect(logged.state / "history.sqlite")) as history:
        history.execute("PRAGMA user_version = 2")
    assert "format version 2" in command(logged, "pending", exit_code=2)
