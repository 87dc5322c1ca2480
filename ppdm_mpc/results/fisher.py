"""Fisher's exact test, one-sided, for millions of tables at a time."""

from math import exp, lgamma, log, log1p

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.kernel import kernel


@kernel
def log_upper_tail(xy: Array, x: Array, y: Array, n: float) -> Array:
    """The log of the chance that x rows and y rows, drawn at random from n, share xy or more."""
    chances = np.empty(len(xy))
    for rule in range(len(xy)):
        both, left, right = xy[rule], x[rule], y[rule]
        if both <= max(0.0, left + right - n):
            chances[rule] = 0.0
        elif both * n > left * right:
            chances[rule] = _falling_tail(both, left, right, n)
        else:  # the other tail, which is the upper one of the table with its columns swapped
            chances[rule] = log1p(-exp(_falling_tail(left - both + 1, left, n - right, n)))
    return chances


@kernel
def _falling_tail(k: float, x: float, y: float, n: float) -> float:
    """The log of the hypergeometric terms' sum from k up. Beyond the mean they soon vanish."""
    scale = _log_choose(y, k) + _log_choose(n - y, x - k) - _log_choose(n, x)
    term = total = 1.0
    while term > 1e-13 * total:
        term *= (x - k) * (y - k) / ((k + 1) * (n - x - y + k + 1))
        total += term
        k += 1
    return scale + log(total)


@kernel
def _log_choose(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
