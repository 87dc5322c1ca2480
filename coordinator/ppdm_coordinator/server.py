"""Starts and stops the coordinator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from ppdm_coordinator.attendance import Attendance
from ppdm_coordinator.jobs import Jobs, Limits
from ppdm_coordinator.service import Service
from ppdm_coordinator.store import Store
from ppdm_mpc.cluster.logs import log
from ppdm_mpc.cluster.serving import Metric, announce_expiries, serve_metrics
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster, legible
from ppdm_mpc.errors import InputError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.calls import SERVICE
from ppdm_mpc.net.channels import SERVER_OPTIONS, host_and_port, server_credentials


@dataclass(frozen=True)
class Addresses:
    listen: str
    health: str | None = None  # for probes that cannot show a certificate; it serves nothing else
    metrics: str | None = None


async def serve(
    roster: Roster,
    identity: Identity,
    state: Path | None,
    addresses: Addresses,
    limits: Limits,
    on_listening: Callable[[int], None] = lambda _port: None,
) -> None:
    """Serve until cancelled."""
    roster.check_holds(identity, "coordinator")
    store = Store(state)
    sites = Attendance(roster, store)
    jobs = Jobs(roster, identity, store, sites, limits)
    service = Service(roster, store, sites, jobs)

    members = [member.certificate for member in roster.members]
    credentials = server_credentials(identity.member.certificate, identity.key_pem, members)
    servers = [grpc.aio.server(handlers=[service.handlers()], options=SERVER_OPTIONS)]
    port = _bind(servers[0], addresses.listen, credentials)
    if addresses.health:
        servers.append(grpc.aio.server(options=SERVER_OPTIONS))
        _bind(servers[1], addresses.health, None)
    if addresses.metrics:
        serve_metrics(addresses.metrics, lambda: _metrics(roster, sites, jobs, service))

    probe = health.aio.HealthServicer()
    await probe.set(SERVICE.full_name, health_pb2.HealthCheckResponse.SERVING)
    jobs.resume()
    try:
        for server in servers:
            health_pb2_grpc.add_HealthServicer_to_server(probe, server)
            await server.start()
        log("listening", port=port, roster=legible(roster.fingerprint))
        on_listening(port)
        await announce_expiries(roster)
    finally:
        await probe.enter_graceful_shutdown()
        await jobs.stop()  # first, or each job would take its sites' leaving for a fault
        for server in servers:
            await server.stop(None)
        store.close()


def _bind(server: grpc.aio.Server, address: str, credentials: grpc.ServerCredentials | None) -> int:
    host_and_port(address)
    try:
        if credentials is None:
            return server.add_insecure_port(address)
        return server.add_secure_port(address, credentials)
    except RuntimeError:
        raise InputError(
            f"Cannot listen at {address}. Another process has the port, or the host is wrong."
        ) from None


def _metrics(roster: Roster, sites: Attendance, jobs: Jobs, service: Service) -> Iterator[Metric]:
    states: list[int] = [ticket.status.state for ticket in list(jobs.open.values())]
    unfinished = {name.lower(): states.count(s) for name, s in pb.State.items() if s < pb.DONE}
    online = {name: float(name in sites.online) for name in sites.names}
    expiries = {member.name: member.expires.timestamp() for member in roster.members}
    yield Metric("ppdm_jobs", "Jobs that have not ended.", unfinished, "state")
    yield Metric("ppdm_jobs_ended_total", "Jobs that have ended.", dict(jobs.endings), "state")
    yield Metric("ppdm_site_online", "Whether the site is connected.", online, "site")
    yield Metric("ppdm_refused_calls_total", "Calls refused.", dict(service.refusals), "call")
    yield Metric("ppdm_certificate_expiry_seconds", "When, as a Unix time.", expiries, "member")
