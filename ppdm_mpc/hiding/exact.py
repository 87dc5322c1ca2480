"""The fewest lost itemsets, and then the fewest removals, as an integer program for HiGHS.

There is a variable for each entry that may go, and one for each bystander that may be lost. An
itemset is "broken" in a row when any of its entries there goes.
"""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from ppdm_mpc.errors import LimitError
from ppdm_mpc.hiding.border import border
from ppdm_mpc.hiding.bystanders import MOST_VICTIMS, Bystanders, by_count
from ppdm_mpc.hiding.index import Index, flags_of
from ppdm_mpc.hiding.sensitive import Target
from ppdm_mpc.mining.patterns import Patterns

MOST_TERMS = 1_000_000

Terms = list[tuple[int, int]]  # variables, each with its factor


def exact(index: Index, patterns: Patterns, seconds: int) -> float:
    """Returns the gap: the share of its cost by which the answer may miss the best. 0 is proof."""
    if not any(map(index.excess, index.targets)):
        return 0.0
    program = _Program(index)
    program.protect(by_count(index, patterns, [t for t in index.targets if not t.left]))
    for target in index.targets:
        program.demand(target)
    solved, bound = program.solve(seconds)

    # The solver takes no first guess, and when it is stopped its own may be worse than border's.
    greedy = index.copy()
    border(greedy, patterns)
    gone = {
        variable
        for (row, item), variable in program.entries.items()
        if not greedy.hold([item], np.array([row]))[0]
    }
    best = min(filter(None, [solved, gone]), key=program.cost)
    for (row, item), variable in program.entries.items():
        if variable in best:
            index.remove(item, np.array([row]))
    if any(map(index.excess, index.targets)):  # within the solver's tolerance, but not ours
        border(index, patterns)
        return 1.0
    return max(0.0, 1 - float(np.ceil(bound - 1e-6)) / program.cost(best))


