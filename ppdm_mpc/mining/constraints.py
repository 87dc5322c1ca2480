"""What a job asks of each item, looked up once the items are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags
from ppdm_mpc.data.transactions import name_key
from ppdm_mpc.job import Job, in_rows
from ppdm_mpc.mining.outcome import aliases
from ppdm_mpc.mining.taxonomy import ancestors


@dataclass(frozen=True)
class Constraints:
    thresholds: Counts  # an itemset needs the lowest among its items'
    wanted: Flags  # a reported itemset holds one of these
    left: Flags  # allowed on a rule's left
    right: Flags
    kin: Counts  # each item paired with each of its ancestors, as `_pair` writes them

    @classmethod
    def of(
        cls,
        job: Job,
        items: Sequence[str],
        owners: Sequence[str] | None,
        transactions: int,
        exact_case: bool,
    ) -> "Constraints":
        key = name_key(exact_case)
        size, places = len(items), _places(job, items, owners, key)

        def among(names: Sequence[str]) -> Flags:
            flags = np.full(size, not names)
            flags[[item for name in names for item in places.get(key(name), ())]] = True
            return flags

        thresholds = np.full(size, job.threshold(transactions), np.int64)
        for name, support in job.item_supports:
            thresholds[places.get(key(name), [])] = in_rows(support, transactions)
        kin = [
            (item, above)
            for name, groups in ancestors(job.taxonomy, key).items()
            for item in places.get(name, ())
            for group in groups
            for above in places.get(key(group), ())
            if not owners or owners[item] == owners[above]
        ]
        # A negative rule's itemset need not hold its right side, so there the sides only filter.
        sides = () if job.negative or job.sequences else job.consequent or job.antecedent
        return cls(
            thresholds,
            among(job.require or sides),
            among(job.antecedent),
            among(job.consequent),
            _pair(*np.array(kin, np.int64).reshape(-1, 2).T),
        )

    def are_kin(self, items: Array, others: Array) -> Flags:
        """Where one of the two items is a group that holds the other."""
        return np.isin(_pair(items, others), self.kin)


def lowest_threshold(job: Job, transactions: int) -> int:
    """The count that an item must reach to be of any use to the job."""
    own = (in_rows(support, transactions) for _, support in job.item_supports)
    return min([job.threshold(transactions), *own])


def _places(
    job: Job, items: Sequence[str], owners: Sequence[str] | None, key: Callable[[str], str]
) -> dict[str, list[int]]:
    """The items that a name can mean."""
    places: dict[str, list[int]] = {}
    if job.require or job.antecedent or job.consequent or job.item_supports or job.taxonomy:
        for item, name in enumerate(items):
            for spelling in aliases(name, owners[item] if owners else None):
                places.setdefault(key(spelling), []).append(item)
    return places


def _pair(items: Array, others: Array) -> Counts:
    pairs: Counts = np.minimum(items, others).astype(np.int64) << 32 | np.maximum(items, others)
    return pairs
