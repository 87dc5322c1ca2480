"""The coordinator's calls. Each is first checked against the caller's place on the roster."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from typing import Any

import grpc

from ppdm_coordinator.attendance import Attendance
from ppdm_coordinator.jobs import Jobs
from ppdm_coordinator.releases import Releases
from ppdm_coordinator.store import Store
from ppdm_mpc.cluster.logs import log, log_fault
from ppdm_mpc.consortium.identity import Member
from ppdm_mpc.consortium.roster import Roster, legible
from ppdm_mpc.errors import InputError, PpdmError, RefusedError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.calls import ROSTER_KEY, SERVICE, WIRE_KEY, shape, status_of
from ppdm_mpc.net.wire import VERSION, chunks, parse, public_error, software

Context = grpc.aio.ServicerContext[bytes, bytes]

_ANALYSTS = ("Locate", "Submit", "Follow", "List", "Recall", "Fetch", "Cancel", "Delete")
RIGHTS = {
    "site": {"Survey", "Attend"},
    "analyst": {"Survey", "Query", *_ANALYSTS},
    "consumer": {"Survey", "Query"},
    "coordinator": {"Survey"},
}


class Service:
    """Each call of the .proto file is the method of that name, in lower case."""

    def __init__(self, roster: Roster, store: Store, sites: Attendance, jobs: Jobs) -> None:
        self.refusals: Counter[str] = Counter(dict.fromkeys(SERVICE.methods_by_name, 0))
        self._roster, self._store, self._sites, self._jobs = roster, store, sites, jobs
        self._releases = Releases(store)

    def handlers(self) -> grpc.GenericRpcHandler:
        handlers = {
            name: getattr(grpc, f"{shape(name)}_rpc_method_handler")(self._guarded(name))
            for name in SERVICE.methods_by_name
        }
        return grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)

    def _guarded(self, name: str) -> Callable[[Any, Context], Any]:
        async def handle(request: Any, context: Context) -> bytes | None:
            caller = None
            try:
                shown = next(iter(context.auth_context().get("x509_pem_cert", ())), b"")
                caller = self._roster.presenting(shown)
                self._authorise(caller, name, dict(context.invocation_metadata() or ()))
                return await self._dispatch(name, caller, request, context)
            except (grpc.aio.BaseError, asyncio.InvalidStateError):
                return None  # the caller has gone
            except Exception as error:
                who = caller.name if caller else context.peer()
                if not isinstance(error, PpdmError):
                    log_fault(error, call=name)
                elif not isinstance(error, InputError):
                    self.refusals[name] += 1
                    log("refused", logging.WARNING, call=name, caller=who, cause=error.public)
                await context.abort(*status_of(public_error(error)))

        return handle

    def _authorise(self, caller: Member, name: str, metadata: dict[str, Any]) -> None:
        if name not in RIGHTS[caller.role]:
            raise RefusedError(f"{caller.name} has the role {caller.role}, which may not {name}.")
        wire, roster = str(metadata.get(WIRE_KEY)), str(metadata.get(ROSTER_KEY))
        if name == "Survey" or (wire, roster) == (str(VERSION), self._roster.fingerprint):
            return
        difference = (
            f"{caller.name} speaks wire format {wire:.10}, and the coordinator {VERSION}. "
            "Install the same version of ppdm."
            if wire != str(VERSION)
            else f"{caller.name} has the roster {legible(roster)}, and the coordinator has "
            f"{legible(self._roster.fingerprint)}. Bring all members to one roster."
        )
        if name == "Attend":
            self._sites.turned_away[caller.name] = difference
        raise RefusedError(difference)

    async def _dispatch(
        self, name: str, caller: Member, request: Any, context: Context
    ) -> bytes | None:
        method = SERVICE.methods_by_name[name]
        if method.client_streaming:
            await self._sites.attend(caller.name, context.read, context.write)
            return None
        message = parse(request, getattr(pb, method.input_type.name), caller.name)
        answer = getattr(self, name.lower())(caller.name, message)
        if not method.server_streaming:
            return bytes((await answer).SerializeToString())
        async for part in answer:
            await context.write(part.SerializeToString())
        return None

    async def survey(self, caller: str, _: pb.Nothing) -> pb.Consortium:
        sites = await asyncio.gather(*map(self._sites.check_up, self._sites.names))
        return pb.Consortium(
            wire=VERSION,
            software=software(),
            roster=self._roster.fingerprint,
            clock=time.time(),
            sites=sites,
            audit_head=self._store.head(caller),
        )

    async def locate(self, _: str, search: pb.Search) -> pb.Publishers:
        return pb.Publishers(sites=self._sites.locate(search.dataset, search.keys))

    async def submit(self, analyst: str, submission: pb.Submission) -> pb.JobStatus:
        return self._jobs.submit(analyst, submission).status

    async def follow(self, analyst: str, job: pb.JobId) -> AsyncIterator[pb.JobStatus]:
        status = self._own(analyst, job)
        if ticket := self._jobs.open.get(job.id):
            async for status in ticket.follow():
                yield status
        else:
            yield status

    async def list(self, analyst: str, _: pb.Nothing) -> AsyncIterator[pb.JobStatus]:
        for status in self._store.statuses(analyst):
            yield self._latest(status)

    async def recall(self, analyst: str, job: pb.JobId) -> pb.Submission:
        dry_run = self._own(analyst, job).dry_run
        return pb.Submission(signed_job=self._store.signed(job.id), dry_run=dry_run)

    async def fetch(self, analyst: str, job: pb.JobId) -> AsyncIterator[pb.Piece]:
        status = self._own(analyst, job)
        if status.state != pb.DONE or status.dry_run:
            state = "a dry run" if status.dry_run else pb.State.Name(status.state).lower()
            raise InputError(f"Job {job.id} has no result: it is {state}.")
        for content in self._store.findings(job.id):
            yield pb.Piece(content=content)

    async def cancel(self, analyst: str, job: pb.JobId) -> pb.JobStatus:
        status = self._own(analyst, job)
        if ticket := self._jobs.open.get(job.id):
            ticket.cancel()
            await asyncio.shield(ticket.ended)
            return ticket.status
        return status

    async def delete(self, analyst: str, job: pb.JobId) -> pb.Nothing:
        if self._own(analyst, job).state < pb.DONE:
            raise InputError(f"Job {job.id} has not ended. Cancel it first.")
        self._store.delete(job.id)
        self._jobs.open.pop(job.id, None)
        self._releases.forget(job.id)
        log("job deleted", job=job.id, analyst=analyst)
        return pb.Nothing()

    async def query(self, _: str, query: pb.RuleQuery) -> AsyncIterator[pb.Piece]:
        for content in chunks(await self._releases.answer(query)):
            yield pb.Piece(content=content)

    def _own(self, analyst: str, job: pb.JobId) -> pb.JobStatus:
        """Another analyst's job looks just like none at all."""
        if (status := self._store.status(job.id, analyst)) is None:
            raise InputError(f"You have no job {job.id!r:.40}. See `ppdm jobs list`.")
        return self._latest(status)

    def _latest(self, stored: pb.JobStatus) -> pb.JobStatus:
        return ticket.status if (ticket := self._jobs.open.get(stored.id)) else stored
