"""Finds out why a consortium does not work. gRPC reports most causes as one and the same."""

import http.client
import socket
import ssl
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

from ppdm_mpc.cluster.survey import survey
from ppdm_mpc.consortium.identity import TLS_NAME, Identity
from ppdm_mpc.consortium.roster import Roster, check_current, legible
from ppdm_mpc.errors import InputError, PeerError, PpdmError, RefusedError, UnreachableError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.channels import host_and_port, is_loopback
from ppdm_mpc.net.wire import VERSION as WIRE_VERSION

MOST_SKEW = 60  # seconds


@dataclass(frozen=True)
class Finding:
    subject: str
    text: str
    fault: type[PpdmError] | None = None  # gives the exit code


def diagnose(roster: Roster, identity: Identity, timeout: float = 10) -> Iterator[Finding]:
    """Check from this machine outwards, and stop where nothing further can be seen."""
    own = identity.member
    yield Finding("roster", f"{len(roster.members)} members, {legible(roster.fingerprint)}.")
    try:
        roster.check_holds(identity)
        check_current(roster.coordinator)
        yield Finding("certificate", f"{own.name} is a member until {own.expires:%Y-%m-%d}.")
        consortium, skew = _survey(roster, identity, timeout)
    except RefusedError as error:
        yield Finding("certificate", str(error), RefusedError)
        return
    except PpdmError as error:
        yield Finding("address", str(error), type(error))
        return
    yield Finding("address", f"{roster.coordinator.name} answers at {roster.address}.")
    if consortium.roster != roster.fingerprint:
        theirs = legible(consortium.roster)
        text = f"The coordinator has a different roster, {theirs}. Agree on one, and restart."
        yield Finding("roster", text, RefusedError)
    yield from _version("The coordinator", consortium.software, consortium.wire)
    yield from _clock("This machine", skew)
    for site in consortium.sites:
        yield from _site(site)


def _survey(roster: Roster, identity: Identity, timeout: float) -> tuple[pb.Consortium, float]:
    """The coordinator's answer, and the least that our clock must be ahead of its clock."""
    asked = time.time()
    try:
        consortium = survey(roster, identity, timeout)
    except UnreachableError:
        was_silent = time.time() - asked >= timeout
        raise _why_unreachable(roster, identity, timeout, was_silent) from None
    nearest = min(max(consortium.clock, asked), time.time())
    return consortium, nearest - consortium.clock


def _site(site: pb.SiteStatus) -> Iterator[Finding]:
    if site.problem:
        yield Finding(site.name, site.problem, UnreachableError if site.online else RefusedError)
    elif not site.online:
        text = "The site is offline. Its operator should start it, or run `ppdm doctor` there."
        yield Finding(site.name, text, UnreachableError)
    else:
        published = ", ".join(sorted(site.datasets)) or "no data set"
        yield Finding(site.name, f"Online, and publishes {published}.")
        yield from _version(site.name, site.software, WIRE_VERSION)
        yield from _clock(site.name, site.clock_skew)
        for name, problem in sorted(site.datasets.items()):
            if problem:
                yield Finding("data set", f"{site.name} cannot read {name}: {problem}", InputError)


def _version(who: str, software: str, wire: int) -> Iterator[Finding]:
    if (software, wire) != (ours := version("ppdm"), WIRE_VERSION):
        text = (
            f"{who} runs ppdm {software} with wire format {wire}, and this machine {ours} with "
            f"{WIRE_VERSION}. Install one version everywhere."
        )
        yield Finding("version", text, PeerError)


def _clock(who: str, ahead: float) -> Iterator[Finding]:
    if abs(ahead) > MOST_SKEW:
        way = "ahead of" if ahead > 0 else "behind"
        text = f"{who} is {abs(ahead):.0f} s {way} the coordinator. Set both clocks by NTP."
        yield Finding("clock", text, PeerError)


def _why_unreachable(
    roster: Roster, identity: Identity, timeout: float, was_silent: bool
) -> PpdmError:
    """Take the steps of a connection one by one."""
    address, coordinator = roster.address, roster.coordinator
    try:
        connection = _dial(address, timeout)
    except (OSError, ValueError, http.client.HTTPException) as error:
        return UnreachableError(
            f"{address} is unreachable: {error}. Check the address, the firewall and any proxy, "
            "and that the coordinator is running."
        )
    with closing(connection):
        try:
            shown = _certificate_shown(connection)
        except OSError as error:
            return UnreachableError(
                f"Something listens at {address}, but it is not a coordinator ({error}). Check the "
                "port, and that any load balancer passes TLS through."
            )
    if shown != coordinator.der:
        return RefusedError(
            f"{address} shows the wrong certificate, not that of {coordinator.name} on this "
            "roster. Get the current roster, and check that no proxy opens TLS on the way."
        )
    if was_silent:
        return UnreachableError(
            f"The coordinator is there, but gave no answer in {timeout:g} s. Raise --timeout."
        )
    if coordinator.begins > datetime.now(UTC):
        return RefusedError("The coordinator's certificate is not valid yet. Set this clock.")
    return RefusedError(
        f"The coordinator does not accept the certificate of {identity.member.name}: it is not on "
        "the roster that the coordinator started with, or has expired by the coordinator's clock."
    )


def _dial(address: str, timeout: float) -> socket.socket:
    """Connect as gRPC would, through the environment's proxy if there is one."""
    host, port = host_and_port(address)
    proxies = getproxies_environment()
    url = proxies.get("grpc") or proxies.get("https") or proxies.get("http")
    if not url or is_loopback(address) or proxy_bypass(host):
        return socket.create_connection((host, port), timeout)
    proxy = urlsplit(url)
    login = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}"
    headers = {"Proxy-Authorization": f"Basic {b64encode(login.encode()).decode()}"}
    tunnel = http.client.HTTPConnection(proxy.hostname or "", proxy.port, timeout)
    tunnel.set_tunnel(host, port, headers if proxy.username else {})
    tunnel.connect()
    connection: socket.socket = tunnel.sock
    return connection


def _certificate_shown(connection: socket.socket) -> bytes | None:
    # Nothing is sent on this connection, so the certificate may be taken unchecked, to compare.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    with context.wrap_socket(connection, server_hostname=TLS_NAME) as secured:
        return secured.getpeercert(binary_form=True)
