"""A job's life at the coordinator: it waits for its sites, asks them, runs, and is put away."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from ppdm_coordinator.attendance import Attendance
from ppdm_coordinator.meter import Meter
from ppdm_coordinator.store import Store
from ppdm_coordinator.ticket import Ticket
from ppdm_mpc.cluster.attempt import Attempt
from ppdm_mpc.cluster.logs import log, log_fault
from ppdm_mpc.codec import decode, encode
from ppdm_mpc.consortium.disclosure import who_learns_what
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.consortium.signed_job import Order, SignedJob
from ppdm_mpc.consortium.verdict import Verdict, describe, settle
from ppdm_mpc.errors import LimitError, PeerError, PpdmError, RefusedError, UnreachableError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.connection import unless, within
from ppdm_mpc.net.lane import Lane
from ppdm_mpc.net.wire import MOST_JOB_BYTES, LostError, failure_of
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.protocols.in_memory import together
from ppdm_mpc.protocols.party import Progress
from ppdm_mpc.record import Record

MOST_OPEN_JOBS = 100  # of one analyst
_MOST_LOSSES = 20
_MOST_ANSWER_BYTES = 1 << 16
_APPROVAL_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Limits:
    jobs: int = 4  # running at once
    wait_for_sites: float = 600
    job_timeout: float = 24 * 3600


class Jobs:
    def __init__(
        self, roster: Roster, identity: Identity, store: Store, sites: Attendance, limits: Limits
    ) -> None:
        self.open: dict[str, Ticket] = {}
        self.endings: Counter[str] = Counter(done=0, failed=0, cancelled=0)
        self._roster, self._identity, self._store = roster, identity, store
        self._sites, self._limits = sites, limits
        self._slots = asyncio.Semaphore(limits.jobs)
        self._tasks: set[asyncio.Task[None]] = set()

    def resume(self) -> None:
        for analyst, status in self._store.unfinished():
            self._begin(Ticket(analyst, status))

    def submit(self, analyst: str, submission: pb.Submission) -> Ticket:
        if len(content := submission.signed_job) > MOST_JOB_BYTES:
            raise LimitError(f"A job may take {MOST_JOB_BYTES >> 20} MiB. Shorten its lists.")
        order = decode(content, SignedJob).open(self._roster)
        if order.analyst != analyst:
            raise RefusedError(f"{analyst} may not submit a job that {order.analyst} signed.")
        mine = [t for t in self.open.values() if t.analyst == analyst and not t.ended.done()]
        if len(mine) >= MOST_OPEN_JOBS:
            raise LimitError(
                f"You have {len(mine)} unfinished jobs. Wait for some, or cancel them."
            )
        status = pb.JobStatus(
            id=order.id,
            dataset=order.job.dataset,
            dry_run=submission.dry_run,
            submitted=time.time(),
            sites=order.sites,
        )
        self._store.add(
            status, analyst, order.job.release == "noisy" and not status.dry_run, content
        )
        log("job submitted", job=order.id, analyst=analyst, dataset=order.job.dataset)
        return self._begin(Ticket(analyst, status), order)

    async def stop(self) -> None:
        """Drop all work. The store has what the next start needs to take it up."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _begin(self, ticket: Ticket, order: Order | None = None) -> Ticket:
        self.open[ticket.status.id] = ticket
        task = asyncio.create_task(self._see_through(ticket, order))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return ticket

    async def _see_through(self, ticket: Ticket, order: Order | None) -> None:
        try:
            signed = decode(self._store.signed(ticket.status.id), SignedJob)
            await self._persist(ticket, signed, order or signed.open(self._roster))
        except Exception as error:
            if not isinstance(error, PpdmError):
                log_fault(error, job=ticket.status.id)
            state = pb.CANCELLED if ticket.cancelled.done() else pb.FAILED
            status = _ending(ticket, state, failure_of(error))
            try:
                self._put_away(ticket, status)
            except LimitError as full:  # the ticket stays, so that its analyst still hears why
                log("not stored", logging.ERROR, job=status.id, error=full.public)
                ticket.end(status)

    async def _persist(self, ticket: Ticket, signed: SignedJob, order: Order) -> None:
        """Make attempts, for as long as only lost connections stop them."""
        for losses in range(1, _MOST_LOSSES + 1):
            if ticket.status.attempts and order.job.release == "noisy":
                raise UnreachableError(
                    f"{ticket.status.detail or 'The coordinator stopped.'} A noisy job is never "
                    "resumed, as fresh noise would tell more. Its budget is spent; submit it again."
                )
            try:
                return await self._attempt(ticket, signed, order)
            except LostError as error:
                if losses == _MOST_LOSSES or not self._limits.wait_for_sites:
                    raise UnreachableError(f"{error} A job needs all its sites.") from None
                log("job interrupted", logging.WARNING, job=order.id, error=error.public)
                ticket.move(pb.WAITING, error.public)
        return None

    async def _attempt(self, ticket: Ticket, signed: SignedJob, order: Order) -> None:
        if absent := self._sites.absent(order.sites):
            ticket.move(pb.WAITING, f"Waiting for {', '.join(absent)} to connect.")
        gathering = self._sites.gather(order.sites, self._limits.wait_for_sites)
        connections = await unless(gathering, [ticket.cancelled])
        with ExitStack() as stack:
            lanes = [stack.enter_context(c.closing(c.open())) for c in connections]
            alarms = [ticket.cancelled, *(lane.broken for lane in lanes)]
            late = LimitError("The sites' operators did not decide within a week. Ask them.")
            asking = within(_APPROVAL_SECONDS, self._ask(ticket, signed, order, lanes), late)
            verdicts = await unless(asking, alarms)
            if ticket.status.dry_run:
                return self._put_away(ticket, _ending(ticket, pb.DONE))
            choice, number = settle(order.job, verdicts), ticket.status.attempts + 1
            attempt = Attempt(self._roster, signed, order, choice, number)
            findings = await unless(self._run_in_turn(ticket, attempt, lanes), alarms)
            self._put_away(ticket, _ending(ticket, pb.DONE), findings)
            for lane in lanes:
                lane.sign_off(pb.End())
        return None

    async def _ask(
        self, ticket: Ticket, signed: SignedJob, order: Order, lanes: Sequence[Lane]
    ) -> list[Verdict]:
        """Offer the job, until every site has accepted it or one has refused."""
        status, verdicts = ticket.status, dict[str, Verdict]()
        publishers = self._sites.publishers(order.job.dataset)
        offer = pb.Offer(signed_job=encode(signed), publishers=publishers, dry_run=status.dry_run)

        async def hear(lane: Lane) -> None:
            await lane.tell(pb.Request(offer=offer))
            while True:
                answer = (await lane.expect(pb.Answer)).verdict
                verdict = verdicts[lane.peer] = decode(answer, Verdict)
                if verdict.site != lane.peer or len(answer) > _MOST_ANSWER_BYTES:
                    raise PeerError(f"{lane.peer} gave a verdict under another name, or too long.")
                if len(verdicts) == len(lanes):
                    self._weigh(ticket, order, [verdicts[site] for site in order.sites])
                if verdict.state != "pending" or status.dry_run:
                    return

        await together(map(hear, lanes))
        return [verdicts[site] for site in order.sites]

    def _weigh(self, ticket: Ticket, order: Order, verdicts: list[Verdict]) -> None:
        del ticket.status.answers[:]
        ticket.status.answers.extend(pb.Answer(verdict=encode(verdict)) for verdict in verdicts)
        if not ticket.status.dry_run:
            if any(verdict.state == "refused" for verdict in verdicts):
                settle(order.job, verdicts)  # raises, so that nobody waits for the others
            if pending := [verdict for verdict in verdicts if verdict.state == "pending"]:
                ticket.move(pb.WAITING, describe(pending))

    async def _run_in_turn(self, ticket: Ticket, attempt: Attempt, lanes: Sequence[Lane]) -> bytes:
        ticket.move(pb.QUEUED)
        async with self._slots:
            ticket.status.attempts = attempt.number
            ticket.move(pb.RUNNING)
            self._store.update(ticket.status)  # so no number serves twice, even after a crash
            log("job started", job=attempt.order.id, attempt=attempt.number)
            late = LimitError(
                f"The job passed the coordinator's limit of {self._limits.job_timeout:g} seconds. "
                "Raise the threshold, or ask for a longer --job-timeout."
            )
            return await within(self._limits.job_timeout, self._run(ticket, attempt, lanes), late)

    async def _run(self, ticket: Ticket, attempt: Attempt, lanes: Sequence[Lane]) -> bytes:
        order, meter = attempt.order, Meter(lanes)

        def report(progress: Progress) -> None:
            meter.note(progress)
            ticket.report(progress)

        for lane in lanes:
            await lane.tell(pb.Start(choice=encode(attempt.choice), attempt=attempt.number))
        outcome, rounds = await attempt.run(
            self._identity,
            dict(enumerate(lanes)),
            Holding(),
            self._store.journal(order.id),
            report,
        )
        for lane in lanes:
            await lane.expect(pb.Done)
            lane.check_all_read()
        job = attempt.choice.applied_to(order.job)
        learned = who_learns_what(job, order.setting(self._roster), order.data)
        cost = (meter.seconds, meter.bytes_sent, rounds, tuple(meter.phases))
        record = Record(job, order.sites, *cost, learned)
        return encode((outcome, record))

    def _put_away(self, ticket: Ticket, status: pb.JobStatus, findings: bytes = b"") -> None:
        self._store.update(status, findings)
        del self.open[status.id]
        ticket.end(status)
        self.endings[state := pb.State.Name(status.state).lower()] += 1
        log(f"job {state}", job=status.id, cause=status.failure.message or None)


def _ending(ticket: Ticket, state: "pb.State", failure: pb.Failure | None = None) -> pb.JobStatus:
    status = pb.JobStatus(failure=failure)
    status.MergeFrom(ticket.status)
    status.state, status.detail, status.finished = state, "", time.time()
    return status
