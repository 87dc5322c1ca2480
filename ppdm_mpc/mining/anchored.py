"""The search when an itemset's subsets need not be results: MSApriori (Liu, Hsu and Ma, 1999).

Items are ranked so that an itemset's first item, its anchor, settles what it needs: the lowest
threshold comes first, or else a required item. Subsets that keep the anchor must have passed, as
in Apriori. The subset without it is exempt, unless the second item asks for the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ppdm_mpc.arrays import Counts, Flags, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.mining.candidates import EXEMPT, Apriori, Frontier, Singles
from ppdm_mpc.mining.constraints import Constraints


@dataclass(frozen=True)
class Ranking:
    """Candidates are written in ranks; `items[rank]` is the item."""

    constraints: Constraints
    start: Singles
    items: Indices
    demands: Counts  # by rank; equal for items that ask the same of an itemset
    anchors: Flags  # by rank; which items may come first

    @classmethod
    def of(cls, constraints: Constraints, ordered: bool = False) -> "Ranking":
        several = len(np.unique(constraints.thresholds)) > 1
        demands = constraints.thresholds if several else (~constraints.wanted).astype(np.int64)
        items = np.argsort(demands, kind="stable").astype(np.int32)
        anchors = constraints.wanted[items] | several
        return cls(constraints, Singles(len(items), ordered), items, demands[items], anchors)

    @property
    def is_plain(self) -> bool:
        """Whether ranks are items, and every itemset that passes is reported with its subsets."""
        return bool(self.constraints.wanted.all() and (self.demands == self.demands[:1]).all())

    def batches(self) -> Iterator[Batch]:
        return self.start.batches()

    def grow(self, survivors: Batch, _extended: Flags) -> Frontier:
        singles = self.start.grow(survivors)
        return singles if self.is_plain and not len(self.constraints.kin) else _Short(self, singles)


@dataclass(frozen=True)
class _Short:
    """Pairs and triples. Any two items of a longer candidate are in a subset that has passed."""

    ranking: Ranking
    below: Apriori

    def batches(self) -> Iterator[Batch]:
        ranking = self.ranking
        for batch in self.below.batches():
            anchored = batch[ranking.anchors[batch.prefixes[batch.parent, 0]]]
            last_two = ranking.items[anchored.items()[:, -2:]]
            if len(useful := anchored[~ranking.constraints.are_kin(*last_two.T)]):
                yield useful

    def grow(self, survivors: Batch, _extended: Flags) -> Frontier:
        level = self.below.grow(survivors)
        if survivors.length > 2:
            return level
        first, second = self.ranking.demands[level.items].T
        without_anchor = np.where(first == second, level.subsets[:, 0], np.int32(EXEMPT))
        subsets = np.column_stack([without_anchor, level.subsets[:, 1]])
        return _Short(self.ranking, replace(level, subsets=subsets))
