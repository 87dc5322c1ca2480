"""The coordinator's calls as both ends see them, drawn from the service in the .proto file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from ppdm_mpc.errors import (
    InputError,
    LimitError,
    PeerError,
    PpdmError,
    RefusedError,
)
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.wire import VERSION, LostError, error_of

SERVICE = pb.DESCRIPTOR.services_by_name["Coordinator"]
WIRE_KEY, ROSTER_KEY = "ppdm-wire", "ppdm-roster"

_STATUS = {
    PpdmError.exit_code: grpc.StatusCode.ABORTED,
    InputError.exit_code: grpc.StatusCode.INVALID_ARGUMENT,
    RefusedError.exit_code: grpc.StatusCode.PERMISSION_DENIED,
    LimitError.exit_code: grpc.StatusCode.RESOURCE_EXHAUSTED,
    LostError.exit_code: grpc.StatusCode.FAILED_PRECONDITION,
    PeerError.exit_code: grpc.StatusCode.DATA_LOSS,
}


def shape(name: str) -> str:
    """`unary_stream`, and so on: gRPC's name for the kind of a call."""
    method = SERVICE.methods_by_name[name]
    sides = (method.client_streaming, method.server_streaming)
    return "_".join("stream" if streams else "unary" for streams in sides)


def stub(channel: grpc.Channel | grpc.aio.Channel, name: str) -> Any:
    """A call that takes and gives bytes, so that a malformed message is our error to name."""
    return getattr(channel, shape(name))(f"/{SERVICE.full_name}/{name}")


def metadata(fingerprint: str) -> tuple[tuple[str, str], ...]:
    return (WIRE_KEY, str(VERSION)), (ROSTER_KEY, fingerprint)


def status_of(error: PpdmError) -> tuple[grpc.StatusCode, str]:
    # Details travel in a header, where a byte may take three, and 8 KiB is the limit.
    return _STATUS[error.exit_code], error.public.encode()[:2000].decode(errors="ignore")


def error_from(code: grpc.StatusCode, details: str | None, address: str) -> PpdmError:
    for exit_code, status in _STATUS.items():
        if code == status:
            return error_of(exit_code, details or "")
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return RefusedError(f"The server at {address} does not speak ppdm's wire format {VERSION}.")
    return LostError(
        f"Cannot reach the coordinator at {address}, or it does not accept this certificate "
        f"({code.name}). Run `ppdm doctor` to see which."
    )


@contextmanager
def our_errors(address: str) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        raise error_from(error.code(), error.details(), address) from None
