"""Decrease the support of the right side (Verykios et al., 2004)."""

import numpy as np

from ppdm_mpc.hiding.index import Index


def dsr(index: Index) -> None:
    """Take the commonest item of the right side, or of an itemset, from the shortest rows."""
    for target in index.exposed():
        rows = index.rows(target.items)
        shortest = rows[np.argsort(index.lengths[rows], kind="stable")[: index.excess(target)]]
        index.remove(max(target.right, key=lambda item: index.count([item])), shortest)
