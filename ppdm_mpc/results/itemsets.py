"""The table of a result's itemsets: all of them, the closed ones or the maximal ones."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Counts
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import UNKNOWN
from ppdm_mpc.mining.patterns import Patterns
from ppdm_mpc.results.spelling import Spelling, as_lists

MEASURES = ("all_confidence", "bond")


def need_numbers(job: Job, purpose: str) -> None:
    if job.release == "patterns":
        raise InputError(
            f"{purpose} needs counts, and this result was released as patterns, with no numbers. "
            "Run the job with --release counts or --release noisy, if the sites allow it."
        )


def need_exact_sets(job: Job, measure: str) -> None:
    if job.release == "noisy" or job.sequences:
        kind = "sequences" if job.sequences else "noisy counts"
        raise InputError(f"{measure} means nothing for {kind}. Use lift, or another measure.")


def listed(patterns: Patterns, job: Job, target: str) -> Counts:
    """The nodes of the reported itemsets, or of those that are closed or maximal among them."""
    if target == "all":
        return np.flatnonzero(patterns.reported)
    from ppdm_mpc.mining.lattice import unmatched  # only now is Numba worth its import

    if target == "closed":
        need_numbers(job, "Finding closed itemsets")
    value = patterns.count if target == "closed" else 0
    return np.flatnonzero(unmatched(patterns, np.where(patterns.reported, value, UNKNOWN)))


def table(
    patterns: Patterns,
    job: Job,
    nodes: Counts,
    measures: Sequence[str] = (),
    spelling: Spelling = as_lists,
) -> pl.DataFrame:
    columns = {"items": spelling(patterns, nodes)}
    if job.release != "patterns":
        count = patterns.count[nodes]
        support = count / max(1, patterns.outcome.transactions)
        support.clip(0, 1, out=support)  # a noisy count may lie outside the possible
        columns |= {"count": pl.Series(count), "support": pl.Series(support)}
        if job.release == "noisy":
            for end in ("count_low", "count_high"):
                columns[end] = pl.Series(patterns.number(end)[nodes]).replace(UNKNOWN, None)
        if job.min_utility:
            decimals = patterns.outcome.decimals
            units = pl.Series(patterns.number("utility")[nodes])
            columns["utility"] = units.cast(pl.Decimal(38, decimals)) / 10**decimals
    for name in MEASURES if "all" in measures else measures:
        values = _measure(patterns, job, name)[nodes]
        columns[name] = pl.Series(values, nan_to_null=True)
    return pl.DataFrame(columns)


def _measure(patterns: Patterns, job: Job, name: str) -> Array:
    """The count over that of the commonest item (Omiecinski), or over the rows with any item."""
    if name not in MEASURES:
        raise InputError(f"The measures of an itemset are {' and '.join(MEASURES)}, not {name!r}.")
    need_numbers(job, name)
    count = np.where(patterns.count == UNKNOWN, np.nan, patterns.count)
    if name == "bond":
        from ppdm_mpc.mining.lattice import rows_with_any

        need_exact_sets(job, name)
        whole = rows_with_any(patterns)
    else:
        singles, of_items = patterns.length == 1, np.full(len(patterns.outcome.names), np.nan)
        of_items[patterns.tail[singles]] = count[singles]
        whole = patterns.folded(np.maximum, of_items, 0)
    shares: Array = np.clip(count / np.maximum(whole, 1), 0, 1)
    return shares
