"""How to hide: the options that `ppdm hide` has besides the thresholds and the data options."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from typing import Annotated, Any

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.options import Option, choice, exact, options_of, whole
from ppdm_mpc.wording import did_you_mean

METHODS = (
    *("border", "exact", "isl", "dsr", "blocking"),
    *("fuzzy-isl", "fuzzy-dsr", "hhuif", "msicf", "filter"),
)
THRESHOLDS = (
    *("min_support", "min_count", "min_confidence"),
    *("min_utility", "max_count", "max_length"),
)
JOB_OPTIONS = (*THRESHOLDS, "max_itemsets")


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


def sort_options(options: dict[str, Any]) -> list[dict[str, Any]]:
    """Keywords as those of the request, of the job, and of the data."""
    groups = [list(options_of(Request)), list(JOB_OPTIONS), list(options_of(Dataset))]
    known = [name for group in groups for name in group]
    for name in (name for name in options if name not in known):
        remedy = did_you_mean(name, known, "`ppdm hide --help` lists them.")
        raise InputError(f"Hiding has no option {name}. {remedy}")
    return [{n: options[n] for n in group if options.get(n) is not None} for group in groups]
