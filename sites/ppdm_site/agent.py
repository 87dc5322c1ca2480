"""The site agent. It only dials out, and keeps dialling for as long as it runs."""

import asyncio
import logging
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NoReturn

import grpc

from ppdm_mpc.cluster.logs import log
from ppdm_mpc.cluster.route import route_of
from ppdm_mpc.cluster.serving import Metric, announce_expiries
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.errors import PpdmError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.calls import error_from, metadata, stub
from ppdm_mpc.net.connection import Connection, unless
from ppdm_mpc.net.lane import Lane
from ppdm_mpc.net.wire import LostError, software
from ppdm_mpc.protocols.in_memory import together
from ppdm_site.gate import Gate
from ppdm_site.participation import Participation

_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 10.0


class Agent:
    """`on_error` gets each job's error in full. It may quote data, so it is for the operator."""

    def __init__(
        self,
        roster: Roster,
        identity: Identity,
        gate: Gate,
        on_error: Callable[[Exception], None],
        *,
        proxy: str | None = None,
        on_welcome: Callable[[], None] = lambda: None,
    ) -> None:
        roster.check_holds(identity, "site")
        self._roster, self._identity, self._gate = roster, identity, gate
        self._route = route_of(roster, identity, proxy)
        self._on_error, self._on_welcome = on_error, on_welcome
        self._connected = False
        self._pause = _FIRST_PAUSE
        self._audit_grew = asyncio.Event()
        self._endings: Counter[str] = Counter(done=0, failed=0, refused=0)
        self._reading: asyncio.Task[dict[str, str]] | None = None
        self._work: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        """Serve until cancelled."""
        await together([self._keep_dialling(), announce_expiries(self._roster)])

    def metrics(self) -> Iterator[Metric]:
        endings = dict(self._endings)
        yield Metric("ppdm_site_connected", "Whether the coordinator is reached.", self._connected)
        yield Metric("ppdm_site_requests", "Requests being served.", len(self._work))
        yield Metric("ppdm_site_attempts_total", "Attempts that have ended.", endings, "ending")

    async def _keep_dialling(self) -> NoReturn:
        datasets = await asyncio.to_thread(self._gate.datasets)
        for name in filter(datasets.get, datasets):
            log("unreadable", logging.ERROR, dataset=name, cause=datasets[name])
        hello = pb.Hello(software=software(), datasets=sorted(datasets), keys=self._gate.keys())
        while True:
            try:
                await self._attend(hello)
            except PpdmError as error:
                log("disconnected", logging.WARNING, cause=error.public)
            # Jitter, so that all sites do not return at once to a coordinator that has restarted.
            await asyncio.sleep(self._pause * random.uniform(0.5, 1))
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    async def _attend(self, hello: pb.Hello) -> NoReturn:
        """Serve one connection, and raise what ended it."""

        def on_lane(lane: Lane) -> None:
            task = asyncio.create_task(self._answer(connection, lane))
            self._work.add(task)
            task.add_done_callback(self._work.discard)

        connection = Connection("the coordinator", on_lane)
        async with self._route.async_channel() as channel:
            call = stub(channel, "Attend")(metadata=metadata(self._roster.fingerprint))
            try:
                await connection.run(call.read, call.write, self._greet(connection.open(), hello))
            finally:
                self._connected = False
                await asyncio.gather(*self._work)  # their lanes are broken; they record that
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    1
                ):  # wait_for may swallow a cancellation, and so SIGTERM
                    code = await call.code()
                if code not in (grpc.StatusCode.OK, grpc.StatusCode.CANCELLED):
                    raise error_from(code, await call.details(), self._roster.address)
        raise LostError("The coordinator closed the connection. Is this site running twice?")

    async def _greet(self, lane: Lane, hello: pb.Hello) -> None:
        await lane.tell(hello)
        given = (await lane.expect(pb.Welcome)).audit_head
        await asyncio.to_thread(self._gate.witness, given)
        self._connected, self._pause = True, _FIRST_PAUSE
        log("connected", address=self._roster.address)
        self._on_welcome()
        while True:
            self._audit_grew.clear()
            if (head := await asyncio.to_thread(self._gate.head)) != given:
                await lane.tell(pb.Head(audit_head=(given := head)))
            await self._audit_grew.wait()

    async def _check_up(self) -> dict[str, str]:
        """Any member can ask, so those who ask during a reading share it."""
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(asyncio.to_thread(self._gate.datasets))
        return await asyncio.shield(self._reading)

    async def _answer(self, connection: Connection, lane: Lane) -> None:
        part = Participation(self._roster, self._identity, self._gate, lane, self._audit_grew.set)
        try:
            with connection.closing(lane):
                request = await lane.expect(pb.Request)
                if request.HasField("offer"):
                    await part.consider(request.offer, self._on_error)
                else:
                    clock, datasets = time.time(), await unless(self._check_up(), [lane.broken])
                    await lane.tell(pb.Checkup(clock=clock, datasets=datasets))
        except Exception as error:
            part.log_failure(error)
        if part.ending:
            self._endings[part.ending] += 1
