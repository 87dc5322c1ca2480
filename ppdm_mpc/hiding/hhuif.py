"""Hiding high utility item first (Yeh and Hsu, 2010)."""

from ppdm_mpc.hiding.worth import WorthIndex


def hhuif(index: WorthIndex) -> None:
    """Lower the quantity of whichever of a target's items is worth most in a row."""
    for target in index.exposed():
        index.lower_in_turn(target, target.items)
