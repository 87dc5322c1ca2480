"""Two sites with no neutral party, on a local cluster whose first site runs the coordinator.

Items are dealt to the sites by parity, as the peer deals them, and the release is `patterns`.
The peer is SecretFlow SPU with CHEETAH, which has no dealer either. It starts from aligned rows, so
our times are of a job that reuses its slots, and alignment is timed apart. Its time leaves out
compilation. The coordinator relays every message, so our bytes count each of them twice; the peer's
parties talk directly.

The `phe` job is extrapolated from timed samples, on one core. It encrypts each distinct column of
one site once, a ciphertext a bit, and adds, blinds and decrypts for each product.
"""

import gzip
import os
from collections import Counter
from dataclasses import replace
from itertools import combinations, groupby, islice
from time import process_time

import polars as pl
from phe.paillier import PaillierPrivateKey

import ppdm_mpc as ppdm
from benchmarks.measure import DATA, Row, known, spu, timed
from benchmarks.vertical import by_item
from ppdm_mpc.crypto.paillier import KeyHolder
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.protocols import private_id
from ppdm_mpc.protocols.alignment import Ids
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.record import Record

_PEER_LIMIT = 600
_PEER = "SPU CHEETAH"

Baskets = list[list[int]]


def run(quick: bool) -> list[Row]:
    cases = [("chess", 2800)] if quick else [("chess", 2400), ("retail", 300)]
    rows = [row for case in cases for row in against_cheetah(*case)]
    key = KeyHolder.generate(3072)
    rows += [*alignment(2_000 if quick else 20_000), encryption(key)]
    rows += paillier_job("retail", 500 if quick else 2000, 10, key.key)
    if not quick:
        rows += paillier_job("chess", 3196, 2800, key.key)
    return rows


