"""One end of the stream between a site and the coordinator, which carries many lanes."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar

from ppdm_mpc.errors import PeerError, PpdmError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.lane import Chunk, Lane
from ppdm_mpc.net.wire import CHUNK_BYTES, LostError, failure_of, parse

R = TypeVar("R")

MOST_LANES = 10_000
_MOST_FRAMES = 1024  # in a batch


class Connection:
    """With `on_lane`, this end serves the lanes that the peer opens."""

    def __init__(self, peer: str, on_lane: Callable[[Lane], None] | None = None) -> None:
        self.peer = peer
        self._on_lane = on_lane
        self._lanes: dict[int, Lane] = {}
        self._numbers = count()
        self._outbox: deque[Chunk | pb.Frame] = deque()
        self._has_mail = asyncio.Event()
        self._ended: asyncio.Future[PpdmError] = asyncio.get_running_loop().create_future()

    def open(self, number: int | None = None) -> Lane:
        number = next(self._numbers) if number is None else number
        lane = self._lanes[number] = Lane(number, self.peer, self._post)
        if self._ended.done():
            lane.fail(self._ended.result())
        return lane

    @contextmanager
    def closing(self, lane: Lane) -> Iterator[Lane]:
        """Forget the lane at the end. If that is an error, tell the peer its public part."""
        try:
            yield lane
        except BaseException as error:
            # Work is cancelled when its party stops, and the stream's end will say so.
            if not isinstance(error, asyncio.CancelledError):
                self._post(pb.Frame(lane=lane.number, failure=failure_of(error)))
            raise
        finally:
            del self._lanes[lane.number]

    def end(self) -> None:
        if not self._ended.done():
            self._ended.set_result(LostError(f"The connection to {self.peer} was lost."))
            self._outbox.clear()
            for lane in self._lanes.values():
                lane.fail(self._ended.result())

    async def run(
        self,
        read: Callable[[], Awaitable[Any]],
        write: Callable[[bytes], Awaitable[None]],
        greeting: Coroutine[Any, Any, None],
    ) -> None:
        """Carry frames both ways, and greet on the first lane, until either comes to an end."""
        tasks = list(map(asyncio.create_task, [self._read(read), self._write(write), greeting]))
        try:
            await _first_of(*tasks, self._ended)
        finally:
            for task in tasks:
                task.cancel()
            self.end()
            reading, _, talking = await asyncio.gather(*tasks, return_exceptions=True)
        # Any other ending of the pumps is gRPC's way of saying that the stream is gone.
        if isinstance(reading, PpdmError):
            raise reading
        if isinstance(talking, Exception):
            raise talking

    def _post(self, frame: Chunk | pb.Frame) -> None:
        if not self._ended.done():
            self._outbox.append(frame)
            self._has_mail.set()

    async def _read(self, read: Callable[[], Awaitable[Any]]) -> None:
        while isinstance(message := await read(), bytes):
            for frame in parse(message, pb.Batch, self.peer).frames:
                lane = self._lanes.get(frame.lane)
                if lane is None and self._on_lane and frame.step == pb.Request.DESCRIPTOR.name:
                    if len(self._lanes) >= MOST_LANES:
                        raise PeerError(f"{self.peer} opened over {MOST_LANES} lanes at once.")
                    self._on_lane(lane := self.open(frame.lane))
                if lane is not None:  # else it has just been closed
                    lane.accept(frame)

    async def _write(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        # A message costs far more than a frame, so all that was posted in one turn goes together.
        while await self._has_mail.wait():
            self._has_mail.clear()
            while self._outbox:
                await write(self._next_batch())

    def _next_batch(self) -> bytes:
        batch, size = pb.Batch(), 0
        while self._outbox and size < CHUNK_BYTES and len(batch.frames) < _MOST_FRAMES:
            post = self._outbox.popleft()
            if isinstance(post, Chunk):
                batch.frames.add(
                    lane=post.lane, step=post.step, payload=post.payload, more=post.more
                )
                size += len(post.payload)
            else:
                batch.frames.append(post)
        return batch.SerializeToString()


async def unless(work: Coroutine[Any, Any, R], alarms: Iterable["asyncio.Future[PpdmError]"]) -> R:
    """Do the work, but stop it as soon as one of the alarms holds an error, and raise that."""
    task, alarms = asyncio.create_task(work), list(alarms)
    try:
        await _first_of(task, *alarms)
        if task.done():
            return task.result()
        raise next(alarm.result() for alarm in alarms if alarm.done())
    finally:
        if task.cancel():
            await asyncio.gather(task, return_exceptions=True)


async def within(seconds: float | None, work: Coroutine[Any, Any, R], error: PpdmError) -> R:
    """Do the work, or raise the error when the time is up."""
    try:
        async with asyncio.timeout(seconds) as deadline:
            return await work
    except TimeoutError:
        if deadline.expired():
            raise error from None
        raise


async def _first_of(*futures: "asyncio.Future[Any]") -> None:
    await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
