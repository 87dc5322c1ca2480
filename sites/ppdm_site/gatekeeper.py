"""The gate of a deployed site: no data reaches a job except through its policy and audit log."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from ppdm_mpc.consortium.combinations import check_combination
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.consortium.safety import Choice
from ppdm_mpc.consortium.signed_job import Order, SignedJob
from ppdm_mpc.consortium.verdict import Verdict, check_chosen, open_choices
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError, PpdmError, RefusedError
from ppdm_mpc.pipeline.holding import Holding
from ppdm_site.approvals import summary
from ppdm_site.audit import AuditLog
from ppdm_site.config import Config, Publication
from ppdm_site.gate import Admission
from ppdm_site.history import Condition, History, SeenJob, remembering, start_history
from ppdm_site.ledger import Ledger
from ppdm_site.overlay import overlay
from ppdm_site.policy import crowding, refusal
from ppdm_site.reading import aspects, check_serves, columns_in_use, is_flags_by_id, shows_no_more
from ppdm_site.request import Request
from ppdm_site.shelf import Shelf

if TYPE_CHECKING:
    from ppdm_mpc.data.table import Table

_LISTED = 20  # entries of a job's lists in the audit log; the digest stands for the rest


class Gatekeeper:
    def __init__(
        self,
        roster: Roster,
        identity: Identity,
        config: Config,
        state: str | os.PathLike[str],
        tell_operator: Callable[[str], None] = lambda _remark: None,
    ) -> None:
        self._roster, self._site, self._state = roster, identity.member, Path(state)
        self._published, self._tell_operator = config.datasets, tell_operator
        self._shelves = {name: _shelf(each, self._state) for name, each in config.datasets.items()}
        start_history(self._state)
        self._audit, self._ledger = AuditLog(self._state, identity), Ledger(self._state)
        self._log_decisions()
        for remark in config.strangers(roster):
            tell_operator(remark)

    def datasets(self) -> dict[str, str]:
        return {name: self._problem_with(name) for name in self._published}

    def keys(self) -> dict[str, str]:
        return {name: p.source.key for name, p in self._published.items() if p.source.key}

    def review(
        self, signed: SignedJob, publishers: Collection[str] = (), dry_run: bool = False
    ) -> Verdict:
        try:
            with self._logging_refusal(signed):
                self._log_decisions()
                return self._review(signed, publishers, dry_run)
        except PpdmError as error:
            return Verdict.refusal(self._site.name, error)

    def admit(self, signed: SignedJob, choice: Choice, attempt: int) -> Admission:
        with self._logging_refusal(signed):
            request = self._request(signed, ())
            order, policy = request.order, request.publication.policy
            data, conditions = self._published_data(request)
            with remembering(self._state) as history:
                _check_approved(history, conditions)
            table = self._job_table(request)
            terms = (choice.protocol, choice.release, table.fingerprint)
            with remembering(self._state) as history:
                seen = _unspent(history, order, signed)
                check_chosen(choice, self._choices(request, history, data))
                _check_approved(history, conditions)  # again, as another job may have come first
                _check_resumable(seen, terms, attempt, request.is_noisy)
                history.approve(conditions)
                for unit, threshold in [] if request.is_noisy else request.thresholds:
                    history.add_threshold(data, unit, threshold)
                history.put(SeenJob(order.id, "started", signed.digest, (), "", attempt, terms))
        text = f"Attempt {attempt} releases {choice.release} by {choice.protocol}"
        self._audit.append("started", order.id, f"{text}, on data {table.fingerprint[:16]}.")
        holding = self._holding(request, signed, choice, table, data)
        job = choice.applied_to(order.job)
        return Admission(order, job, holding, policy.max_seconds, policy.max_memory_mib << 20)

    def close(self, job_id: str, ending: str, bytes_sent: int, final: bool) -> None:
        with remembering(self._state) as history:
            history.forget_pending(job_id)
            if final:
                history.put(SeenJob(job_id, "closed"))
        self._log_decisions()
        text = f"After {bytes_sent} bytes left the site: {ending}"
        self._audit.append("ended" if final else "paused", job_id, text)

    def note(self, text: str) -> None:
        self._audit.append("note", "", text)

    def witness(self, head: bytes) -> None:
        if alarm := self._audit.witness(head):
            self._tell_operator(f"The audit log fails: {alarm}")

    def head(self) -> bytes:
        return self._audit.head()

    def _review(self, signed: SignedJob, publishers: Collection[str], dry_run: bool) -> Verdict:
        request = self._request(signed, publishers)
        order = request.order
        with remembering(self._state) as history:
            seen = _unspent(history, order, signed)
            if seen and seen.state == "pending" and history.unapproved(seen.conditions):
                return self._pending(history, seen)
        self._choices(request)  # what can be refused without the data is refused before reading it
        data, conditions = self._published_data(request)
        with remembering(self._state) as history:
            seen, choices = _unspent(history, order, signed), self._choices(request, history, data)
            verdict = Verdict(self._site.name, "accepted", choices=choices)
            if history.unapproved(conditions):
                if seen and seen.state == "started":
                    raise RefusedError("The data changed during the job. Submit it again.")
                words = request.in_plain_words(choices)
                waiting = SeenJob(order.id, "pending", signed.digest, conditions, words)
                verdict = self._pending(history, waiting)
                if not dry_run:
                    history.put(waiting)
        if verdict.state == "accepted":
            # Not before approval: whether a job's own filter leaves any rows is itself an answer.
            self._job_table(request)
        text = f"{summary(order, _LISTED)} (digest {signed.digest[:16]}). {verdict.reason}"
        if dry_run:
            self._audit.append("dry-run", order.id, f"Would be {verdict.state}: {text}".strip())
        else:
            self._audit.append(verdict.state, order.id, text.strip())
            if verdict.state == "pending":
                self._tell_operator(f"Job {order.id} waits for you. See `ppdm-site pending`.")
        return verdict

    def _pending(self, history: History, job: SeenJob) -> Verdict:
        concerns = (condition.concern for condition in history.unapproved(job.conditions))
        return Verdict(self._site.name, "pending", " ".join(concerns))

    def _request(self, signed: SignedJob, publishers: Collection[str]) -> Request:
        order = signed.open(self._roster)
        if self._site.name not in order.sites:
            raise RefusedError(f"The job that {order.analyst} signed does not name this site.")
        if order.job.dataset not in self._published:
            raise refusal("published_data", f"No data set {order.job.dataset!r:.80} is published")
        check_combination(order.job, order.data)
        request = Request(order, order.setting(self._roster), self._published[order.job.dataset])
        request.check(publishers)
        return request

    def _choices(
        self, request: Request, history: History | None = None, data: str = ""
    ) -> tuple[Choice, ...]:
        job, policy = request.order.job, request.publication.policy
        forbidden = policy.forbidden(job)
        for place, (unit, threshold) in enumerate(request.thresholds):
            own = [other for its_unit, other in request.thresholds[:place] if its_unit == unit]
            earlier = history.thresholds(data, unit) if history else []
            if reason := crowding(threshold, earlier) or crowding(threshold, own):
                forbidden.setdefault("patterns", reason)
        choices = open_choices(job, request.setting, policy.trusted, forbidden)
        if job.epsilon:
            budget = policy.epsilon, policy.delta
            self._ledger.check(job.dataset, job.epsilon, job.delta or Fraction(), budget)
        return choices

    def _published_data(self, request: Request) -> tuple[str, tuple[Condition, ...]]:
        """Its fingerprint, whatever else the job brings, and the conditions of the job on it."""
        table, job = self._table(request, request.published_reading), request.order.job
        try:
            plain = self._table(request, request.publication.description)
        except InputError:  # the file does not say how to read it
            data, is_plain = table.fingerprint, is_flags_by_id(table)
            reading = aspects(table, job, None)
        else:
            data, is_plain = plain.fingerprint, shows_no_more(table, plain)
            reading = aspects(table, job, plain if is_plain else None)
        return data, request.conditions(data, reading, is_plain)

    def _job_table(self, request: Request) -> "Table":
        published = request.publication
        table = self._table(request, overlay(published.description, request.order.data))
        published.policy.check_columns(columns_in_use(table))
        # Under noise even a refusal may not depend on the rows.
        if not request.is_noisy and not published.source.public:
            published.policy.check_rows(table.rows)
        if not request.is_noisy:
            check_serves(table, request.order.job, request.order.sites.index(self._site.name))
        return table

    def _table(self, request: Request, description: Dataset) -> "Table":
        order = request.order
        return self._shelves[order.job.dataset].table(description, order.job.partition, order.id)

    def _holding(
        self, request: Request, signed: SignedJob, choice: Choice, table: "Table", data: str
    ) -> Holding:
        order, policy = request.order, request.publication.policy

        def check_threshold(rows: int) -> None:
            with self._logging_refusal(signed), remembering(self._state) as history:
                policy.check_count(rows)
                reason = crowding(Fraction(rows), history.thresholds(data, "rows"))
                if reason and choice.release == "patterns":
                    raise RefusedError(f"The threshold comes to {rows} rows, and {reason}.")
                history.add_threshold(data, "rows", Fraction(rows))

        def spend(epsilon: Fraction, delta: Fraction) -> None:
            with self._logging_refusal(signed):
                budget = policy.epsilon, policy.delta
                self._ledger.spend(order.job.dataset, order.id, epsilon, delta, budget)
            self._audit.append("spent", order.id, f"Epsilon {epsilon} and delta {delta}.")

        min_keys = 1 if request.publication.source.public else policy.min_count
        return Holding(
            table, policy.min_count, min_keys, check_threshold, spend, self._tell_operator
        )

    def _problem_with(self, name: str) -> str:
        source, description = self._published[name].source, self._published[name].description
        partition = "star" if source.key else source.partition or "horizontal"
        # Any member may ask for a checkup, so a database is queried at most once a minute.
        shelf, occasion = self._shelves[name], f"minute {time.time() // 60}"
        try:
            shelf.table(description, partition, occasion)
        except PpdmError as error:
            self._tell_operator(f"Data set {name}: {error}")
            if description == Dataset():
                with suppress(PpdmError):  # if only the layout is in doubt, a job can name it
                    shelf.table(Dataset(layout="table"), partition, occasion)
                    return ""
            return error.public
        return ""

    @contextmanager
    def _logging_refusal(self, signed: SignedJob) -> Iterator[None]:
        try:
            yield
        except PpdmError as error:
            if str(error) != error.public:
                self._tell_operator(str(error))
            try:
                order = signed.open(self._roster)
                job, asked = order.id, summary(order, _LISTED)
            except PpdmError:
                job, asked = "", f"A job in the name of {signed.analyst!r:.80}"
            self._audit.append("refused", job, f"{asked}. {error.public}")
            raise

    def _log_decisions(self) -> None:
        with remembering(self._state) as history:
            for job, event, text in history.take_decisions():
                self._audit.append(event, job, text)


def _shelf(published: Publication, state: Path) -> Shelf:
    source, memory = published.source, published.policy.max_memory_mib << 20
    scratch = Path(source.scratch) if source.scratch else state
    return Shelf(source.path or source.database or "", memory, scratch, source.scheduler)


def _unspent(history: History, order: Order, signed: SignedJob) -> SeenJob | None:
    """What is known of the job, unless it has had its turn."""
    seen = history.job(order.id)
    if seen and (seen.state == "closed" or seen.digest != signed.digest):
        raise RefusedError(f"Job {order.id} has been here before. A replay is never run.")
    if seen and seen.state == "rejected":
        raise RefusedError(f"The operator rejected the job (rule approval). {seen.text}".strip())
    return seen


def _check_approved(history: History, conditions: Collection[Condition]) -> None:
    if unapproved := history.unapproved(conditions):
        raise RefusedError(f"{unapproved[0].concern} That needs approval. Submit the job again.")


def _check_resumable(
    seen: SeenJob | None, terms: tuple[str, ...], attempt: int, is_noisy: bool
) -> None:
    if seen is None or seen.state != "started":
        return
    if attempt <= seen.attempt:
        raise RefusedError(f"Attempt {attempt} has been here before. A replay is never run.")
    if is_noisy:
        raise RefusedError("A noisy job is not resumed: fresh noise would be a second spend.")
    if terms != seen.terms:
        raise RefusedError("The data, protocol or release changed during the job. Submit it again.")
