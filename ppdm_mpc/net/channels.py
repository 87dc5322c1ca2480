"""gRPC under mutual TLS. Certificates are pinned, and there is no way to connect without them."""

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import grpc

from ppdm_mpc.errors import InputError
from ppdm_mpc.net.wire import MOST_MESSAGE_BYTES

Options = list[tuple[str, Any]]

_SHARED: Options = [
    ("grpc.max_receive_message_length", MOST_MESSAGE_BYTES),
    # Cloud networks drop a connection that is idle for minutes, as one is while a site computes.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 30_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    # A wide window from the start: probing for one costs pings, and round trips on a slow link.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 16 << 20),
    ("grpc.enable_channelz", 0),
]
SERVER_OPTIONS: Options = [
    *_SHARED,
    ("grpc.so_reuseport", 0),  # or a second coordinator would take half of the calls
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.max_concurrent_streams", 128),
]


@dataclass(frozen=True, repr=False)
class Route:
    """How a member reaches the coordinator, and proves itself."""

    address: str
    tls_name: str
    coordinator_certificate: str
    certificate: str
    key_pem: bytes
    proxy: str | None = None  # by default, gRPC follows https_proxy and no_proxy

    def channel(self) -> grpc.Channel:
        return grpc.secure_channel(self.address, self._credentials(), self._options())

    def async_channel(self) -> grpc.aio.Channel:
        return grpc.aio.secure_channel(self.address, self._credentials(), self._options())

    def _credentials(self) -> grpc.ChannelCredentials:
        roots = self.coordinator_certificate.encode()
        return grpc.ssl_channel_credentials(roots, self.key_pem, self.certificate.encode())

    def _options(self) -> Options:
        return [
            *_SHARED,
            ("grpc.ssl_target_name_override", self.tls_name),
            ("grpc.use_local_subchannel_pool", 1),  # a new channel really dials again
            ("grpc.enable_retries", 0),  # they would keep a copy of what a stream has sent
            ("grpc.service_config_disable_resolution", 1),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 5_000),
            ("grpc.enable_http_proxy", int(not is_loopback(self.address))),
            *([("grpc.http_proxy", self.proxy)] if self.proxy else []),
        ]


def server_credentials(
    certificate: str, key_pem: bytes, members: Iterable[str]
) -> grpc.ServerCredentials:
    roots = "".join(members).encode()
    return grpc.ssl_server_credentials([(key_pem, certificate.encode())], roots, True)


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and len(port) < 6 and int(port) < 65536):
        raise InputError(f"An address is HOST:PORT, such as 127.0.0.1:9100, not {address!r:.80}.")
    return host.strip("[]"), int(port)


def is_loopback(address: str) -> bool:
    host = host_and_port(address)[0].lower().rstrip(".")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
