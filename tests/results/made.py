"""Results made without a cluster, and plain forms of their tables."""

from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import strategies as st

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import Outcome, Rules, layers_of
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.record import Phase, Record
from ppdm_mpc.results.result import Result
from tests import oracle
from tests.shared_data import data_file, expected

ROWS = st.lists(st.sets(st.sampled_from("abcdef"), min_size=1).map(sorted), min_size=3, max_size=14)
CONFIDENCES = st.sampled_from(["1/10", "1/3", "1/2", "2/3", "3/4", "1"])
READINGS = {
    **{name: {} for name in ("chess", "mushroom", "retail", "T10I4D100K", "groceries")},
    "bread_basket": {"id": "Transaction", "item": "Item", "where": "Item != NONE"},
    "online_retail_2010_12": {
        "id": "InvoiceNo",
        "item": "StockCode",
        "where": ["Quantity > 0", "UnitPrice > 0"],
    },
    "foodmart": {"layout": "utility"},
    "adult": {
        "layout": "table",
        "columns": [
            *("workclass", "education", "marital-status", "occupation", "relationship"),
            *("race", "sex", "native-country", "income"),
        ],
    },
    "breast_cancer_wisconsin": {"layout": "table", "ignore_columns": "id"},
}


def result_of(outcome, **options):
    job = Job.of(**{"min_count": 1, "protocol": "masking", "release": "counts"} | options)
    phases = (Phase("level 1", 9, 4, 0.25, 1000), Phase("level 2", 6, 3, 0.5, 2000))
    learned = {"Every party": ["The job."], "The analyst": ["The result."]}
    return Result(outcome, Record(job, ("north", "south"), 0.75, 3000, 14, phases, learned))


def outcome_of(counts, transactions, unreported=(), ordered=False, **more):
    """The tree of {pattern: count}. Each of `more` is a function of the count: another number."""
    names = sorted({name for pattern in counts for name in pattern})
    groups = [
        (
            np.array([[names.index(name) for name in (p if ordered else sorted(p))]], np.int32),
            np.array([p not in unreported]),
            {"count": np.array([count])} | {k: np.array([f(count)]) for k, f in more.items()},
        )
        for p, count in counts.items()
    ]
    return Outcome(names, transactions, layers_of(groups))


def mined(rows, min_count=1, **options):
    """The result that brute force gives."""
    rows = oracle.baskets(rows) if isinstance(rows, str) else rows
    outcome = outcome_of(oracle.frequent(rows, min_count), len(rows))
    return result_of(replace(outcome, min_count=min_count), min_count=min_count, **options)


def as_patterns(result):
    """The same job, had it been released without numbers."""
    outcome, job = result.outcome, result.job
    rules = None
    if job.min_confidence:
        number = {frozenset(p): n for n, p in enumerate(oracle.patterns_in(outcome))}
        passed = oracle.rules(oracle.found(outcome), job.min_confidence)
        rules = Rules(*(np.array([number[r[side]] for r in passed], np.int32) for side in (0, 1)))
    bare = replace(outcome, layers=[replace(x, numbers={}) for x in outcome.layers], rules=rules)
    return Result(bare, replace(result.record, job=replace(job, release="patterns")))


def noisy(counts, transactions, **options):
    outcome = outcome_of(
        counts, transactions, count_low=lambda c: c - 5, count_high=lambda c: c + 5
    )
    return result_of(outcome, release="noisy", epsilon=1, catalogue=outcome.names, **options)


@cache
def transactions_of(dataset):
    description = Dataset.of(exact_case=True, **READINGS[dataset])
    return read(data_file(expected(dataset)["file"]), description).transactions()


def real(dataset, min_count, **options):
    outcome = mine_plain(transactions_of(dataset), min_count)
    return result_of(outcome, min_count=min_count, **options)


def counts_in(table, kind=frozenset):
    counts = {kind(items): count for items, count in table.select("items", "count").rows()}
    assert len(counts) == table.height
    return counts


def sides_in(table, kind=frozenset):
    sides = {(kind(x), kind(y)) for x, y in table.select("antecedent", "consequent").rows()}
    assert len(sides) == table.height
    return sides


def written(table):
    """Rules over one-letter items, as `ab>c`, in the table's order."""
    rows = table.select("antecedent", "consequent").rows()
    return [f"{''.join(x)}>{''.join(y)}" for x, y in rows]
