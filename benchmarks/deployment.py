"""A deployed consortium on this machine, whose members can be killed and started again.

Each runs its real `serve` command, forked from a process that has done the imports.
"""

import hashlib
import multiprocessing
import os
import random
import signal
import socket
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from benchmarks.delay import Relay
from ppdm_mpc.cluster.client import connect
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.protocols.party import Party

SITES = ("north", "south", "west")
ROLES = {"hub": "coordinator", "ana": "analyst", "con": "consumer"} | dict.fromkeys(SITES, "site")

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("ppdm_site.cli", "ppdm_site.agent", "ppdm_site.gatekeeper", "ppdm_mpc.parts.read"),
        *("ppdm_coordinator.cli", "ppdm_coordinator.server", __name__),
    ]
)


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def made_up_baskets(seed: int, rows: int = 300, items: int = 12) -> list[list[str]]:
    chance = random.Random(seed)
    names = [f"item{number}" for number in range(items)]
    return [[name for name in names if chance.random() < 0.6] or ["other"] for _ in range(rows)]


class Deployment:
    """Sites dial through `relay`. A member's log is `NAME.log`, and its state `NAME/state`."""

    def __init__(self, folder: Path, coordinator_flags: Sequence[str] = ()) -> None:
        self.folder, self.processes = folder, {}
        self.flags = {name: [] for name in ROLES} | {"hub": list(coordinator_flags)}
        identities = [Identity.create(name, role, name) for name, role in ROLES.items()]
        for identity in identities:
            identity.save(folder / identity.member.name)
        self.roster = Roster.of([identity.member for identity in identities], free_address())
        self.roster.save(folder / "roster.toml")
        self.relay = Relay(self.roster.address)
        replace(self.roster, address=self.relay.address).save(folder / "relayed.toml")
        self.baskets = []
        for seed, site in enumerate(SITES):
            self.baskets += (own := made_up_baskets(seed))
            (folder / f"{site}.dat").write_text("".join(" ".join(row) + "\n" for row in own))
            self.flags[site] = ["--dataset", f"data={folder / site}.dat"]
        self.analyst = connect(self.roster, folder / "ana")

    def start(self, name: str, *more_flags: object) -> None:
        roster, home = "roster.toml" if name == "hub" else "relayed.toml", self.folder / name
        flags = ["--roster", self.folder / roster, "--identity", home, "--state", home / "state"]
        flags += ["--listen", self.roster.address] * (name == "hub") + self.flags[name]
        command = (
            f"ppdm_{ROLES[name]}.cli",
            ["serve", *map(str, [*flags, *more_flags])],
            str(home),
        )
        self.processes[name] = _FORKS.Process(target=_serve, args=command, daemon=True)
        self.processes[name].start()

    def stop(self, name: str, how: int = signal.SIGKILL) -> int:
        """Returns the exit code."""
        process = self.processes.pop(name)
        if process.is_alive():
            os.kill(process.pid, how)
        process.join()
        return process.exitcode

    def keys_used(self, name: str) -> list[bytes]:
        """A hash of every key that the member has drawn masks from, over all its lives."""
        return (self.folder / f"{name}.keys").read_bytes().split()

    def __enter__(self) -> "Deployment":
        for name in ("hub", *SITES):
            self.start(name)
        return self

    def __exit__(self, *_: object) -> None:
        self.analyst.close()
        for name in list(self.processes):
            self.stop(name)
        self.relay.__exit__()


def _serve(module: str, arguments: list[str], home: str) -> None:
    appending = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    os.dup2(os.open(f"{home}.log", appending), 2)
    keys, hand_out = os.open(f"{home}.keys", appending), Party.key

    def noted(party: Party, secret: bytes | None, purpose: str) -> bytes:
        key = hand_out(party, secret, purpose)
        os.write(keys, hashlib.sha256(key).hexdigest()[:24].encode() + b"\n")
        return key

    Party.key = noted
    os.environ["PPDM_THREADS"] = "1"
    import_module(module).main(arguments)