class _Program:
    """Variables are from 0 to 1, and each constraint says that its terms are at most a bound."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._costs: list[int] = []
        self._whole: list[bool] = []
        self._terms: list[Terms] = []
        self._bounds: list[int] = []
        self._size = 0
        self._unions: dict[tuple[int, ...], int] = {}
        self._bystanders: list[tuple[list[tuple[int, ...]], int]] = []
        self._spend(sum(index.count(t.items) * len(t.items) * 10 for t in index.targets))
        pairs = {
            (row, item)
            for target in index.targets
            for row in index.rows(target.items).tolist()
            for item in target.items
        }
        self.entries = {pair: self._variable(1) for pair in sorted(pairs)}
        self._loss = len(pairs) + 1  # so that one lost itemset outweighs all removals
        self._items_in: dict[int, list[int]] = {}
        for row, item in self.entries:
            self._items_in.setdefault(row, []).append(item)
        self._emptied = [
            self._emptying(row, items)
            for row, items in self._items_in.items()
            if index.goal.min_support and len(items) == index.lengths[row]
        ]

    def protect(self, others: Bystanders) -> None:
        rows, items, patterns = np.array(list(self._items_in)), self.index.items, others.patterns
        item_at = dict(zip(others.places[items].tolist(), items.tolist(), strict=True))
        self._spend(len(rows) * len(patterns) // 4000)
        seen = set()
        for victims in np.array_split(items, -(-len(items) // MOST_VICTIMS)):
            nodes, _, bits = others.bits_in(rows, victims.tolist())
            for node, held in zip(nodes.tolist(), bits, strict=True):
                if node in seen or np.bitwise_count(held).sum() <= (slack := others.slack[node]):
                    continue
                seen.add(node)
                length = patterns.length[node]
                itemset = patterns.matrices[length - 1][node - patterns.starts[length]].tolist()
                own = [item_at[place] for place in itemset if place in item_at]
                ways = self._ways(own, rows[flags_of(held, len(rows))].tolist())
                if len(ways) > slack:
                    self._bystanders.append((ways, slack))
                    lost = (self._variable(self._loss), slack - len(ways))
                    self._at_most([*((self._broken(way), 1) for way in ways), lost], slack)

    def demand(self, target: Target) -> None:
        """Its count must fall below the threshold or, for a rule, below a share of its left's."""
        index, goal = self.index, self.index.goal
        broken = self._breaks(target.items)
        share = goal.min_support or Fraction(1)
        whole = len(index.data) if goal.min_support else goal.threshold(0)
        choices = [(share, whole, self._emptied)]
        if target.left and goal.min_confidence and len(broken):
            ways = self._ways(target.left, index.rows(target.left).tolist())
            choices += [(goal.min_confidence, index.count(target.left), [*map(self._broken, ways)])]
        waivers = [self._variable(0) for _ in choices]
        self._at_most([(waiver, 1) for waiver in waivers], len(choices) - 1)
        for (share, whole, shrinking), waiver in zip(choices, waivers, strict=True):
            p, q = share.numerator, share.denominator
            bound = p * whole - q * len(broken) - 1
            terms = [*((v, -q) for v in broken), *((v, p) for v in shrinking)]
            self._at_most([*terms, (waiver, -max(0, p * len(shrinking) - bound))], bound)

    def solve(self, seconds: int) -> tuple[set[int], float]:
        """The entries to remove, none if no answer was found, and a lower bound on the cost."""
        rows = np.repeat(np.arange(len(self._terms)), list(map(len, self._terms)))
        columns, factors = zip(*(term for terms in self._terms for term in terms), strict=True)
        shape = len(self._terms), len(self._costs)
        matrix = csr_array((np.array(factors, np.float64), (rows, columns)), shape=shape)
        answer = milp(
            self._costs,
            integrality=self._whole,
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(matrix, ub=np.array(self._bounds, np.float64)),
            options={"time_limit": seconds, "mip_rel_gap": 0},
        )
        if answer.x is None:
            return set(), 0.0
        gone = np.flatnonzero(answer.x[: len(self.entries)] > 0.5)
        return set(gone.tolist()), max(answer.mip_dual_bound, 0.0)

    def cost(self, gone: set[int]) -> int:
        lost = (sum(not gone.isdisjoint(w) for w in ways) > most for ways, most in self._bystanders)
        return int(self._loss * sum(lost) + len(gone))

    def _ways(self, items: Iterable[int], rows: Iterable[int]) -> list[tuple[int, ...]]:
        """For each row in which the itemset can be broken, the entries that would do it."""
        entries, items = self.entries, sorted(items)
        ways = [tuple(entries[r, i] for i in items if (r, i) in entries) for r in rows]
        self._spend(len(ways))
        return list(filter(None, ways))

    def _broken(self, way: tuple[int, ...]) -> int:
        """A variable that is 1 just when one of these entries goes."""
        if len(way) > 1 and way not in self._unions:
            union = self._unions[way] = self._variable(0, whole=False)
            self._at_most([(union, 1), *((entry, -1) for entry in way)], 0)
            for entry in way:
                self._at_most([(entry, 1), (union, -1)], 0)
        return self._unions.get(way, way[0])

    def _breaks(self, items: tuple[int, ...]) -> list[int]:
        return [self._broken(way) for way in self._ways(items, self.index.rows(items).tolist())]

    def _emptying(self, row: int, items: list[int]) -> int:
        emptied = self._variable(0, whole=False)
        self._at_most([*((self.entries[row, i], 1) for i in items), (emptied, -1)], len(items) - 1)
        return emptied

    def _variable(self, cost: int, whole: bool = True) -> int:
        self._costs.append(cost)
        self._whole.append(whole)
        return len(self._costs) - 1

    def _at_most(self, terms: Terms, bound: int) -> None:
        self._terms.append(terms)
        self._bounds.append(bound)

    def _spend(self, terms: int) -> None:
        self._size += terms
        if self._size > MOST_TERMS:
            raise LimitError(
                f"The exact program would have over {MOST_TERMS:,} terms. Use --method border, "
                "a higher threshold, or a --max-length."
            )
