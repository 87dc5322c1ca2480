"""The whole `ppdm mine` command on three files, from start to the written folder, with kernels
compiled; the best of three runs. The PyFIM script reads the pooled file and runs FP-growth or
Eclat, whichever is faster, and writes nothing."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import Row, timed
from benchmarks.quest import Quest

LARGE = {
    "1,000,000 baskets": (Quest(1_000_000, 1000, seed=6), 1000),
    "3,000,000 skewed baskets": (Quest(3_000_000, 20_000, 12, 5000, skew=0.8, seed=7), 3000),
}
_SCRIPT = """
import fim, gc, sys
gc.disable()
baskets = [line.split() for line in open(sys.argv[1], "rb")]
getattr(fim, sys.argv[3])(baskets, supp=-int(sys.argv[2]), report="a")
"""


def run(quick: bool) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:

        def mine(paths: list[Path], min_count: int, repeats: int) -> float:
            options = ("--min-count", min_count, "--out", Path(scratch, "result"))
            return _seconds(repeats, Path(sys.executable).parent / "ppdm", "mine", *paths, *options)

        imports = _seconds(5, sys.executable, "-c", "import numba, polars, grpc")
        cold = mine(inputs.public("groceries"), 50, 5)
        rows = [Row("groceries at 50", cold, imports, "importing numba, polars and grpc", "s", 3)]
        for name, (quest, min_count) in list(LARGE.items())[: 1 if quick else None]:
            paths, whole = inputs.generated(quest), Path(scratch, "pooled.dat")
            whole.write_bytes(b"".join(path.read_bytes() for path in paths))
            script = (sys.executable, "-c", _SCRIPT, whole, min_count)
            peer = min(_seconds(1, *script, algorithm) for algorithm in ("fpgrowth", "eclat"))
            rows.append(Row(name, mine(paths, min_count, 3), peer, "a PyFIM script", "s", 1))
    return rows


def _seconds(repeats: int, *command: object) -> float:
    words = list(map(str, command))
    return timed(lambda: subprocess.run(words, check=True, capture_output=True), repeats)[0]
