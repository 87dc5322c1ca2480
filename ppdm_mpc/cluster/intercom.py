"""The private line between a local cluster's user and each of its processes.

It carries set-up, and texts that may quote a site's data, which the coordinator must not see.
"""

import logging
import socket
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec

from ppdm_mpc.cluster.launch import Plan
from ppdm_mpc.consortium.identity import Member
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.data.dataset import Dataset


class Assignment(msgspec.Struct, frozen=True):
    """The one message to a member."""

    roster: Roster
    source: bytes = b""  # a path need not be UTF-8
    dataset: Dataset = Dataset()


class Card(msgspec.Struct, frozen=True, tag=True):
    member: Member
    pid: int


class Ready(msgspec.Struct, frozen=True, tag=True):
    port: int = 0  # the coordinator's


class Remark(msgspec.Struct, frozen=True, tag=True):
    text: str


class Failed(msgspec.Struct, frozen=True, tag=True):
    public: str
    private: str


class Compiling(msgspec.Struct, frozen=True, tag=True):
    text: str


Note = Card | Ready | Remark | Failed | Compiling


def framed(connected: socket.socket) -> "Connection[bytes, bytes]":
    """Whole messages over a socket. Only its methods for bytes are used, as the others unpickle."""
    connected.setblocking(True)
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Connection(connected.detach())


class Intercom(logging.Handler):
    """A process's end of the line. As a handler, it passes on the news that kernels compile."""

    def __init__(self, plan: Plan, name: str) -> None:
        super().__init__()
        self._line = framed(socket.create_connection(("127.0.0.1", plan.port)))
        self._turn = threading.Lock()
        self._line.send_bytes(f"{plan.password} {name}".encode())

    def say(self, note: Note) -> None:
        with self._turn, suppress(OSError):  # the user has left, and this process is about to
            self._line.send_bytes(msgspec.msgpack.encode(note))

    def hear(self) -> Assignment | None:
        """None once the user's side has hung up."""
        try:
            return msgspec.msgpack.decode(self._line.recv_bytes(), type=Assignment)
        except (EOFError, OSError):
            return None

    def emit(self, record: logging.LogRecord) -> None:
        self.say(Compiling(record.getMessage()))
