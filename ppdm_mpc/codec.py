"""Typed MessagePack for values that cross the wire or rest on disk. Decoding runs no code."""

from fractions import Fraction
from typing import Any, TypeVar

import msgspec
import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.errors import PeerError

T = TypeVar("T")

_ARRAY = 1
_DTYPES = {
    np.dtype(code).str for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f8")
}


def encode(value: object) -> bytes:
    """Encode builtins, dataclasses, structs, fractions and numeric arrays.

    The length depends on the values, so this is not for secrets whose length a peer would see.
    """
    return msgspec.msgpack.encode(value, enc_hook=_flatten)


def decode(payload: bytes | memoryview, kind: type[T]) -> T:
    """Decode a value of the given type, or raise `PeerError`."""
    try:
        return msgspec.msgpack.decode(payload, type=kind, ext_hook=_array, dec_hook=_restore)
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise PeerError(f"A malformed message arrived in place of {kind!r}.") from error


def _flatten(value: object) -> object:
    if isinstance(value, Fraction):
        return str(value.numerator), str(value.denominator)  # they may pass 64 bits
    if isinstance(value, np.ndarray):
        stored = value.astype(_narrowest(value), copy=False).ravel()
        layout = (value.dtype.str, stored.dtype.str, value.shape, stored.data.cast("B"))
        return msgspec.msgpack.Ext(_ARRAY, msgspec.msgpack.encode(layout))
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(type(value).__name__)


def _narrowest(values: Array) -> np.dtype[Any]:
    """Counts and indices seldom need their whole type, and a result has millions of them."""
    if values.dtype.kind != "i" or not values.size or values.min() < 0:
        return values.dtype
    return np.min_scalar_type(values.max())


def _array(code: int, payload: memoryview) -> object:
    dtype, stored, shape, content = msgspec.msgpack.decode(
        payload, type=tuple[str, str, tuple[int, ...], memoryview]
    )
    if code != _ARRAY or not {dtype, stored} <= _DTYPES:
        raise ValueError("not a numeric array")
    return np.frombuffer(content, stored).reshape(shape).astype(dtype)


def _restore(kind: Any, value: Any) -> object:
    if kind is Fraction:
        numerator, denominator = msgspec.convert(value, tuple[str, str])
        return Fraction(int(numerator), int(denominator))
    if not isinstance(value, np.ndarray):
        raise TypeError("not an array")
    return value
