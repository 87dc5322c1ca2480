"""Starts and stops the launcher. It imports little, so that the launcher can begin at once."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

GRACE_SECONDS = 5


class Part(msgspec.Struct, frozen=True):
    name: str
    role: Literal["site", "coordinator"]
    org: str


class Plan(msgspec.Struct, frozen=True):
    """What the launcher is told."""

    port: int
    password: str  # the port is open to every user of the machine
    threads: int
    parts: tuple[Part, ...]


class Launch:
    def __init__(self, parts: Sequence[Part]) -> None:
        self.door = socket.create_server(("127.0.0.1", 0))
        threads = max(1, _cores() // (len(parts) - 1))
        self.plan = Plan(self.door.getsockname()[1], secrets.token_hex(), threads, tuple(parts))
        self.folder = Path(tempfile.mkdtemp(prefix="ppdm-"))  # only its owner may enter
        self._owner = os.getpid()
        # A process group of its own, so that Ctrl-C stops a job and leaves the cluster to its user.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ppdm_mpc.cluster.launcher", self.folder],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=_environment(threads, self.folder),
            process_group=0,
        )
        assert self.process.stdin
        self.process.stdin.write(msgspec.json.encode(self.plan) + b"\n")

    def stop(self) -> None:
        if os.getpid() != self._owner:  # a fork of the user's process is ending
            return
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as switch:
            switch.write(b"\n")  # closing would not do, if a fork of this process holds the pipe
        try:
            self.process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.door.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def _cores() -> int:
    if threads := os.environ.get("PPDM_THREADS"):
        return int(threads)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _environment(threads: int, folder: Path) -> dict[str, str]:
    share = {"POLARS_MAX_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
    quiet = {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}
    return share | quiet | dict(os.environ) | {"PPDM_THREADS": str(threads), "TMPDIR": str(folder)}
