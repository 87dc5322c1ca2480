"""`ppdm query`: rules from a noisy release that the coordinator keeps."""

from pathlib import Path
from typing import Any

import click

from ppdm_mpc.cli.members import PATH, member_options
from ppdm_mpc.cli.running import given, options_from
from ppdm_mpc.cli.tables import ON_SCREEN, print_table, write_table
from ppdm_mpc.results.query import Query


@click.command()
@member_options(required=True)
@click.option("--dataset", default="", metavar="NAME", help="Ask its latest noisy release.")
@click.option("--job", default="", metavar="ID", help="Ask the release of this job.")
@options_from(Query)
@click.option("--out", type=PATH, metavar="FILE", help="Write all to a .csv or .parquet file.")
def query(
    roster: Path, identity: Path, dataset: str, job: str, out: Path | None, **arguments: Any
) -> None:
    """Ask for rules from a stored noisy release. It costs no budget, and no site hears of it."""
    options = given(Query, arguments)
    question = Query.of(**options)
    from ppdm_mpc.cluster.client import connect

    if not out and not question.order:
        options["sort"] = ("confidence", "count")
    with connect(roster, identity) as consortium:
        as_json = out is not None and out.suffix.lower() == ".csv"
        rules = consortium.query(dataset=dataset, job=job, as_json=as_json, **options)
    if out:
        write_table(lambda part, _spelling: rules[part], rules.height, "rule", out)
    else:
        print_table(rules.head(question.top or ON_SCREEN), rules.height, "rule")
