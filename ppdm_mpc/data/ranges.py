"""Ranges of a numeric column. Edges lie on a public grid, so none repeats a value in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal

import numpy as np

from ppdm_mpc.arrays import Array, Counts


@cache
def grid() -> Array:
    """Numbers of two significant digits; all tenths up to 100; all whole numbers up to 2,500."""
    coarse = [float(f"{digits}e{power}") for power in range(-7, 15) for digits in range(10, 100)]
    positive = np.unique(np.concatenate([coarse, np.arange(1, 1000) / 10, np.arange(1, 2500)]))
    return np.concatenate([-positive[::-1], [0.0], positive, [np.inf]])


@dataclass(frozen=True, repr=False)
class Tally:
    """Stands in for sorted values that are too many to hold, where only grid points are sought."""

    up_to: Counts  # for each point, the values that are not above it

    @classmethod
    def of(cls, values: Array) -> "Tally":
        return cls(values.searchsorted(grid(), "right"))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.up_to + other.up_to)

    def __len__(self) -> int:
        return int(self.up_to[-1])

    def searchsorted(self, points: Array, _side: Literal["right"]) -> Counts:
        return self.up_to[grid().searchsorted(points)]


def surplus(values: Array | Tally, points: Array, bins: int) -> Counts:
    """How far the sorted values up to each point of row k exceed the share (k + 1) / bins.

    It is in whole numbers and adds up over sites. A quantile is the first point where it is >= 0.
    """
    shares = np.arange(1, bins)[:, None] * len(values)
    return bins * values.searchsorted(points, "right").astype(np.int64) - shares


def quantiles(values: Array | Tally, bins: int) -> tuple[float, ...]:
    """The edges for one site's sorted values alone."""
    return edges_at((surplus(values, grid()[None, :], bins) < 0).sum(axis=1))


def edges_at(points: Counts) -> tuple[float, ...]:
    return tuple(float(edge) for edge in grid()[np.unique(points)] if np.isfinite(edge))


def range_names(edges: Sequence[float]) -> list[str]:
    """A range holds its upper edge, so that a column of mostly zeros has a range for them."""
    texts = ["-inf", *(np.format_float_positional(edge, trim="-") for edge in edges), "inf"]
    return [f"({low},{high}{')' if high == 'inf' else ']'}" for low, high in pairwise(texts)]
