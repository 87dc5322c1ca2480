"""Sensitive itemsets are drawn at random, with fixed seeds, from those of two items or more.
Times are of warm calls in one process: all of `ppdm.hide`, with its check and its report, against
reading the file and mining it with no protocol, which is the fastest way that ppdm has to mine.
Losses leave out the sensitive itemsets and their supersets, and are summed over three draws of ten
itemsets, or ten draws of one. "Near" itemsets are at most a quarter above the threshold.
"""

import gzip
import random
from functools import partial
from math import inf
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
# The itemsets in a draw, the draws, and the greatest count as a multiple of the threshold.
DRAWS = {"10 itemsets": (10, 3, inf), "1 itemset": (1, 10, inf), "10 near itemsets": (10, 3, 1.25)}


def mined(file: Path, **thresholds: Any) -> Outcome:
    if "min_count" in thresholds:
        return mine_plain(read(file).transactions(), thresholds["min_count"])
    return mine_plain_utility(read(file).transactions(utilities=True), ppdm.Job.of(**thresholds))


def drawn(outcome: Outcome, number: int, seed: int, most: float = inf) -> list[list[str]]:
    layers = zip(spell_out(outcome.layers)[1:], outcome.layers[1:], strict=True)
    itemsets = [
        row
        for items, layer in layers
        for row in items[layer.reported & (layer.numbers["count"] <= most)].tolist()
    ]
    return [[outcome.names[i] for i in row] for row in random.Random(seed).sample(itemsets, number)]


def losses(
    file: Path, thresholds: dict[str, int], peer: str, kind: str, out: Path
) -> tuple[tuple[int, int], int]:
    """The itemsets that the default and its peer lose, and the default's ghosts."""
    number, draws, reach = DRAWS[kind]
    outcome, ours, theirs, ghosts = mined(file, **thresholds), 0, 0, 0
    for seed in range(draws):
        sensitive = drawn(outcome, number, seed, reach * outcome.min_count)
        effects = ppdm.hide(file, sensitive, out, **thresholds)
        ours, ghosts = ours + effects.lost, ghosts + effects.ghosts
        theirs += ppdm.hide(file, sensitive, out, method=peer, **thresholds).lost
    return (ours, theirs), ghosts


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
            for kind in DRAWS if peer == "dsr" else ["10 itemsets"]:
                lost, ghosts = losses(DATA / name, thresholds, peer, kind, out)
                case = f"{kind} in {name.split('.')[0]} at {max(thresholds.values()):,}"
                rows.append(Row(case, *lost, peer, "itemsets lost", target, f"{ghosts} ghosts"))
    return rows
