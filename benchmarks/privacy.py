"""A noisy job at epsilon 1 against the exact one, both up to length 5, on a started local cluster
of three sites; the best of five runs. `python -m benchmarks.privacy` measures accuracy, for
[noisy releases](privacy.md#accuracy)."""

import os
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from math import comb
from pathlib import Path
from statistics import mean

import numpy as np

import ppdm_mpc as ppdm
from benchmarks import inputs
from benchmarks.measure import ROOT, Row, timed
from benchmarks.page import table
from benchmarks.quest import Quest
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.index import RowIndex
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.data.read import read
from ppdm_mpc.data.table import Table
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.candidates import Frontier, Singles
from ppdm_mpc.mining.outcome import Outcome, spell_out
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.pipeline.simulate import simulate
from ppdm_mpc.privacy.rows import Rows

SITES, LENGTH, RULES = 3, 5, 25
# The least F-score that is expected, with pure epsilon and with a delta of 1e-6.
TUNED = {
    ("retail", "1%"): (0.94, 0.96),
    ("retail", "0.5%"): (0.83, 0.91),
    ("T10I4D100K", "1%"): (0.96, 0.97),
    ("T10I4D100K", "0.75%"): (0.90, 0.93),
    ("mushroom", "50%"): (0.97, 0.97),
    ("mushroom", "40%"): (0.84, 0.83),
    ("chess", "90%"): (0.73, 0.78),
}
GENERATED = {
    "generated, sparse": Quest(200_000, 500, 8, 300, seed=11),
    "generated, skewed": Quest(100_000, 5000, 12, 2000, skew=1.1, seed=12),
    "generated, dense": Quest(30_000, 40, 20, 60, 5, seed=13),
}
UNTUNED = (
    *(("groceries", support) for support in ("5%", "2%", "1%")),
    *zip(GENERATED, ("1%", "2%", "30%"), strict=True),
)
PLOTTED = (("retail", "1%"), ("mushroom", "40%"), ("groceries", "2%"))
METHODS = ("itemsets", "hcr-mine", "hcr-bins", "hcr-plus")
_TEXTBOOK_CANDIDATES = 300_000  # it stops here, which spares it more false finds

Itemset = tuple[int, ...]


@dataclass(frozen=True)
class Sample:
    """A data set, dealt to the sites and pooled. Itemsets are places in the sorted catalogue."""

    name: str

    def paths(self, sites: int = SITES) -> list[Path]:
        if self.name in GENERATED:
            return inputs.generated(GENERATED[self.name], sites)
        return inputs.public(self.name, sites)

    @cached_property
    def tables(self) -> list[Table]:
        return [read(path) for path in self.paths()]

    @cached_property
    def curator(self) -> Table:
        return read(self.paths()[0].with_name("site-*"))

    @cached_property
    def pooled(self) -> Transactions:
        return self.curator.transactions()

    @cached_property
    def catalogue(self) -> tuple[str, ...]:
        return tuple(sorted(self.pooled.names))

    @cached_property
    def index(self) -> RowIndex:
        return RowIndex(self.pooled, self.pooled.places_in(self.catalogue), len(self.catalogue))

    def release(self, tables: list[Table] | None = None, **options: object) -> Outcome:
        job = Job.of(**{"release": "noisy", "epsilon": 1} | options, catalogue=["-"])
        return simulate(tables or self.tables, replace(job, catalogue=self.catalogue))

    def spelled(self, outcome: Outcome) -> list[np.ndarray]:
        places = np.searchsorted(self.catalogue, outcome.names)
        return [places[items] for items in spell_out(outcome.layers)]

    def counts(self, outcome: Outcome) -> np.ndarray:
        """The true count of each of the outcome's itemsets."""
        counts = (self.index.count(Batch.of(items)) for items in self.spelled(outcome))
        return np.concatenate([np.zeros(0), *counts])

    def itemsets(self, outcome: Outcome) -> set[Itemset]:
        return {tuple(row) for items in self.spelled(outcome) for row in items.tolist()}

    def threshold(self, support: str) -> int:
        return Job.of(min_support=support).threshold(len(self.pooled))


sample = cache(Sample)


@cache
def truth(name: str, support: str) -> set[Itemset]:
    data = sample(name)
    return data.itemsets(mine_plain(data.pooled, data.threshold(support), LENGTH))


def f_score(found: set[Itemset], real: set[Itemset]) -> float:
    return 2 * len(found & real) / (len(found) + len(real))


def accuracy(name: str, support: str, runs: int, **options: object) -> tuple[float, float]:
    """The mean F-score, and the share of intervals that cover the truth."""
    data, scores, covered = sample(name), [], [np.zeros(0)]
    for _ in range(runs):
        outcome = data.release(min_support=support, max_length=LENGTH, **options)
        scores.append(f_score(data.itemsets(outcome), truth(name, support)))
        if outcome.layers:
            low, high = (
                np.concatenate([layer.numbers[end] for layer in outcome.layers])
                for end in ("count_low", "count_high")
            )
            counts = data.counts(outcome)
            covered.append((low <= counts) & (counts <= high))
    every = np.concatenate(covered)
    return mean(scores), float(every.mean()) if len(every) else 1.0


def textbook(name: str, support: str, runs: int, epsilon: float = 1) -> float:
    data = sample(name)
    cuts = set(np.quantile(np.diff(data.pooled.offsets), (0.5, 0.85), method="higher").tolist())
    real, threshold = truth(name, support), data.threshold(support)
    return max(
        mean(f_score(_truncated_apriori(data, threshold, cut, epsilon), real) for _ in range(runs))
        for cut in cuts
    )


