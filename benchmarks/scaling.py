"""CPU time is that of all parties for rows and candidates, and of the average site where sites
vary, each with the same rows. Rows: Quest data at a support of 0.2%. Candidates: the pairs of
uniform data with more items. The delayed link is a TCP proxy that holds every byte for 25 ms each
way; its model is the rounds times the round trip, plus the time on loopback."""

from collections.abc import Iterable
from pathlib import Path

import psutil

import ppdm_mpc as ppdm
from benchmarks import inputs
from benchmarks.delay import delayed_cluster
from benchmarks.horizontal import secure
from benchmarks.measure import Row, timed
from benchmarks.quest import Quest

ROUND_TRIP = 0.05


def run(quick: bool) -> list[Row]:
    return [*_rows(), *_candidates(), *([] if quick else _sites()), *_slow_link()]


def _rows() -> Iterable[Row]:
    few, many = (
        sum(_cost(inputs.generated(Quest(rows, 1000, seed=8)), min_support="0.2%")[0].values())
        for rows in (200_000, 2_000_000)
    )
    yield Row("2,000,000 rows", many, few, "a tenth of the rows", "CPU s", 12)


def _candidates() -> Iterable[Row]:
    (few, small), (many, large) = (
        _cost(inputs.generated(Quest(30_000, items, 1, 1, 1, strays=20, seed=9)), min_count=20)
        for items in (3162, 10_000)
    )
    against = f"{_tested(small):,} candidates"
    yield Row(
        f"{_tested(large):,} candidates",
        sum(many.values()),
        sum(few.values()),
        against,
        "CPU s",
        12,
    )


def _sites() -> Iterable[Row]:
    seconds, traffic = {}, {}
    for sites in (5, 50):
        paths = inputs.generated(Quest(10_000 * sites, 1000, seed=8), sites)
        cpu, result = _cost(paths, min_support="0.2%", repeats=1)
        seconds[sites] = (sum(cpu.values()) - cpu["coordinator"]) / sites
        levels = [phase for phase in result.record.phases if phase.name.startswith("level")]
        traffic[sites] = sum(level.bytes_sent for level in levels) / _tested(result) / sites
    yield Row("a site among 50", seconds[50], seconds[5], "among 5", "CPU s", 10)
    yield Row("its traffic for a candidate", traffic[50], traffic[5], "among 5", "bytes", 1.5)


def _slow_link() -> Iterable[Row]:
    paths, min_count = inputs.public("mushroom"), inputs.threshold("mushroom", "hard")
    loopback, _ = secure(paths, min_count)
    with delayed_cluster(paths, ROUND_TRIP) as cluster:
        first = cluster.mine(min_count=min_count, max_length=1).record.rounds
        seconds, result = timed(lambda: cluster.mine(min_count=min_count), repeats=1)
    rounds, levels = result.record.rounds, result.itemsets["items"].list.len().max()
    model = rounds * ROUND_TRIP + loopback
    yield Row(
        "mushroom at 813, 50 ms away", seconds, model, "the model", "s", 1.3, f"{rounds} rounds"
    )
    yield Row("a level after the first", (rounds - first) / (levels - 1), unit="rounds", at_most=10)


def _cost(paths: list[Path], repeats: int = 2, **options) -> tuple[dict[str, float], ppdm.Result]:
    """Each party's CPU time for a job, on a cluster that has run it before."""
    with ppdm.LocalCluster(paths) as cluster:

        def spent() -> dict[str, float]:
            members = cluster.process_ids.items()
            return {name: sum(psutil.Process(pid).cpu_times()[:2]) for name, pid in members}

        result, before = cluster.mine(**options), spent()
        for _ in range(repeats):
            cluster.mine(**options)
        return {name: (now - before[name]) / repeats for name, now in spent().items()}, result


def _tested(result: ppdm.Result) -> int:
    return sum(phase.candidates for phase in result.record.phases if phase.name.startswith("level"))
