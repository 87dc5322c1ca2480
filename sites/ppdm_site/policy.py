"""A site's rules for a data set. Each default stops a known inference from the results.

A refusal goes to other parties, so it names the rule and quotes no number drawn from the data.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil, floor
from typing import Annotated, Literal

from ppdm_mpc.consortium.safety import PROTOCOLS, RELEASES
from ppdm_mpc.errors import RefusedError
from ppdm_mpc.job import Job
from ppdm_mpc.options import Option, choice, exact, texts, whole

CONFIDENCE_STEP = Fraction(1, 20)
LEAST_GAP, GAP_SHARE = Fraction(10), Fraction(1, 10)


def at_least(least: int, parse: Callable[[object], int | Fraction], description: str) -> Option:
    def checked(value: object) -> int | Fraction:
        if (number := parse(value)) < least:
            raise ValueError(f"give at least {least}.")
        return number

    return Option(description, checked)


def _some_of(choices: tuple[str, ...], description: str) -> Option:
    one = choice(description, *choices).parse
    return Option(description, lambda value: tuple(map(one, texts(value))))


def _usual_memory() -> int:
    """Three quarters of the machine's, in MiB."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4 >> 20


@dataclass(frozen=True, kw_only=True)
class Policy:
    analysts: Annotated[tuple[str, ...] | None, Option("Who may ask.", texts)] = None
    allowed_columns: Annotated[tuple[str, ...] | None, Option("What may be read.", texts)] = None
    releases: Annotated[tuple[str, ...], _some_of(RELEASES, "Allowed where safe.")] = RELEASES
    protocols: Annotated[tuple[str, ...], _some_of(PROTOCOLS, "Allowed where safe.")] = PROTOCOLS
    trusted: Annotated[
        tuple[str, ...], Option("Data-holding organisations that may see exact counts.", texts)
    ] = ()
    approval: Annotated[
        Literal["automatic", "manual"], choice("Whether every job waits.", "automatic", "manual")
    ] = "automatic"
    min_count: Annotated[int, at_least(1, whole, "The lowest threshold, in rows.")] = 10
    min_rows: Annotated[int, at_least(0, whole, "The fewest rows at this site.")] = 100
    max_seconds: Annotated[int, at_least(1, whole, "The longest attempt at a job.")] = 86_400
    max_memory_mib: Annotated[int, at_least(1, whole, "The most memory for the agent.")] = field(
        default_factory=_usual_memory
    )
    epsilon: Annotated[Fraction, at_least(0, exact, "The budget for noisy releases.")] = Fraction()
    delta: Annotated[Fraction, at_least(0, exact, "The budget's delta.")] = Fraction()

    def check_analyst(self, analyst: str) -> None:
        if self.analysts is not None and analyst not in self.analysts:
            raise refusal("analysts", f"The analyst {analyst} may not ask about this data set")

    def check_columns(self, columns: Iterable[str]) -> None:
        if self.allowed_columns is None:
            return
        if {c.casefold() for c in columns} - {c.casefold() for c in self.allowed_columns}:
            allowed = ", ".join(self.allowed_columns)
            raise refusal("allowed_columns", f"The job may read only the columns {allowed}")

    def check_count(self, threshold: int) -> None:
        """At a threshold of 1, the frequent itemsets are the rows themselves."""
        if threshold < self.min_count:
            raise refusal(
                "min_count",
                f"The threshold must be at least {self.min_count} rows, not {threshold}",
            )

    def check_rows(self, rows: int) -> None:
        if rows < self.min_rows:
            raise refusal("min_rows", f"A data set needs at least {self.min_rows} rows at the site")

    def forbidden(self, job: Job) -> dict[str, str]:
        """The protocols and releases that are ruled out for this job, with the reasons."""
        reasons: dict[str, str] = {
            name: _cite(rule, f"this site allows {', '.join(allowed) or 'none'}")
            for rule, names, allowed in (
                ("protocols", PROTOCOLS, self.protocols),
                ("releases", RELEASES, self.releases),
            )
            for name in names
            if name not in allowed
        }
        if not self.epsilon:
            reasons.setdefault("noisy", _cite("epsilon", "the data set has no privacy budget"))
        # A free choice of confidence bisects a ratio of counts, and 1 labels every customer.
        confidence = job.min_confidence
        if confidence and (confidence % CONFIDENCE_STEP or confidence == 1):
            step = "without counts, confidence must be a multiple of 0.05, at most 0.95"
            reasons.setdefault("patterns", _cite("confidence_step", step))
        return reasons


def crowding(threshold: Fraction, earlier: list[Fraction]) -> str:
    """Why a threshold lies too near an earlier one. A few close ones would bisect any count."""
    for other in [] if threshold in earlier else earlier:
        gap = max(LEAST_GAP, other * GAP_SHARE)
        if abs(threshold - other) < gap:
            return _cite(
                "threshold_spacing",
                f"without counts, a threshold must repeat the earlier {float(other):.15g} or lie "
                f"outside {floor(other - gap) + 1} to {ceil(other + gap) - 1}",
            )
    return ""


def refusal(rule: str, text: str) -> RefusedError:
    return RefusedError(f"{_cite(rule, text)}.")


def _cite(rule: str, text: str) -> str:
    return f"{text} (rule {rule})"
