"""An inference guesses from a view. The auditor, who holds all the data, marks the guesses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ppdm_mpc.arrays import Array
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.view import View


@dataclass(frozen=True, eq=False)
class Claim:
    victim: int | None  # None for a claim about the sites together
    method: str  # claims with the same victim and method stand or fall together
    about: Any
    values: Array


@dataclass(frozen=True)
class Inference:
    name: str
    goal: str
    partitions: tuple[str, ...]
    guess: Callable[[View], Iterable[Claim]]
    truth: Callable[[Case, Sequence[Site], Claim], Array]
    # How many values, all right, rule out luck. None if it need only beat chance.
    enough: int | None
