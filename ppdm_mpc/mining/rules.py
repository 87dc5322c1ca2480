"""Association rules from a tree of counted patterns. Confidence is compared in exact integers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.kernel import as_int, kernel
from ppdm_mpc.mining.lattice import Tree, child, list_subsets, spell, unmatched
from ppdm_mpc.mining.outcome import UNKNOWN, Rules
from ppdm_mpc.mining.patterns import ABSENT, ROOT, Patterns

_BATCH = 1 << 18
_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class RuleSet:
    """Rules as nodes of a tree: X -> Y, or X -> not Y, where `itemset` is X and Y together."""

    antecedent: Indices
    consequent: Indices
    itemset: Indices
    negated: Flags
    own: dict[str, Array] = field(default_factory=dict)  # numbers that the job gave with the rules

    def __len__(self) -> int:
        return len(self.itemset)

    def __getitem__(self, chosen: Array | slice) -> "RuleSet":
        columns: tuple[Array, ...] = (self.antecedent, self.consequent, self.itemset, self.negated)
        x, y, xy, negated = (column[chosen] for column in columns)
        return RuleSet(x, y, xy, negated, {name: v[chosen] for name, v in self.own.items()})

    @staticmethod
    def join(parts: Sequence["RuleSet"]) -> "RuleSet":
        columns = [(p.antecedent, p.consequent, p.itemset, p.negated) for p in parts]
        x, y, xy, negated = map(np.concatenate, zip(*columns, strict=True))
        own = {name: np.concatenate([p.own[name] for p in parts]) for name in parts[0].own}
        return RuleSet(x, y, xy, negated, own)


@dataclass(frozen=True)
class Search:
    """Which rules to look for. Each array says, for every node, whether it may play that part."""

    confidence: Fraction
    itemsets: Flags
    antecedents: Flags
    consequents: Flags
    negated: bool = False
    monotone: bool = True  # whether a subset's count is never the lower; noisy ones can be


def generate(patterns: Patterns, search: Search) -> Iterator[RuleSet]:
    """The rules, in one batch or more, by itemset. No itemset's rules span two batches."""
    count = patterns.count
    known = count != UNKNOWN
    needed = _share_of(np.where(known, count, 0), search.confidence)
    if search.negated:
        needed = np.maximum(needed, max(1, patterns.outcome.min_count))
    needed[~known] = UNKNOWN
    least = np.where(known & search.antecedents, needed, _NEVER)
    # Without monotone counts, a rule that fails says nothing of those with a smaller antecedent.
    hopeless = needed if search.monotone and not search.negated else np.full(len(count), UNKNOWN)
    itemsets = np.flatnonzero(known & search.itemsets & (patterns.length > 1))
    sides = (least, hopeless, known & search.consequents)
    split = _cut_sequences if patterns.ordered else _split_itemsets
    # An itemset's rules differ in their antecedents, which bounds how far it can overrun a batch.
    found = np.empty((_BATCH + min(len(patterns), 2**patterns.longest), 3), np.int32)
    while True:
        done, total = split(patterns.tree, count, itemsets, *sides, search.negated, found)
        x, y, xy = found[:total].T.copy()
        yield RuleSet(x, y, xy, np.full(total, search.negated))
        if not len(itemsets := itemsets[done:]):
            return


def chosen_by_job(patterns: Patterns, rules: Rules) -> RuleSet:
    """The rules that a job tested or sampled itself, in an order that depends on nothing else."""
    x, y = ((side + 1).astype(np.int32) for side in (rules.antecedent, rules.consequent))
    xy = _unions(patterns.tree, x, y, patterns.ordered)
    return RuleSet(x, y, xy, np.zeros(len(x), np.bool_), rules.numbers)[np.lexsort((x, y, xy))]


def non_redundant(patterns: Patterns, rules: RuleSet, hits: Counts, trials: Counts) -> Flags:
    """The rules that are more confident than all with their consequent and less on the left."""
    group = rules.consequent.astype(np.int64) * 2 + rules.negated
    return _improving(patterns.tree, rules.antecedent, group, np.argsort(group), hits, trials)


def broadest(patterns: Patterns, rules: RuleSet) -> RuleSet:
    """For each itemset, the first of its rules with the most frequent antecedent."""
    order = np.lexsort((-patterns.count[rules.antecedent], rules.itemset))
    return rules[order[np.diff(rules.itemset[order], prepend=ABSENT) != 0]]


def cover(patterns: Patterns, rules: RuleSet) -> RuleSet:
    """An informative cover (Cristofor and Simovici), from the `broadest` rule of each itemset.

    A rule covers those within its itemset whose antecedents are no more frequent than its own.
    """
    reach = np.full(len(patterns), UNKNOWN)
    reach[rules.itemset] = patterns.count[rules.antecedent]
    return rules[unmatched(patterns, reach)[rules.itemset]]


