"""`ppdm mine`: run a job, on a local cluster or on a deployed consortium."""

import atexit
import gc
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ppdm_mpc.cli.display import Lines, live_display
from ppdm_mpc.cli.members import PATH, member_options
from ppdm_mpc.cli.running import given, options_from
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError, UnreachableError
from ppdm_mpc.job import Job
from ppdm_mpc.output import check_folder
from ppdm_mpc.wording import printable

if TYPE_CHECKING:
    from ppdm_mpc.cluster.client import Consortium
    from ppdm_mpc.consortium.verdict import Verdict
    from ppdm_mpc.results.result import Result


@click.command()
@click.argument("files", nargs=-1)
@click.option("--out", type=PATH, metavar="DIR", help="Write the result here.")
@options_from(Job)
@options_from(Dataset)
@click.option(
    "--coordinator-at", type=int, metavar="INDEX", help="Local: this site, from 0, coordinates."
)
@member_options(required=False)
@click.option("--dry-run", is_flag=True, help="Show each site's verdict, and run nothing.")
@click.option("--no-wait", is_flag=True, help="Deployed: print the job's id, and return.")
def mine(
    files: tuple[str, ...],
    out: Path | None,
    coordinator_at: int | None,
    roster: Path | None,
    identity: Path | None,
    dry_run: bool,
    no_wait: bool,
    **arguments: Any,
) -> None:
    """Mine FILES, one for each site; or, with --roster, a consortium's --dataset."""
    from ppdm_mpc.cluster.keywords import split_options

    job, data = split_options(given(Job, arguments) | given(Dataset, arguments))
    if no_wait and (out or dry_run or files):
        raise InputError("--no-wait only submits to a consortium. Then use `ppdm jobs fetch`.")
    if not (out or dry_run or no_wait):
        raise InputError("Give --out, a folder for the result.")
    if out:
        check_folder(out, "result", files)
    out = None if dry_run else out

    with live_display() as display:
        if files:
            if (
                click.get_current_context().get_parameter_source("roster")
                == ParameterSource.COMMANDLINE
            ):
                raise InputError("Give files or --roster, not both. Deployed sites hold the data.")
            mine_locally(files, job, data, coordinator_at, out, display)
        elif not (roster and identity):
            raise InputError("Give a file for each site, or --roster, --identity and --dataset.")
        elif coordinator_at is not None:
            raise InputError("--coordinator-at is for files. The roster says who coordinates.")
        else:
            from ppdm_mpc.cluster.client import connect

            with connect(roster, identity) as consortium:
                job_id = consortium.order(job, data, dry_run=dry_run)
                if no_wait:
                    click.echo(job_id)
                elif out:
                    display.say(f"Submitted job {job_id}.")
                    deliver(await_result(consortium, job_id, display), out)
                else:
                    _show_verdicts(job, consortium.wait(job_id, watch=display.watch).verdicts)


def mine_locally(
    files: tuple[Any, ...],
    job: Job,
    data: Dataset,
    coordinator_at: int | None,
    out: Path | None,
    display: Lines,
) -> None:
    """Without a folder, it is a dry run."""
    from ppdm_mpc.cluster.local import LocalCluster

    atexit.register(gc.freeze)  # or Python spends a tenth of a second on the libraries' cycles
    with LocalCluster(
        files, coordinator_at=coordinator_at, min_confidence=job.min_confidence
    ) as cluster:
        if out is None:
            return _show_verdicts(job, cluster.verdicts(job, data))
        result = cluster.run(job, data, watch=display.watch)
    return deliver(result, out)


def await_result(consortium: "Consortium", job_id: str, display: Lines) -> "Result":
    try:
        return consortium.fetch(job_id, watch=display.watch)
    except (KeyboardInterrupt, UnreachableError):
        display.say(f"Job {job_id} stays with the coordinator: `ppdm jobs show|fetch|cancel`.")
        raise


def deliver(result: "Result", out: Path) -> None:
    click.echo(result.summary())
    result.save(out)
    click.echo(printable(f"Saved in {out}. Open {out / 'report.html'} to look at it."))


def _show_verdicts(job: Job, verdicts: "tuple[Verdict, ...]") -> None:
    """If the job would be refused, the command fails as the job would."""
    from ppdm_mpc.consortium.verdict import describe, settle

    if willing := [verdict for verdict in verdicts if verdict.state != "refused"]:
        click.echo(printable(describe(willing)))
    if decided := [verdict for verdict in verdicts if verdict.state != "pending"]:
        settle(job, decided)
