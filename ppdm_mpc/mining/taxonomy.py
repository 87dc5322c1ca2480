"""An item's ancestors, from pairs of an item and its parent."""

from collections.abc import Callable, Iterable
from graphlib import CycleError, TopologicalSorter

from ppdm_mpc.errors import InputError

MOST_ANCESTORS = 100


def ancestors(pairs: Iterable[tuple[str, str]], key: Callable[[str], str]) -> dict[str, list[str]]:
    """For each name's key, all the groups above it, as the taxonomy spells them."""
    parents: dict[str, set[str]] = {}
    spelling: dict[str, str] = {}
    for item, parent in pairs:
        parents.setdefault(key(item), set()).add(key(parent))
        spelling.setdefault(key(parent), parent)
    try:
        widest_first = list(TopologicalSorter(parents).static_order())
    except CycleError as cycle:
        raise InputError(
            f"The taxonomy has {cycle.args[1][0]!r} inside itself. Rename the group or the item."
        ) from None
    above: dict[str, set[str]] = {}
    for name in widest_first:
        above[name] = {g for parent in parents.get(name, ()) for g in (parent, *above[parent])}
        if len(above[name]) > MOST_ANCESTORS:
            raise InputError(
                f"The taxonomy puts {name!r} in over {MOST_ANCESTORS} groups. Prune it."
            )
    return {name: [spelling[group] for group in sorted(above[name])] for name in parents}