def _share_of(counts: Counts, share: Fraction) -> Counts:
    """Each count times the share, rounded up, with no rounding on the way."""
    fits = share.denominator * int(np.abs(counts).max(initial=1)) < 2**63
    product = counts.astype(np.int64 if fits else object) * share.numerator
    return np.asarray(-(-product // share.denominator), np.int64)


@kernel
def _split_itemsets(
    tree: Tree,
    count: Counts,
    itemsets: Counts,
    least: Counts,
    hopeless: Counts,
    consequents: Flags,
    negated: bool,
    found: Indices,
) -> tuple[int, int]:
    """Move items from left to right, depth first, while a rule can still be confident.

    X -> Y holds if it has `least[X]` rows. With fewer than `hopeless[X]`, no subset of X will do.
    """
    _, tail, first, length = tree
    items = np.empty(length[-1], np.int32)
    # At each depth: the next item to move, the items before it that stay, and those that moved.
    places, stayed, moved = np.empty((3, length[-1] + 1), np.int64)
    done = total = 0
    while done < len(itemsets) and total < _BATCH:
        xy = itemsets[done]
        size, depth = spell(tree, xy, items), 0
        places[0], stayed[0], moved[0] = 0, ROOT, ROOT
        while depth >= 0:
            place, before = places[depth], stayed[depth]
            if place == size or before == ABSENT:
                depth -= 1
                continue
            item = as_int(items[place])
            places[depth], stayed[depth] = place + 1, child(first, tail, before, item)
            x, y = before, child(first, tail, moved[depth], item)
            if y == ABSENT:
                continue
            for later in range(place + 1, size):
                x = child(first, tail, x, as_int(items[later]))
            if x > ROOT:
                if count[xy] < hopeless[x]:
                    continue
                rows = count[x] - count[xy] if negated else count[xy]
                if least[x] != _NEVER and rows >= least[x] and consequents[y]:
                    found[total, 0], found[total, 1], found[total, 2] = x, y, xy
                    total += 1
            depth += 1
            places[depth], stayed[depth], moved[depth] = place + 1, before, y
        done += 1
    return done, total


@kernel
def _cut_sequences(
    tree: Tree,
    count: Counts,
    sequences: Counts,
    least: Counts,
    _hopeless: Counts,
    consequents: Flags,
    negated: bool,
    found: Indices,
) -> tuple[int, int]:
    """A sequence's rules lead from a prefix to the rest."""
    parent, tail, first, length = tree
    items = np.empty(length[-1], np.int32)
    done = total = 0
    while done < len(sequences) and total < _BATCH:
        x = xy = sequences[done]
        size = spell(tree, xy, items)
        for cut in range(size - 1, 0, -1):
            x, y = parent[x], as_int(ROOT)
            for place in range(cut, size):
                y = child(first, tail, y, as_int(items[place]))
            rows = count[x] - count[xy] if negated else count[xy]
            if least[x] != _NEVER and rows >= least[x] and y != ABSENT and consequents[y]:
                found[total, 0], found[total, 1], found[total, 2] = x, y, xy
                total += 1
        done += 1
    return done, total


@kernel
def _unions(tree: Tree, antecedent: Indices, consequent: Indices, ordered: bool) -> Indices:
    _, tail, first, length = tree
    left, right = np.empty(length[-1], np.int32), np.empty(length[-1], np.int32)
    unions = np.empty(len(antecedent), np.int32)
    for rule in range(len(antecedent)):
        lefts = spell(tree, as_int(antecedent[rule]), left)
        rights = spell(tree, as_int(consequent[rule]), right)
        node, i, j = as_int(ROOT), 0, 0
        while i < lefts or j < rights:
            if j == rights or (i < lefts and (ordered or left[i] < right[j])):
                item, i = left[i], i + 1
            else:
                item, j = right[j], j + 1
            node = child(first, tail, node, as_int(item))
        unions[rule] = node
    return unions


@kernel
def _improving(
    tree: Tree, antecedent: Indices, group: Counts, order: Counts, hits: Counts, trials: Counts
) -> Flags:
    _, tail, first, length = tree
    items = np.empty(length[-1], np.int32)
    found, resume = np.empty(len(length), np.int32), np.empty(len(length), np.int32)
    rule_of = np.full(len(length), ABSENT)  # by antecedent, among the rules of one group
    keep = np.ones(len(order), np.bool_)
    entered = 0
    for rule in order:
        while entered < len(order) and group[order[entered]] == group[rule]:
            rule_of[antecedent[order[entered]]] = order[entered]
            entered += 1
        size = spell(tree, as_int(antecedent[rule]), items)
        for k in range(1, list_subsets(first, tail, items, size, found, resume)):
            other = rule_of[found[k]]
            rival = other != ABSENT and other != rule and group[other] == group[rule]
            if rival and hits[other] * trials[rule] >= hits[rule] * trials[other]:
                keep[rule] = False
                break
    return keep
