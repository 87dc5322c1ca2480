"""A long CSV (order, product, quantity; ten rows to an order) becomes transactions, beside the time
that `polars.read_csv` takes merely to load it. Shuffled, an order's rows lie far apart.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import Row, timed
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read


def run(quick: bool) -> list[Row]:
    size = 1_000_000 if quick else 10_000_000
    random = np.random.default_rng(0)
    sales = pl.DataFrame(
        {
            "order": np.sort(random.integers(0, size // 10, size)) + 1_000_000,
            "product": random.zipf(1.3, size) % 20_000,
            "quantity": random.integers(1, 9, size),
        }
    ).with_columns(product="Product " + pl.col("product").cast(pl.String))
    named = sales.with_columns(order="INV-" + pl.col("order").cast(pl.String))
    cases = {
        "in order": sales,
        "in order, text ids": named,
        "shuffled": sales[random.permutation(size)],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        return [_measure(f"{size:,} long rows, {case}", f, path) for case, f in cases.items()]


def _measure(case: str, sales: pl.DataFrame, path: Path) -> Row:
    sales.write_csv(path)
    dataset = Dataset.of(id="order", item="product")
    ours, found = timed(lambda: read(path, dataset).transactions())
    if len(found.items) != sales.n_unique(["order", "product"]):
        raise RuntimeError(f"{case}: the baskets are wrong")
    peer, _ = timed(lambda: pl.read_csv(path))
    return Row(case, ours, peer, "polars.read_csv", at_most=3)
