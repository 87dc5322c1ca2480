"""The rule-hiding survey's experiment on the Wisconsin data: python -m benchmarks.wisconsin

The survey gives neither its membership functions nor its sensitive rules. Here the sensitive rules
are five, drawn with a fixed seed from those of the first 100 rows that have one item on each side.
The support is 50 rows of 699, and the same share of fewer rows.
"""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import ppdm_mpc as ppdm
from benchmarks.measure import DATA
from ppdm_mpc.hiding.effects import Effects
from ppdm_mpc.hiding.fuzzy_run import fuzzy_rules

FILE = DATA / "breast_cancer_wisconsin.csv"
OPTIONS = {"min_support": "50/699", "ignore_columns": ["id", "class"]}
PUBLISHED = {100: (88, 116), 200: (172, 216), 300: (268, 351), 400: (387, 456), 500: (440, 527)}
PUBLISHED[600] = (258, 579)


def first_rows(folder: Path, rows: int) -> Path:
    (file := folder / "rows.csv").write_text("".join(FILE.read_text().splitlines(True)[: rows + 1]))
    return file


def both(file: Path, sensitive: object, confidence: str) -> list[Effects]:
    out, options = file.with_name("out"), OPTIONS | {"min_confidence": confidence}
    return [ppdm.hide(file, sensitive, out, method=f"fuzzy-{m}", **options) for m in ("isl", "dsr")]


def row(first: object, runs: list[Effects], *more: object) -> str:
    rules = [effects.differences["rules"] for effects in runs]
    pairs = [
        [effects.entries_changed for effects in runs],
        [found.lost + found.implied for found in rules],
        [found.ghosts for found in rules],
    ]
    cells = [first, *more, *(f"{isl:,} / {dsr:,}" for isl, dsr in pairs), f"{rules[0].before:,}"]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    columns = "entries changed | rules lost | ghost rules | rules before |"
    with TemporaryDirectory() as name:
        folder = Path(name)
        rules = fuzzy_rules(first_rows(folder, 100), min_confidence="70%", max_length=2, **OPTIONS)
        sensitive = rules[sorted(random.Random(0).sample(range(len(rules)), 5))]
        print(f"Each pair is ISL / DSR.\n\n| rows | published entries | {columns}")
        print("|---" * 6 + "|")
        for rows, (isl, dsr) in PUBLISHED.items():
            print(row(rows, both(first_rows(folder, rows), sensitive, "70%"), f"{isl} / {dsr}"))
        print(f"\n| confidence, all 699 rows | {columns}\n" + "|---" * 5 + "|")
        for confidence in (f"{percent}%" for percent in range(50, 101, 10)):
            print(row(confidence, both(first_rows(folder, 699), sensitive, confidence)))


if __name__ == "__main__":
    main()
