"""A lane: one conversation on a site's stream, with its own flow control.

A sender may be `WINDOW` bytes ahead of what its peer has allowed for. The peer allows more while it
has little unread, or while it is itself waiting on this lane, since what it needs may lie behind
what it does not. So a slow party holds the others back, and no order of sends can deadlock.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from google.protobuf.message import Message

from ppdm_mpc.errors import LimitError, PeerError, PpdmError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.wire import CHUNK_BYTES, LostError, chunks, error_of, parse

M = TypeVar("M", bound=Message)

WINDOW = 16 << 20
MOST_UNREAD_BYTES = 2 << 30
MOST_STEP_LENGTH = 1024
_FRAME_COST = 1024  # about what it takes to hold a frame, so that empty ones are not free


@dataclass(frozen=True, slots=True)
class Chunk:
    """A frame of data, before it is copied into a batch."""

    lane: int
    step: str
    payload: bytes
    more: bool


class Lane:
    def __init__(self, number: int, peer: str, post: Callable[[Chunk | pb.Frame], None]) -> None:
        self.number = number
        self.peer = peer
        self.bytes_sent = 0
        self.bytes_received = 0
        # Holds the error once the lane fails, for those who are busy with something else.
        self.broken: asyncio.Future[PpdmError] = asyncio.get_running_loop().create_future()
        self._post = post
        self._may_send = WINDOW
        self._may_receive = WINDOW
        self._unread_bytes = 0
        self._unread: dict[str, deque[list[bytes]]] = {}
        self._unfinished: dict[str, list[bytes]] = {}
        self._waiters: dict[str | None, list[asyncio.Future[None]]] = {}  # None: for credit
        self._turn = asyncio.Lock()  # keeps the chunks of two messages apart

    async def send(self, step: str, payload: bytes) -> None:
        async with self._turn:
            left = len(payload)
            for part in chunks(payload):
                left -= len(part)
                while self._may_send <= 0 or self.broken.done():
                    await self._wait(None)
                self._may_send -= len(part) + _FRAME_COST
                self._post(Chunk(self.number, step, part, left > 0))
        self.bytes_sent += len(payload)

    async def receive(self, step: str) -> bytes:
        while step not in self._unread:
            if _LAST_STEP in self._unread:
                raise PeerError(f"{self.peer} finished without sending step {step}.")
            await self._wait(step)
        parts = self._unread[step].popleft()
        if not self._unread[step]:
            del self._unread[step]
        payload = b"".join(parts)
        self._unread_bytes -= len(payload) + _FRAME_COST * len(parts)
        self._give_credit()
        return payload

    async def tell(self, message: Message) -> None:
        await self.send(message.DESCRIPTOR.name, message.SerializeToString())

    def sign_off(self, message: Message) -> None:
        """Send a short last message, whatever has become of the lane."""
        self._post(Chunk(self.number, message.DESCRIPTOR.name, message.SerializeToString(), False))

    async def expect(self, kind: type[M]) -> M:
        return parse(await self.receive(kind.DESCRIPTOR.name), kind, self.peer)

    def check_all_read(self) -> None:
        if self._unread_bytes:
            raise PeerError(f"{self.peer} sent a message that belongs to no step of the job.")

    def accept(self, frame: pb.Frame) -> None:
        """Take a frame off the stream. A bad one fails this lane, and no other."""
        if self.broken.done():
            return
        if step := frame.step:
            self._store(step, frame.payload, frame.more)
        elif frame.HasField("failure"):
            error = error_of(frame.failure.exit_code, f"At {self.peer}: {frame.failure.message}")
            self.fail(LostError(str(error)) if frame.failure.again else error)
        elif 0 < frame.credit <= WINDOW - self._may_send:
            self._may_send += frame.credit
            self._wake(None)
        else:
            self.fail(PeerError(f"{self.peer} sent a frame with no step and no valid credit."))

    def fail(self, error: PpdmError) -> None:
        """Messages that had arrived can still be read; whoever has to wait gets the error."""
        if not self.broken.done():
            self.broken.set_result(error)
            for key in list(self._waiters):
                self._wake(key)

    def _store(self, step: str, payload: bytes, more: bool) -> None:
        if self._may_receive <= 0 or len(payload) > CHUNK_BYTES or len(step) > MOST_STEP_LENGTH:
            return self.fail(PeerError(f"{self.peer} sent more than the wire format allows."))
        if self._unread_bytes > MOST_UNREAD_BYTES:
            most = f"{MOST_UNREAD_BYTES >> 20} MiB"
            return self.fail(
                LimitError(f"{self.peer} sent over {most} that could not be used yet.")
            )
        self.bytes_received += len(payload)
        self._may_receive -= len(payload) + _FRAME_COST
        self._unread_bytes += len(payload) + _FRAME_COST
        self._unfinished.setdefault(step, []).append(payload)
        if not more:
            self._unread.setdefault(step, deque()).append(self._unfinished.pop(step))
            for key in list(self._waiters) if step == _LAST_STEP else [step]:
                self._wake(key)
        return self._give_credit()

    def _give_credit(self) -> None:
        if self._may_receive <= WINDOW // 2 and (self._waiters or self._unread_bytes < WINDOW // 2):
            self._post(pb.Frame(lane=self.number, credit=WINDOW - self._may_receive))
            self._may_receive = WINDOW

    async def _wait(self, key: str | None) -> None:
        if self.broken.done():
            raise self.broken.result()
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.setdefault(key, []).append(waiter)
        self._give_credit()
        await waiter

    def _wake(self, key: str | None) -> None:
        for waiter in self._waiters.pop(key, ()):
            if not waiter.done():
                waiter.set_result(None)


_LAST_STEP = pb.Done.DESCRIPTOR.name


@dataclass(frozen=True)
class LaneLink:
    """The `Link` of a job over gRPC: a lane to each peer."""

    lanes: Mapping[int, Lane]

    async def send(self, peer: int, step: str, payload: bytes) -> None:
        await self.lanes[peer].send(step or "/", payload)

    async def receive(self, peer: int, step: str) -> bytes:
        return await self.lanes[peer].receive(step or "/")
