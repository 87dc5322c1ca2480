"""Secure sequence mining against the `prefixspan` package on the pooled rows.

Three sites on a running local cluster. Both sides start with their rows in memory, and end with
every pattern and its count. Install the peer in `.peers/patterns`.
"""

import json
import subprocess

import numpy as np
import polars as pl

from benchmarks.measure import DATA, Row, timed
from benchmarks.utility import PEERS
from ppdm_mpc import LocalCluster

_PREFIXSPAN = """
import json, sys, time
from prefixspan import PrefixSpan
rows, least = json.load(sys.stdin)
numbers = {}
rows = [[numbers.setdefault(item, len(numbers)) for item in row] for row in rows]
start = time.perf_counter()
found = PrefixSpan(rows).frequent(least)
print(json.dumps([time.perf_counter() - start, len(found), sum(count for count, _ in found)]))
"""


def run(quick: bool) -> list[Row]:
    purchases = _purchases()
    cases = [("online retail customers", purchases, 5)]
    if not quick:
        cases.append(("online retail customers", purchases, 10))
        cases.append(("generated, 50,000 rows of 1,000 items", _generated(50_000, 1000, 12), 100))
        cases.append(("generated, 2,000 rows of 20 items", _generated(2000, 20, 20), 100))
    return [_compare(*case) for case in cases]


def _compare(name: str, rows: list[list[str]], least: int) -> Row:
    with LocalCluster([rows[site::3] for site in range(3)], exact_case=True) as cluster:
        seconds, found = timed(lambda: cluster.mine(sequences=True, min_count=least).itemsets)
    command = [str(PEERS / "bin" / "python"), "-c", _PREFIXSPAN]
    peer, *totals = json.loads(
        subprocess.check_output(command, input=json.dumps([rows, least]), text=True)
    )
    if totals != [len(found), found["count"].sum()]:
        raise RuntimeError(f"prefixspan finds other patterns or counts in {name}")
    note = f"{len(found):,} patterns"
    return Row(f"{name}, count {least}", seconds, peer, "prefixspan", at_most=0.2, note=note)


def _purchases() -> list[list[str]]:
    lines = pl.read_csv(DATA / "online_retail_2010_12.csv.gz", infer_schema=False)
    lines = lines.drop_nulls("CustomerID").sort("InvoiceDate", maintain_order=True)
    return lines.group_by("CustomerID", maintain_order=True).agg("StockCode")["StockCode"].to_list()


def _generated(rows: int, items: int, length: int) -> list[list[str]]:
    """Skewed noise, with one of 100 motifs of six items spread through each row."""
    rng = np.random.default_rng(0)
    motifs, generated = rng.integers(0, items, (100, 6)), []
    for size in rng.poisson(length - 6, rows):
        noise = (items * rng.random(size) ** 2).astype(int)
        places = np.sort(rng.integers(0, size + 1, 6))
        generated.append([f"p{n}" for n in np.insert(noise, places, rng.choice(motifs))])
    return generated
