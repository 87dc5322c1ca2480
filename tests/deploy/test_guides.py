"""The guides' commands, and the policy and the doctor on the consortium that they set up."""

import socket
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import ppdm_mpc as ppdm
from ppdm_mpc.cli import main
from ppdm_mpc.cluster import diagnosis
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_site import approvals, audit
from tests import oracle
from tests.deploy.guided import SITES, Guided
from tests.deploy.machines import Machine, free_port, saved_in, wait_until, write_baskets


@pytest.fixture(scope="module")
def guided(tmp_path_factory):
    """Besides the guides' members, North has an analyst, and publishes `pair` with South alone."""
    consortium = Guided(tmp_path_factory.mktemp("guided"), f"127.0.0.1:{free_port()}")
    try:
        consortium.enrol()
        insider = consortium.machines["insider"] = Machine(consortium.hub.folder.parent / "insider")
        Identity.create("insider", "analyst", "North Hospital").save(insider.folder / "identity")
        for name in SITES[:2]:
            write_baskets(consortium.machines[name].folder / "pair.csv", name)
        consortium.share_roster()
        consortium.serve(north="--dataset pair=pair.csv", south="--dataset pair=pair.csv")
        yield consortium
    finally:
        codes = consortium.stop()
    assert codes == [0] * 4


def connect(guided, name="research"):
    folder = guided.machines[name].folder
    return ppdm.connect(folder / "roster.toml", folder / "identity")


def last_refusal(machine):
    return [e.text for e in audit.entries(machine.folder / "state") if e.event == "refused"][-1]


def test_every_command_of_the_guides_works(guided):
    analyst, asks = guided.analyst, guided.analyst_guide
    north, operates = guided.north, guided.operator_guide
    for machine, guide in zip((guided.hub, analyst, north), guided.guides, strict=True):
        assert "Every member is reachable" in machine.run(guide("ppdm doctor"))

    assert "counts by masking" in analyst.run(asks("--dry-run"))
    analyst.run(asks("--out result"))
    assert saved_in(analyst.folder / "result") == oracle.frequent(guided.pooled, 18)

    # North's data changes, so its operator is asked.
    guided.baskets["north"] = write_baskets(north.folder / "visits.csv", "next month")
    job = analyst.run(asks("--no-wait")).strip()
    with connect(guided) as consortium:
        unwanted = consortium.submit(dataset="visits", min_count=50)
        wait_until(lambda: len(approvals.waiting(north.folder / "state")) == 2)
        assert f"Job {job}" in north.run(operates("pending"))
        north.run(operates("reject").replace("JOB", unwanted))
        with pytest.raises(ppdm.RefusedError, match=r"north.*Not under our agreement"):
            consortium.wait(unwanted)
    assert job in analyst.run(asks("jobs list"))
    north.run(operates("approve").replace("JOB", job))
    analyst.run(asks("jobs fetch").replace("JOB", job))
    assert saved_in(analyst.folder / "later") == oracle.frequent(guided.pooled, 40)
    assert "done" in analyst.run(asks("jobs show").replace("JOB", job))
    analyst.run(asks("jobs delete").replace("JOB", job))

    assert f"approved {job}" in north.run(operates("audit show"))
    assert "hold the coordinator's head" in north.run(operates("audit verify"))
    assert [guide.unused for guide in guided.guides] == [set()] * 3


@pytest.mark.parametrize("threshold", [{"min_count": 1}, {"min_support": "0.1%"}])
def test_a_threshold_of_one_row_is_refused_by_name_and_logged(guided, threshold):
    with connect(guided) as consortium, pytest.raises(ppdm.RefusedError) as refusal:
        consortium.mine(dataset="visits", **threshold)
    assert "rule min_count" in str(refusal.value)
    named = [name for name in SITES if name in str(refusal.value)]
    assert named
    assert all("rule min_count" in last_refusal(guided.machines[name]) for name in named)


def test_a_sites_own_analyst_gets_patterns_of_two_sites_but_no_counts(guided):
    with connect(guided, "insider") as consortium:
        with pytest.raises(ppdm.RefusedError, match=r"south.*exact totals.*--release patterns"):
            consortium.mine(dataset="pair", min_count=30, release="counts")
        assert "insider asks" in last_refusal(guided.machines["south"])
        itemsets = consortium.mine(dataset="pair", min_count=30).itemsets
        with pytest.raises(ppdm.RefusedError, match="rule threshold_spacing"):
            consortium.mine(dataset="pair", min_count=31)
    lines = [(guided.machines[name].folder / "pair.csv").read_text().split() for name in SITES[:2]]
    expected = oracle.frequent([line.split(",") for part in lines for line in part], 30)
    assert itemsets.columns == ["items"]
    assert set(map(frozenset, itemsets["items"])) == set(expected)


