"""A site's part in one attempt at a job, from the offer to the entry in its audit log."""

import asyncio
import logging
from collections.abc import Callable

from ppdm_mpc.cluster.attempt import Attempt
from ppdm_mpc.cluster.logs import log, log_fault
from ppdm_mpc.codec import decode, encode
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.consortium.safety import Choice
from ppdm_mpc.consortium.signed_job import SignedJob
from ppdm_mpc.consortium.verdict import Verdict
from ppdm_mpc.errors import LimitError, PpdmError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.connection import unless, within
from ppdm_mpc.net.lane import Lane
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.wire import LostError, public_error
from ppdm_site.gate import Admission, Gate

_APPROVAL_SECONDS = 1  # between looks at what the operator has decided
_MEMORY_SECONDS = 0.05  # between looks at the memory in use


class Participation:
    def __init__(
        self,
        roster: Roster,
        identity: Identity,
        gate: Gate,
        lane: Lane,
        on_audit: Callable[[], None],
    ) -> None:
        self.ending = ""
        self._roster, self._identity, self._gate, self._lane = roster, identity, gate, lane
        self._on_audit = on_audit
        self._job_id: str | None = None

    async def consider(self, offer: pb.Offer, on_error: Callable[[Exception], None]) -> None:
        signed = decode(offer.signed_job, SignedJob)
        verdict = await unless(self._review(signed, offer, None), [self._lane.broken])
        if verdict.state == "refused" or offer.dry_run:
            self.ending = "refused" * (not offer.dry_run)
            return
        self._job_id = signed.open(self._roster).id
        try:
            await unless(self._take_part(signed, offer, verdict), [self._lane.broken])
        except Exception as error:
            on_error(error)  # before the others hear of it, so that it is there when asked for
            await self._close(str(public_error(error)), final=not isinstance(error, LostError))
            raise
        self.ending = "done"
        log("job done", job=self._job_id)
        await self._close("finished", final=True)

    def log_failure(self, error: Exception) -> None:
        self.ending = "failed"
        if isinstance(error, PpdmError):
            log("job failed", logging.WARNING, job=self._job_id, cause=error.public)
        else:
            log_fault(error, job=self._job_id)

    async def _review(self, signed: SignedJob, offer: pb.Offer, last: Verdict | None) -> Verdict:
        publishers = list(offer.publishers)
        verdict = await asyncio.to_thread(self._gate.review, signed, publishers, offer.dry_run)
        if verdict != last:
            await self._lane.tell(pb.Answer(verdict=encode(verdict)))
            level = logging.INFO if verdict.state == "accepted" else logging.WARNING
            log(f"job {verdict.state}", level, analyst=signed.analyst[:80], cause=verdict.reason)
            self._on_audit()
        return verdict

    async def _take_part(self, signed: SignedJob, offer: pb.Offer, verdict: Verdict) -> None:
        while verdict.state == "pending":
            await asyncio.sleep(_APPROVAL_SECONDS)
            verdict = await self._review(signed, offer, verdict)
        start = await self._lane.expect(pb.Start)
        choice = decode(start.choice, Choice)
        admission = await asyncio.to_thread(self._gate.admit, signed, choice, start.attempt)
        log("job started", job=self._job_id, attempt=start.attempt)
        attempt = Attempt(self._roster, signed, admission.order, choice, start.attempt)
        late = LimitError(
            f"The job passed this site's time limit of {admission.seconds} seconds. "
            "Raise the threshold, or ask the site for more time."
        )
        await within(admission.seconds, self._run(attempt, admission), late)
        self._lane.check_all_read()
        await self._lane.tell(pb.Done())
        await self._lane.expect(pb.End)

    async def _run(self, attempt: Attempt, admission: Admission) -> None:
        alarms = [asyncio.create_task(_overflow(admission.memory))] if admission.memory else []
        try:
            work = attempt.run(self._identity, {COORDINATOR: self._lane}, admission.holding, {})
            await unless(work, alarms)
        finally:
            for alarm in alarms:
                alarm.cancel()

    async def _close(self, ending: str, final: bool) -> None:
        assert self._job_id
        await asyncio.to_thread(
            self._gate.close, self._job_id, ending, self._lane.bytes_sent, final
        )
        self._on_audit()


async def _overflow(limit: int) -> PpdmError:
    """Returns once the agent's resident memory passes the limit."""
    import psutil

    agent = psutil.Process()
    while agent.memory_info().rss <= limit:  # noqa: ASYNC110 - no event tells of memory
        await asyncio.sleep(_MEMORY_SECONDS)
    return LimitError(
        f"The job passed this site's memory limit of {limit >> 20} MiB. "
        "Raise the threshold, give --max-length, or ask the site for more memory."
    )
