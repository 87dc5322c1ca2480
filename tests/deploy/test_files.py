"""deploy/, checked by static tools, and its commands run as plain processes in moved folders."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grpc
import kubernetes_validate
import pytest
import yaml
from dockerfile_parse import DockerfileParser
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests import oracle
from tests.consortium.members import Members
from tests.deploy.machines import ROOT, Machine, free_port, saved_in, write_baskets

DEPLOY = ROOT / "deploy"
PROGRAMS = str(Path(sys.executable).parent)


def moved(text, places):
    """A command or a setting, with its paths and addresses in the test's places."""
    pattern = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    return re.sub(pattern, lambda found: str(places[found[0]]), text)


@pytest.fixture
def machines():
    made = []
    yield made
    for machine in reversed(made):
        machine.stop()


def test_the_image_has_its_sources_and_does_not_run_as_root(tmp_path):
    with (DEPLOY / "Dockerfile").open("rb") as file:
        steps = [(s["instruction"], s["value"]) for s in DockerfileParser(fileobj=file).structure]
    copied = [v.split()[:-1] for step, v in steps if step == "COPY" and "--from" not in v]
    allowed = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    for source in (source for sources in copied for source in sources):
        assert (ROOT / source).exists()
        assert f"!{source}" in allowed
    assert dict(steps)["USER"] == "10001:10001"
    assert "Usage" in Machine(tmp_path).run(json.loads(dict(steps)["CMD"]))


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
def test_compose_accepts_its_file():
    subprocess.run(["docker-compose", "-f", DEPLOY / "compose.yaml", "config", "-q"], check=True)


def test_the_compose_consortium_mines(tmp_path, machines):
    address, baskets, started = f"127.0.0.1:{free_port()}", [], {}
    for name, service in yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"].items():
        places = {"coordinator:7443": address, "0.0.0.0:7443": address, "$$": "$"}
        for source, target, *_ in (volume.split(":") for volume in service["volumes"]):
            places[target] = tmp_path / source
            if source.startswith("./"):
                baskets += write_baskets(tmp_path / source, name, " ")
            else:
                (tmp_path / source).mkdir(exist_ok=True)
        machines.append(Machine(tmp_path / "logs" / name, **service.get("environment", {})))
        words = [*service.get("entrypoint", ()), *service["command"]]
        started[name] = machines[-1].start([moved(word, places) for word in words])
    assert started["analyst"].wait(300) == 0, machines[-1].log
    assert saved_in(tmp_path / "analyst/result") == oracle.frequent(baskets, 18)


def manifests(name):
    return list(yaml.safe_load_all((DEPLOY / f"kubernetes/{name}.yaml").read_text()))


@pytest.mark.parametrize("name", ["coordinator", "site"])
def test_the_manifests_follow_the_schema(name):
    for manifest in manifests(name):
        kubernetes_validate.validate(manifest, "1.33", strict=True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize("name", ["ppdm-coordinator.service", "ppdm-site.service"])
def test_systemd_accepts_the_units(tmp_path, name):
    unit = tmp_path / name
    unit.write_text(moved((DEPLOY / "systemd" / name).read_text(), {"/opt/ppdm/bin": PROGRAMS}))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, name in checked.stderr) == (0, False), checked.stderr


def install(folder, members, name):
    """The files that a member's administrator provides."""
    members[name].save(folder / "identity")
    members.roster.save(folder / "config/roster.toml")
    write_baskets(folder / "data/baskets.dat", name, " ")
    policy = moved((DEPLOY / "site.toml").read_text(), {"/data/": f"{folder}/data/"})
    (folder / "config/site.toml").write_text(policy)


def start_pod(folder, role, addresses):
    pod = manifests(role)[-1]["spec"]["template"]["spec"]
    (folder / "identity").rename(folder / "secret")
    (folder / "secret/key.pem").chmod(0o440)
    for container in (*pod["initContainers"], *pod["containers"]):
        places = {mount["mountPath"]: folder / mount["name"] for mount in container["volumeMounts"]}
        for place in places.values():
            place.mkdir(exist_ok=True)
        variables = {v["name"]: moved(v["value"], places) for v in container.get("env", ())}
        words = [*container["command"], *container.get("args", ())]
        machine = Machine(folder, **variables)
        run = machine.run if container in pod["initContainers"] else machine.start
        run([moved(word, places | addresses) for word in words])
    return machine


def start_unit(folder, role):
    places = {"/etc/ppdm": folder / "config", f"/etc/ppdm/{role}-identity": folder / "identity"}
    places |= {"/var": folder / "var", "/opt/ppdm/bin": PROGRAMS}
    unit = moved((DEPLOY / f"systemd/ppdm-{role}.service").read_text(), places)
    machine = Machine(folder, **dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.M)))
    machine.start(re.search(r"^ExecStart=(.*)", unit, re.M)[1])
    return machine


def test_pods_and_units_make_one_consortium(tmp_path, machines):
    addresses = {f"0.0.0.0:{port}": f"127.0.0.1:{free_port()}" for port in (7443, 7444, 9100)}
    members = Members("ab", address=addresses["0.0.0.0:7443"])
    for folder, name in (("pod", "hub"), ("unit", "hub"), ("a", "a"), ("b", "b")):
        install(tmp_path / folder, members, name)
    machines += [start_pod(tmp_path / "pod", "coordinator", addresses)]
    machines += [start_pod(tmp_path / "a", "site", {}), start_unit(tmp_path / "b", "site")]
    for site in machines[1:]:
        site.await_log('"connected"')
    assert "publishes baskets" in machines[1].run("ppdm doctor")
    with grpc.insecure_channel(addresses["0.0.0.0:7444"], [("grpc.enable_http_proxy", 0)]) as probe:
        health = health_pb2_grpc.HealthStub(probe).Check(health_pb2.HealthCheckRequest(), 10)
    assert health.status == health.SERVING

    assert machines[0].stop() == [0]
    machines += [start_unit(tmp_path / "unit", "coordinator")]
    machines[2].run("until ppdm doctor; do sleep 1; done")
