"""The `ppdm-coordinator` command."""

from pathlib import Path

import click

from ppdm_mpc.cli.members import member_options, metrics_option, state_option
from ppdm_mpc.cli.running import Commands

_SECONDS = click.FloatRange(0, 10 * 365 * 24 * 3600)


@click.group(cls=Commands)
@click.version_option(package_name="ppdm")
def main() -> None:
    """Relay a consortium's jobs and keep their results. The coordinator holds no data."""


@main.command(context_settings={"show_default": True})
@member_options(required=True)
@state_option
@click.option("--listen", metavar="HOST:PORT", help="By default, every host at the roster's port.")
@click.option("--health", metavar="HOST:PORT", help="Answer gRPC health checks here, without TLS.")
@metrics_option
@click.option("--jobs", type=click.IntRange(1), default=4, help="The most jobs that run at once.")
@click.option(
    "--wait-for-sites", type=_SECONDS, default=600, metavar="SECONDS", help="For an absent site."
)
@click.option(
    "--job-timeout", type=_SECONDS, default=86400, metavar="SECONDS", help="For a running job."
)
def serve(
    roster: Path,
    identity: Path,
    state: Path,
    listen: str | None,
    health: str | None,
    metrics: str | None,
    jobs: int,
    wait_for_sites: float,
    job_timeout: float,
) -> None:
    """Serve until SIGTERM. Unfinished jobs go on at the next start."""
    from ppdm_coordinator import server
    from ppdm_coordinator.jobs import Limits
    from ppdm_mpc.cluster.logs import log_to_stderr
    from ppdm_mpc.cluster.serving import run_service
    from ppdm_mpc.consortium.identity import Identity
    from ppdm_mpc.consortium.roster import Roster

    members, own = Roster.load(roster), Identity.load(identity)
    everywhere = f"[::]:{members.address.rpartition(':')[2]}"
    addresses = server.Addresses(listen or everywhere, health, metrics)
    log_to_stderr()
    run_service(
        server.serve(members, own, state, addresses, Limits(jobs, wait_for_sites, job_timeout))
    )
