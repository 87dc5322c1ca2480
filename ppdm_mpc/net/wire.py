"""The wire format's version and limits, and how errors and large values cross it."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from typing import TypeVar

from google.protobuf.message import DecodeError, Message

from ppdm_mpc.errors import (
    InputError,
    LimitError,
    PeerError,
    PpdmError,
    RefusedError,
    UnreachableError,
)
from ppdm_mpc.net import ppdm_v1_pb2 as pb

M = TypeVar("M", bound=Message)

VERSION = 1
CHUNK_BYTES = 1 << 20  # larger values travel in pieces
MOST_JOB_BYTES = 32 << 20  # room for a catalogue of a million names
MOST_MESSAGE_BYTES = MOST_JOB_BYTES + CHUNK_BYTES
MOST_TEXT = 2000

_ERRORS = {
    kind.exit_code: kind
    for kind in (InputError, RefusedError, LimitError, UnreachableError, PeerError)
}


class LostError(UnreachableError):
    """A stream ended. Unlike a failure that a party reported, this may be worth a new attempt."""


@cache
def software() -> str:
    return version("ppdm")


def parse(payload: bytes, kind: type[M], sender: str) -> M:
    try:
        return kind.FromString(payload)
    except DecodeError:
        raise PeerError(f"A malformed {kind.DESCRIPTOR.name} came from {sender}.") from None


def chunks(content: bytes) -> Iterator[bytes]:
    """At least one. Short content is not copied."""
    for start in range(0, len(content) or 1, CHUNK_BYTES):
        yield content[start : start + CHUNK_BYTES]


def public_error(error: BaseException) -> PpdmError:
    """What others may hear of an error. The text of one that is not ours may quote data."""
    if isinstance(error, PpdmError):
        return error_of(error.exit_code, error.public)
    if isinstance(error, MemoryError):
        return LimitError("It ran out of memory. Raise the threshold, or give --max-length.")
    return PpdmError(f"An unexpected {type(error).__name__} stopped the job; see that party's log.")


def failure_of(error: BaseException) -> pb.Failure:
    public = public_error(error)
    again = isinstance(error, LostError)
    return pb.Failure(exit_code=public.exit_code, message=str(public), again=again)


def error_of(exit_code: int, message: str) -> PpdmError:
    # A path that is not UTF-8 leaves surrogates in a text, which protobuf refuses.
    text = message[:MOST_TEXT].encode(errors="replace").decode()
    return _ERRORS.get(exit_code, PpdmError)(text)
