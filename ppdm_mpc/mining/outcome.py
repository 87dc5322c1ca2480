"""What a job gives the analyst, in the compact form that is stored and sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices

UNKNOWN = np.iinfo(np.int64).min  # in place of a number that was not opened


@dataclass(frozen=True)
class Layer:
    """The patterns of one length, as a layer of a prefix tree, sorted by parent and then tail.

    A pattern that is not `reported` is no part of the result. It is there as another's prefix, or
    because a rule's measures need its count.
    """

    parent: Indices  # the pattern without its last item, in the layer before; 0 in the first
    tail: Indices  # the last item, as an index into the outcome's names
    reported: Flags
    numbers: dict[str, Array]  # "count", "utility", "count_low", ...; none under `patterns`

    @cached_property
    def edges(self) -> Array:
        """Parent and tail as one sorted key, and a last key that matches nothing."""
        return np.append(self.parent.astype(np.int64) << 32 | self.tail, np.iinfo(np.int64).max)


@dataclass(frozen=True)
class Rules:
    """Rules that the job itself chose. Patterns are numbered through all layers, in order."""

    antecedent: Indices
    consequent: Indices
    numbers: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    names: list[str]  # in sorted order
    transactions: int
    layers: list[Layer]
    rules: Rules | None = None  # None when rules follow from the counts
    min_count: int = 0  # the threshold in rows that the job came to
    decimals: int = 0  # utilities are in units of 10^-decimals
    owners: list[str] | None = None  # in a vertical job, the site of each item
    notes: list[str] = field(default_factory=list)  # public remarks for the closing summary


def spell_out(layers: Sequence[Layer]) -> list[Indices]:
    """For each layer, a matrix with a pattern's items in each row."""
    matrices, above = [], np.zeros((1, 0), np.int32)
    for layer in layers:
        above = np.column_stack([above.take(layer.parent, axis=0), layer.tail])
        matrices.append(above)
    return matrices


def locate(layers: Sequence[Layer], items: Indices, taken: Flags | None = None) -> Indices:
    """The number, through all layers, of each row's pattern, or -1 if the tree lacks it.

    With `taken`, a row stands for the pattern of its marked items alone.
    """
    taken = np.ones(items.shape, np.bool_) if taken is None else taken
    lengths = taken.sum(axis=1)
    starts, flat = np.cumsum(lengths) - lengths, items[taken]
    numbers, first = np.full(len(items), -1, np.int32), 0
    rows = np.flatnonzero(lengths)
    nodes = np.zeros(len(rows), np.int64)
    for depth, layer in enumerate(layers[: items.shape[1]]):
        edges = nodes << 32 | flat[starts[rows] + depth]
        nodes = np.searchsorted(layer.edges, edges)
        present = layer.edges[nodes] == edges
        ends = lengths[rows] == depth + 1
        numbers[rows[present & ends]] = first + nodes[present & ends]
        rows, nodes, first = rows[present & ~ends], nodes[present & ~ends], first + len(layer.tail)
    return numbers


def layers_of(groups: Sequence[tuple[Array, Flags, Mapping[str, Array]]]) -> list[Layer]:
    """The prefix tree of any patterns, given as matrices with their flags and numbers.

    Groups may come in any order, and missing prefixes are added. A pattern given twice is reported
    if either copy is, and takes the numbers of the later group.
    """
    groups = [group for group in groups if len(group[0])]
    columns = {name: values.dtype for _, _, numbers in groups for name, values in numbers.items()}
    nodes = [np.zeros(len(items), np.int64) for items, _, _ in groups]
    layers = []
    for depth in range(max((items.shape[1] for items, _, _ in groups), default=0)):
        deep = [g for g, (items, _, _) in enumerate(groups) if items.shape[1] > depth]
        edges = [nodes[g] << 32 | groups[g][0][:, depth] for g in deep]
        distinct, place = np.unique(np.concatenate(edges), return_inverse=True)
        layer = Layer(
            (distinct >> 32).astype(np.int32),
            (distinct & 0xFFFFFFFF).astype(np.int32),
            np.zeros(len(distinct), np.bool_),
            {name: np.full(len(distinct), UNKNOWN, dtype) for name, dtype in columns.items()},
        )
        ends = np.cumsum([len(part) for part in edges])
        for g, here in zip(deep, np.split(place, ends[:-1]), strict=True):
            nodes[g] = here
            items, reported, numbers = groups[g]
            if items.shape[1] == depth + 1:
                layer.reported[here[reported]] = True
                for name, values in numbers.items():
                    layer.numbers[name][here] = values
        layers.append(layer)
    return layers


def aliases(name: str, owner: str | None) -> set[str]:
    """A vertical site's item answers with and without its site in front, however it is shown."""
    if owner is None:
        return {name}
    bare = name.removeprefix(f"{owner}:")
    return {bare, f"{owner}:{bare}"}
