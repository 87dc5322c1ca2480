"""Sites on a started local cluster that has read and aligned its rows, from `mine()` to the
finished itemsets frame; the best of up to three runs. Item i is at site i mod the number of sites.
SPU starts from aligned rows too, on loopback without TLS, with the faster of SEMI2K and ABY3; its
time leaves out compilation. Bytes are payloads for ppdm, and socket writes for SPU. Alignment is
timed apart, on shuffled ids of which each site shares nine tenths with the other.

A star job includes its alignment. It is compared with a vertical job on the same data, already
joined and aligned, with the same columns at the same sites. A local cluster has no minimum on
distinct keys, so the cost of that is measured with the parties in memory."""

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
from ppdm_mpc.data.read import read
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.simulate import simulate

CASES = {"chess": "medium", "retail": "easy"}
SPLITS = [(2, 0), (2, 100), (3, 0), (5, 0), (5, 100)]  # sites, and ids that only one of them has
STARS = {
    "nycflights13": {
        "flights_2013_01.csv.gz": "tailnum dest carrier origin hour",
        "planes.csv.gz": "tailnum year type manufacturer model engines engine",
        "airports.csv": "faa tz dst",
        "airlines.csv": "carrier name",
    },
    "chinook": {
        "sales.csv": "CustomerId TrackId Quantity",
        "customers.csv": "CustomerId City State Country SupportRepId",
        "tracks.csv.gz": "TrackId Name Album Artist Genre MediaType UnitPrice",
    },
}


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
        for sites, strays in SPLITS:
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


def star_of(dataset: str, support: str) -> tuple[list[pl.DataFrame], dict[str, Any]]:
    """The tables and the job's options. Each table's keys are its first columns."""
    tables = [
        pl.read_csv(DATA / dataset / file, infer_schema=False, null_values="NA").select(c.split())
        for file, c in STARS[dataset].items()
    ]
    keys = [f"{tables[0].columns[i]}={table.columns[0]}" for i, table in enumerate(tables[1:])]
    return tables, {"partition": "star", "key": keys, "min_support": support}


def already_joined(tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    facts, *dimensions = tables
    keys, whole = facts.columns[: len(dimensions)], facts.with_row_index("id")
    for key, table in zip(keys, dimensions, strict=True):
        whole = whole.join(table, left_on=key, right_on=table.columns[0])
    parts = [facts.columns[len(keys) :], *(table.columns[1:] for table in dimensions)]
    return [whole.select("id", *columns) for columns in parts]


def stars(quick: bool) -> Iterator[Row]:
    cases = [("chinook", "1%", 1), ("nycflights13", "1%", 1)]
    cases += [("nycflights13", "15%", copies) for copies in (4, 16, 64) if not quick]
    for dataset, support, copies in cases:
        tables, options = star_of(dataset, support)
        tables[0], repeats = pl.concat([tables[0]] * copies), 2 if copies == 1 else 1
        data = {"layout": "table", "categories": ["year", "hour"] if dataset != "chinook" else []}
        seconds, star = warm(tables, repeats, **data | options)
        vertical = {"partition": "vertical", "id": "id", "min_support": support}
        peer, joined = warm(already_joined(tables), repeats, **data | vertical)
        assert star.itemsets.equals(joined.itemsets)
        note = f"{len(star.itemsets):,} itemsets, {star.record.bytes_sent / 1e6:,.0f} MB"
        case = f"{dataset} at {support}, {len(tables[0]):,} facts"
        yield Row(case, seconds, peer, "vertical", at_most=5, note=note)


def with_key_minimum() -> Iterator[Row]:
    frames, options = star_of("nycflights13", "5%")
    tables = [read(frame, ppdm.Dataset.of(layout="table"), partition="star") for frame in frames]

    def cost(planes: int) -> tuple[float, int]:
        sites = [Holding(table, min_keys=planes if i == 1 else 1) for i, table in enumerate(tables)]
        network = Network()
        seconds, _ = timed(lambda: simulate(sites, ppdm.Job.of(**options), network=network), 1)
        return seconds, network.bytes_sent

    _, (peer, _), (seconds, sent) = cost(1), cost(1), cost(10)
    case = "nycflights13 at 5%, with at least 10 planes behind an itemset"
    yield Row(case, seconds, peer, "no minimum", note=f"{sent / 1e6:,.0f} MB")


def run(quick: bool) -> list[Row]:
    return [*against_spu(quick), *with_alignment(quick), *stars(quick), *with_key_minimum()]
