"""The gate of a local cluster's site. One user holds all its files, so it has no policy.

It still checks the signature, and that the job is safe among the organisations simulated.
"""

import os
from collections.abc import Callable, Collection

from ppdm_mpc.consortium.combinations import check_combination
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.consortium.safety import Choice
from ppdm_mpc.consortium.signed_job import SignedJob
from ppdm_mpc.consortium.verdict import Verdict, check_chosen, open_choices
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import PpdmError
from ppdm_mpc.pipeline.holding import Holding
from ppdm_site.gate import Admission
from ppdm_site.overlay import overlay
from ppdm_site.shelf import Shelf


class Waiver:
    def __init__(
        self,
        roster: Roster,
        identity: Identity,
        source: str | os.PathLike[str],
        dataset: Dataset,
        tell_operator: Callable[[str], None] = lambda _remark: None,
    ) -> None:
        self._roster, self._name = roster, identity.member.name
        self._shelf, self._description = Shelf(source), dataset
        self._tell_operator = tell_operator

    def datasets(self) -> dict[str, str]:
        return {"data": ""}

    def keys(self) -> dict[str, str]:
        return {}

    def review(
        self, signed: SignedJob, publishers: Collection[str] = (), dry_run: bool = False
    ) -> Verdict:
        try:
            order = signed.open(self._roster)
            check_combination(order.job, order.data)
            choices = open_choices(order.job, order.setting(self._roster))
        except PpdmError as error:
            return Verdict.refusal(self._name, error)
        return Verdict(self._name, "accepted", choices=choices)

    def admit(self, signed: SignedJob, choice: Choice, attempt: int) -> Admission:
        order = signed.open(self._roster)
        check_chosen(choice, open_choices(order.job, order.setting(self._roster)))
        description = overlay(self._description, order.data)
        table = self._shelf.table(description, order.job.partition, "the cluster's life")
        holding = Holding(table, tell_operator=self._tell_operator)
        return Admission(order, choice.applied_to(order.job), holding)

    def close(self, job_id: str, ending: str, bytes_sent: int, final: bool) -> None:
        """There is no audit log to keep."""

    def note(self, text: str) -> None:
        self._tell_operator(text)

    def witness(self, head: bytes) -> None:
        """There is no audit log to compare."""

    def head(self) -> bytes:
        return b""
