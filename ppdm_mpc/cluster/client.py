"""The analyst's side of a consortium."""

import io
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

import polars as pl

from ppdm_mpc.cluster.caller import Caller
from ppdm_mpc.cluster.keywords import split_options
from ppdm_mpc.cluster.status import JobStatus
from ppdm_mpc.codec import decode, encode
from ppdm_mpc.consortium.combinations import check_combination
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.consortium.signed_job import Order, SignedJob, sign_job
from ppdm_mpc.consortium.verdict import Verdict
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.wire import LostError
from ppdm_mpc.output import PathLike
from ppdm_mpc.record import Record
from ppdm_mpc.results.query import Query
from ppdm_mpc.results.result import Result

Watcher = Callable[[JobStatus], None]

_REDIAL_SECONDS = 0.5


def connect(roster: PathLike | Roster, identity: PathLike | Identity) -> "Consortium":
    """Join a deployed consortium, given the roster's file and your identity's folder."""
    members = roster if isinstance(roster, Roster) else Roster.load(roster)
    own = identity if isinstance(identity, Identity) else Identity.load(identity)
    members.check_holds(own, "analyst", "consumer")
    for notice in members.expiry_notices():
        logging.getLogger("ppdm.roster").warning(notice)
    return Consortium(members, own)


class Consortium:
    """Jobs take the options of `Job` as keywords, and those of `Dataset` if the sites approve."""

    def __init__(self, roster: Roster, identity: Identity, patience: float = 600) -> None:
        self._roster, self._identity = roster, identity
        self._patience = patience  # for a coordinator that goes away while a job is followed
        self._caller = Caller(roster, identity)

    def mine(self, *, watch: Watcher | None = None, **options: Any) -> Result:
        """Run a job and wait for its result. If you stop waiting, the job goes on."""
        return self.fetch(self.submit(**options), watch=watch)

    def submit(self, **options: Any) -> str:
        """Queue a job, and return its id."""
        return self.order(*split_options(options))

    def dry_run(self, *, watch: Watcher | None = None, **options: Any) -> tuple[Verdict, ...]:
        """Every site's verdict on a job, which is not run."""
        return self.wait(self.order(*split_options(options), dry_run=True), watch=watch).verdicts

    def order(
        self, job: Job, data: Dataset, sites: Sequence[str] = (), *, dry_run: bool = False
    ) -> str:
        """Sign and queue a job. By default its sites are all that publish the data set."""
        check_combination(job, data)
        search = pb.Search(dataset=job.dataset, keys=job.key)
        sites = sites or self._caller.ask("Locate", search, pb.Publishers).sites
        signed = encode(sign_job(self._identity, self._roster, job, sites, data))
        submission = pb.Submission(signed_job=signed, dry_run=dry_run)
        return self._caller.ask("Submit", submission, pb.JobStatus).id

    def jobs(self) -> list[JobStatus]:
        """Your own jobs, oldest first."""
        return list(map(JobStatus.of, self._caller.stream("List", pb.Nothing(), pb.JobStatus)))

    def status(self, job_id: str) -> JobStatus:
        return JobStatus.of(next(self._caller.stream("Follow", pb.JobId(id=job_id), pb.JobStatus)))

    def recall(self, job_id: str) -> Order:
        """The job as you signed it."""
        submission = self._caller.ask("Recall", pb.JobId(id=job_id), pb.Submission)
        return decode(decode(submission.signed_job, SignedJob).content, Order)

    def wait(self, job_id: str, *, watch: Watcher | None = None) -> JobStatus:
        """Follow a job to its end, through restarts of the coordinator. Raises if it failed."""
        give_up = 0.0  # a coordinator that was never reached is not waited for
        while True:
            reached = False
            try:
                for news in self._caller.stream("Follow", pb.JobId(id=job_id), pb.JobStatus):
                    status, reached = JobStatus.of(news), True
                    if watch:
                        watch(status)
                    if status.error:
                        raise status.error
                    if status.finished:
                        return status
            except LostError:
                if reached:
                    give_up = time.monotonic() + self._patience
                if time.monotonic() >= give_up:
                    raise
            time.sleep(_REDIAL_SECONDS)

    def fetch(self, job_id: str, *, watch: Watcher | None = None) -> Result:
        """A job's result, once it has one."""
        self.wait(job_id, watch=watch)
        findings = self._caller.download("Fetch", pb.JobId(id=job_id))
        return Result(*decode(findings, tuple[Outcome, Record]))

    def cancel(self, job_id: str) -> JobStatus:
        """Stop a job. One that has ended is left as it is."""
        return JobStatus.of(self._caller.ask("Cancel", pb.JobId(id=job_id), pb.JobStatus))

    def delete(self, job_id: str) -> None:
        """Erase an ended job and its result from the coordinator."""
        self._caller.ask("Delete", pb.JobId(id=job_id), pb.Nothing)

    def query(
        self, *, dataset: str = "", job: str = "", as_json: bool = False, **options: Any
    ) -> pl.DataFrame:
        """Rules of a stored noisy release, by default the latest. Options as `Result.rules`."""
        question = encode(Query.of(**options))
        query = pb.RuleQuery(job_id=job, dataset=dataset, question=question, as_json=as_json)
        return pl.read_ipc(io.BytesIO(self._caller.download("Query", query)))

    def close(self) -> None:
        self._caller.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
