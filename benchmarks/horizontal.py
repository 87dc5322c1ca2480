"""Three sites on a started local cluster, from `mine()` to the finished itemsets frame; the best of
five runs. Chess and mushroom are at their hard thresholds, retail and T10I4D100K at their medium
ones. Plaintext peers get the pooled baskets in memory, and PyFIM's time is that of its fastest
algorithm on each input, with Python's garbage collector off, which makes it up to four times
faster. SPU runs ABY3 on loopback without TLS. Bytes are payloads for ppdm, and
socket writes for SPU."""

from pathlib import Path

import ppdm_mpc as ppdm
from benchmarks import inputs, peers
from benchmarks.measure import DATA, Row, known, mean_of, spu, timed

CASES = {"chess": "hard", "mushroom": "hard", "retail": "medium", "T10I4D100K": "medium"}


def secure(paths: list[Path], min_count: int, repeats: int = 5) -> tuple[float, ppdm.Result]:
    """The time of a job on a cluster that has read its files, and the result."""
    with ppdm.LocalCluster(paths) as cluster:
        cluster.mine(min_count=min_count, max_length=3)

        def mine() -> ppdm.Result:
            result = cluster.mine(min_count=min_count)
            result.itemsets  # noqa: B018 (building the frame is on the clock)
            return result

        return timed(mine, repeats)


def run(quick: bool) -> list[Row]:
    rows: dict[tuple[str, str], list[Row]] = {}

    def add(row: Row) -> None:
        rows.setdefault((row.against, row.unit), []).append(row)

    for name, level in CASES.items():
        paths, min_count = inputs.public(name), inputs.threshold(name, level)
        case, baskets = f"{name} at {min_count}", peers.pooled(paths)
        ours, result = secure(paths, min_count)
        assert len(result.itemsets) == known(name)["thresholds"][level]["frequent"]
        seconds, _, algorithm = peers.pyfim(baskets, min_count)
        add(Row(case, ours, seconds, "PyFIM", note=algorithm))
        if not quick:
            add(Row(case, ours, peers.mlxtend(baskets, min_count), "mlxtend"))
            peer = spu(DATA / known(name)["file"], min_count, "horizontal", "ABY3")
            assert peer and peer["itemsets"] == len(result.itemsets)
            add(Row(case, ours, peer["seconds"], "SPU"))
            add(Row(case, result.record.bytes_sent / 1e6, peer["bytes_sent"] / 1e6, "SPU", "MB"))
    targets = {("PyFIM", "s"): 3, ("mlxtend", "s"): 0.2, ("SPU", "s"): 0.2, ("SPU", "MB"): 0.5}
    return [
        row
        for peer, group in rows.items()
        for row in (*group, mean_of("geometric mean", group, targets[peer]))
    ]
