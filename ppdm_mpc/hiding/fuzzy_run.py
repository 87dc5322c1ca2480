"""A run of a fuzzy method: as `sanitise`, but the items are the grades of numeric columns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.data.table import Table
from ppdm_mpc.data.transactions import fold
from ppdm_mpc.hiding.bystanders import in_tree
from ppdm_mpc.hiding.comparison import Comparison
from ppdm_mpc.hiding.copies import write_copy
from ppdm_mpc.hiding.edits import Edits
from ppdm_mpc.hiding.effects import Fate, Run
from ppdm_mpc.hiding.fuzzy import excess, fuzzy_dsr, fuzzy_isl
from ppdm_mpc.hiding.index import measured
from ppdm_mpc.hiding.memberships import FULL, Scales, mine_fuzzy
from ppdm_mpc.hiding.request import Request, sort_options
from ppdm_mpc.hiding.sanitise import reread
from ppdm_mpc.hiding.sensitive import Sensitive, Target, targets_of
from ppdm_mpc.job import Job
from ppdm_mpc.mining.patterns import Patterns
from ppdm_mpc.results.query import Query
from ppdm_mpc.results.rulebook import Rulebook


def fuzzy_rules(source: Any, **options: Any) -> pl.DataFrame:
    """The rules among the grades of a table's numeric columns, to choose the sensitive from."""
    _, thresholds, reading = sort_options(options)
    job, dataset = Job.of(**thresholds), Dataset.of(**reading)
    patterns = Patterns(mine_fuzzy(Scales.of(read(source, dataset)), job))
    rules = Rulebook(patterns, job)
    found = rules.table(rules.select(Query()), Query())
    return found.select("antecedent", "consequent", pl.col("count") / FULL, "support", "confidence")


def sanitise_fuzzy(
    table: Table, sensitive: Sequence[Sensitive], job: Job, request: Request, copy: Path
) -> Run:
    scales, goal, edits = Scales.of(table), request.lowered(job), Edits(table)
    where = "a fuzzy method, whose items are COLUMN=low, COLUMN=middle and COLUMN=high,"
    targets = targets_of(sensitive, scales.names, fold, where)
    before = Patterns(mine_fuzzy(scales, job))
    edited = replace(scales, values=scales.values.copy())
    (fuzzy_isl if request.method == "fuzzy-isl" else fuzzy_dsr)(edited, targets, goal)
    for column, old, new in zip(scales.columns, scales.values, edited.values, strict=True):
        rows = np.flatnonzero((old != new) & ~(np.isnan(old) & np.isnan(new)))
        values, firsts = np.unique(old, return_index=True)
        donors = firsts[np.searchsorted(values[:-1], new[rows])]
        edits.copy_cells(column, rows, np.where(np.isnan(new[rows]), -1, donors))

    write_copy(edits, copy)
    notes: list[str] = []
    copied = scales.over(reread(table, copy, notes))
    places = np.argsort(np.argsort(scales.names)).astype(np.int32)
    after = Patterns(mine_fuzzy(copied, job))
    comparison = Comparison(before, after, in_tree(targets, places), str, anti_monotone=True)
    fates = [
        Fate(str(pattern), _numbers(scales, t), _numbers(copied, t), bool(excess(scales, t, goal)))
        for pattern, t in zip(sensitive, targets, strict=True)
    ]
    left = sum(bool(excess(copied, target, goal)) for target in targets)
    rows_of_both = table.rows, copied.values.shape[1]
    return Run(comparison, fates, left, edits.tally, rows_of_both, notes=notes)


def _numbers(scales: Scales, target: Target) -> dict[str, float]:
    left = float(scales.support(target.left).sum() / FULL) if target.left else None
    return measured(float(scales.support(target.items).sum() / FULL), left)
