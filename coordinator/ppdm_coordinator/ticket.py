"""A job that has not yet been put away: its status, and the ways to follow and to stop it."""

import asyncio
from collections.abc import AsyncIterator

from ppdm_mpc.errors import PpdmError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.protocols.party import Progress

_NEWS_SECONDS = 0.1  # between updates to one follower


class Ticket:
    def __init__(self, analyst: str, status: pb.JobStatus) -> None:
        self.analyst = analyst
        self.status = status
        self.cancelled: asyncio.Future[PpdmError] = asyncio.get_running_loop().create_future()
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._change = asyncio.Event()

    def move(self, state: "pb.State", detail: str = "") -> None:
        self.status.state, self.status.detail = state, detail
        self._announce()

    def report(self, progress: Progress) -> None:
        shown = self.status.progress
        entry = next((p for p in reversed(shown) if p.phase == progress.phase), None) or shown.add()
        done, total = int(progress.done), int(progress.total)
        found = None if progress.found is None else int(progress.found)
        entry.CopyFrom(pb.Progress(phase=progress.phase, done=done, total=total, found=found))
        self._announce()

    def end(self, status: pb.JobStatus) -> None:
        self.status = status
        self.ended.set_result(None)
        self._announce()

    def cancel(self) -> None:
        if not self.cancelled.done():
            self.cancelled.set_result(PpdmError("The analyst cancelled the job."))

    async def follow(self) -> AsyncIterator[pb.JobStatus]:
        while not self.ended.done():
            change = self._change
            yield self.status
            await asyncio.wait([self.ended], timeout=_NEWS_SECONDS)
            await change.wait()
        yield self.status

    def _announce(self) -> None:
        self._change.set()
        self._change = asyncio.Event()
