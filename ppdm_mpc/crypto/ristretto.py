"""The group ristretto255 (RFC 9496), from libsodium. Its order is prime, and points are bytes."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha512
from itertools import chain
from pathlib import Path
from typing import Any

from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.errors import PeerError
from ppdm_mpc.kernel import on_all_cores

POINT_BYTES = 32
ORDER = 2**252 + 27742317777372353535851937790883648493
_BATCH = 256


def random_scalar(stream: Stream) -> int:
    """Not zero, and within 2^-250 of uniform."""
    return 1 + int.from_bytes(stream.bytes(64)) % (ORDER - 1)


def hash_to_points(domain: bytes, messages: Sequence[bytes]) -> list[bytes]:
    """A point for each message. Nobody knows the logarithm of one to another."""
    prefix, to_point = (
        len(domain).to_bytes(8) + domain,
        _sodium().crypto_core_ristretto255_from_hash,
    )
    return _map(lambda message: to_point(sha512(prefix + message).digest()), messages)


def multiply(scalar: int, points: Sequence[bytes]) -> list[bytes]:
    """Each point times the scalar, on all cores. The identity and non-points are refused."""
    times, factor = _sodium().crypto_scalarmult_ristretto255, _encoded(scalar)
    try:
        return _map(lambda point: times(factor, point), points)
    except (RuntimeError, ValueError):
        raise PeerError("A peer sent a value that is not a usable ristretto255 point.") from None


def multiply_base(scalar: int) -> bytes:
    point: bytes = _sodium().crypto_scalarmult_ristretto255_base(_encoded(scalar))
    return point


def subtract(left: bytes, right: bytes) -> bytes:
    """The difference of two points that are known to be valid."""
    point: bytes = _sodium().crypto_core_ristretto255_sub(left, right)
    return point


def split(content: bytes, count: int) -> list[bytes]:
    """The points in a peer's message."""
    if len(content) != count * POINT_BYTES:
        raise PeerError(f"A peer sent {len(content)} bytes in place of {count} points.")
    return [content[at : at + POINT_BYTES] for at in range(0, len(content), POINT_BYTES)]


def _encoded(scalar: int) -> bytes:
    return (scalar % ORDER).to_bytes(32, "little")


def _map(work: Callable[[bytes], bytes], values: Sequence[bytes]) -> list[bytes]:
    batches = [values[at : at + _BATCH] for at in range(0, len(values), _BATCH)]
    if len(batches) == 1:
        return list(map(work, values))
    return list(chain.from_iterable(on_all_cores(lambda batch: list(map(work, batch)), batches)))


@cache
def _sodium() -> Any:
    import rbcl  # a tenth of a second, which only two-party jobs should pay

    # Each import unpacks the library into a new temporary file, and would leave it there.
    with suppress(OSError):
        Path(sys.modules["rbcl._sodium"].lib_path).unlink()
    return rbcl
