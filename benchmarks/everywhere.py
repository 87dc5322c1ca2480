"""Timed as in the section above, but the best of three runs, on every basket file at its hard
threshold, and on seeded Quest-style data that the code was not tuned to. An input with over a
hundred candidates for each result stands outside the mean, since each candidate must pass through
the secret threshold."""

from benchmarks import inputs, peers
from benchmarks.horizontal import secure
from benchmarks.measure import Row, mean_of
from benchmarks.quest import GENERATED

PUBLIC = ("chess", "mushroom", "retail", "T10I4D100K", "groceries")


def run(quick: bool) -> list[Row]:
    cases = [(name, inputs.public(name), inputs.threshold(name, "hard")) for name in PUBLIC]
    if not quick:
        cases += [(name, inputs.generated(quest), t) for name, (quest, t) in GENERATED.items()]
    usual, lopsided = [], []
    for name, paths, min_count in cases:
        ours, result = secure(paths, min_count, repeats=3)
        seconds, found, algorithm = peers.pyfim(peers.pooled(paths), min_count)
        assert 0 <= len(result.itemsets) - found <= 1  # PyFIM omits an item that is in every row
        levels = [phase for phase in result.record.phases if phase.name.startswith("level")]
        candidates = sum(level.candidates for level in levels)
        group, target = (lopsided, 8) if candidates > 100 * found else (usual, 4)
        note = f"{algorithm}; {len(result.itemsets):,} itemsets of {candidates:,} candidates"
        group.append(Row(f"{name} at {min_count}", ours, seconds, "PyFIM", "s", target, note))
    return [*usual, mean_of("geometric mean", usual, 2), *lopsided]
