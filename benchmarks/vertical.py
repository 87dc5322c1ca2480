"""Sites on a started local cluster that has read and aligned its rows, from `mine()` to the
finished itemsets frame; the best of three runs. Item i is at site i mod the number of sites. SPU
starts from aligned rows too, on loopback without TLS, with the faster of SEMI2K and ABY3; its time
leaves out compilation. Bytes are payloads for ppdm, and socket writes for SPU. Alignment is timed
apart, on shuffled ids of which each site shares nine tenths with the other."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import ppdm_mpc as ppdm
from benchmarks import inputs
from benchmarks.measure import DATA, Row, known, spu, timed

CASES = {"chess": "medium", "retail": "easy"}


def warm(sources: list[Any], repeats: int = 3, **options: Any) -> tuple[float, ppdm.Result]:
    with ppdm.LocalCluster(sources, **options) as cluster:
        cluster.mine(max_length=2)

        def mine() -> ppdm.Result:
            result = cluster.mine()
            result.itemsets  # noqa: B018 (building the frame is on the clock)
            return result

        return timed(mine, repeats)


def by_item(dataset: str, sites: int, strays: int = 0) -> list[pl.DataFrame]:
    """Long tables that all hold every basket's id. Each has `strays` ids of its own too."""
    lines = gzip.decompress((DATA / known(dataset)["file"]).read_bytes()).splitlines()
    baskets = pl.DataFrame({"item": [list(map(int, line.split())) for line in lines]})
    entries, tables = baskets.with_row_index("id").explode("item"), []
    for site in range(sites):
        ids = np.append(np.arange(len(lines)), len(lines) + site * strays + np.arange(strays))
        own = entries.filter(pl.col("item") % sites == site)
        tables.append(pl.DataFrame({"id": ids.astype(np.uint32)}).join(own, "id", how="left"))
    return tables


def people(ids: int, site: int, folder: str) -> Path:
    """An attribute table with four skewed columns."""
    rng, path = np.random.default_rng(site), Path(folder, f"{ids}-{site}.parquet")
    values = pl.Series(["low", "middle", "high"])
    columns = {
        f"{site}{name}": values[rng.choice(3, ids, p=[0.7, 0.2, 0.1])]
        for name in ("p", "q", "r", "s")
    }
    frame = pl.DataFrame({"id": rng.permutation(ids) + site * ids // 10} | columns)
    frame.with_columns(id="P" + pl.col("id").cast(str)).write_parquet(path)
    return path


def against_spu(quick: bool) -> Iterator[Row]:
    for name, level in CASES.items():
        min_count, file = inputs.threshold(name, level), DATA / known(name)["file"]
        case, wanted = f"{name} at {min_count}", known(name)["thresholds"][level]["frequent"]
        options = {"partition": "vertical", "id": "id", "item": "item", "min_count": min_count}
        for sites, strays in [(2, 0), (2, 100), (3, 0), (5, 0), (5, 100)]:
            seconds, result = warm(by_item(name, sites, strays), **options)
            assert len(result.itemsets) == wanted
            sent, label = result.record.bytes_sent / 1e6, f"{case}, {sites} sites"
            if quick or (sites, strays) != (2, 0):
                yield Row(
                    label + ", ids that differ" * bool(strays), seconds, note=f"{sent:.0f} MB"
                )
                continue
            peers = {kind: spu(file, min_count, "vertical", kind) for kind in ("SEMI2K", "ABY3")}
            times = {kind: p["seconds"] - p["compile_seconds"] for kind, p in peers.items() if p}
            best = min(times, key=times.get)
            assert peers[best]["itemsets"] == wanted
            yield Row(label, seconds, times[best], "SPU", at_most=0.2, note=best)
            yield Row(label, sent, peers[best]["bytes_sent"] / 1e6, "SPU", "MB", 0.5, best)


def with_alignment(quick: bool) -> Iterator[Row]:
    for ids in [10_000, 100_000, 1_000_000, 5_000_000][: 2 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [people(ids, site, folder) for site in range(2)]
            with ppdm.LocalCluster(paths, partition="vertical", id="id") as cluster:
                seconds, result = timed(lambda: cluster.mine(min_support="10%"), 1)
        rows = next(phase for phase in result.record.phases if phase.name == "rows")
        assert rows.found == ids - ids // 10
        yield Row(
            f"aligning {ids:,} ids a site", rows.seconds, note=f"{rows.bytes_sent / 1e6:.1f} MB"
        )
        if ids > 1_000_000:
            note = f"{len(result.itemsets)} itemsets, {result.record.bytes_sent / 1e6:,.0f} MB"
            yield Row(f"a first job on {ids:,} ids, with reading", seconds, note=note)


def run(quick: bool) -> list[Row]:
    return [*against_spu(quick), *with_alignment(quick)]
