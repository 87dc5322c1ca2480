"""What noisy jobs have cost each data set, in exact fractions. Losses add, and none is refunded.

The check and the entry are one SQLite transaction, so two jobs at once cannot overspend, and the
entry is on the disk when `spend` returns.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

from ppdm_mpc.errors import InputError, RefusedError
from ppdm_site.database import transaction

VERSION = 1
FILE = "ledger.sqlite"
_TABLE = (
    "spends (time TEXT, dataset TEXT, job TEXT, epsilon TEXT, delta TEXT, "
    "most_epsilon TEXT, most_delta TEXT)"
)

Loss = tuple[Fraction, Fraction]  # epsilon and delta


@dataclass(frozen=True)
class Spend:
    time: str
    dataset: str
    job: str
    loss: Loss
    budget: Loss  # as the operator had set it then


class Ledger:
    def __init__(self, state: Path) -> None:
        self._path = state / FILE

    def spends(self) -> list[Spend]:
        """Every entry, the oldest first."""
        if not self._path.exists():
            return []
        with self._alone() as database:
            return _spends(database)

    def check(self, dataset: str, epsilon: Fraction, delta: Fraction, budget: Loss) -> None:
        """Refuse as `spend` would, and spend nothing."""
        _check(self.spends(), dataset, (epsilon, delta), budget)

    def spend(
        self, dataset: str, job: str, epsilon: Fraction, delta: Fraction, budget: Loss
    ) -> None:
        """Enter the loss for good, or raise `RefusedError` if the budget does not cover it."""
        time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        entry = [time, dataset, job, *map(str, (epsilon, delta, *budget))]
        with self._alone() as database:
            _check(_spends(database), dataset, (epsilon, delta), budget)
            database.execute("INSERT INTO spends VALUES (?, ?, ?, ?, ?, ?, ?)", entry)

    def _alone(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._path, "privacy ledger", VERSION, [_TABLE])


def total(spends: Iterable[Spend], dataset: str) -> Loss:
    losses = [spend.loss for spend in spends if spend.dataset == dataset]
    return Fraction(sum(e for e, _ in losses)), Fraction(sum(d for _, d in losses))


def _spends(database: sqlite3.Connection) -> list[Spend]:
    return [
        Spend(time, dataset, job, (Fraction(e), Fraction(d)), (Fraction(most_e), Fraction(most_d)))
        for time, dataset, job, e, d, most_e, most_d in database.execute(
            "SELECT * FROM spends ORDER BY rowid"
        )
    ]


def _check(spends: Iterable[Spend], dataset: str, loss: Loss, budget: Loss) -> None:
    if loss[0] <= 0 or loss[1] < 0:
        raise InputError("A spend needs an epsilon above 0, and a delta of 0 or more.")
    parts = zip(("epsilon", "delta"), loss, total(spends, dataset), budget, strict=True)
    for name, asked, spent, most in parts:
        if asked and spent + asked > most:
            left = max(most - spent, Fraction(0))
            raise RefusedError(
                f"The job needs {name} {float(asked):g}, and data set {dataset} has "
                f"{float(left):g} left of its privacy budget of {float(most):g}. "
                + (f"Lower --{name}, or ask" if left else "Ask")
                + f" the site's operator to raise `{name}` for the data set."
            )
