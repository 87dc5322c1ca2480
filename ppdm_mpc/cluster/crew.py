"""A local cluster's processes, as the user's process starts, hears and stops them."""

import logging
import os
import queue
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TypeVar

import msgspec

from ppdm_mpc.cluster.intercom import (
    Assignment,
    Compiling,
    Failed,
    Note,
    Part,
    Plan,
    Remark,
    framed,
)
from ppdm_mpc.errors import UnreachableError
from ppdm_mpc.wording import printable

N = TypeVar("N")

_GRACE_SECONDS = 5


class Crew:
    def __init__(self, parts: Sequence[Part]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ppdm-"))  # only its owner may enter
        self._owner = os.getpid()
        self._door = socket.create_server(("127.0.0.1", 0))
        self._password = secrets.token_hex()
        self._names: dict[Connection[bytes, bytes], str] = {}
        self._set_up: queue.SimpleQueue[tuple[str, Note | None]] = queue.SimpleQueue()
        self._failures: dict[str, Failed] = {}
        self._told_of_compiling = False
        self._turn = threading.Lock()

        threads = max(1, _cores() // (len(parts) - 1))
        port = self._door.getsockname()[1]
        plan = Plan(port, self._password, str(self.folder), threads, tuple(parts))
        # A process group of its own, so that Ctrl-C stops a job and leaves the cluster to its user.
        self._launcher = subprocess.Popen(
            [sys.executable, "-P", "-m", "ppdm_mpc.cluster.launcher"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=_environment(threads, self.folder),
            process_group=0,
        )
        assert self._launcher.stdin
        self._launcher.stdin.write(msgspec.json.encode(plan) + b"\n")
        self._listener = threading.Thread(target=self._listen, args=(len(parts) + 1,), daemon=True)
        self._listener.start()

    def assign(self, name: str, assignment: Assignment) -> None:
        with self._turn, suppress(OSError):  # its death is reported by the next wait
            for line in (line for line, owner in self._names.items() if owner == name):
                line.send_bytes(msgspec.msgpack.encode(assignment))

    def collect(self, kind: type[N], names: Collection[str]) -> dict[str, N]:
        """Wait for a step of the set-up from each of these members."""
        notes: dict[str, N] = {}
        while len(notes) < len(names):
            try:
                name, note = self._set_up.get(timeout=0.5)
            except queue.Empty:
                if self._launcher.poll() is None:
                    continue
                name, note = "launcher", None
            if note is None:
                raise UnreachableError(f"The local cluster's {name} stopped while starting.")
            if isinstance(note, kind):
                notes[name] = note
        return notes

    def take_failures(self) -> dict[str, Failed]:
        """Hear all that has been said, and hand over each site's last private error."""
        with self._turn:
            self._hear_all()
            failures, self._failures = self._failures, {}
        return failures

    def stop(self) -> None:
        if os.getpid() != self._owner:  # a fork of the user's process is ending
            return
        assert self._launcher.stdin
        with suppress(OSError), self._launcher.stdin as switch:
            switch.write(b"\n")  # closing would not do, if a fork of this process holds the pipe
        try:
            self._launcher.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._launcher.kill()
            self._launcher.wait()
        with self._turn:
            for line in self._names:  # members leave when they hear this, if they are still there
                with suppress(OSError), socket.socket(fileno=socket.dup(line.fileno())) as end:
                    end.shutdown(socket.SHUT_RDWR)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _listen(self, expected: int) -> None:
        with self._door:
            while expected and self._launcher.poll() is None:
                with self._turn:
                    self._hear_all()
                    lines = list(self._names)
                if self._door in wait([self._door, *lines], 0.5):
                    expected -= self._admit(self._door.accept()[0])
        while lines := list(self._names):
            with suppress(OSError, ValueError):  # another thread has closed one of them
                wait(lines, 1)
            with self._turn:
                self._hear_all()

    def _admit(self, visitor: socket.socket) -> bool:
        line = framed(visitor)
        with suppress(OSError, EOFError):
            greeting = line.recv_bytes(256) if line.poll(_GRACE_SECONDS) else b""
            password, _, name = greeting.partition(b" ")
            if secrets.compare_digest(password, self._password.encode()):
                with self._turn:
                    self._names[line] = name.decode()
                return True
        line.close()
        return False

    def _hear_all(self) -> None:
        while self._names and (ready := wait(list(self._names), 0)):
            for line in (line for line in list(self._names) if line in ready):
                try:
                    note = msgspec.msgpack.decode(line.recv_bytes(), type=Note)
                except (EOFError, OSError):
                    self._set_up.put((self._names.pop(line), None))
                    line.close()
                else:
                    self._pass_on(self._names[line], note)

    def _pass_on(self, name: str, note: Note) -> None:
        if isinstance(note, Remark):
            logging.getLogger("ppdm.site").warning("%s: %s", name, printable(note.text))
        elif isinstance(note, Failed):
            self._failures[name] = note
        elif not isinstance(note, Compiling):
            self._set_up.put((name, note))
        elif not self._told_of_compiling:
            self._told_of_compiling = True
            logging.getLogger("ppdm.kernel").info(note.text)


def _cores() -> int:
    if threads := os.environ.get("PPDM_THREADS"):
        return int(threads)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _environment(threads: int, folder: Path) -> dict[str, str]:
    shares = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    quiet = {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}
    return shares | quiet | dict(os.environ) | {"TMPDIR": str(folder)}
