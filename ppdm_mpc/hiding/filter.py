"""Withhold patterns from a result, and leave the data alone.

The sensitive itemsets go, with their supersets, and then enough of the rest that no counts left
prove one of them frequent (the deduction rules of Calders and Goethals, 2002).
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import ceil
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from ppdm_mpc.arrays import Counts, Flags, Indices
from ppdm_mpc.data.transactions import fold
from ppdm_mpc.errors import InputError
from ppdm_mpc.hiding.bystanders import nodes_of, supersets
from ppdm_mpc.hiding.comparison import Comparison
from ppdm_mpc.hiding.effects import Fate, Run
from ppdm_mpc.hiding.request import Request
from ppdm_mpc.hiding.sensitive import Sensitive, Target, targets_of
from ppdm_mpc.mining.outcome import UNKNOWN, Layer, Outcome, Rules, locate
from ppdm_mpc.mining.patterns import Patterns
from ppdm_mpc.mining.rules import chosen_by_job
from ppdm_mpc.results.folder import load
from ppdm_mpc.results.result import Result

_LONGEST_SOLVED = 8  # items in a target whose exact bound is worth a linear program
_NOTE = "Some patterns were withheld from this result, so it is not complete."


def filter_result(
    result: Result, sensitive: Sequence[Sensitive], request: Request, copy: Path
) -> Run:
    if result.job.sequences:
        raise InputError("The filter is for itemsets and rules, and this result holds sequences.")
    before, names = result.patterns, result.outcome.names
    key = fold if len(set(map(fold, names))) == len(names) else str
    # The counts behind any rule would give away its itemset's other rules, so all of that goes.
    targets = [Target((), t.items) for t in targets_of(sensitive, names, key, "the result")]
    least = max(1, ceil(int(result.outcome.min_count) * (1 - request.margin)))
    withheld = supersets(before, targets)
    while not result.job.min_utility and len(culprits := _proofs(before, withheld, targets, least)):
        withheld |= supersets(before, [Target((), _items(before, node)) for node in culprits])
    # The phases would tell how many patterns of each length there were.
    Result(_pruned(before, ~withheld), replace(result.record, phases=())).save(copy)

    after = load(copy).patterns
    comparison = Comparison(before, after, targets, str, anti_monotone=True)
    nodes = nodes_of(before, [target.items for target in targets])
    fates = [
        Fate(str(pattern), {"count": int(n)} if node and n != UNKNOWN else {}, {}, bool(node))
        for pattern, node, n in zip(sensitive, nodes, before.count[nodes], strict=True)
    ]
    return Run(comparison, fates, 0, {}, (result.transactions, result.transactions))


def _proofs(patterns: Patterns, withheld: Flags, targets: list[Target], least: int) -> Counts:
    """Some nodes whose counts take part in a proof that a target is in `least` rows."""
    count = np.append(np.where(withheld, UNKNOWN, patterns.count), UNKNOWN)  # the last is ABSENT
    if len(culprits := _by_pairs(patterns, count, supersets(patterns, targets), least)):
        return culprits
    found = (_by_all_subsets(patterns, count, target.items, least) for target in targets)
    return np.unique([node for node in found if node]).astype(np.int64)


def _by_pairs(patterns: Patterns, count: Counts, secret: Flags, least: int) -> Counts:
    """count(Zab) >= count(Za) + count(Zb) - count(Z), chained through the unknown counts.

    Z may hold any items, since a frequent superset proves a target frequent too.
    """
    known = count != UNKNOWN
    lower, upper = np.where(known, count, 0), np.where(known, count, count[0])
    culprit = np.arange(len(count))
    for length, matrix in enumerate(patterns.matrices[1:], 2):
        nodes = patterns.starts[length] + np.arange(len(matrix))
        items, nodes = matrix[~known[nodes]], nodes[~known[nodes]]
        without = [_without(patterns, items, [a]) for a in range(length)]
        upper[nodes] = upper[without].min(axis=0)
        for a, b in combinations(range(length), 2):
            one, other = lower[without[a]], lower[without[b]]
            hopeful = np.flatnonzero(np.minimum(one, other) > lower[nodes])
            bound = (one + other)[hopeful] - upper[_without(patterns, items[hopeful], [a, b])]
            better = hopeful[gained := bound > lower[nodes[hopeful]]]
            lower[nodes[better]] = bound[gained]
            culprit[nodes[better]] = culprit[np.where(one <= other, without[a], without[b])[better]]
        if len(proven := nodes[secret[nodes] & (lower[nodes] >= least)]):
            return np.unique(culprit[proven])
    return culprit[:0]


def _by_all_subsets(patterns: Patterns, count: Counts, items: Sequence[int], least: int) -> int:
    """The rarest subset in a proof from all the target's subsets together, or 0 if there is none.

    The unknowns are how many rows hold just this or that part of the target.
    """
    if not 2 < len(items) <= _LONGEST_SOLVED:
        return 0
    parts = np.arange(1 << len(items))
    taken = (parts[:, None] >> np.arange(len(items)) & 1).astype(np.bool_)
    nodes = _nodes(patterns, np.tile(sorted(items), (len(parts), 1)), taken)
    known = parts[count[nodes] != UNKNOWN]
    within = parts & known[:, None] == known[:, None]
    answer = linprog(parts == parts[-1], A_eq=within, b_eq=count[nodes[known]])
    if not answer.success or answer.fun <= least - 1 + 1e-6:  # noisy counts may fit no rows
        return 0
    used = nodes[known[np.abs(answer.eqlin.marginals) > 1e-9]]
    return int(max(used, key=lambda node: (patterns.length[node], -count[node])))


def _without(patterns: Patterns, items: Indices, places: list[int]) -> Indices:
    taken = np.broadcast_to(~np.isin(np.arange(items.shape[1]), places), items.shape)
    return _nodes(patterns, items, taken)


def _nodes(patterns: Patterns, items: Indices, taken: Flags) -> Indices:
    """Each row's node: the root if it takes no item, and -1 if the tree lacks it."""
    found = locate(patterns.outcome.layers, items, taken)
    return np.where(taken.any(axis=1), found + (found >= 0), 0)


def _items(patterns: Patterns, node: int) -> tuple[int, ...]:
    length = patterns.length[node]
    return tuple(patterns.matrices[length - 1][node - patterns.starts[length]].tolist())


def _pruned(patterns: Patterns, kept: Flags) -> Outcome:
    """The outcome without the other nodes, and without the names that only they had."""
    outcome, rules = patterns.outcome, None
    if outcome.rules is not None:
        chosen = chosen_by_job(patterns, outcome.rules)
        chosen = chosen[kept[chosen.itemset]]
        number = (np.cumsum(kept) - 2).astype(np.int32)
        rules = Rules(number[chosen.antecedent], number[chosen.consequent], chosen.own)
    named = np.unique(patterns.tail[1:][kept[1:]])
    layers, above = [], np.zeros(1, np.int32)
    for layer, here in zip(outcome.layers, np.split(kept, patterns.starts)[2:], strict=False):
        if here.any():
            tail = np.searchsorted(named, layer.tail[here]).astype(np.int32)
            numbers = {name: values[here] for name, values in layer.numbers.items()}
            layers.append(Layer(above[layer.parent[here]], tail, layer.reported[here], numbers))
            above = np.cumsum(here, dtype=np.int32) - 1
    return replace(
        outcome,
        names=[outcome.names[item] for item in named],
        owners=outcome.owners and [outcome.owners[item] for item in named],
        layers=layers,
        rules=rules,
        notes=[*outcome.notes, _NOTE],
    )
