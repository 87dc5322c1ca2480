"""What the site remembers for its policy: jobs seen, conditions approved and thresholds used.

The agent's threads and the operator's commands share it, so every check and the write that
depends on it are one SQLite transaction.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.errors import InputError
from ppdm_site.database import transaction

VERSION = 1
FILE = "history.sqlite"

_TABLES = (
    "jobs (id TEXT PRIMARY KEY, state TEXT, content BLOB)",
    "conditions (dataset TEXT, kind TEXT, value TEXT, PRIMARY KEY (dataset, kind, value))",
    "thresholds (data TEXT, unit TEXT, value TEXT, PRIMARY KEY (data, unit, value))",
    "decisions (job TEXT, event TEXT, text TEXT)",
)


@dataclass(frozen=True)
class Condition:
    """Something about a job that the operator must once have agreed to."""

    dataset: str
    kind: str
    value: str
    concern: str  # what to say if it is new
    first_is_free: bool = False  # whether the data set's first job sets it unasked


@dataclass(frozen=True)
class SeenJob:
    id: str
    state: Literal["pending", "rejected", "started", "closed"]
    digest: str = ""  # of the signed order
    conditions: tuple[Condition, ...] = ()
    text: str = ""  # pending: the request in plain words; rejected: the operator's reason
    attempt: int = -1
    terms: tuple[str, ...] = ()  # what every attempt must keep: protocol, release and data


class History:
    """The inside of one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._execute = database.execute

    def job(self, id: str) -> SeenJob | None:
        row = self._execute("SELECT content FROM jobs WHERE id = ?", [id]).fetchone()
        return decode(row[0], SeenJob) if row else None

    def put(self, job: SeenJob) -> None:
        self._execute("REPLACE INTO jobs VALUES (?, ?, ?)", [job.id, job.state, encode(job)])

    def pending(self) -> list[SeenJob]:
        rows = self._execute("SELECT content FROM jobs WHERE state = 'pending' ORDER BY rowid")
        jobs = [decode(content, SeenJob) for (content,) in rows]
        return [job for job in jobs if self.unapproved(job.conditions)]

    def forget_pending(self, id: str | None = None) -> None:
        """A job can end while its link is down, and one that has not is offered again."""
        self._execute("DELETE FROM jobs WHERE state = 'pending' AND id = coalesce(?, id)", [id])

    def unapproved(self, conditions: Iterable[Condition]) -> list[Condition]:
        def is_approved(condition: Condition) -> bool:
            any_known, this_known = self._execute(
                "SELECT count(*), max(value = ?) FROM conditions WHERE dataset = ? AND kind = ?",
                [condition.value, condition.dataset, condition.kind],
            ).fetchone()
            return bool(this_known) if any_known else condition.first_is_free

        return [condition for condition in conditions if not is_approved(condition)]

    def approve(self, conditions: Iterable[Condition]) -> None:
        for c in conditions:
            self._execute("REPLACE INTO conditions VALUES (?, ?, ?)", [c.dataset, c.kind, c.value])

    def thresholds(self, data: str, unit: str) -> list[Fraction]:
        rows = self._execute(
            "SELECT value FROM thresholds WHERE data = ? AND unit = ?", [data, unit]
        )
        return [Fraction(value) for (value,) in rows]

    def add_threshold(self, data: str, unit: str, value: Fraction) -> None:
        self._execute("REPLACE INTO thresholds VALUES (?, ?, ?)", [data, unit, str(value)])

    def add_decision(self, job: str, event: str, text: str) -> None:
        """The operator's commands hold no key, so the agent signs their decisions into the log."""
        self._execute("INSERT INTO decisions VALUES (?, ?, ?)", [job, event, text])

    def take_decisions(self) -> list[tuple[str, str, str]]:
        decisions = self._execute("SELECT job, event, text FROM decisions").fetchall()
        if decisions:
            self._execute("DELETE FROM decisions")
        return decisions


def start_history(state: Path) -> None:
    """Make it if need be. An agent that starts has been offered no job yet."""
    with transaction(state / FILE, "history", VERSION, _TABLES) as database:
        History(database).forget_pending()


@contextmanager
def remembering(state: Path) -> Iterator[History]:
    """Take the history alone. A history that has gone is an error, never a clean slate."""
    if not os.path.exists(state / FILE):  # noqa: PTH110 - it does not raise if access is denied
        raise InputError(
            f"{state} holds no site's history that you can read. Give the --state of "
            "`ppdm-site serve`, as the user that runs it.",
            public="The site cannot use its history.",
        )
    with transaction(state / FILE, "history", VERSION, _TABLES) as database:
        yield History(database)
