"""What a protocol needs of a network. Sites talk to the coordinator, never to each other."""

from typing import Protocol

COORDINATOR = -1  # its index among the parties; sites count from 0


class Link(Protocol):
    """One party's end of a job's connections. Messages with one peer and step keep their order."""

    async def send(self, peer: int, step: str, payload: bytes) -> None:
        """Queue a message of any size, waiting only while the connection is backed up."""

    async def receive(self, peer: int, step: str) -> bytes:
        """Wait for the peer's next message in that step."""
