"""ISL and DSR for numeric columns (after Berberoglu and Kaya, 2008). They edit `scales.values`."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from ppdm_mpc.arrays import Array, Counts
from ppdm_mpc.hiding.memberships import Scales
from ppdm_mpc.hiding.sensitive import Target
from ppdm_mpc.job import Job


def excess(scales: Scales, target: Target, goal: Job) -> int:
    """The support that the target must lose. It is hidden at 0."""
    least = scales.threshold(goal)
    if target.left and goal.min_confidence:
        least = max(least, ceil(goal.min_confidence * int(scales.support(target.left).sum())))
    return max(int(scales.support(target.items).sum()) - least + 1, 0)


def fuzzy_dsr(scales: Scales, targets: Sequence[Target], goal: Job) -> None:
    """In the rows that support a rule most, move a right-side value just out of its grade.

    That raises another grade, which may be sensitive too. So a cell moves once, and then is blank.
    """
    moved = np.zeros(scales.values.shape, np.bool_)
    while exposed := [target for target in targets if excess(scales, target, goal)]:
        for target in exposed:
            rows = _enough(scales.support(target.items), excess(scales, target, goal))
            item = max(target.right, key=lambda item: scales.support([item]).sum())
            column, grade = divmod(item, 3)
            low, middle, high = scales.peaks[3 * column :][:3]
            values = scales.values[column]
            down, up = _around(scales, 3 * column + 1)
            outside = (up, np.where(values[rows] < middle, low, high), down)[grade]
            values[rows] = np.where(moved[column, rows], np.nan, outside)
            moved[column, rows] = True


def fuzzy_isl(scales: Scales, targets: Sequence[Target], goal: Job) -> None:
    """Move left-side values to their peaks where that lowers confidence most. DSR does the rest."""
    confidence = float(goal.min_confidence or 1)
    for target in (t for t in targets if t.left and excess(scales, t, goal)):
        peaks = {item: _around(scales, item)[0] for item in target.left}
        raised = min(scales.degree(item, np.array([peak]))[0] for item, peak in peaks.items())
        left, both = scales.support(target.left), scales.support(target.items)
        gains = confidence * (raised - left) - (
            np.minimum(raised, scales.support(target.right)) - both
        )
        rows = _enough(gains, both.sum() - confidence * left.sum() + 1)
        for item, peak in peaks.items():
            scales.values[item // 3, rows] = peak
    fuzzy_dsr(scales, targets, goal)


def _enough(gains: Array, wanted: float) -> Counts:
    """The fewest rows whose gains add up to what is wanted, or all that have any."""
    rows = np.argsort(-gains, kind="stable")[: (gains > 0).sum()]
    return rows[: np.searchsorted(np.cumsum(gains[rows]), wanted) + (wanted > 0)]


def _around(scales: Scales, item: int) -> tuple[float, float]:
    """The column's own values on either side of a peak, so that a new one looks like the rest."""
    values, peak = scales.values[item // 3], scales.peaks[item]
    low, _, high = scales.peaks[item // 3 * 3 :][:3]
    return values[values <= peak].max(initial=low), values[values >= peak].min(initial=high)
