"""Where a job stands, as its analyst sees it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ppdm_mpc.codec import decode
from ppdm_mpc.consortium.verdict import Verdict
from ppdm_mpc.errors import PpdmError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.wire import error_of
from ppdm_mpc.protocols.party import Progress


@dataclass(frozen=True)
class JobStatus:
    id: str
    dataset: str
    state: str  # queued, waiting, running, done, failed or cancelled
    detail: str  # what it waits for
    submitted: datetime
    finished: datetime | None
    sites: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    progress: tuple[Progress, ...]
    attempts: int
    dry_run: bool
    error: PpdmError | None

    @classmethod
    def of(cls, status: pb.JobStatus) -> "JobStatus":
        failure = status.failure
        return cls(
            id=status.id,
            dataset=status.dataset,
            state=pb.State.Name(status.state).lower(),
            detail=status.detail,
            submitted=datetime.fromtimestamp(status.submitted, UTC),
            finished=datetime.fromtimestamp(status.finished, UTC) if status.finished else None,
            sites=tuple(status.sites),
            verdicts=tuple(decode(answer.verdict, Verdict) for answer in status.answers),
            progress=tuple(
                Progress(p.phase, p.done, p.total, p.found if p.HasField("found") else None)
                for p in status.progress
            ),
            attempts=status.attempts,
            dry_run=status.dry_run,
            error=error_of(failure.exit_code, failure.message) if failure.exit_code else None,
        )
