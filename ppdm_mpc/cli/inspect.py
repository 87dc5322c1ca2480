"""`ppdm inspect`: how a file is read, on this machine alone."""

import sys
from typing import Any, get_args

import click

from ppdm_mpc.cli.running import given, options_from
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.job import Job, Partition
from ppdm_mpc.wording import printable


@click.command()
@click.argument("file")
@click.option(
    "--partition",
    type=click.Choice(get_args(Partition), case_sensitive=False),
    default="horizontal",
    help="The kind of job that the file is for.",
)
@options_from(Job, ["sequences"])
@options_from(Dataset)
def inspect(file: str, partition: str, sequences: bool | None, **options: Any) -> None:
    """Show how a file is read. Nothing leaves this machine."""
    from ppdm_mpc.data.read import read
    from ppdm_mpc.data.survey import survey

    dataset = Dataset.of(**given(Dataset, options))
    table = read(file, dataset, partition=partition)
    data = table.transactions(
        ids=partition == "vertical",
        ordered=bool(sequences or dataset.order),
        utilities=bool(table.layout == "utility" or dataset.price or dataset.profits),
    )
    for line in survey(table, data):
        encoding = sys.stdout.encoding or "utf-8"
        click.echo(printable(line).encode(encoding, "backslashreplace").decode(encoding))
