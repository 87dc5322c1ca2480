"""Maximum sensitive itemsets conflict first (Yeh and Hsu, 2010)."""

from collections import Counter

from ppdm_mpc.hiding.worth import WorthIndex


def msicf(index: WorthIndex) -> None:
    """Lower the quantity of the item that is in most targets, where it is worth most."""
    conflicts = Counter(item for target in index.targets for item in target.items)
    index.targets.sort(key=lambda target: -max(conflicts[item] for item in target.items))
    for target in index.exposed():
        index.lower_in_turn(target, [max(target.items, key=conflicts.__getitem__)])
