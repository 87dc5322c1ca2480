"""Runs every known inference on a coalition's view, and marks what it recovered.

An audit finds leaks. It does not show that there are none.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.errors import InputError
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.inferences import counts, duplicates, rows
from ppdm_mpc.lab.inferences.claims import Inference
from ppdm_mpc.lab.network import party_name
from ppdm_mpc.lab.trial import Trial
from ppdm_mpc.lab.view import View, members_of

INFERENCES = (*counts.INFERENCES, *duplicates.INFERENCES, *rows.INFERENCES)

_SIGMAS = 6


@dataclass(frozen=True)
class Finding:
    inference: str
    goal: str
    succeeded: bool
    claimed: int = 0  # values, in the attempts that succeeded or else in the best one
    right: int = 0
    victims: tuple[str, ...] = ()
    not_tried: str = ""  # why, if the view has what it takes


def audit(trial: Trial, coalition: Iterable[str]) -> list[Finding]:
    """The trial must have been recorded. Members are named `coordinator`, `site-1`, ..."""
    case = trial.case
    check_auditable(case)
    if not trial.network.transcript:
        raise InputError("An audit needs the messages. Run the trial with record=True.")
    view = View.of(trial, members_of(case, coalition))
    return [_run(case, view, i) for i in INFERENCES if case.job.partition in i.partitions]


def check_auditable(case: Case) -> None:
    if option := "--release noisy" if case.job.release == "noisy" else case.beyond_plain:
        raise InputError(f"The audit knows exact searches for all itemsets. Leave out {option}.")


def describe(findings: Sequence[Finding]) -> str:
    lines = []
    for finding in findings:
        detail = f"{finding.right:,} of {finding.claimed:,} values right"
        if finding.succeeded:
            whose = f" ({', '.join(finding.victims)})" * bool(finding.victims)
            verdict = f"RECOVERED {finding.goal}{whose}: {detail}"
        elif finding.not_tried:
            verdict = f"not tried: {finding.not_tried}. Audit a sample."
        elif finding.claimed and finding.right == finding.claimed:
            verdict = f"too few values to tell from luck: {detail}"
        else:
            verdict = f"failed: {detail}" if finding.claimed else "nothing to work on"
        lines.append(f"{finding.inference:17}{verdict}")
    return "\n".join([*lines, "An audit finds leaks. It does not show that there are none."])


def _run(case: Case, view: View, inference: Inference) -> Finding:
    sites, not_tried = [case.site(site) for site in view.sites], ""
    attempts: dict[tuple[int | None, str], list[Array]] = defaultdict(list)
    for claim in inference.guess(view):
        if claim.values.size:
            pair = (claim.values, inference.truth(case, sites, claim))
            attempts[claim.victim, claim.method].append(np.array(pair, np.int64).reshape(2, -1))
        elif claim.about is None:
            not_tried = claim.method
    best: dict[int | None, tuple[bool, int, int]] = {}
    for (victim, _), pairs in attempts.items():
        guess, truth = np.hstack(pairs)
        mark = (_succeeds(inference, guess, truth), int((guess == truth).sum()), len(guess))
        best[victim] = max(best.get(victim, mark), mark)
    won = {victim: mark for victim, mark in best.items() if mark[0]}
    marks = list(won.values()) or [max(best.values(), default=(False, 0, 0))]
    _, right, claimed = map(sum, zip(*marks, strict=True))
    victims = tuple(party_name(victim) for victim in sorted(v for v in won if v is not None))
    return Finding(inference.name, inference.goal, bool(won), claimed, right, victims, not_tried)


def _succeeds(inference: Inference, guess: Array, truth: Array) -> bool:
    right, size = int((guess == truth).sum()), len(guess)
    if inference.enough is not None:
        return right == size >= inference.enough
    chance = sum(float(np.mean(guess == bit) * np.mean(truth == bit)) for bit in (0, 1))
    return bool(right - size * chance > _SIGMAS * np.sqrt(size * chance * (1 - chance)))
