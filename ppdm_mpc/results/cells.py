"""The counts from which every measure of a rule follows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.mining.lattice import rows_with_any
from ppdm_mpc.mining.outcome import UNKNOWN
from ppdm_mpc.mining.patterns import ABSENT, Patterns
from ppdm_mpc.mining.rules import RuleSet


@dataclass(frozen=True, eq=False)
class Census:
    """A result's numbers by node, as floats (which hold any count exactly), NaN if unknown."""

    patterns: Patterns
    noisy: bool
    negative: bool

    @cached_property
    def numbers(self) -> dict[str, Array]:
        names = ("count", "count_low", "count_high") if self.noisy else ("count",)
        return {name: _floats(self.patterns.number(name)) for name in names}

    @cached_property
    def with_any(self) -> Array:
        return rows_with_any(self.patterns)

    @cached_property
    def tests(self) -> float:
        """How many rules the reported itemsets can form, whatever their confidence."""
        splits = 2.0**self.patterns.length - 2
        positive = splits[self.patterns.reported].sum()
        lengths = self.patterns.length[self.patterns.reported]
        negative = ((lengths == 1).sum() - lengths).sum() if self.negative else 0
        return float(max(1, positive + negative))


@dataclass(frozen=True, eq=False)
class Cells:
    """Of n rows, x hold a rule's left side, y satisfy its right side, and xy do both.

    Noisy counts can contradict each other. Here they are nudged until no part exceeds its whole.
    """

    census: Census
    rules: RuleSet
    exact: bool = False  # Python's integers in place of floats

    def exactly(self, chosen: Array) -> "Cells":
        return replace(self, rules=self.rules[chosen], exact=True)

    @property
    def n(self) -> int | float:
        rows = max(1, self.census.patterns.outcome.transactions)
        return int(rows) if self.exact else float(rows)

    @cached_property
    def count(self) -> Array:
        """The rule's rows, just as the job counted them."""
        return self._typed(self._both("count"))

    @cached_property
    def xy(self) -> Array:
        return np.clip(self.count, 0, self.n) if self.census.noisy else self.count

    @cached_property
    def x(self) -> Array:
        return self._around_xy(self._left("count"))

    @cached_property
    def y(self) -> Array:
        held = self._of(self.census.numbers["count"], self.rules.consequent)
        return self._around_xy(self._if_negated(self.n - held, held))

    @property
    def confidence(self) -> tuple[Array, Array | int]:
        """As a ratio. A job that samples rules estimates it better than their counts would."""
        own = self.rules.own.get("confidence")
        return (self.xy, self.x) if own is None else (np.clip(own, 0, 1), 1)

    @cached_property
    def excess(self) -> Array:
        """n times the rows that hold both sides beyond what independence would give."""
        excess: Array = self.xy * self.n - self.x * self.y
        return excess

    @cached_property
    def with_any(self) -> Array:
        rows = self._of(self.census.with_any, self.rules.itemset)
        return self._typed(self._if_negated(np.full(len(rows), np.nan), rows))

    def intervals(self) -> dict[str, Array]:
        """A noisy rule's count and confidence, at the ends of the counts' own intervals."""
        low, high = self._both("count_low"), self._both("count_high")
        least = low / np.maximum(self._left("count_high"), 1)
        most = high / np.maximum(self._left("count_low"), 1)
        confidence, own = np.divide(*self.confidence), self.rules.own
        return {
            "count_low": low,
            "count_high": high,
            "confidence_low": np.clip(own.get("confidence_low", least), 0, confidence),
            "confidence_high": np.clip(own.get("confidence_high", most), confidence, 1),
        }

    def _both(self, name: str) -> Array:
        if name in self.rules.own:
            return _floats(self.rules.own[name])
        numbers = self.census.numbers
        if not self.rules.negated.any():
            return self._of(numbers[name], self.rules.itemset)
        opposite = {"count_low": "count_high", "count_high": "count_low"}.get(name, name)
        without = self._left(name) - self._of(numbers[opposite], self.rules.itemset)
        return self._if_negated(without, self._of(numbers[name], self.rules.itemset))

    def _left(self, name: str) -> Array:
        return self._of(self.census.numbers[name], self.rules.antecedent)

    def _of(self, numbers: Array, nodes: Indices) -> Array:
        values = numbers.take(nodes)
        values[nodes == ABSENT] = np.nan
        return values

    def _if_negated(self, negated: Array, plain: Array) -> Array:
        return np.where(self.rules.negated, negated, plain) if self.census.negative else plain

    def _around_xy(self, rows: Array) -> Array:
        rows = self._typed(rows)
        return np.clip(rows, np.maximum(self.xy, 1), self.n) if self.census.noisy else rows

    def _typed(self, values: Array) -> Array:
        return values.astype(np.int64).astype(object) if self.exact else values


def _floats(counts: Counts) -> Array:
    return np.where(counts == UNKNOWN, np.nan, counts)
