"""A table of rules or itemsets, on the screen or in a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ppdm_mpc.errors import InputError
from ppdm_mpc.output import whole_file
from ppdm_mpc.wording import cell, counted, printable

if TYPE_CHECKING:
    import polars as pl

    from ppdm_mpc.results.export import Rows

ON_SCREEN = 20


def write_table(table: "Rows", total: int, noun: str, out: Path) -> None:
    from ppdm_mpc.results.export import write_csv, write_parquet

    write = {".csv": write_csv, ".parquet": write_parquet}.get(out.suffix.lower())
    if write is None:
        raise InputError(f"--out needs a file name that ends in .csv or .parquet, not {out}.")
    with whole_file(out) as draft:
        write(table, total, draft)
    click.echo(f"Wrote {counted(total, noun)} to {printable(str(out))}.")


def print_table(table: "pl.DataFrame", total: int, noun: str) -> None:
    columns = []
    for column in table if total else ():
        texts = [column.name, *(printable(cell(v)).replace("\n", "\\n") for v in column.to_list())]
        pad, width = str.rjust if column.dtype.is_numeric() else str.ljust, max(map(len, texts))
        columns.append([pad(text, width) for text in texts])
    for row in zip(*columns, strict=True):
        click.echo("  ".join(row).rstrip())
    more = f", of which {table.height:,} are shown. --out FILE writes all" * (table.height < total)
    click.echo(f"{counted(total, noun)}{more}.")