def _truncated_apriori(data: Sample, threshold: int, cut: int, epsilon: float) -> set[Itemset]:
    pooled, size, rng = data.pooled, len(data.catalogue), np.random.default_rng()
    rows = Rows(pooled.offsets, pooled.items, size, False).capped(cut, Stream(os.urandom(32)))
    short = Transactions(pooled.names, rows.offsets, rows.items)
    index, found = RowIndex(short, pooled.places_in(data.catalogue), size), set()
    frontier: Frontier = Singles(size)
    for length in range(1, min(LENGTH, cut) + 1):
        batch = next(frontier.batches(), None)
        if batch is None or len(batch) > _TEXTBOOK_CANDIDATES:
            break
        scale = min(comb(cut, length), len(batch)) * LENGTH / epsilon
        noisy = index.count(batch) + rng.laplace(0, scale, (SITES, len(batch))).sum(axis=0)
        if not len(passed := batch[noisy >= threshold]):
            break
        found.update(map(tuple, passed.items().tolist()))
        frontier = frontier.grow(passed, np.ones(len(passed), np.bool_))
    return found


def top_rules(name: str, confidence: str, method: str, runs: int) -> list[Row]:
    """The share of the rules asked for that are found and confident, and of intervals that miss."""
    data, confident, missed = sample(name), 0, []
    for _ in range(runs):
        outcome = data.release(top_rules=RULES, min_confidence=confidence, rule_method=method)
        patterns = [row for items in data.spelled(outcome) for row in items.tolist()]
        counts = dict(zip(map(frozenset, patterns), data.counts(outcome).tolist(), strict=True))
        rules = outcome.rules
        for at, (x, y) in enumerate(zip(rules.antecedent, rules.consequent, strict=True)):
            both, left = (int(counts[frozenset(patterns[x] + more)]) for more in (patterns[y], []))
            confident += Fraction(both, max(left, 1)) >= Fraction(confidence)
            low, high = (rules.numbers[f"confidence_{end}"][at] for end in ("low", "high"))
            missed.append(int(not low <= both / max(left, 1) <= high))
    case = f"{RULES} rules of {name} at {confidence}, {method}"
    return [
        Row(case, confident / (runs * RULES), unit="share confident"),
        Row(case, mean(missed or [0]), unit="1 - coverage", at_most=0.15),
    ]


def slowdown(name: str, support: str) -> Row:
    data, job = sample(name), {"min_support": support, "max_length": LENGTH}
    noise = {"release": "noisy", "epsilon": 1, "catalogue": data.catalogue}
    with ppdm.LocalCluster(data.paths()) as cluster:
        ours, _ = timed(lambda: cluster.mine(**job, **noise).itemsets, 5)
        exact, _ = timed(lambda: cluster.mine(**job).itemsets, 5)
    return Row(f"{name} at {support}", ours, exact, "the exact job", at_most=5)


def run(quick: bool) -> list[Row]:
    return [slowdown(*case) for case in list(TUNED)[:: 3 if quick else 1]]


def accuracies(runs: int = 10) -> list[Row]:
    """The figures of docs/privacy.md. Coverage is that of the stated 90% intervals."""
    rows = []
    for (name, support), targets in TUNED.items():
        for delta, least in zip((None, "1e-6"), targets, strict=True):
            score, covered = accuracy(name, support, runs, delta=delta)
            case, note = f"{name} at {support}" + ", with delta" * bool(delta), f"F {score:.3f}"
            rows.append(Row(case, 1 - score, unit="1 - F", at_most=round(1 - least, 2), note=note))
            rows.append(Row(case, 1 - covered, unit="1 - coverage", at_most=0.15))
    for name, support in UNTUNED:
        (score, covered), case = accuracy(name, support, runs), f"{name} at {support}"
        peer = textbook(name, support, runs // 2)
        rows.append(Row(case, 1 - score, 1 - peer, "the textbook method", "1 - F", 0.5))
        rows.append(Row(case, 1 - covered, unit="1 - coverage", at_most=0.15))
    for name, confidence in (
        ("retail", "0.5"),
        ("groceries", "0.3"),
        ("mushroom", "0.9"),
        ("T10I4D100K", "0.5"),
    ):
        for method in METHODS:
            rows += top_rules(name, confidence, method, runs // 2)
    return sorted(rows, key=lambda row: (row.unit, row.against))


def plot(runs: int = 4) -> None:
    import matplotlib.pyplot as plt

    epsilons = (0.1, 0.3, 1, 3, 10)
    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
    for panel, case in zip(panels, PLOTTED, strict=True):
        curves = {
            "a trusted curator": {"tables": [sample(case[0]).curator]},
            "three sites, delta 1e-6": {"delta": "1e-6"},
            "three sites": {},
        }
        for (label, options), style in zip(curves.items(), ("s--", "^-", "o-"), strict=True):
            scores = [accuracy(*case, runs, epsilon=e, **options)[0] for e in epsilons]
            panel.plot(epsilons, scores, style, label=label)
        scores = [textbook(*case, runs, e) for e in epsilons]
        panel.plot(epsilons, scores, "x:", color="grey", label="the textbook method, three sites")
        panel.set(title=" at ".join(case), xscale="log", xlabel="epsilon", ylim=(0, 1.02))
        panel.set_xticks(epsilons, map(str, epsilons))
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("F-score")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(ROOT / "docs" / "privacy-accuracy.svg", metadata={"Date": None})


if __name__ == "__main__":
    print(table(accuracies()))
    plot()