def test_a_shortened_log_fails_against_the_coordinators_head(guided, tmp_path):
    with connect(guided) as consortium:
        consortium.dry_run(dataset="visits", min_count=20)
    first, *_ = (guided.north.folder / "state" / audit.FILE).read_text().splitlines(keepends=True)
    (tmp_path / audit.FILE).write_text(first)
    command = guided.operator_guide("audit verify").replace("--state state", f"--state {tmp_path}")
    assert "shortened" in guided.north.run(command, exit_code=7)


@pytest.fixture
def doctor(guided, tmp_path):
    """Runs the doctor as the analyst, with its roster changed, and returns the failed checks."""

    def run(exit_code, *cards, address=guided.address, identity=None):
        roster = Roster.load(guided.analyst.folder / "roster.toml").changed(cards)
        replace(roster, address=address).save(tmp_path / "roster.toml")
        folder = tmp_path / "identity" if identity else guided.analyst.folder / "identity"
        if identity:
            identity.save(folder)
        options = ["--roster", tmp_path / "roster.toml", "--identity", folder, "--timeout", 8]
        result = CliRunner().invoke(main, ["doctor", *map(str, options)], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return "\n".join(line for line in result.output.splitlines() if line.startswith("FAIL"))

    return run


@pytest.fixture
def web_server():
    """Answers everything with 403, as a server on the wrong port or a strict proxy does."""

    def answer():
        while True:
            try:
                connection, _ = server.accept()
            except OSError:
                return
            with connection:
                connection.recv(65536)
                connection.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"
        server.shutdown(socket.SHUT_RDWR)


def test_the_doctor_tells_an_unreachable_address_from_another_service(doctor, web_server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "is unreachable" in doctor(5, address=f"127.0.0.1:{deaf.getsockname()[1]}")
    assert "not a coordinator" in doctor(5, address=web_server)


def test_the_doctor_reports_a_proxy_that_refuses(doctor, web_server, monkeypatch):
    for name in ("grpc_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://{web_server}")
    assert "403 Forbidden" in doctor(5, address="hub.invalid:7443")


def test_the_doctor_knows_a_wrong_certificate(doctor):
    impostor = Identity.create("hub", "coordinator", "Institute")
    assert "shows the wrong certificate" in doctor(3, impostor.member)


@pytest.mark.parametrize(("days", "words"), [(9, "does not accept"), (-1, "research expired on")])
def test_the_doctor_knows_an_unlisted_or_expired_certificate(doctor, days, words):
    renewed = Identity.create("research", "analyst", "Institute", days)
    assert words in doctor(3, renewed.member, identity=renewed)


def test_the_doctor_knows_a_different_roster(doctor):
    extra = Identity.create("extra", "consumer", "Shop")
    assert doctor(3, extra.member).startswith("FAIL roster: The coordinator has a different")


def test_the_doctor_knows_a_different_version(doctor, monkeypatch):
    monkeypatch.setattr(diagnosis, "WIRE_VERSION", 99)
    assert doctor(6).startswith("FAIL version")


def test_the_doctor_knows_a_skewed_clock(doctor, monkeypatch):
    monkeypatch.setattr(diagnosis, "time", SimpleNamespace(time=lambda: time.time() - 3600))
    assert doctor(6).startswith("FAIL clock: This machine is 3600 s behind")


def test_the_doctor_knows_an_unreadable_data_set(guided, doctor):
    file = guided.north.folder / "pair.csv"
    moved = file.rename(file.with_suffix(".old"))
    try:
        assert doctor(2).startswith("FAIL data set: north cannot read pair: A file is missing")
    finally:
        moved.rename(file)


def test_the_doctor_tells_an_offline_site_from_one_on_another_roster(guided, doctor):
    east = guided.machines["east"]
    assert east.stop() == [0]
    try:
        assert doctor(5).startswith("FAIL east: The site is offline")
        roster = Roster.load(east.folder / "roster.toml")
        roster.changed([], ["insider"]).save(east.folder / "old.toml")
        east.start(guided.operator_guide("serve").replace("roster.toml", "old.toml"))
        east.await_log("has the roster")
        assert doctor(3).startswith("FAIL east: east has the roster")
    finally:
        east.stop()
        (east.folder / "log").unlink()
        east.start(guided.operator_guide("serve"))
        east.await_log('"connected"')
