"""`ppdm doctor`: check that every member is reachable and agrees."""

from pathlib import Path

import click

from ppdm_mpc.cli.members import member_options
from ppdm_mpc.wording import printable


@click.command()
@member_options(required=True)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=10,
    show_default=True,
    help="Seconds to wait for the coordinator.",
)
def doctor(roster: Path, identity: Path, timeout: float) -> None:
    """Check the consortium, and name what is wrong."""
    from ppdm_mpc.cluster.diagnosis import diagnose
    from ppdm_mpc.consortium.identity import Identity
    from ppdm_mpc.consortium.roster import Roster

    members, faults = Roster.load(roster), []
    for finding in diagnose(members, Identity.load(identity), timeout):
        mark = "FAIL" if finding.fault else "ok"
        click.echo(printable(f"{mark:<5}{finding.subject}: {finding.text}".replace("\n", " ")))
        faults += [finding.fault] if finding.fault else []
    for notice in members.expiry_notices():
        click.echo(f"note {notice}")
    if faults:
        raise faults[0](f"{len(faults)} of the checks failed.")
    click.echo("Every member is reachable and agrees.")
