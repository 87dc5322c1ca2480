"""Plaintext miners, timed on pooled baskets that are already in memory."""

import gc
import multiprocessing
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.measure import timed

_PYFIM = ("fpgrowth", "eclat", "sam", "relim", "apriori")


def pooled(paths: list[Path]) -> list[list[int | str]]:
    """The baskets of `.dat` or `.csv` files, with numbers as integers, which PyFIM prefers."""
    rows = (
        line.strip().split("," if path.suffix == ".csv" else None)
        for path in paths
        for line in path.read_text().splitlines()
    )
    return [[int(item) if item.isdigit() else item.strip() for item in row] for row in rows]


def pyfim(baskets: list[list[int | str]], min_count: int) -> tuple[float, int, str]:
    """The time and the result size of PyFIM's fastest algorithm on this input, and a note."""
    import fim

    best = (float("inf"), 0, "")
    for name in _PYFIM:
        work = partial(getattr(fim, name), baskets, supp=-min_count, report="a")
        if run := _apart(work, limit=min(1.3 * best[0] + 0.05, 120)):
            best = min(best, (*run, name))
    seconds, found, name = best
    work = partial(getattr(fim, name), baskets, supp=-min_count, report="a")
    usual, _ = _apart(work, 240, collector=gc.freeze)
    return seconds, found, f"{name}; {usual:.3g} s with the collector on"


def mlxtend(baskets: list[list[int | str]], min_count: int) -> float:
    """The time of `fpgrowth` on a one-hot frame that is made beforehand."""
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    encoder = TransactionEncoder()
    matrix = encoder.fit(baskets).transform(baskets)
    frame = pd.DataFrame(matrix, columns=list(map(str, encoder.columns_)))
    support = (min_count - 0.5) / len(baskets)
    return timed(lambda: fpgrowth(frame, support, use_colnames=True), repeats=1)[0]


def _apart(
    work: Callable[[], list], limit: float, collector: Callable[[], None] = gc.disable
) -> tuple[float, int] | None:
    """Time the work in a fork, which is stopped once it cannot be the fastest."""

    def child(pipe: Connection) -> None:
        collector()  # either way, the peer does not pay for scanning the baskets
        pipe.send(None)
        while True:
            seconds, found = timed(work, repeats=1)
            pipe.send((seconds, len(found)))
            del found

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=child, args=(theirs,))
    process.start()
    ours.recv()
    runs = []
    while len(runs) < 3 and sum(seconds for seconds, _ in runs) < 2 and ours.poll(limit):
        runs.append(ours.recv())
    process.kill()
    process.join()
    return min(runs, default=None)
