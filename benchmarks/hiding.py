"""Sensitive itemsets are drawn at random, with fixed seeds, from those of two items or more.
Times are of warm calls in one process: all of `ppdm.hide`, with its check and its report, against
reading the file and mining it with no protocol, which is the fastest way that ppdm has to mine.
Losses leave out the sensitive itemsets and their supersets, and are summed over three draws.
"""

import gzip
import random
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ppdm_mpc as ppdm
from benchmarks.measure import DATA, Row, known, timed
from ppdm_mpc.data.read import read
from ppdm_mpc.mining.outcome import Outcome, spell_out
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.utility.plain import mine_plain_utility

LOSSES = (
    ("groceries.csv.gz", {"min_count": 50}, "dsr", 0.1),
    ("groceries.csv.gz", {"min_count": 10}, "dsr", 0.1),
    ("mushroom.dat.gz", {"min_count": 2800}, "dsr", 0.1),
    ("mushroom.dat.gz", {"min_count": 1800}, "dsr", 0.1),
    ("foodmart_utility.txt", {"min_utility": 2500}, "hhuif", 0.5),
    ("chess_utility.txt.gz", {"min_utility": 550_000}, "hhuif", 0.5),
)


def mined(file: Path, **thresholds: Any) -> Outcome:
    if "min_count" in thresholds:
        return mine_plain(read(file).transactions(), thresholds["min_count"])
    return mine_plain_utility(read(file).transactions(utilities=True), ppdm.Job.of(**thresholds))


def drawn(outcome: Outcome, number: int, seed: int) -> list[list[str]]:
    layers = zip(spell_out(outcome.layers)[1:], outcome.layers[1:], strict=True)
    itemsets = [row for items, layer in layers for row in items[layer.reported].tolist()]
    return [[outcome.names[i] for i in row] for row in random.Random(seed).sample(itemsets, number)]


def run(quick: bool) -> list[Row]:
    rows = []
    with TemporaryDirectory() as folder:
        retail, out = Path(folder, "retail.dat"), Path(folder, "out")
        retail.write_bytes(gzip.decompress((DATA / "retail.dat.gz").read_bytes()))
        for level in list(known("retail")["thresholds"].values())[: 2 if quick else 3]:
            least = level["min_count"]
            mining, outcome = timed(partial(mined, retail, min_count=least))
            hiding = partial(ppdm.hide, retail, drawn(outcome, 50, 0), out, min_count=least)
            case = f"50 itemsets in retail at {least}"
            rows.append(Row(case, timed(hiding)[0], mining, "mining it", at_most=10))
        for name, thresholds, peer, target in LOSSES[:: 2 if quick else 1]:
            outcome, lost, ghosts = mined(DATA / name, **thresholds), {"border": 0, peer: 0}, 0
            for seed in range(3):
                for method in lost:
                    sensitive = drawn(outcome, 10, seed)
                    effects = ppdm.hide(DATA / name, sensitive, out, method=method, **thresholds)
                    lost[method] += effects.lost
                    ghosts += effects.ghosts * (method == "border")
            case = f"10 itemsets in {name.split('.')[0]} at {max(thresholds.values()):,}"
            note = f"{ghosts} ghosts"
            rows.append(Row(case, lost["border"], lost[peer], peer, "itemsets lost", target, note))
    return rows
