"""The guides across a real network, with each party on a host of its own."""

import secrets
import shutil
import subprocess
import sys

import pytest

from tests import oracle
from tests.deploy.guided import SITES, Guided
from tests.deploy.machines import saved_in

HUB, PORT = "10.77.0.1", 7443
LISTEN = """
import signal, socket
with socket.create_server(('', 8000)):
    print('up', flush=True)
    signal.pause()
"""
KNOCK = "import socket; socket.create_connection(('10.77.0.2', 8000), 1)"


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@pytest.fixture
def places():
    """A namespace for each party, wired to a bridge in the coordinator's and to nothing else."""
    names = {name: f"ppdm-{secrets.token_hex(4)}" for name in ("hub", *SITES, "research")}
    hub, *members = names.values()
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", hub]).returncode:
        pytest.skip("needs the right to make network namespaces")
    try:
        ip(f"-n {hub} link add switch up type bridge")
        ip(f"-n {hub} address add {HUB}/24 dev switch")
        ip(f"-n {hub} link set lo up")
        for number, member in enumerate(members, 2):
            ip(f"netns add {member}")
            ip(f"-n {hub} link add port{number} type veth peer name wire netns {member}")
            ip(f"-n {hub} link set port{number} master switch up")
            ip(f"-n {member} address add 10.77.0.{number}/24 dev wire")
            ip(f"-n {member} link set wire up")
        yield names
    finally:
        for name in names.values():
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_sites_that_accept_no_connection_mine_across_a_network(tmp_path, places):
    guided = Guided(tmp_path, f"{HUB}:{PORT}", places)
    try:
        guided.north.start([sys.executable, "-c", LISTEN])
        guided.north.await_log("up")
        guided.hub.run([sys.executable, "-c", KNOCK])
        for name in SITES:  # TCP may go to the coordinator's port, so no handshake is answered
            ip(f"-n {places[name]} rule add pref 10 ipproto tcp dport {PORT} lookup main")
            ip(f"-n {places[name]} rule add pref 20 ipproto tcp prohibit")
        assert "timed out" in guided.hub.run([sys.executable, "-c", KNOCK], exit_code=1)
        guided.north.stop()

        guided.enrol()
        guided.share_roster()
        guided.serve()
        guided.analyst.run(guided.analyst_guide("ppdm doctor"))
        guided.analyst.run(guided.analyst_guide("--out result"))
        assert saved_in(guided.analyst.folder / "result") == oracle.frequent(guided.pooled, 18)
        assert str(PORT) in guided.hub.run("ss -Hltn")
        assert [guided.machines[name].run("ss -Hltun") for name in SITES] == [""] * 3
    finally:
        guided.stop()
