"""`ppdm jobs`: an analyst's own jobs on a deployed consortium."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ppdm_mpc.cli.display import live_display, standing
from ppdm_mpc.cli.members import PATH, member_options
from ppdm_mpc.cli.mine import await_result, deliver
from ppdm_mpc.output import check_folder
from ppdm_mpc.wording import printable

if TYPE_CHECKING:
    from ppdm_mpc.cluster.client import Consortium
    from ppdm_mpc.cluster.status import JobStatus

_job_id = click.argument("job_id", metavar="ID")
_member = member_options(required=True)


@click.group()
def jobs() -> None:
    """List, follow, fetch, cancel and delete your jobs on a consortium."""


@jobs.command("list")
@_member
def list_jobs(roster: Path, identity: Path) -> None:
    """Your jobs, oldest first."""
    with _connect(roster, identity) as consortium:
        found = consortium.jobs()
    click.echo(f"{'id':18}{'submitted (UTC)':18}{'state':11}data set")
    for job in found:
        when = f"{job.submitted:%Y-%m-%d %H:%M}"
        click.echo(printable(f"{job.id:18}{when:18}{_state(job):11}{job.dataset}"))


@jobs.command()
@_job_id
@_member
def show(job_id: str, roster: Path, identity: Path) -> None:
    """What a job asks, what the sites answered, and how far it has come."""
    from ppdm_mpc.consortium.verdict import describe

    with _connect(roster, identity) as consortium:
        job, order = consortium.status(job_id), consortium.recall(job_id)
    lines = [
        f"Job {job.id}: {_state(job)}.",
        f"Asks: {order.options()}",
        f"Sites: {', '.join(job.sites)}",
        f"Submitted: {job.submitted:%Y-%m-%d %H:%M:%S} UTC",
        f"Ended: {job.finished:%Y-%m-%d %H:%M:%S} UTC" if job.finished else "",
        f"Attempts: {job.attempts}",
        *describe(job.verdicts).splitlines(),
        *job.detail.splitlines(),
        *(f"{phase.phase}: {standing(phase) or 'running'}" for phase in job.progress),
        *str(job.error or "").splitlines(),
    ]
    click.echo(printable("\n".join(dict.fromkeys(filter(None, lines)))))


@jobs.command()
@_job_id
@click.option("--out", type=PATH, metavar="DIR", required=True, help="Write the result here.")
@_member
def fetch(job_id: str, out: Path, roster: Path, identity: Path) -> None:
    """Save a job's result, once it has one."""
    check_folder(out, "result")
    with live_display() as display, _connect(roster, identity) as consortium:
        deliver(await_result(consortium, job_id, display), out)


@jobs.command()
@_job_id
@_member
def cancel(job_id: str, roster: Path, identity: Path) -> None:
    """Stop a job. One that has ended is left as it is."""
    with _connect(roster, identity) as consortium:
        job = consortium.cancel(job_id)
    click.echo(printable(f"Job {job.id}: {_state(job)}."))


@jobs.command()
@_job_id
@_member
def delete(job_id: str, roster: Path, identity: Path) -> None:
    """Erase an ended job and its result from the coordinator."""
    with _connect(roster, identity) as consortium:
        consortium.delete(job_id)
    click.echo(printable(f"Job {job_id}: deleted."))


def _connect(roster: Path, identity: Path) -> "Consortium":
    from ppdm_mpc.cluster.client import connect

    return connect(roster, identity)


def _state(job: "JobStatus") -> str:
    return "dry run" if job.dry_run and job.state == "done" else job.state
