"""What a partner finds in the copy, against what the original holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.hiding.bystanders import nodes_of, supersets
from ppdm_mpc.hiding.sensitive import Target
from ppdm_mpc.mining import rules
from ppdm_mpc.mining.patterns import ABSENT, Patterns

MOST_RULES = 50_000_000
_EXAMPLES = 20


@dataclass(frozen=True)
class Difference:
    """Of itemsets, or of rules. `before` = `sensitive` + `implied` + `lost` + those that stay."""

    before: int
    after: int
    sensitive: int
    implied: int  # gone, but they held a sensitive pattern that is now infrequent, so they had to
    lost: int
    ghosts: int
    some_lost: list[str]
    some_ghosts: list[str]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Targets are by the names of `before`. `anti_monotone` is whether supersets go with them."""

    before: Patterns
    after: Patterns
    targets: Sequence[Target]
    spell: Callable[[str], str]
    anti_monotone: bool

    def itemsets(self, most_rows: int | None = None) -> Difference:
        old, new = (
            p.reported & (p.count <= (most_rows or np.inf)) for p in (self.before, self.after)
        )
        gone = old & ~np.append(new, False)[self._forward]
        ghosts = new & ~np.append(old, False)[self._backward]
        sensitive = np.zeros(len(old), np.bool_)
        sensitive[self._nodes([t.items for t in self.targets if not t.left])] = True
        implied = gone & self._implied & ~sensitive
        lost = gone & ~implied & ~sensitive
        numbers = (int(f.sum()) for f in (old, new, old & sensitive, implied, lost, ghosts))
        some = (
            [self._spelled(patterns, node) for node in np.flatnonzero(flags)[:_EXAMPLES]]
            for patterns, flags in ((self.before, lost), (self.after, ghosts))
        )
        return Difference(*numbers, *some)  # type: ignore[arg-type]

    def rules(self, confidence: Fraction) -> Difference | None:
        """None if they are too many to count."""
        ruled = [target for target in self.targets if target.left]
        lefts, wholes = self._nodes([t.left for t in ruled]), self._nodes([t.items for t in ruled])
        keys = lefts.astype(np.int64) << 32 | wholes
        old = self._unmatched(self.before, self.after, self._forward, confidence, keys)
        new = self._unmatched(self.after, self.before, self._backward, confidence, keys[:0])
        if old is None or new is None:
            return None
        (before, sensitive, implied, lost), some_lost = old
        (after, _, _, ghosts), some_ghosts = new
        return Difference(before, after, sensitive, implied, lost, ghosts, some_lost, some_ghosts)

    def still_found(self, confidence: Fraction | None) -> int:
        """How many targets the mining of the copy gave."""
        wholes = self._forward[self._nodes([target.items for target in self.targets])]
        lefts = self._forward[self._nodes([target.left for target in self.targets])]
        found = np.append(self.after.reported, False)[wholes]
        if confidence:
            ruled = np.array([bool(target.left) for target in self.targets], np.bool_)
            found &= ~ruled | _confident(self.after.count, lefts, wholes, confidence)
        return int(found.sum())

    def _unmatched(
        self, ours: Patterns, theirs: Patterns, to: Indices, confidence: Fraction, keys: Counts
    ) -> tuple[list[int], list[str]] | None:
        """Our rules; the sensitive; and of those that `theirs` lacks, the implied and the rest."""
        totals, some = np.zeros(4, np.int64), list[str]()
        search = rules.Search(confidence, ours.reported, ours.reported, ours.reported)
        for batch in rules.generate(ours, search):
            left, whole = to[batch.antecedent], to[batch.itemset]
            sensitive = np.isin(batch.antecedent.astype(np.int64) << 32 | batch.itemset, keys)
            kept = (whole != ABSENT) & _confident(theirs.count, left, whole, confidence)
            gone = ~kept & ~sensitive
            implied = gone & (self._implied[batch.itemset] if ours is self.before else False)
            totals += [len(batch), sensitive.sum(), implied.sum(), (gone & ~implied).sum()]
            shown = batch[np.flatnonzero(gone & ~implied)[: _EXAMPLES - len(some)]]
            for sides in zip(shown.antecedent, shown.consequent, strict=True):
                some.append(" -> ".join(self._spelled(ours, side) for side in sides))
            if totals[0] > MOST_RULES:
                return None
        return totals.tolist(), some

    @cached_property
    def _forward(self) -> Indices:
        return _nodes_in(self.after, self.before)

    @cached_property
    def _backward(self) -> Indices:
        backward = np.full(len(self.after) + 1, ABSENT, np.int32)
        backward[self._forward] = np.arange(len(self.before))
        return backward[:-1]

    @cached_property
    def _implied(self) -> Flags:
        nodes = self._nodes([target.items for target in self.targets])
        gone = ~np.append(self.after.reported, False)[self._forward[nodes]] & self.anti_monotone
        return supersets(self.before, [t for t, g in zip(self.targets, gone, strict=True) if g])

    def _nodes(self, itemsets: Sequence[Sequence[int]]) -> Indices:
        return nodes_of(self.before, itemsets)

    def _spelled(self, patterns: Patterns, node: int) -> str:
        names: list[str] = []
        while node:
            names.insert(0, self.spell(patterns.outcome.names[patterns.tail[node]]))
            node = patterns.parent[node]
        return ", ".join(names)


def _nodes_in(theirs: Patterns, ours: Patterns) -> Indices:
    """For each of our nodes, theirs with the same items, or ABSENT."""
    known = {name: item for item, name in enumerate(theirs.outcome.names)}
    items = np.array([known.get(name, len(known)) for name in ours.outcome.names], np.int32)
    nodes = np.full(len(ours), ABSENT, np.int32)
    nodes[0] = 0
    for depth, layer in enumerate(theirs.outcome.layers[: ours.longest]):
        here = slice(*ours.starts[depth + 1 : depth + 3])
        above = nodes[ours.parent[here]].astype(np.int64) - theirs.starts[depth]
        edges = above << 32 | items[ours.tail[here]]
        places = np.searchsorted(layer.edges, edges)
        found = layer.edges[places] == edges
        nodes[here] = np.where(found, places + theirs.starts[depth + 1], ABSENT)
    return nodes


def _confident(count: Counts, left: Array, whole: Array, confidence: Fraction) -> Flags:
    p, q = confidence.numerator, confidence.denominator
    kind = np.int64 if q * int(count[0]) < 2**63 else object
    enough: Flags = count[whole].astype(kind) * q >= count[left].astype(kind) * p
    return enough.astype(np.bool_)
