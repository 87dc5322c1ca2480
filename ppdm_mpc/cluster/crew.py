"""A local cluster's members, as the user's process hears and instructs them."""

import logging
import queue
import secrets
import socket
import threading
from collections.abc import Collection
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import TypeVar

import msgspec

from ppdm_mpc.cluster.intercom import Assignment, Compiling, Failed, Note, Remark, framed
from ppdm_mpc.cluster.launch import GRACE_SECONDS, Launch
from ppdm_mpc.errors import UnreachableError
from ppdm_mpc.wording import printable

N = TypeVar("N")


class Crew:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._names: dict[Connection[bytes, bytes], str] = {}
        self._set_up: queue.SimpleQueue[tuple[str, Note | None]] = queue.SimpleQueue()
        self._failures: dict[str, Failed] = {}
        self._told_of_compiling = False
        self._turn = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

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
                if self._launch.process.poll() is None:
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

    def _listen(self) -> None:
        door, expected = self._launch.door, len(self._launch.plan.parts)
        with suppress(OSError, ValueError), door:  # it is closed under us if the start is given up
            while expected and self._launch.process.poll() is None:
                if wait([door], 0.5):
                    expected -= self._admit(door.accept()[0])
        while lines := list(self._names):
            with suppress(OSError, ValueError):  # another thread has closed one of them
                wait(lines, 1)
            with self._turn:
                self._hear_all()

    def _admit(self, visitor: socket.socket) -> bool:
        line = framed(visitor)
        with suppress(OSError, EOFError):
            greeting = line.recv_bytes(256) if line.poll(GRACE_SECONDS) else b""
            password, _, name = greeting.partition(b" ")
            if secrets.compare_digest(password, self._launch.plan.password.encode()):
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