def against_cheetah(dataset: str, min_count: int) -> list[Row]:
    case = f"ot, {dataset} at {min_count}"
    answers = {t["min_count"]: t["frequent"] for t in known(dataset)["thresholds"].values()}
    with cluster_of(dataset) as cluster:
        cluster.mine(protocol="ot", min_count=known(dataset)["transactions"] // 2, max_length=2)
        seconds, result = timed(lambda: cluster.mine(protocol="ot", min_count=min_count), 2)
    peer = spu(DATA / known(dataset)["file"], min_count, "vertical", "CHEETAH", _PEER_LIMIT)
    if {len(result.itemsets), peer["itemsets"] if peer else answers[min_count]} != {
        answers[min_count]
    }:
        raise RuntimeError(f"{case}: the answers differ")
    theirs = peer["seconds"] - peer["compile_seconds"] if peer else _PEER_LIMIT
    time = Row(case, seconds, theirs, _PEER, at_most=0.2)
    sent = Row(f"{case}, sent", result.record.bytes_sent / 1e6, unit="MB")
    if peer is None:
        return [replace(time, note="the peer was stopped, so its time is a lower bound"), sent]
    return [time, replace(sent, peer=peer["bytes_sent"] / 1e6, against=_PEER)]


def alignment(count: int) -> list[Row]:
    def seconds(size: int, offset: int) -> float:
        ids = [*(Ids.of(map(str, range(at, at + size))) for at in (0, offset)), Ids()]
        return timed(lambda: run_in_memory(lambda p: private_id.align(p, ids[p.index]), 2), 1)[0]

    note = "parties in one process"
    return [
        Row(
            f"Private-ID, {count:,} ids a site, 90% shared", seconds(count, count // 10), note=note
        ),
        Row(f"Private-ID, the same {50 * count:,} ids at both", seconds(50 * count, 0), note=note),
    ]


def encryption(holder: KeyHolder) -> Row:
    """In processor time, so that our use of all cores does not count."""
    holder.encrypt([0], Stream(os.urandom(32)))  # loads the kernel
    start = process_time()
    holder.encrypt(range(1000), Stream(os.urandom(32)))
    middle = process_time()
    for number in range(40):
        holder.key.public_key.raw_encrypt(number)
    ours, theirs = (middle - start) / 1000, (process_time() - middle) / 40
    return Row("Paillier, one encryption", 1e3 * ours, 1e3 * theirs, "phe", "CPU ms", 1 / 20)


def paillier_job(dataset: str, rows: int, min_count: int, key: PaillierPrivateKey) -> list[Row]:
    case = f"paillier, {rows:,} rows of {dataset} at {min_count}"
    with cluster_of(dataset, rows) as cluster:
        cluster.mine(protocol="ot", min_count=min_count)
        slow_link = cluster.mine(protocol="ot", min_count=min_count, link_speed=10)
        result = cluster.mine(protocol="paillier", min_count=min_count)
    if not result.itemsets.equals(slow_link.itemsets):
        raise RuntimeError(f"{case}: ot and paillier differ")
    theirs, ours = phe_seconds(baskets_of(dataset, rows), min_count, key), result.record.seconds
    tie = tying_speed(slow_link.record, result.record)
    how = "from measured times and bytes" if tie else "never: ot sends fewer bytes too"
    return [
        Row(case, ours, theirs, "phe", at_most=1 / 200, note="the peer's time is extrapolated"),
        Row(f"{case}, beats ot on a link under", tie, unit="Mbit/s", note=how),
    ]


def tying_speed(ot: Record, paillier: Record) -> float:
    """The speed at which the bytes that Paillier saves take as long as its extra work.

    The host reaches its coordinator for free, so a message crosses the slow link once.
    """
    return max(ot.bytes_sent - paillier.bytes_sent, 0) / 2 * 8e-6 / (paillier.seconds - ot.seconds)


def phe_seconds(baskets: Baskets, min_count: int, key: PaillierPrivateKey) -> float:
    public = key.public_key
    encrypting, sample = timed(lambda: [public.encrypt(1) for _ in range(10)])
    adding, total = timed(lambda: sum(sample[1:] * 20, sample[0]))
    decrypting, _ = timed(lambda: [key.decrypt(total) for _ in range(10)])
    encrypting, adding, decrypting = encrypting / 10, adding / 180, decrypting / 10
    products, counts = split_candidates(baskets, min_count)

    def seconds(holder: int) -> float:
        bits = len({parts[holder] for parts in products}) * len(baskets)
        additions = sum(counts[parts[1 - holder]] for parts in products)
        return (bits + len(products)) * encrypting + additions * adding + len(products) * decrypting

    return min(seconds(0), seconds(1))


def split_candidates(baskets: Baskets, min_count: int) -> tuple[list[tuple], dict[tuple, int]]:
    """Apriori's candidates that span both sites, as their two parts, and the candidates' counts."""
    columns, counts = Counter(), {}
    for row, basket in enumerate(baskets):
        columns.update({(item,): 1 << row for item in basket})
    while columns:
        counts |= {itemset: column.bit_count() for itemset, column in columns.items()}
        kept = {s: columns[s] for s in sorted(columns) if counts[s] >= min_count}
        columns = {
            a + b[-1:]: kept[a] & kept[b]
            for _, siblings in groupby(kept, lambda itemset: itemset[:-1])
            for a, b in combinations(siblings, 2)
            if all(subset in kept for subset in combinations(a + b[-1:], len(a)))
        }
    parts = ([tuple(i for i in s if i % 2 == site) for site in (0, 1)] for s in counts)
    return [tuple(pair) for pair in parts if all(pair)], counts


def baskets_of(dataset: str, rows: int) -> Baskets:
    with gzip.open(DATA / known(dataset)["file"]) as lines:
        return [list(map(int, line.split())) for line in islice(lines, rows)]


def cluster_of(dataset: str, rows: int | None = None) -> "ppdm.LocalCluster":
    frames = [frame.filter(pl.col("id") < rows) if rows else frame for frame in by_item(dataset, 2)]
    return ppdm.LocalCluster(frames, coordinator_at=0, partition="vertical", id="id", item="item")
