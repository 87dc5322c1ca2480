"""Brute-force mining of pooled rows, and plain forms of an outcome to compare with it."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

from ppdm_mpc.mining.outcome import spell_out


def baskets(text):
    """`ab x2, c, -` is the baskets {a, b}, {a, b}, {c} and an empty one."""
    rows = []
    for part in filter(str.strip, text.split(",")):
        letters, _, copies = part.strip().partition(" x")
        rows += [list(letters.strip("-")) for _ in range(int(copies or 1))]
    return rows


def frequent(rows, min_count, max_length=None):
    """{frozenset of names: count}, by listing every subset of every row."""
    counts = Counter()
    for row in rows:
        for length in range(1, min(len(set(row)), max_length or len(row)) + 1):
            counts.update(map(frozenset, combinations(set(row), length)))
    return {itemset: count for itemset, count in counts.items() if count >= min_count}


def rules(counts, min_confidence):
    """The set of (antecedent, consequent) over the itemsets that `frequent` gives."""
    return {
        (left, itemset - left)
        for itemset, count in counts.items()
        for length in range(1, len(itemset))
        for left in map(frozenset, combinations(itemset, length))
        if Fraction(count, counts[left]) >= Fraction(str(min_confidence))
    }


def patterns_in(outcome):
    """Every pattern of the tree as a tuple of names, in the order of its number."""
    matrices = spell_out(outcome.layers)
    return [tuple(outcome.names[i] for i in row) for items in matrices for row in items.tolist()]


def found(outcome, number="count", kind=frozenset):
    """{pattern: number} for the reported patterns. The number is None if it was not released."""
    reported = [flag for layer in outcome.layers for flag in layer.reported]
    numbers = [
        value
        for layer in outcome.layers
        for value in (layer.numbers[number].tolist() if layer.numbers else [None] * len(layer.tail))
    ]
    rows = zip(patterns_in(outcome), numbers, reported, strict=True)
    return {kind(pattern): value for pattern, value, flag in rows if flag}


def rules_in(outcome):
    """The rules that the job itself tested, in the form that `rules` gives."""
    patterns = list(map(frozenset, patterns_in(outcome)))
    sides = zip(outcome.rules.antecedent, outcome.rules.consequent, strict=True)
    return {(patterns[left], patterns[right]) for left, right in sides}
