"""`ppdm split`: one file becomes a file for each site."""

import shlex
from pathlib import Path
from typing import Any

import click

from ppdm_mpc.cli.running import given, options_from
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import MOST_SITES
from ppdm_mpc.wording import printable

# What it takes to find the rows and the baskets. The rest is for `ppdm mine` to say.
_READING = (
    *("layout", "id", "item", "where", "exact_case", "separator", "encoding", "header"),
    *("item_separator", "skip_rows", "decimal_comma", "date_format", "sheet", "query"),
)


@click.command()
@click.argument("file")
@click.option("--sites", type=click.IntRange(2, MOST_SITES), required=True, help="How many parts.")
@click.option(
    "--partition",
    type=click.Choice(["horizontal", "vertical"], case_sensitive=False),
    default="horizontal",
    help="Whether each site gets some rows, or some columns or items.",
)
@click.option(
    "--skew",
    type=click.FloatRange(1, 1000),
    default=1.0,
    metavar="RATIO",
    help="Make each part this many times as large as the next.",
)
@click.option("--out", required=True, metavar="DIR", help="A new or empty folder.")
@options_from(Dataset, _READING)
def split(file: str, sites: int, partition: str, skew: float, out: str, **options: Any) -> None:
    """Deal one file out to several sites, to try ppdm."""
    from ppdm_mpc.data.read import read
    from ppdm_mpc.data.split import split_columns, split_rows
    from ppdm_mpc.data.table import Needs
    from ppdm_mpc.output import MANIFEST, check_folder, whole_folder

    if (check_folder(out, "split") / MANIFEST).exists():
        raise InputError(f"{out} holds an earlier split. Delete it, or choose another --out.")
    if skew != skew:
        raise InputError("--skew must be a number from 1 to 1000.")
    dataset = Dataset.of(**given(Dataset, options))
    table = read(file, dataset)
    if table.layout in ("baskets", "long"):
        table.entries(Needs())  # the next command names the layout, which settles every doubt
    with whole_folder(out, "split") as draft:
        parts = (split_rows if partition == "horizontal" else split_columns)(
            table, sites, skew, draft
        )
    for remark in table.remarks:
        click.echo(printable(remark), err=True)
    for name, size in zip(parts.names, parts.sizes, strict=True):
        click.echo(printable(f"{Path(out, name)}  {size:,} {parts.unit}"))
    words = [*parts.options, *["--exact-case"] * dataset.exact_case]
    if dataset.decimal_comma is not None:
        words += ["--decimal-comma", "yes" if dataset.decimal_comma else "no"]
    if dataset.item_separator and partition == "horizontal":
        words += ["--item-separator", dataset.item_separator]
    files = f"{shlex.quote(str(Path(out)))}/*{Path(parts.names[0]).suffix}"
    command = f"ppdm mine {files} {shlex.join(words)} --min-support 5% --out result"
    click.echo(printable(f"Next: {command}"))
