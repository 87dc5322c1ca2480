"""Peak resident memory of each process of a local cluster, as Linux records it, mapped file pages
included. One site has a text file of 50 million baskets of about 11 items (2 million Quest baskets,
written 25 times), and two have 10,000 baskets each. The first job reads the file and mines it. In
the second, all 10,000 items are frequent, so a level has 50 million candidates in the same rows.
"""

import re
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

import ppdm_mpc as ppdm
from benchmarks import inputs
from benchmarks.measure import Row, timed
from benchmarks.quest import Quest
from ppdm_mpc.data.text import blocks

QUEST = Quest(2_000_000, 10_000, strays=1, seed=8)
_LIMIT = 2048  # MiB


def run(quick: bool) -> list[Row]:
    quest, copies = (replace(QUEST, rows=300_000, items=2000), 10) if quick else (QUEST, 25)
    with tempfile.TemporaryDirectory() as folder:
        text, large = inputs.generated(quest, sites=1)[0].read_bytes(), Path(folder, "large.dat")
        with large.open("wb") as file:
            file.writelines([text] * copies)
        return _measured(replace(quest, rows=quest.rows * copies), large)


def _measured(quest: Quest, large: Path) -> list[Row]:
    paths = [large, *inputs.generated(replace(quest, rows=20_000), sites=2)]
    baskets, pairs = f"{quest.rows:,} baskets", quest.items * (quest.items - 1) // 2
    with ppdm.LocalCluster(paths) as cluster:
        peak = partial(_peak, cluster.process_ids)
        seconds, result = timed(partial(cluster.mine, min_support=0.0025), 1)
        note = f"{large.stat().st_size >> 20:,} MiB read and mined in {seconds:.0f} s"
        rows = [peak(f"{baskets}, their site", "site-1", note)]
        _check(result.itemsets, paths)

        strays = quest.rows // quest.items  # each item is in about so many baskets by chance alone
        seconds, result = timed(partial(cluster.mine, min_count=strays * 3 // 5, max_length=2), 1)
        if (result.itemsets["items"].list.len() == 1).sum() != quest.items:
            raise RuntimeError("not every item is frequent, so there were fewer candidates")
        _check(result.itemsets, paths)
        level = f"{pairs:,} candidates"
        return [
            *rows,
            peak(f"{level}, the site with {baskets}", "site-1", f"in {seconds:.0f} s"),
            peak(f"{level}, a small site", "site-2"),
            peak(f"{level}, the coordinator", "coordinator"),
        ]


def _peak(processes: dict[str, int], case: str, member: str, note: str = "") -> Row:
    status = Path("/proc", str(processes[member]), "status").read_text()
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", status)
    return Row(case, int(kibibytes) / 1024, unit="MiB", at_most=_LIMIT, note=note)


def _check(itemsets: pl.DataFrame, paths: list[Path]) -> None:
    """Count one of the longest itemsets again, by searching the text."""
    longest = itemsets.row(itemsets["items"].list.len().arg_max(), named=True)
    count = 0
    for block in (block for path in paths for block in blocks(path)):
        lines = " " + block.rows(" ") + " "
        for item in longest["items"]:
            lines = lines.filter(lines.str.contains(f" {item} ", literal=True))
        count += len(lines)
    if count != longest["count"]:
        raise RuntimeError(f"{longest} is in {count} baskets")
