"""The columns that some products need, and the order in which to make them. All of it is public.

A column is named by its set of factors, never by its content. It is a leaf if one site can compute
it alone, or if it is one factor; any other is the product of its two halves.
"""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.counting.dots import tiled_order
from ppdm_mpc.vertical.cache import ColumnCache
from ppdm_mpc.vertical.factors import NONE, Factors


@dataclass(frozen=True)
class Plan:
    sets: Indices  # the factors of each column
    holders: Counts
    halves: Indices  # the two columns that each is made of, in two rows; -1 for none
    cached: Flags
    tags: Array
    # Runs of new columns with the same holders. A stage needs only the stages before it.
    stages: list[list[slice]]
    pairs: Indices  # the two columns of each product, in two rows, in the fastest order
    order: Array  # which product each of the pairs is


def plan_products(factors: Factors, sets: Indices, cache: ColumnCache) -> Plan:
    """Plan the scalar product of each set's halves."""
    numbers, sets, tags = factors.distinct(factors.halves(sets))
    halves, cached = np.zeros((2, 0), np.int32), np.zeros(0, np.bool_)
    while (done := len(cached)) < len(tags):
        wave, cached = sets[:, done:], np.append(cached, cache.holds(tags[done:]))
        several = (np.bitwise_count(factors.holders_of(wave)) > 1) & ((wave != NONE).sum(0) > 1)
        made, links = several & ~cached[done:], np.full((2, len(several)), -1, np.int32)
        if made.any():  # sets are numbered as they first appear, so the earlier keep their numbers
            found, sets, tags = factors.distinct(np.hstack([sets, factors.halves(wave[:, made])]))
            links[:, made] = found[len(cached) :].reshape(2, -1)
        halves = np.hstack([halves, links])
    holders = factors.holders_of(sets)
    heights = _heights(halves, cached)
    by_stage = np.lexsort((holders, heights))
    renumbered = np.append(np.argsort(by_stage), -1).astype(np.int32)
    pairs = renumbered[numbers].reshape(2, -1)
    order = tiled_order(pairs[0], pairs[1])
    return Plan(
        sets[:, by_stage],
        holders[by_stage],
        renumbered[halves.take(by_stage, axis=1)],
        cached[by_stage],
        tags[by_stage],
        _stages(heights[by_stage], holders[by_stage]),
        pairs.take(order, axis=1),
        order,
    )


def _heights(halves: Indices, cached: Flags) -> Counts:
    """-1 for a cached column, 0 for a new leaf, and for a product, more than its halves have."""
    heights, made = -cached.astype(np.int64), halves[0] >= 0
    while True:
        raised = np.maximum(heights[halves[:, made]].max(axis=0), 0) + 1
        if (raised == heights[made]).all():
            return heights
        heights[made] = raised


def _stages(heights: Counts, holders: Counts) -> list[list[slice]]:
    changes = np.flatnonzero(np.diff(heights) | np.diff(holders)) + 1
    runs = [slice(*ends) for ends in pairwise([0, *changes.tolist(), len(heights)])]
    stages = groupby(runs, lambda run: heights[run.start])
    return [list(stage) for height, stage in stages if height >= 0]
