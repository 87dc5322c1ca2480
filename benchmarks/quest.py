"""Seeded baskets in the manner of IBM's Quest generator (Agrawal and Srikant, 1994).

A basket is a union of patterns, drawn by weight, from each of which some items are dropped.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

_CHUNK = 500_000


@dataclass(frozen=True)
class Quest:
    rows: int
    items: int
    length: float = 10  # of a basket, on average
    patterns: int = 2000
    pattern_length: float = 4
    skew: float = 0  # the exponent of Zipf's law for the items of patterns
    strays: float = 0  # items in a basket that come from no pattern, on average
    seed: int = 0

    def write(self, folder: Path, sites: int = 3) -> list[Path]:
        """One `.dat` file for each site."""
        rng = np.random.default_rng(self.seed)
        sizes = 1 + rng.poisson(self.pattern_length - 1, self.patterns)
        popularity = np.arange(1.0, self.items + 1) ** -self.skew
        pool = rng.choice(self.items, sizes.sum(), p=popularity / popularity.sum())
        pool = rng.permutation(self.items)[pool]
        weights, keep = rng.exponential(size=self.patterns), rng.uniform(0.55, 0.95, self.patterns)
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"site-{site + 1}.dat" for site in range(sites)]
        for site, path in enumerate(paths):
            with path.open("wb") as file:
                share = len(range(site, self.rows, sites))
                for start in range(0, share, _CHUNK):
                    rows = min(_CHUNK, share - start)
                    draws = 1 + rng.poisson(
                        max(self.length / 0.75 / self.pattern_length - 1, 0), rows
                    )
                    chosen = rng.choice(self.patterns, draws.sum(), p=weights / weights.sum())
                    row = np.repeat(np.repeat(np.arange(rows), draws), sizes[chosen])
                    within = np.arange(len(row)) - np.repeat(_starts(sizes[chosen]), sizes[chosen])
                    item = pool[np.repeat(_starts(sizes)[chosen], sizes[chosen]) + within]
                    kept = (rng.random(len(row)) < np.repeat(keep[chosen], sizes[chosen])) | (
                        within == 0
                    )
                    stray = np.repeat(np.arange(rows), rng.poisson(self.strays, rows))
                    row = np.append(row[kept], stray)
                    item = np.append(item[kept], rng.integers(self.items, size=len(stray)))
                    _lines(row, item).write_csv(file, include_header=False)
        return paths


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes


def _lines(row: np.ndarray, item: np.ndarray) -> pl.DataFrame:
    entries = pl.Series(row << 32 | item).sort().unique(maintain_order=True).to_numpy()
    frame = pl.DataFrame({"row": entries >> 32, "item": entries & 0xFFFFFFFF})
    baskets = frame.group_by("row", maintain_order=True).agg(pl.col("item").cast(pl.String))
    return baskets.select(pl.col("item").list.join(" "))


# Each with a threshold in rows.
GENERATED = {
    "sparse": (Quest(500_000, 2000, seed=1), 250),
    "dense": (Quest(50_000, 60, 45, 200, 6, seed=2), 4000),
    "long rows": (Quest(50_000, 3000, 100, 3000, 5, seed=3), 250),
    "a million items": (Quest(500_000, 1_000_000, 8, 1000, strays=8, seed=4), 500),
    "heavy skew": (Quest(500_000, 50_000, 14, 10_000, skew=1.1, seed=5), 400),
}
