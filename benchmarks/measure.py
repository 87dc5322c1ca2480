"""What the benchmarks share: a row of the report, timing, the public data, and the SPU peer."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PPDM_DATA", ROOT.parent / "shared" / "data"))
SPU_SCRIPT = Path(os.environ.get("PPDM_PEERS", DATA.parent / "peers"), "spu_apriori.py")
SPU_PYTHON = ROOT / ".peers" / "spu" / "bin" / "python"


@dataclass(frozen=True)
class Row:
    """One measurement. A topic module's docstring gives its method."""

    case: str
    ours: float
    peer: float | None = None  # what `ours` is compared with, in the same unit
    against: str = ""  # the peer's name
    unit: str = "s"
    at_most: float | None = None  # the target for ours / peer (0.2 is "5x faster"), or for ours
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.ours / self.peer if self.peer else self.ours


def mean_of(case: str, rows: Iterable[Row], at_most: float | None = None) -> Row:
    """The geometric mean of rows that have the same peer."""
    rows = list(rows)
    ours, peer = geometric_mean(r.ours for r in rows), geometric_mean(r.peer or 1 for r in rows)
    return Row(case, ours, peer, rows[0].against, rows[0].unit, at_most)


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least wall time of some runs, and the last result."""
    times, result = [], None
    for _ in range(repeats):
        del result  # freeing the last result is no part of the next run
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def known(dataset: str) -> dict[str, Any]:
    """A public data set's entry in expected.json."""
    return json.loads((DATA / "expected.json").read_text())["datasets"][dataset]


def spu(
    file: Path, min_count: int, partition: str, protocol: str, limit: float = 900
) -> dict[str, float] | None:
    """SecretFlow SPU's `seconds`, `bytes_sent` and `itemsets`, or None past `limit` seconds."""
    command = [SPU_PYTHON, SPU_SCRIPT, file, "--min-count", str(min_count)]
    command += ["--partition", partition, "--protocol", protocol]
    with subprocess.Popen(command, stdout=subprocess.PIPE, process_group=0) as peer:
        try:
            output, _ = peer.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if peer.poll() is None:
                os.killpg(peer.pid, signal.SIGKILL)
    if peer.returncode:
        raise RuntimeError(f"SPU ended with code {peer.returncode}")
    return json.loads(output.splitlines()[-1])
