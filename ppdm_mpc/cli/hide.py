"""`ppdm hide`: a copy of a file, or of a result, without its sensitive patterns."""

from typing import Any

import click

from ppdm_mpc.cli.running import given, options_from
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.hiding.request import JOB_OPTIONS, Request
from ppdm_mpc.job import Job


@click.command()
@click.argument("file")
@click.option(
    "--sensitive", required=True, metavar="CSV", help="Rows of an itemsets.csv or a rules.csv."
)
@click.option("--out", required=True, metavar="DIR", help="Write the copy and its effects here.")
@options_from(Request)
@options_from(Job, JOB_OPTIONS)
@options_from(Dataset)
def hide(file: str, sensitive: str, out: str, **arguments: Any) -> None:
    """Copy FILE, or a result's folder, so that it no longer shows the sensitive patterns."""
    from ppdm_mpc.hiding.hide import hide as sanitise

    options = given(Request, arguments) | given(Job, arguments) | given(Dataset, arguments)
    click.echo(sanitise(file, sensitive, out, **options).summary())
