"""From nodes to columns of item names, and from names to items, with no loop over patterns."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Flags
from ppdm_mpc.data.transactions import fold
from ppdm_mpc.mining.outcome import aliases
from ppdm_mpc.mining.patterns import Patterns

Spelling = Callable[[Patterns, Array], pl.Series]


def as_lists(patterns: Patterns, nodes: Array) -> pl.Series:
    """Each node's items, as a list of names."""
    return _spelled(patterns, nodes, patterns.outcome.names, lambda lists: lists)


def as_json(patterns: Patterns, nodes: Array) -> pl.Series:
    """Each node's items, as a JSON array. Its bracket keeps a spreadsheet from seeing a formula."""
    quoted = [json.dumps(name, ensure_ascii=False) for name in patterns.outcome.names]
    return _spelled(patterns, nodes, quoted, lambda lists: "[" + lists.list.join(", ") + "]")


def places(patterns: Patterns, names: Iterable[str]) -> list[int]:
    """The items that these names can mean, in order: as written, or else in any letter case.

    A vertical site's item answers to its `aliases`. A name that the result lacks means none.
    """
    outcome = patterns.outcome
    as_written = {name: [item] for item, name in enumerate(outcome.names)}
    alike = defaultdict(list)
    for item, name in enumerate(outcome.names):
        for key in set(map(fold, aliases(name, outcome.owners[item] if outcome.owners else None))):
            alike[key].append(item)
    return [item for name in names for item in as_written.get(name) or alike[fold(name)]]


def flags(patterns: Patterns, names: Iterable[str]) -> Flags:
    """For each item, whether it has one of these names."""
    return np.isin(np.arange(len(patterns.outcome.names)), places(patterns, names))


def _spelled(
    patterns: Patterns, nodes: Array, names: list[str], finish: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Spell each distinct node once, a layer at a time, and then repeat the spellings."""
    used = np.zeros(len(patterns), np.bool_)
    used[nodes] = True
    words = pl.Series(names, dtype=pl.String)

    def spell(matrix: Array, here: Flags) -> pl.Series:
        if not here.any():
            return pl.Series(dtype=pl.List(pl.String))
        items = matrix if here.all() else matrix.compress(here, axis=0)
        flat = words[items.ravel().view(np.uint32)]  # four times as fast as `gather`
        return flat.reshape(items.shape).arr.to_list()

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:  # the time goes into fresh pages
        layers = list(pool.map(spell, patterns.matrices, np.split(used, patterns.starts)[2:]))
    distinct = finish(pl.concat([pl.Series(dtype=pl.List(pl.String)), *layers], rechunk=False))
    if np.all(nodes[1:] > nodes[:-1]):
        return distinct
    return distinct.rechunk()[(np.cumsum(used, dtype=np.uint32) - 1).take(nodes)]
