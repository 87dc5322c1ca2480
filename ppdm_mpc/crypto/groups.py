"""The groups in which values are masked and added."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Array, Words
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.errors import LimitError
from ppdm_mpc.kernel import kernel

PRIME = 2**61 - 1
_P = np.uint64(PRIME)


@dataclass(frozen=True)
class Group:
    """`add` and `subtract` change their first argument in place."""

    add: Callable[[Array, Array], object]
    subtract: Callable[[Array, Array], object]
    uniform: Callable[[Stream, tuple[int, ...], np.dtype[Any]], Array] = Stream.uniform


def ring(bits: int) -> np.dtype[Any]:
    """The narrowest unsigned type with that many bits."""
    if bits > 64:
        raise LimitError(
            f"The job needs {bits}-bit numbers, and the limit is 64. Use fewer digits."
        )
    return np.min_scalar_type((1 << bits) - 1)


def _field_add(total: Words, term: Words) -> None:
    total += term
    np.minimum(total, total - _P, out=total)  # below the prime, the difference wraps and loses


def _field_uniform(stream: Stream, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return (stream.uniform(shape, dtype) & _P) % _P  # within 2^-61 of uniform


RING = Group(np.ndarray.__iadd__, np.ndarray.__isub__)  # modulo the width of the array's type
XOR = Group(np.ndarray.__ixor__, np.ndarray.__ixor__)
FIELD = Group(_field_add, lambda total, term: _field_add(total, _P - term), _field_uniform)


@kernel
def field_add_at(totals: Words, places: Array, terms: Words) -> None:
    """Add each term to the total at its place. Places may repeat."""
    for i in range(len(terms)):
        totals[places[i]] = (totals[places[i]] + terms[i]) % _P


@kernel
def field_product(left: Words, right: Words) -> Words:
    """Multiply two vectors, element by element, modulo the prime."""
    product = np.empty_like(left)
    for i in range(len(left)):
        product[i] = _multiply(left[i], right[i])
    return product


@kernel
def field_inverse(values: Words) -> Words:
    """Raise to the power p - 2, which inverts every element but 0."""
    inverse = values
    for bit in range(59, -1, -1):
        inverse = field_product(inverse, inverse)
        if (PRIME - 2) >> bit & 1:
            inverse = field_product(inverse, values)
    return inverse


@kernel
def _multiply(x: np.uint64, y: np.uint64) -> np.uint64:
    # Split at bit 31 so that no partial product passes 64 bits, and use 2^61 = 1.
    u = np.uint64
    x1, x0, y1, y0 = x >> u(31), x & u(2**31 - 1), y >> u(31), y & u(2**31 - 1)
    middle = x1 * y0 + x0 * y1
    total = u(2) * x1 * y1 + (middle >> u(30)) + ((middle & u(2**30 - 1)) << u(31)) + x0 * y0
    total = (total & _P) + (total >> u(61))
    return total - _P if total >= _P else total
