"""All that the agent asks of its site. Every method blocks, and may be called from any thread."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from ppdm_mpc.consortium.safety import Choice
from ppdm_mpc.consortium.signed_job import Order, SignedJob
from ppdm_mpc.consortium.verdict import Verdict
from ppdm_mpc.job import Job
from ppdm_mpc.pipeline.holding import Holding


@dataclass(frozen=True)
class Admission:
    order: Order
    job: Job  # with its protocol and release
    holding: Holding
    seconds: int | None = None  # the limits, which the agent enforces
    memory: int | None = None  # in bytes


class Gate(Protocol):
    def datasets(self) -> dict[str, str]:
        """Each published name, with why it cannot be read, or an empty text."""

    def keys(self) -> dict[str, str]:
        """The key column of each data set that is published as a dimension of a star."""

    def review(
        self, signed: SignedJob, publishers: Collection[str] = (), dry_run: bool = False
    ) -> Verdict:
        """Answer a job. `publishers` are the sites known to publish its data set.

        While the verdict is pending, asking again is cheap.
        """

    def admit(self, signed: SignedJob, choice: Choice, attempt: int) -> Admission:
        """Hand out the data for one attempt, or raise. Attempts come in rising order."""

    def close(self, job_id: str, ending: str, bytes_sent: int, final: bool) -> None:
        """Record how an attempt ended. After a final one, the same job is a replay."""

    def note(self, text: str) -> None:
        """Record an event of the transport."""

    def witness(self, head: bytes) -> None:
        """Take the audit head that the coordinator holds, before giving it a new one."""

    def head(self) -> bytes:
        """The audit log's head, for the coordinator to keep."""
