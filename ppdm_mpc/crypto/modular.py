"""Long runs of modular multiplication, on all cores.

gmpy2 can release the GIL, but only for one operation at a time, and two threads that trade it
every microsecond are no faster than one. So a kernel calls the GMP that gmpy2 has loaded.
Numbers in bulk are rows of 64-bit limbs, least significant first.
"""

import ctypes
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import gmpy2
import numpy as np

from ppdm_mpc.arrays import Array, Words
from ppdm_mpc.errors import LimitError
from ppdm_mpc.kernel import cores, kernel, on_all_cores

Integer = Any  # an int or a gmpy2.mpz


def limbs_in(modulus: Integer) -> int:
    return -(-int(modulus.bit_length()) // 64)


def to_limbs(numbers: Iterable[Integer], limbs: int) -> Words:
    content = bytearray().join(number.to_bytes(8 * limbs, "little") for number in numbers)
    return np.frombuffer(content, np.uint64).reshape(-1, limbs)


def from_limbs(rows: Array) -> list[Integer]:
    return [gmpy2.mpz.from_bytes(row.tobytes(), "little") for row in rows]


def products(factors: Words, members: Array, sizes: Array, modulus: Integer) -> Words:
    """The product of each run of `factors[members]`, where the runs have those sizes."""
    members, starts = members.astype(np.intp), np.concatenate([[0], sizes.cumsum()], dtype=np.intp)
    (divisor,) = to_limbs([modulus], limbs_in(modulus))
    # GMP trusts its pointers.
    if factors.shape[1] != len(divisor) or starts[-1] != len(members):
        raise RuntimeError("the factors do not fit the modulus or the runs")
    if len(members) and not 0 <= members.min() <= members.max() < len(factors):
        raise RuntimeError("a run names a factor that is not there")
    factors, results = (
        np.require(factors, requirements=["C", "W"]),
        np.zeros((len(sizes), len(divisor)), np.uint64),
    )
    results[:, 0] = 1

    def work(runs: tuple[int, int]) -> None:
        first, last = runs
        _multiply(*_gmp(), factors, members, starts[first : last + 1], divisor, results[first:last])

    shares = np.arange(1, 4 * cores()) * len(members) // (4 * cores())
    on_all_cores(work, pairwise([0, *np.searchsorted(starts[:-1], shares), len(sizes)]))
    return results


@cache
def _gmp() -> tuple[Any, Any]:
    """`mpn_mul_n` and `mpn_tdiv_qr`, with addresses and sizes as machine words."""
    library = ctypes.CDLL(gmpy2.gmpy2.__file__)
    if gmpy2.mp_limbsize() != 64 or not hasattr(library, "__gmpn_mul_n"):
        raise LimitError("Paillier needs a gmpy2 that links a 64-bit GMP. Use --protocol ot.")
    return (
        ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * 4)(("__gmpn_mul_n", library)),
        ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * 7)(("__gmpn_tdiv_qr", library)),
    )


@kernel
def _multiply(
    multiply: Any,
    divide: Any,
    factors: Words,
    members: Array,
    starts: Array,
    modulus: Words,
    results: Words,
) -> Words:
    limbs = len(modulus)
    scratch = np.empty(3 * limbs + 1, np.uint64)
    product, quotient = scratch.ctypes.data, scratch[2 * limbs :].ctypes.data
    for run in range(len(results)):
        result = results[run].ctypes.data
        for at in range(starts[run], starts[run + 1]):
            multiply(product, result, factors[members[at]].ctypes.data, limbs)
            divide(quotient, result, 0, product, 2 * limbs, modulus.ctypes.data, limbs)
    return scratch  # or Numba would free it while GMP still had its address
