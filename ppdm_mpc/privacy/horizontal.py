"""Noisy itemsets and sequences of horizontal data: by passes, or on dense data by tables."""

import numpy as np

from ppdm_mpc.arrays import Array, Indices
from ppdm_mpc.job import Job
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import Accountant, Estimates
from ppdm_mpc.privacy.passes import Passes
from ppdm_mpc.privacy.queries import RowCount
from ppdm_mpc.privacy.rows import Site
from ppdm_mpc.privacy.search import (
    Counted,
    Survey,
    hopeful,
    reachable,
    search,
    search_by_passes,
    settle,
    sift,
    singles,
)
from ppdm_mpc.privacy.tables import fit_tables
from ppdm_mpc.protocols.party import Party, Progress


async def survey_rows(party: Party, job: Job, accountant: Accountant[Site], size: int) -> Survey:
    """Spend the whole budget on the frequent patterns of a catalogue of that size."""
    rows = await count_rows(party, accountant)
    items = await find_items(party, accountant, size, rows, _threshold(job, accountant, rows))
    return await survey_from(party, job, accountant, rows, items)


async def find_items(
    party: Party, accountant: Accountant[Site], size: int, rows: Estimates, threshold: int
) -> Counted:
    measure = Passes(accountant, threshold, rows).measure
    kept, counts = await sift(measure, threshold, None, party, singles(size))
    party.seat.report(Progress("items", size, size, len(kept)))
    return Counted(singles(size)[kept], counts)


async def survey_from(
    party: Party, job: Job, accountant: Accountant[Site], rows: Estimates, items: Counted
) -> Survey:
    """Spend what is left on the frequent patterns of some items, counted roughly already."""
    threshold, size = _threshold(job, accountant, rows), len(items.items)
    dense = items.counts.mean.sum() >= tuning.DENSE * size * whole(rows)
    # Each table has its part of the budget, and a cell at the threshold must still stand out.
    noise = accountant.deviation(
        accountant.left * tuning.TABLE_ITEMS / max(size, tuning.TABLE_ITEMS)
    )
    suits = tuning.SURE * noise < threshold < tuning.TABLES_BELOW * accountant.deviation(1)
    if size and not job.sequences and (size <= tuning.TABLE_ITEMS or (dense and suits)):
        return await _by_tables(party, job, accountant, rows, items)
    passes = Passes(accountant, threshold, rows, items.items[:, 0])
    levels = await search_by_passes(party, job, items.counts, passes.measure, threshold)
    return Survey(items.items[:, 0], levels, whole(rows), threshold)


async def count_rows(party: Party, accountant: Accountant[Site]) -> Estimates:
    """Few rows are counted twice, since the threshold follows their number."""
    party.seat.report(Progress("items"))
    rows = await accountant.measure(party, RowCount(), tuning.ROWS)
    if rows.deviation[0] > 2 * tuning.ROWS * rows.mean[0]:
        rows = rows.merged(await accountant.measure(party, RowCount(), 3 * tuning.ROWS))
    return rows


def whole(rows: Estimates) -> int:
    return max(round(float(rows.mean[0])), 1)


def _threshold(job: Job, accountant: Accountant[Site], rows: Estimates) -> int:
    return reachable(job.threshold(whole(rows)), accountant)


async def _by_tables(
    party: Party, job: Job, accountant: Accountant[Site], rows: Estimates, items: Counted
) -> Survey:
    threshold = _threshold(job, accountant, rows)
    if len(items.items) > tuning.TABLE_ITEMS:
        measure = Passes(accountant, threshold, rows).measure
        (items,) = await settle(party, measure, [items], threshold, tuning.DENSE_RETEST)
        if (kept := hopeful(items.counts, threshold)).any():
            items = items[kept]
    shortlist = items.items[:, 0]
    model = await fit_tables(party, accountant, shortlist, items.counts, rows)
    threshold = _threshold(job, accountant, model.rows)

    async def sieve(_party: Party, patterns: Indices) -> tuple[Array, Estimates]:
        return np.arange(len(patterns)), model.count(patterns)

    levels = await search(party, job, model.count(singles(len(shortlist))), sieve, threshold)
    return Survey(shortlist, levels, whole(model.rows), threshold)
