"""From noisy estimates to the numbers of a release: consistent, whole, and with 90% intervals."""

from collections.abc import Sequence

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices
from ppdm_mpc.mining.outcome import Layer, layers_of, locate
from ppdm_mpc.privacy.accountant import Estimates, Reals
from ppdm_mpc.privacy.search import Counted, Survey, frequent

_DEVIATIONS = 1.645  # either side of a normal mean, for 90%


def frequent_levels(survey: Survey) -> list[Counted]:
    """The frequent patterns whose subsets are frequent too, with no count above a subset's."""
    levels: list[Counted] = []
    for level in survey.levels:
        level = level[frequent(level.counts, survey.threshold)]
        most = np.full(len(level.items), float(survey.rows))
        if levels:
            tree = _tree([levels[-1].items])
            above = np.append(levels[-1].counts.mean, -1)  # -1 for a subset that is not there
            first = sum(len(layer.tail) for layer in tree[:-1])
            for column in range(level.items.shape[1]):
                found = locate(tree, np.delete(level.items, column, axis=1))
                most = np.minimum(most, above[np.where(found < 0, -1, found - first)])
        counts = Estimates(np.minimum(level.counts.mean, most), level.counts.variance)
        levels.append(Counted(level.items, counts)[most >= survey.threshold - 0.5])
    return [level for level in levels if len(level.items)]


def margins(counts: Estimates) -> Reals:
    """Half of each interval. It is wider where noise alone may have got the count released."""
    doubt = counts.deviation / np.maximum(counts.mean, counts.deviation)
    halves: Reals = _DEVIATIONS * counts.deviation * (1 + doubt)
    return halves


def released(counts: Estimates) -> dict[str, Array]:
    margin = margins(counts)
    ends: dict[str, Reals | int] = {"count": 0, "count_low": -margin, "count_high": margin}
    return {name: np.rint(counts.mean + end).clip(0).astype(np.int64) for name, end in ends.items()}


def layers_from(
    levels: Sequence[Counted], reported: Sequence[Flags], places: Indices, ordered: bool = False
) -> list[Layer]:
    """The tree of the patterns, with each item numbered by its place among the outcome's names."""
    renamed = (places[level.items] for level in levels)
    return layers_of(
        [
            (items if ordered else np.sort(items, axis=1), flags, released(level.counts))
            for items, flags, level in zip(renamed, reported, levels, strict=True)
        ]
    )


def _tree(groups: Sequence[Indices]) -> list[Layer]:
    return layers_of([(items, np.ones(len(items), np.bool_), {}) for items in groups])
