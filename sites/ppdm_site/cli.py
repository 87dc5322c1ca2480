"""The `ppdm-site` command."""

from contextlib import AbstractContextManager
from pathlib import Path

import click

from ppdm_mpc.cli.members import PATH, member_options, metrics_option, state_option
from ppdm_mpc.cli.running import Commands
from ppdm_mpc.errors import InputError
from ppdm_site.budget import budget
from ppdm_site.operator import COMMANDS


@click.group(cls=Commands, commands=[*COMMANDS, budget])
@click.version_option(package_name="ppdm")
def main() -> None:
    """Take part in a consortium's jobs with your own data, under your own policy."""


@main.command()
@member_options(required=True)
@state_option
@click.option("--dataset", multiple=True, metavar="NAME=FILE", help="Publish a data set.")
@click.option("--config", type=PATH, metavar="TOML", help="The site's data sets and policy.")
@click.option("--proxy", metavar="URL", help="An HTTP CONNECT proxy. By default, https_proxy.")
@metrics_option
def serve(
    roster: Path,
    identity: Path,
    state: Path,
    dataset: tuple[str, ...],
    config: Path | None,
    proxy: str | None,
    metrics: str | None,
) -> None:
    """Serve until SIGTERM. The agent dials the coordinator, and opens no port."""
    from ppdm_mpc.cluster.logs import log_to_stderr
    from ppdm_mpc.cluster.serving import run_service, serve_metrics
    from ppdm_mpc.consortium.identity import Identity
    from ppdm_mpc.consortium.roster import Roster
    from ppdm_site.agent import Agent
    from ppdm_site.config import load_config
    from ppdm_site.gatekeeper import Gatekeeper
    from ppdm_site.remarks import Remarks

    if proxy and not proxy.startswith("http://"):  # gRPC would ignore it, and dial directly
        raise InputError(
            "--proxy takes the form http://HOST:PORT or http://USER:PASSWORD@HOST:PORT."
        )
    members, own, remarks = Roster.load(roster), Identity.load(identity), Remarks(state)
    members.check_holds(own, "site")
    log_to_stderr()
    published = load_config(config, dataset)
    with _alone_in(state):
        gate = Gatekeeper(members, own, published, state, tell_operator=remarks.tell)
        agent = Agent(members, own, gate, remarks.tell_error, proxy=proxy)
        if metrics:
            serve_metrics(metrics, agent.metrics)
        run_service(agent.serve())


def _alone_in(state: Path) -> AbstractContextManager[object]:
    """Two agents of one site would each cut the other's link, without end."""
    from filelock import FileLock, Timeout

    try:
        state.mkdir(0o700, parents=True, exist_ok=True)
        return FileLock(state / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another agent is using {state}. Stop it first.") from None
    except OSError as error:
        raise InputError(f"Cannot use {state}: {error.strerror}. Give another --state.") from None
