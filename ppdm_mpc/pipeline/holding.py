"""What a site brings to a job."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ppdm_mpc.data.table import Table


@dataclass(frozen=True)
class Holding:
    """The data and its owner's conditions. The callbacks refuse by raising `RefusedError`.

    The defaults are the coordinator's: no data and no condition.
    """

    table: "Table | None" = None
    min_count: int = 1  # no test may single out fewer rows; the other parties are told it
    min_keys: int = 1  # the same for a dimension table's distinct joined keys
    # Called with each threshold in rows, once it is known and before anything is counted at it.
    check_threshold: Callable[[int], None] = lambda _rows: None
    # Called with epsilon and delta, before the first noisy share leaves.
    spend: Callable[[Fraction, Fraction], None] = lambda _epsilon, _delta: None
    # Takes remarks that may quote the data, and are for this site's operator alone.
    tell_operator: Callable[[str], None] = lambda _remark: None

    def checked(self, rule: Callable[[int], int]) -> Callable[[int], int]:
        """A rule from the number of transactions to a threshold, with this site's check on it."""

        def threshold_for(transactions: int) -> int:
            self.check_threshold(rule(transactions))
            return rule(transactions)

        return threshold_for
