"""`ppdm rules`: new rules from a saved result."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ppdm_mpc.cli.members import PATH
from ppdm_mpc.cli.running import given, options_from
from ppdm_mpc.cli.tables import ON_SCREEN, print_table, write_table
from ppdm_mpc.errors import InputError
from ppdm_mpc.options import flag
from ppdm_mpc.results.query import Query

if TYPE_CHECKING:
    from ppdm_mpc.results.result import Result

_ITEM_FILTERS = ("require", "antecedent", "consequent", "antecedent_has", "consequent_has")


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@options_from(Query)
@click.option("--basket", multiple=True, metavar="ITEM", help="Recommend what to add to these.")
@click.option(
    "--itemsets",
    type=click.Choice(["all", "closed", "maximal"], case_sensitive=False),
    help="List these itemsets instead of rules.",
)
@click.option("--out", type=PATH, help="Write all to a .csv or .parquet file.")
def rules(
    folder: Path, basket: tuple[str, ...], itemsets: str | None, out: Path | None, **arguments: Any
) -> None:
    """Derive rules from the result in DIR, with no new job."""
    options = given(Query, arguments)
    query = Query.of(**options)
    if itemsets and (extra := [*options.keys() - {"measures"}, *["basket"] * bool(basket)]):
        raise InputError(f"{flag(min(extra))} is for rules, so it does not go with --itemsets.")
    from ppdm_mpc.results.folder import FILES, load

    if out and out.resolve() in [(folder / name).resolve() for name in FILES]:
        raise InputError(f"{out} is part of the saved result. Choose another name for --out.")
    if itemsets:
        _show_itemsets(load(folder), itemsets, query, out)
    else:
        show_rules(load(folder), query, out, basket)


def show_rules(
    result: "Result", query: Query, out: Path | None = None, basket: Sequence[str] = ()
) -> None:
    """Print the leading rules, or write all of them to a file."""
    _mention_unknown(
        result, [*basket, *(n for side in _ITEM_FILTERS for n in getattr(query, side))]
    )
    book, rows = result.rulebook, query.top or ON_SCREEN
    found = book.for_basket(basket, query) if basket else book.select(query)
    if out:
        write_table(lambda part, how: book.table(found[part], query, how), len(found), "rule", out)
    elif query.order or basket or result.job.release == "patterns":
        print_table(book.table(found[:rows], query), len(found), "rule")
    else:
        print_table(
            book.table(book.ranked(found, replace(query, top=rows)), query), len(found), "rule"
        )


def _show_itemsets(result: "Result", target: str, query: Query, out: Path | None) -> None:
    from ppdm_mpc.results.itemsets import listed, table

    nodes = listed(result.patterns, result.job, target)
    rows = partial(table, result.patterns, result.job)
    if out:
        write_table(
            lambda part, how: rows(nodes[part], query.measures, how), len(nodes), "itemset", out
        )
    else:
        print_table(rows(nodes[:ON_SCREEN], query.measures), len(nodes), "itemset")


def _mention_unknown(result: "Result", names: Sequence[str]) -> None:
    from ppdm_mpc.results.spelling import places

    for name in names:
        if not places(result.patterns, [name]):
            near = get_close_matches(name, result.outcome.names, 1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            click.echo(f"Note: {name!r} is not among the result's items.{hint}", err=True)
