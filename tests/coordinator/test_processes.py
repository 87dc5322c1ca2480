"""The services as an operator runs them: real processes, signals, ports and disks."""

import json
import resource
import signal
import sqlite3
import sys
from contextlib import closing
from urllib.request import ProxyHandler, build_opener

import grpc
import pytest
from click.testing import CliRunner
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks import faults
from benchmarks.deployment import SITES, Deployment, free_address
from ppdm_coordinator.store import FILE, Store
from ppdm_mpc import load
from ppdm_mpc.cli import main
from ppdm_mpc.cluster.client import Consortium
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.errors import InputError, LimitError, UnreachableError
from ppdm_mpc.net.calls import stub
from tests import oracle
from tests.coordinator.running import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and limits processes")


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    health, metrics, site_metrics = free_address(), free_address(), free_address()
    deployment = Deployment(tmp_path_factory.mktemp("deployed"))
    deployment.flags["hub"] += ["--health", health, "--metrics", metrics]
    deployment.flags["north"] += ["--metrics", site_metrics]
    deployment.addresses = {"health": health, "hub": metrics, "north": site_metrics}
    with deployment:
        faults.await_all(deployment)
        yield deployment


def ppdm(deployed, *arguments):
    member = {"PPDM_ROSTER": "roster.toml", "PPDM_IDENTITY": "ana"}
    environment = {name: str(deployed.folder / path) for name, path in member.items()}
    return CliRunner().invoke(main, list(map(str, arguments)), env=environment)


def test_an_analyst_submits_leaves_and_fetches_later(deployed, tmp_path):
    job = ppdm(deployed, "mine", "--min-count", 300, "--no-wait").stdout.strip()
    assert ppdm(deployed, "jobs", "fetch", job, "--out", tmp_path / "out").exit_code == 0
    assert oracle.found(load(tmp_path / "out").outcome) == oracle.frequent(deployed.baskets, 300)
    assert f"{job}  " in ppdm(deployed, "jobs", "list").stdout
    shown = ppdm(deployed, "jobs", "show", job).stdout
    assert all(text in shown for text in ("done", "--min-count 300", "Accepted by", "level 2"))
    assert "done" in ppdm(deployed, "jobs", "cancel", job).stdout
    assert ppdm(deployed, "jobs", "delete", job).exit_code == 0
    assert ppdm(deployed, "jobs", "show", job).exit_code == 2


def test_a_dry_run_exits_as_the_job_would(deployed):
    accepted = ppdm(deployed, "mine", "--min-count", 50, "--dry-run")
    assert accepted.exit_code == 0 and "Accepted by north, south, west" in accepted.stdout
    refused = ppdm(deployed, "mine", "--min-count", 1, "--dry-run")
    assert refused.exit_code == 3 and "Refused by north, south, west" in refused.stderr


def test_the_health_port_answers_probes_and_nothing_else(deployed):
    with grpc.insecure_channel(
        deployed.addresses["health"], [("grpc.enable_http_proxy", 0)]
    ) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 30)
        assert answer.status == health_pb2.HealthCheckResponse.SERVING
        with pytest.raises(grpc.RpcError) as refusal:
            stub(channel, "Survey")(b"", 30)
        assert refusal.value.code() == grpc.StatusCode.UNIMPLEMENTED


def test_metrics_and_logs_tell_of_jobs_and_hold_no_data(deployed):
    deployed.analyst.mine(min_count=300)
    for name, reading in (
        ("hub", 'ppdm_site_online{site="west"}'),
        ("north", "ppdm_site_connected"),
    ):
        with build_opener(ProxyHandler({})).open(f"http://{deployed.addresses[name]}") as page:
            lines = [line for line in page.read().decode().splitlines() if line[0] != "#"]
        assert f"{reading} 1.0" in lines and all(line.startswith("ppdm_") for line in lines)
        log = (deployed.folder / f"{name}.log").read_text()
        events = {json.loads(line)["event"] for line in log.splitlines() if line[0] == "{"}
        assert "job started" in events and "item" not in log + "".join(lines)


def test_an_outsider_is_logged(deployed):
    with (
        Consortium(deployed.roster, Identity.create("mallory", "analyst", "M")) as outsider,
        pytest.raises(UnreachableError),
    ):
        outsider.jobs()
    until(lambda: "CERTIFICATE_VERIFY_FAILED" in (deployed.folder / "hub.log").read_text())


def test_a_second_coordinator_fails_to_start_on_the_same_port_or_store(deployed, tmp_path):
    first = deployed.processes.pop("hub")
    try:
        for flags, cause in (([], "Another coordinator"), (["--state", tmp_path], "Cannot listen")):
            deployed.start("hub", *flags)
            (second := deployed.processes["hub"]).join()
            assert second.exitcode == 2 and cause in (deployed.folder / "hub.log").read_text()
    finally:
        deployed.processes["hub"] = first


def test_nor_does_a_second_agent_start_on_the_same_state(deployed):
    first = deployed.processes.pop("north")
    try:
        deployed.start("north")
        (second := deployed.processes["north"]).join(60)
        second.kill()
        assert second.exitcode == 2
        assert "Another agent" in (deployed.folder / "north.log").read_text()
    finally:
        deployed.processes["north"] = first


def test_a_full_disk_loses_nothing_that_was_stored(deployed):
    analyst, hub = deployed.analyst, deployed.processes["hub"].pid
    kept = analyst.submit(min_count=300)
    analyst.wait(kept)
    unlimited = resource.RLIM_INFINITY
    log = deployed.folder / "hub" / "state" / f"{FILE}-wal"
    resource.prlimit(hub, resource.RLIMIT_FSIZE, (log.stat().st_size + 60_000, unlimited))
    with pytest.raises(LimitError, match="cannot write to its store"):
        for _ in range(1000):
            analyst.mine(min_count=30)
    right = oracle.frequent(deployed.baskets, 300)
    assert oracle.found(analyst.fetch(kept).outcome) == right
    deployed.stop("hub")
    deployed.start("hub")
    faults.await_all(deployed)
    assert oracle.found(analyst.fetch(kept).outcome) == right
    assert oracle.found(analyst.mine(min_count=300).outcome) == right


def test_jobs_survive_faults_and_no_mask_serves_twice(deployed):
    endings = faults.fault_run(deployed, len(faults.FAULTS), seed=3)
    assert set(endings) <= {"exact", "exact after resuming"}
    assert faults.keys_reused(deployed) == 0


def test_jobs_in_a_row_leave_memory_threads_and_files_flat(deployed):
    memory, threads, files = faults.soak(deployed, 20).values()
    assert memory < 20 and threads < 10 and files < 10


def test_sigterm_is_a_clean_stop(deployed):
    for name in (SITES[0], "hub"):
        assert deployed.stop(name, signal.SIGTERM) == 0
        deployed.start(name)
    faults.await_all(deployed)


def test_a_store_of_another_version_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as db:
        db.execute("PRAGMA user_version = 7")
    with pytest.raises(InputError, match="format version 7"):
        Store(tmp_path)
