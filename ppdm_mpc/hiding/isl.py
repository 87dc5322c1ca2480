"""Increase the support of the left side (Verykios et al., 2004)."""

from fractions import Fraction
from math import floor

import numpy as np

from ppdm_mpc.arrays import Counts, Flags
from ppdm_mpc.hiding.dsr import dsr
from ppdm_mpc.hiding.index import Index
from ppdm_mpc.hiding.sensitive import Target


def isl(index: Index, column_of: dict[int, int], widest: Counts | None) -> None:
    """Complete a rule's left side in rows without its right side, those that lack least first.

    Items with the same `column_of` replace each other, and no row grows past `widest`. There may
    be too few such rows, or one rule may undo another; DSR then hides what is left.
    """
    everyone, confidence = np.arange(len(index.data)), index.goal.min_confidence or Fraction(1)
    for target in (t for t in index.targets if t.left and index.excess(t)):
        wanted = floor(index.count(target.items) / confidence) + 1 - index.count(target.left)
        lacking = np.sum([~index.hold([item], everyone) for item in target.left], axis=0)
        fit = (lacking > 0) & ~_would_show(index, target, everyone)
        if widest is not None:
            fit &= index.lengths + lacking <= widest
        rows = np.flatnonzero(fit)
        rows = rows[np.lexsort((index.lengths[rows], lacking[rows]))[:wanted]]
        for item in target.left:
            index.add(item, rows)
            for rival, column in column_of.items():
                if rival != item and column == column_of[item]:
                    index.remove(rival, rows)
    dsr(index)


def _would_show(index: Index, target: Target, rows: Counts) -> Flags:
    """The rows in which adding this left side would complete a target."""
    shown = np.zeros(len(rows), np.bool_)
    for other in (t for t in index.targets if set(t.items) & set(target.left)):
        rest = set(other.items) - set(target.left)
        shown |= index.hold(rest, rows) if rest else True
    return shown
