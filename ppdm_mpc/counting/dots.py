"""Scalar products of chosen pairs of vectors, in the ring of their type."""

import numpy as np

from ppdm_mpc.arrays import Array, Indices, Shares
from ppdm_mpc.kernel import cores, kernel, on_all_cores

_TILE = 2048  # elements; a tile of each vector of a band stays in a core's cache
_BAND = 64  # right vectors
_SPARSE = 24  # a vector unit does about this many products in the time of one look-up
_WORTH_THREADS = 1e8


def tiled_order(left: Indices, right: Indices) -> Array:
    """The order of the pairs in which `dots` is fastest."""
    return np.argsort((right // _BAND).astype(np.int64) << 32 | left)


def dots(xs: Array, ys: Array, left: Indices, right: Indices) -> Shares:
    """`xs[left[p]] . ys[right[p]]` for each p. Any `xs` that are mostly zeros cost little."""
    totals = np.zeros(len(left), xs.dtype)

    def add(part: slice) -> None:
        _add_dots(xs, ys, left[part], right[part], totals[part])

    if len(left) * xs.shape[1] < _WORTH_THREADS:
        add(slice(None))
    else:
        size = -(-len(left) // cores())
        on_all_cores(add, [slice(at, at + size) for at in range(0, len(left), size)])
    return totals


@kernel
def _add_dots(xs: Array, ys: Array, left: Indices, right: Indices, totals: Shares) -> None:
    u, ring = np.uint64, totals.dtype.type
    places = np.empty((len(xs), _TILE // _SPARSE + 1), np.uint32)
    for start in range(0, xs.shape[1], _TILE):
        low, high = u(start), u(min(start + _TILE, xs.shape[1]))
        filled, p = np.full(len(xs), -1), 0
        while p < len(left):
            x = left[p]
            if filled[x] < 0:
                filled[x] = _find_nonzeros(xs[x], low, high, places[x])
            if filled[x] < places.shape[1]:
                y, total = right[p], ring(0)
                for at in range(u(filled[x])):
                    total = ring(total + xs[x, places[x, at]] * ys[y, places[x, at]])
                totals[p] += total
                p += 1
            elif p + 3 < len(left) and left[p + 1] == left[p + 2] == left[p + 3] == x:
                # Four products for one load of x. The casts keep the vector lanes narrow.
                y0, y1, y2, y3 = right[p], right[p + 1], right[p + 2], right[p + 3]
                t0 = t1 = t2 = t3 = ring(0)
                for i in range(low, high):
                    t0, t1 = ring(t0 + xs[x, i] * ys[y0, i]), ring(t1 + xs[x, i] * ys[y1, i])
                    t2, t3 = ring(t2 + xs[x, i] * ys[y2, i]), ring(t3 + xs[x, i] * ys[y3, i])
                for step, total in enumerate((t0, t1, t2, t3)):
                    totals[p + step] += total
                p += 4
            else:
                y, total = right[p], ring(0)
                for i in range(low, high):
                    total = ring(total + xs[x, i] * ys[y, i])
                totals[p] += total
                p += 1


@kernel
def _find_nonzeros(vector: Array, low: np.uint64, high: np.uint64, places: Array) -> int:
    """List them, and stop when `places` is full."""
    found = 0
    for i in range(low, high):
        places[found] = i
        found += vector[i] != 0
        if found == len(places):
            break
    return found
