"""`ppdm lab`: run protocols side by side, check a new one, and see what each gives away."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ppdm_mpc.cli.members import PATH
from ppdm_mpc.cli.running import F, given, options_from
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.job import Job
from ppdm_mpc.options import options_of
from ppdm_mpc.output import check_folder
from ppdm_mpc.wording import printable

if TYPE_CHECKING:
    from ppdm_mpc.lab.case import Case
    from ppdm_mpc.lab.network import Line

_PROTOCOL = "A name from `ppdm lab list`, or a Python file. Set parameters as in mask:keep=0.8."


def _case_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.argument("files", nargs=-1, required=True),
        options_from(Job, [name for name in options_of(Job) if name != "protocol"]),
        options_from(Dataset),
        click.option(
            "--coordinator-at", type=int, metavar="INDEX", help="This site, from 0, coordinates."
        ),
        click.option("--round-trip-ms", type=float, default=0, help="Of a site's line."),
        click.option("--megabits", type=float, help="A site's line each way; else unlimited."),
        click.option("--seed", type=int, help="Draw all secrets from this number."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _case_and_line(arguments: dict[str, Any]) -> "tuple[Case, Line]":
    from ppdm_mpc.lab.case import Case
    from ppdm_mpc.lab.network import Line

    line = Line(arguments["round_trip_ms"], arguments["megabits"])
    options = given(Job, arguments) | given(Dataset, arguments)
    case = Case.of(arguments["files"], coordinator_at=arguments["coordinator_at"], **options)
    for table in case.tables:
        for remark in table.untold_remarks():
            _say(remark)
    return case, line


def _say(news: str) -> None:
    click.echo(printable(news), err=True)


@click.group()
def lab() -> None:
    """Compare, check and audit protocols, the published ones included."""


@lab.command("list")
def list_protocols() -> None:
    """The protocols that the laboratory knows."""
    from ppdm_mpc.lab.registry import find, names

    for protocol in map(find, names()):
        click.echo(printable(f"{protocol.name:22}{protocol.serves:32}{protocol.summary}"))


@lab.command()
@click.option("--protocol", "protocols", multiple=True, required=True, help=_PROTOCOL)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Write the tables here.")
@_case_options
def compare(protocols: tuple[str, ...], out: Path, seed: int | None, **arguments: Any) -> None:
    """Run each protocol on FILES, one for each site, and compare the costs."""
    from ppdm_mpc.lab.comparison import compare

    check_folder(out, "comparison", arguments["files"])
    case, line = _case_and_line(arguments)
    comparison = compare(case, protocols, line=line, seed=seed, say=_say)
    click.echo(comparison.summary())
    comparison.save(out)
    click.echo(printable(f"Saved in {out}. Open {out / 'report.html'} to look at it."))


@lab.command()
@click.argument("experiment")
@click.option("--out", type=PATH, metavar="DIR", help="By default, NAME-results.")
def run(experiment: str, out: Path | None) -> None:
    """Run the grid in a TOML file, or continue it. The name `protocols` is a shipped one."""
    from ppdm_mpc.lab.experiment import run_experiment

    out = out or Path(f"{Path(experiment).stem}-results")
    click.echo(run_experiment(experiment, out, say=_say).summary())
    click.echo(printable(f"Saved in {out}. Open {out / 'report.html'} to look at it."))


@lab.command()
@click.argument("protocol")
def check(protocol: str) -> None:
    """Check a protocol's results against brute force, on awkward inputs."""
    from ppdm_mpc.lab.contract import check_contract

    click.echo(f"All {len(check_contract(protocol))} cases pass.")


@lab.command()
@click.option("--protocol", required=True, help=_PROTOCOL)
@click.option(
    "--coalition",
    multiple=True,
    required=True,
    metavar="PARTY,...",
    help="Who pool their views, such as coordinator,site-1.",
)
@_case_options
def audit(protocol: str, coalition: tuple[str, ...], seed: int | None, **arguments: Any) -> None:
    """Run the known inferences on a coalition's view, and say what they recover."""
    from ppdm_mpc.lab.audits import audit, describe
    from ppdm_mpc.lab.trial import run_trial
    from ppdm_mpc.lab.view import members_of

    case, line = _case_and_line(arguments)
    members = [name.strip() for names in coalition for name in names.split(",")]
    members_of(case, members)  # a wrong name is refused before the run
    trial = run_trial(case, protocol, line=line, seed=seed, record=True)
    click.echo(describe(audit(trial, members)))


@lab.command()
@click.option("--protocol", required=True, help=_PROTOCOL)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Write the views here.")
@_case_options
def transcript(protocol: str, out: Path, seed: int | None, **arguments: Any) -> None:
    """Save each party's view of one run, and draw it as a sequence diagram."""
    from ppdm_mpc.lab.transcripts import save_transcripts
    from ppdm_mpc.lab.trial import run_trial

    check_folder(out, "transcript", arguments["files"])
    case, line = _case_and_line(arguments)
    save_transcripts(run_trial(case, protocol, line=line, seed=seed, record=True), out)
    click.echo(printable(f"Saved in {out}. Open {out / 'all.svg'} to look at it."))
