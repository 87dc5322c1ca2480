"""How to hide: the options that `ppdm hide` has besides the thresholds and the data options."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from typing import Annotated

from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.options import Option, choice, exact, whole

METHODS = (
    *("border", "exact", "isl", "dsr", "blocking"),
    *("fuzzy-isl", "fuzzy-dsr", "hhuif", "msicf", "filter"),
)
THRESHOLDS = (
    *("min_support", "min_count", "min_confidence"),
    *("min_utility", "max_count", "max_length"),
)


@dataclass(frozen=True, kw_only=True)
class Request:
    method: Annotated[
        str | None, choice("By default border, or filter for a result's folder.", *METHODS)
    ] = None
    margin: Annotated[
        Fraction, Option("Hide this much below the thresholds, as 20%.", exact, "SHARE")
    ] = Fraction(0)
    time_limit: Annotated[int, Option("Exact: stop the solver then.", whole, "SECONDS")] = 60

    def __post_init__(self) -> None:
        if not 0 <= self.margin < 1:
            raise InputError("--margin is a share of the threshold, from 0 to below 1, as in 20%.")
        if self.time_limit < 1:
            raise InputError("--time-limit must be 1 second or more.")

    def lowered(self, job: Job) -> Job:
        """The job of a partner who mines lower by the margin."""
        share = 1 - self.margin
        return replace(
            job,
            min_support=job.min_support and job.min_support * share,
            min_count=job.min_count and ceil(job.min_count * share),
            min_confidence=job.min_confidence and job.min_confidence * share,
            min_utility=job.min_utility and job.min_utility * share,
        )
