"""Every pair of features gives what one brute-force miner does, or is refused before counting."""

import random
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations

import polars as pl
import pytest

from ppdm_mpc.consortium.combinations import check_combination
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.pipeline.simulate import simulate
from ppdm_mpc.record import Record
from ppdm_mpc.results.result import Result

_rng = random.Random(5)
PRICES = {"a": 1, "b": 2, "c": 3, "d": 5}
ROWS = [[i for i in _rng.sample("abcd", 4) if _rng.random() < 1 - PRICES[i] / 8] for _ in range(40)]
ROWS = [row for row in ROWS if row]

RULES = {"min_confidence": "0.55"}
NOISY = {"release": "noisy", "epsilon": 100_000, "catalogue": list("abcd")}
FEATURES = {
    "vertical": {"partition": "vertical"},
    "star": {"partition": "star", "key": "id"},
    "ot": {"protocol": "ot"},
    "paillier": {"protocol": "paillier", "key_bits": 2048, "partition": "vertical"},
    "patterns": {"release": "patterns"},
    "noisy": NOISY,
    "top rules": {"top_rules": 3, **NOISY},
    "rules": RULES,
    "negative": {"negative": True, **RULES},
    "antecedent": {"antecedent": ["b", "d"], **RULES},
    "consequent": {"consequent": "a", **RULES},
    "closed": {"target": "closed"},
    "maximal": {"target": "maximal"},
    "sequences": {"sequences": True},
    "utility": {"min_utility": 60},
    "top k": {"top_k": 4},
    "item supports": {"item_supports": {"d": 0.1}},
    "length": {"max_length": 2},
    "require": {"require": "c"},
    "exclude": {"exclude": "b"},
    "catalogue": {"catalogue": list("acd")},
    "taxonomy": {"taxonomy": {"b": "g", "d": "g"}},
}


@cache
def tables(partition):
    if partition == "horizontal":
        cells = [(n, item, 1, PRICES[item]) for n, row in enumerate(ROWS) for item in row]
        long = pl.DataFrame(cells, ["id", "item", "many", "price"], orient="row")
        dataset = Dataset.of(id="id", item="item", quantity="many", price="price")
        return [read(long.filter(pl.col("id") % 2 == site), dataset) for site in (0, 1)]
    wide = pl.DataFrame({i: [i in row for row in ROWS] for i in "abcd"}).with_row_index("id")
    dataset = Dataset.of(layout="onehot", id="id" if partition == "vertical" else None)
    return [read(wide.select("id", *own), dataset, partition=partition) for own in ("ac", "bd")]


def brute_force(job):
    """The listed patterns with their counts, and the rules with whether each is negative."""
    allowed = {*(job.catalogue or "abcd"), "g"} - set(job.exclude)
    if job.antecedent and job.consequent:
        allowed &= {*job.antecedent, *job.consequent}
    rows = [[*row, *["g"] * bool(job.taxonomy and {"b", "d"} & set(row))] for row in ROWS]
    rows = [[item for item in (r if job.sequences else sorted(r)) if item in allowed] for r in rows]

    def parts(row):
        return {part for size in range(1, len(row) + 1) for part in combinations(row, size)}

    def count(pattern):
        return sum(pattern in parts(row) for row in rows)

    def fits(pattern):
        kin = "g" in pattern and {"b", "d"} & set(pattern)
        return len(pattern) <= (job.max_length or 9) and not kin

    sides = () if job.negative or job.sequences else job.consequent or job.antecedent
    found = {
        pattern: count(pattern)
        for pattern in filter(fits, set().union(*map(parts, rows)))
        if count(pattern) >= (4 if job.item_supports and "d" in pattern else job.min_count)
        and set(pattern) & set(job.require or sides or pattern)
        and count(pattern) * sum(PRICES.get(i, 0) for i in pattern) >= (job.min_utility or 0)
    }
    if job.top_k:
        least = min(sorted(found.values())[-job.top_k :])
        found = {pattern: n for pattern, n in found.items() if n >= least}
    splits = [
        (left, tuple(i for i in whole if i not in left), False, count(whole))
        for whole in found
        for left in parts(whole) - {whole}
        if not job.sequences or whole[: len(left)] == left
    ]
    splits += [
        (left, right, True, rest)
        for left in found
        for right in found
        if job.negative and len(right) == 1 and right[0] not in left and fits(left + right)
        if (rest := count(left) - count(tuple(sorted(left + right)))) >= job.min_count
    ]
    rules = {
        (left, right, negated)
        for left, right, negated, rows_held in splits
        if job.min_confidence and Fraction(rows_held, count(left)) >= job.min_confidence
        if set(left) <= set(job.antecedent or left) and set(right) <= set(job.consequent or right)
    }
    covered = {
        part
        for whole, n in found.items()
        for part in parts(whole) - {whole}
        if job.target == "maximal" or (job.target == "closed" and count(part) == n)
    }
    return {pattern: n for pattern, n in found.items() if pattern not in covered}, rules


def pairs():
    for first, second in combinations(FEATURES, 2):
        try:
            job = Job.of(min_count=8, **FEATURES[first] | FEATURES[second])
            check_combination(job)
        except InputError:
            continue
        if first != "paillier" or second in ("patterns", "noisy", "negative"):  # it is slow
            yield pytest.param(job, id=f"{first}+{second}")


@pytest.mark.parametrize("job", list(pairs()))
def test_a_pair_that_the_table_allows_works(job):
    job = replace(job, protocol=job.protocol or "masking", release=job.release or "counts")
    result = Result(simulate(tables(job.partition), job), Record(job, ("a", "b"), 0, 0, 0, (), {}))
    itemsets, rules = brute_force(job)
    if job.top_rules:
        every = brute_force(replace(job, min_count=1, min_confidence=Fraction(1, 100)))[1]
        assert set() < rules_of(result) <= every
        return
    assert itemsets
    listed = result.itemsets.to_dicts()
    assert {tuple(row["items"]) for row in listed} == set(itemsets)
    if job.release == "counts":
        assert {tuple(row["items"]): row["count"] for row in listed} == itemsets
    if job.min_confidence:
        assert rules_of(result) == rules


def rules_of(result):
    return {
        (tuple(rule["antecedent"]), tuple(rule["consequent"]), rule.get("negated", False))
        for rule in result.rules().to_dicts()
    }
