"""Groceries at three sites. Against Kantarcioglu and Clifton, both protocols run in the laboratory,
with a core for each party and no delay; theirs is on ristretto255, and is given its channels and
the list of items free. The model is held against a started local cluster behind a TCP proxy that
delays every byte; it is the best of three runs of each. Many sites: made-up rows, 50 a site, on
lines of 1 Mbit/s with a round trip of 200 ms."""

import time
from collections.abc import Iterable

from benchmarks import inputs
from benchmarks.delay import delayed_cluster
from benchmarks.measure import Row, known, timed
from ppdm_mpc import lab
from ppdm_mpc.lab.registry import find
from ppdm_mpc.lab.trial import timed_trial

_PEER = "kantarcioglu-clifton"


def run(quick: bool) -> list[Row]:
    return [*_against_textbook(quick), *_model(quick), *_many_sites(quick)]


def _against_textbook(quick: bool) -> Iterable[Row]:
    expected = known("groceries")["thresholds"]["easy"]
    case = lab.Case.of(inputs.public("groceries"), min_count=expected["min_count"])
    ours = min((_totals(case, "masking") for _ in range(3)), key=lambda row: row["seconds"])
    title = f"groceries at {expected['min_count']}"
    theirs = _totals(case, _PEER)
    assert ours["itemsets"] == theirs["itemsets"] == expected["frequent"]
    yield Row(title, ours["seconds"], theirs["seconds"], "Kantarcioglu-Clifton", "s", 1 / 20)
    yield Row(title, ours["cpu_seconds"], theirs["cpu_seconds"], "Kantarcioglu-Clifton", "CPU s")
    if not quick:
        yield Row(title, ours["seconds"], _totals(case, "tassa")["seconds"], "Tassa")


def _model(quick: bool) -> Iterable[Row]:
    cases = [("groceries", "medium", 50), ("mushroom", "hard", 20)]
    for name, level, round_trip_ms in cases[: 1 if quick else None]:
        paths, min_count = inputs.public(name), inputs.threshold(name, level)
        case, line = lab.Case.of(paths, min_count=min_count), lab.Line(round_trip_ms)
        model = min(timed_trial(case, find("masking"), line=line).network.seconds for _ in range(3))
        with delayed_cluster(paths, round_trip_ms / 1000) as cluster:
            real, _ = timed(lambda c=cluster, n=min_count: c.mine(min_count=n))
        title = f"the model's error on {name} at {min_count}, {round_trip_ms} ms away"
        note = f"{model:.2f} s predicted, {real:.2f} s over gRPC"
        yield Row(title, 100 * abs(model - real) / real, unit="%", at_most=25, note=note)


def _many_sites(quick: bool) -> Iterable[Row]:
    rows = lab.made_up(10_000, 30)
    for protocol, sites in [("ring", 200), *([] if quick else [("masking", 50)])]:
        case = lab.Case.of([rows[50 * s : 50 * s + 50] for s in range(sites)], min_support="5%")
        case.holdings()
        start = time.process_time()
        trial = lab.run_trial(case, protocol, line=lab.Line(200, 1))
        spent, note = time.process_time() - start, f"{trial.network.seconds:.0f} s on the clock"
        yield Row(f"simulating {protocol} among {sites} sites", spent, unit="CPU s", note=note)


def _totals(case: lab.Case, protocol: str) -> dict:
    return timed_trial(case, find(protocol)).totals()
