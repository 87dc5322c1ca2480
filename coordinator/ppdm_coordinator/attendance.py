"""Which sites are connected, and what they publish."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from ppdm_coordinator.store import Store
from ppdm_mpc.cluster.logs import log
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.errors import (
    InputError,
    LimitError,
    PeerError,
    PpdmError,
    RefusedError,
    UnreachableError,
)
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.connection import Connection
from ppdm_mpc.net.lane import Lane
from ppdm_mpc.net.wire import LostError

_GREETING_SECONDS = 60
_CHECKUP_SECONDS = 5
_MOST_HELLO_BYTES = 1 << 20
_MOST_HEAD_BYTES = 4096


class Attendance:
    def __init__(self, roster: Roster, store: Store) -> None:
        self.names = [site.name for site in roster.sites]
        self.online: dict[str, Connection] = {}
        self.turned_away: dict[str, str] = {}  # why, until the site is next admitted
        self._store = store
        self._hellos = store.hellos()
        self._arrival = asyncio.Event()

    async def attend(
        self, site: str, read: Callable[[], Awaitable[Any]], write: Callable[[bytes], Any]
    ) -> None:
        """Serve a site's stream until it ends."""
        connection = Connection(site)
        try:
            await connection.run(read, write, self._converse(site, connection, connection.open()))
        except LostError:
            if self.online.get(site, connection) is connection:
                raise
            raise RefusedError(f"{site} has connected again. Is this site running twice?") from None
        finally:
            if self.online.get(site) is connection:
                del self.online[site]
                log("site left", logging.WARNING, site=site)

    async def _converse(self, site: str, connection: Connection, lane: Lane) -> None:
        try:
            async with asyncio.timeout(_GREETING_SECONDS):
                hello = await lane.expect(pb.Hello)
        except TimeoutError:
            raise LostError(f"{site} connected, but sent no greeting.") from None
        if hello.ByteSize() > _MOST_HELLO_BYTES:
            raise LimitError(f"The names of the data sets of {site} pass 1 MiB. Publish fewer.")
        if hello != self._hellos.get(site):
            self._hellos[site] = hello
            self._keep(self._store.keep_hello, site, hello)
        if earlier := self.online.get(site):
            earlier.end()  # it may be dead without our having noticed
        await lane.tell(pb.Welcome(audit_head=self._store.head(site)))
        self.online[site] = connection
        self.turned_away.pop(site, None)
        self._arrival.set()
        self._arrival = asyncio.Event()
        log("site joined", site=site, software=hello.software)
        while True:
            head = (await lane.expect(pb.Head)).audit_head
            if len(head) > _MOST_HEAD_BYTES:
                raise PeerError(f"{site} sent an audit head of {len(head)} bytes.")
            self._keep(self._store.keep_head, site, head)

    def _keep(self, write: Callable[[str, Any], None], site: str, news: object) -> None:
        try:
            write(site, news)
        except LimitError as error:  # a full disk is no reason to drop the site
            log("not stored", logging.ERROR, site=site, error=error.public)

    def absent(self, sites: Sequence[str]) -> list[str]:
        return [site for site in sites if site not in self.online]

    async def gather(self, sites: Sequence[str], seconds: float) -> list[Connection]:
        """Wait until all these sites are connected at once."""
        try:
            async with asyncio.timeout(seconds):
                while self.absent(sites):
                    await self._arrival.wait()
        except TimeoutError:
            absent = self.absent(sites)
            reasons = (
                f" {s} was turned away: {self.turned_away[s]}"
                for s in absent
                if s in self.turned_away
            )
            raise UnreachableError(
                f"No connection from {', '.join(absent)} within {seconds:g} seconds, and a job "
                f"needs all its sites.{''.join(reasons)}"
            ) from None
        return [self.online[site] for site in sites]

    def publishers(self, dataset: str) -> list[str]:
        """The sites that published the data set when they were last connected."""
        return [s for s in self.names if s in self._hellos and dataset in self._hellos[s].datasets]

    def locate(self, dataset: str, keys: Sequence[str]) -> list[str]:
        """The sites that a job must name. One never seen may hold the data, so it counts."""
        unseen = [site for site in self.names if site not in self._hellos]
        known = self.publishers(dataset)
        if not known and not unseen:
            names = sorted({name for s in self.names for name in self._hellos[s].datasets})
            raise InputError(
                f"No site publishes {dataset!r:.80}. Choose --dataset from: {', '.join(names)}."
            )
        if not keys:
            return [site for site in self.names if site in known or site in unseen]
        if unseen:
            raise UnreachableError(
                f"{', '.join(unseen)} never connected, so the tables of the star are not all known."
            )
        return _star_order({s: self._hellos[s].keys.get(dataset, "") for s in known}, keys)

    async def check_up(self, site: str) -> pb.SiteStatus:
        status = pb.SiteStatus(name=site, problem=self.turned_away.get(site))
        if connection := self.online.get(site):
            status.online, status.software = True, self._hellos[site].software
            try:
                with connection.closing(connection.open()) as lane:
                    asked = time.time()
                    await lane.tell(pb.Request())
                    async with asyncio.timeout(_CHECKUP_SECONDS):
                        checkup = await lane.expect(pb.Checkup)
                status.clock_skew = checkup.clock - asked
                status.datasets.update(checkup.datasets)
            except TimeoutError:
                status.problem = "It is busy, perhaps still reading its data. Try again shortly."
            except PpdmError as error:
                status.problem = error.public
        return status


def _star_order(key_of: dict[str, str], keys: Sequence[str]) -> list[str]:
    """The fact table's site, then the site of each key's dimension table."""
    wanted = ["", *(key.rpartition("=")[2].strip().casefold() for key in keys)]
    matches = [[site for site, own in key_of.items() if own.casefold() == key] for key in wanted]
    if any(len(sites) != 1 for sites in matches) or len(wanted) != len(key_of):
        tables = ", ".join(f"{s} ({key or 'the fact table'})" for s, key in key_of.items())
        raise InputError(
            "A star needs one fact table, and one --key for each dimension table. "
            f"The sites publish these, with their keys: {tables}. "
            "A dimension's operator names its `key` in the site's --config."
        )
    return [sites[0] for sites in matches]
