"""Rules and condensed itemsets, from a finished job.

Rules: `Result.rules` with all twelve of mlxtend's measures, against `association_rules` on the same
itemsets, each from its own form of them to a finished frame. Closed and maximal: from the outcome
to the finished frame, against the three-site job that found the itemsets, on a started cluster.
Every run starts from a new `Result`, so nothing is cached.
"""

import gzip
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from mlxtend.frequent_patterns import association_rules

import ppdm_mpc as ppdm
from benchmarks.measure import DATA, Row, known, mean_of, timed
from ppdm_mpc.results.export import MLXTEND_MEASURES

# A data set, the threshold at which its rules are compared, and their confidence.
CASES = (
    ("chess", "easy", 0.9),
    ("retail", "medium", 0.5),
    ("mushroom", "easy", 0.5),
    ("T10I4D100K", "medium", 0.9),
)


def run(quick: bool) -> list[Row]:
    rules, others = [], []
    for name, level, confidence in CASES[: 2 if quick else None]:
        counts = {level: t["min_count"] for level, t in known(name)["thresholds"].items()}
        with TemporaryDirectory() as folder, ppdm.LocalCluster(_parts(name, folder)) as cluster:
            rules.append(_rules(name, cluster.mine(min_count=counts[level]), confidence))
            others += _condensed(name, cluster, counts["medium" if quick else "hard"])
            if name == "chess" and not quick:
                result = cluster.mine(min_count=counts["medium"], min_confidence=0.9)
                seconds, _ = timed(partial(_afresh, result, "save", Path(folder, "result")))
                others.append(
                    Row(f"save {result.rules().height:,} rules, with the report", seconds)
                )
    return [*rules, mean_of("rules, geometric mean", rules, at_most=1 / 20), *others]


def _parts(name: str, folder: str) -> list[Path]:
    lines = gzip.decompress((DATA / known(name)["file"]).read_bytes()).splitlines(keepends=True)
    parts = [Path(folder, f"{site}.dat") for site in range(3)]
    for site, part in enumerate(parts):
        part.write_bytes(b"".join(lines[site::3]))
    return parts


def _afresh(result: ppdm.Result, method: str, *arguments: object, **options: object) -> object:
    return getattr(ppdm.Result(result.outcome, result.record), method)(*arguments, **options)


def _rules(name: str, result: ppdm.Result, confidence: float) -> Row:
    itemsets = result.to_mlxtend()
    ours, found = timed(partial(_afresh, result, "rules", confidence, measures=MLXTEND_MEASURES), 5)
    # mlxtend compares floats, and would lose rules that lie exactly on the threshold.
    peer, theirs = timed(partial(association_rules, itemsets, min_threshold=confidence - 1e-9), 2)
    if len(theirs) != len(found):
        raise RuntimeError(f"{name}: {len(found)} rules, but mlxtend found {len(theirs)}")
    return Row(f"{len(found):,} rules of {name}", ours, peer, "mlxtend")


def _condensed(name: str, cluster: ppdm.LocalCluster, min_count: int) -> list[Row]:
    def mine() -> tuple[ppdm.Result, int]:
        result = cluster.mine(min_count=min_count)
        return result, result.itemsets.height

    mining, (result, total) = timed(mine, 2)
    rows = []
    for target in ("closed", "maximal"):
        ours, found = timed(partial(_afresh, result, target))
        case = f"{len(found):,} {target} of {total:,} itemsets of {name}"
        rows.append(Row(case, ours, mining, "mining them", at_most=1))
    return rows
