"""The operator's commands. They work on the state folder, whether or not the agent is running."""

from pathlib import Path

import click

from ppdm_mpc.cli.members import member_options, state_option
from ppdm_mpc.errors import InputError
from ppdm_mpc.wording import printable


@click.command()
@state_option
def pending(state: Path) -> None:
    """Show the jobs that wait for approval, and who would learn what."""
    from ppdm_site import approvals

    click.echo(printable("\n\n".join(approvals.waiting(state))) or "No job waits for approval.")


@click.command()
@click.argument("job")
@state_option
def approve(job: str, state: Path) -> None:
    """Let a waiting job run."""
    from ppdm_site import approvals

    approvals.approve(state, job)
    click.echo(f"Approved {job}.")


@click.command()
@click.argument("job")
@state_option
@click.option("--reason", default="", help="Words for the analyst.")
def reject(job: str, state: Path, reason: str) -> None:
    """Refuse a waiting job."""
    from ppdm_site import approvals

    approvals.reject(state, job, reason)
    click.echo(f"Rejected {job}.")


@click.group()
def audit() -> None:
    """Read and check the log of who asked what, the verdict, and what left."""


@audit.command()
@state_option
@click.option("--job", metavar="ID", help="Show only this job's entries.")
def show(state: Path, job: str | None) -> None:
    """List the log's entries."""
    from ppdm_site.audit import entries

    for entry in entries(state):
        if job in (None, entry.job):
            line = f"{entry.number:>5} {entry.time} {entry.event:<8} {entry.job:<16} {entry.text}"
            click.echo(printable(line).replace("\n", "\n      | "))


@audit.command()
@state_option
@member_options(required=False)
@click.option(
    "--known-gap", type=int, multiple=True, metavar="LINE", help="A loss that you know of."
)
def verify(
    state: Path, roster: Path | None, identity: Path | None, known_gap: tuple[int, ...]
) -> None:
    """Check that no entry was edited, moved or removed."""
    from ppdm_mpc.consortium.identity import Identity
    from ppdm_mpc.consortium.roster import Roster
    from ppdm_site import audit

    if roster is None and identity is None:
        head = audit.verify(state, known_gaps=known_gap)
        click.echo(
            f"{head.number} entries are signed and in order. To check as well that "
            "the log was not shortened or replaced, add --roster and --identity."
        )
        return
    if roster is None or identity is None:
        raise InputError("Give both --roster and --identity, to ask the coordinator, or neither.")
    from ppdm_mpc.cluster.survey import survey

    own = Identity.load(identity)
    given = survey(Roster.load(roster), own, 10).audit_head
    head = audit.verify(state, own.member, given, known_gap)
    click.echo(
        f"{head.number} entries are signed and in order"
        + (", and hold the coordinator's head." if given else ". The coordinator has no head yet.")
    )


COMMANDS = (pending, approve, reject, audit)
