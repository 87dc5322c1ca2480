"""Before anything is counted, the sites check that they read their data the same way.

Each site publishes a description: how it matches case, and in a horizontal job whether it has
a one-hot table, an attribute table's column names, with the kind and given edges of each, and a
utility job's number of decimals. None of it is a row, an item or a count. In a noisy job it holds
options alone, since even a detected layout depends on the rows.

Cost: one round, and those of `joint_ranges` if numeric columns have no given edges.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ppdm_mpc.data.column_names import squashed
from ppdm_mpc.data.transactions import Transactions, name_key
from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.job import Job
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.joint_ranges import Column, joint_edges
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.public import publish

if TYPE_CHECKING:
    from ppdm_mpc.data.table import Table

_MOST_DECIMALS = 18
# Baskets, long and one-hot tables all give plain names, so sites may mix them.
_LAYOUTS = ("plain items", "an attribute table")


@dataclass(frozen=True)
class Description:
    exact_case: bool
    layout: str | None = None  # None where the site has no say
    columns: tuple[Column, ...] | None = None
    bins: int | None = None
    onehot: bool = False
    decimals: int = 0
    id_parts: int | None = None
    # Where sites hold different columns: those that options name, and whether this site has them.
    sought: tuple[tuple[str, bool], ...] = ()


async def agree_on_data(party: Party, job: Job, holding: Holding) -> Transactions:
    """This site's transactions for the job. The coordinator's have no rows."""
    party, table = party.step("agree"), holding.table
    needs = needs_of(job, party.index)
    try:
        own = (
            None if table is None else await _locally(table, partial(_describe, table, job, needs))
        )
        described = await publish(party, own, Description)
        _compare(party, described)
        if table and job.release != "noisy":
            table = _without_bare_header(party, table, described)
            _check_is_table_too(party, table, described)
        edges: dict[str, Any] | None = {} if job.release == "noisy" else None
        if job.partition == "horizontal" and edges is None:
            columns = [description.columns for description in described]
            bins = max(description.bins or 0 for description in described)
            edges = await joint_edges(party, table, columns, bins)
        decimals = max(description.decimals for description in described)
        if table is None:
            return Transactions(
                exact_case=described[0].exact_case, ordered=job.sequences, decimals=decimals
            )
        edges = edges if table.layout == "table" else None
        found: Transactions = await _locally(table, partial(table.transactions, edges, **needs))
        return found.in_units_of(decimals)
    finally:
        for remark in table.untold_remarks() if table else ():
            holding.tell_operator(remark)


def needs_of(job: Job, site: int) -> dict[str, Any]:
    """The arguments of `Table.transactions` for that site in the job."""
    needs: dict[str, Any] = {"ordered": job.sequences, "utilities": job.min_utility is not None}
    if job.partition == "vertical":
        needs["ids"] = True
    elif job.partition == "star" and site == 0:
        needs["keys"] = tuple(key.partition("=")[0].strip() for key in job.key)
    elif job.partition == "star" and 0 < site <= len(job.key):
        needs["key"] = job.key[site - 1].rpartition("=")[2].strip()
    return needs


async def _locally(table: "Table", work: Callable[[], Any]) -> Any:
    """Large tables are worked on off the event loop, which must keep the link alive."""
    return work() if table.is_small else await asyncio.to_thread(work)


def _describe(table: "Table", job: Job, needs: dict[str, Any]) -> Description:
    dataset = table.dataset
    own = Description(dataset.exact_case)
    if job.partition != "horizontal":
        if job.partition == "vertical":
            own = replace(own, id_parts=len(dataset.id) or 1)
        return replace(own, sought=tuple((n, table.has_column(n)) for n in dataset.named_columns))
    match = name_key(dataset.exact_case)
    if job.release == "noisy":
        shared = dict(dataset.rename)
        ranged = (Column(squashed(shared.get(n, n)), "text", edges) for n, edges in dataset.ranges)
        layout = dataset.layout and _LAYOUTS[dataset.layout == "table"]
        return replace(own, layout=layout, columns=tuple(sorted(ranged)))
    if not table.rows:
        return own
    if needs["utilities"] and table.layout != "table":
        own = replace(own, decimals=table.transactions(**needs).decimals)
    if table.layout != "table":
        # Baskets and long tables say just what a site with no rows says.
        return replace(own, onehot=table.layout == "onehot")
    table.check_attributes()
    edges = table.given_edges
    columns = sorted(Column(match(a.name), a.kind, edges.get(a.name)) for a in table.attributes)
    return replace(own, layout=_LAYOUTS[True], columns=tuple(columns), bins=dataset.bins)


def _compare(party: Party, described: Sequence[Description]) -> None:
    def check(field: str, say: Callable[[str, Any, str, Any], str]) -> None:
        said = [(party.name_of(site), getattr(d, field)) for site, d in enumerate(described)]
        said = [(site, value) for site, value in said if value is not None]
        for site, value in said:
            if value != said[0][1]:
                raise InputError(say(*said[0], site, value))

    check("exact_case", lambda a, _, b, __: f"Of {a} and {b}, only one has --exact-case.")
    check(
        "layout",
        lambda a, x, b, y: f"{a} reads its data as {x}, but {b} as {y}. Give both the --layout.",
    )
    check("bins", lambda a, x, b, y: f"{a} has --bins {x}, but {b} has {y}. Give both the same.")
    check("id_parts", lambda a, x, b, y: f"An id has {x} columns at {a}, but {y} at {b}.")
    _compare_columns(party, described)
    held = {name for description in described for name, has in description.sought if has}
    for site, description in enumerate(described):
        if not 0 <= description.decimals <= _MOST_DECIMALS:
            raise PeerError(f"{party.name_of(site)} described its data in a way that cannot be.")
        for name, _ in description.sought:
            if name not in held:
                raise InputError(f"An option names the column {name!r}, which no site has.")


def _without_bare_header(party: Party, table: "Table", described: Sequence[Description]) -> "Table":
    """An export with no rows is one row of names, which only the others can tell from a basket."""
    if (cells := table.lone_row) is None:
        return table
    shared = {squashed(column.name) for other in described for column in other.columns or ()}
    if 2 * sum(squashed(cell) in shared for cell in cells) > len(cells):
        from ppdm_mpc.data.read import read

        return read([], table.dataset)
    for site, description in enumerate(described):
        if description.onehot:
            raise InputError(
                f"{party.name_of(site)} has a one-hot table, so the first row at "
                f"{party.name_of(party.index)} may be column names or a basket. Give the --layout."
            )
    return table


def _check_is_table_too(party: Party, table: "Table", described: Sequence[Description]) -> None:
    """Only this site can tell whether it has plain items or no rows, so the check is its own."""
    for site, description in enumerate(described):
        if description.layout == _LAYOUTS[True] and table.rows and table.layout != "table":
            raise InputError(
                f"{party.name_of(site)} reads its data as an attribute table, but "
                f"{party.name_of(party.index)} does not. Give both the --layout."
            )


def _compare_columns(party: Party, described: Sequence[Description]) -> None:
    """Ids and dates are not mined, so a site may have some that others lack."""
    tables = {
        party.name_of(site): {column.name: column for column in description.columns}
        for site, description in enumerate(described)
        if description.columns is not None
    }
    holders = {name: site for site, columns in tables.items() for name in columns}
    for name, holder in sorted(holders.items()):
        kinds = {columns[name].kind for columns in tables.values() if name in columns}
        for site, columns in tables.items():
            edges = columns[name].edges if name in columns else None
            if edges != tables[holder][name].edges:
                raise InputError(
                    f"{holder} and {site} have different --ranges for {name!r}. Give both the same."
                )
            if name not in columns and not kinds <= {"ids", "dates", "empty"}:
                raise InputError(
                    f"{holder} has a column {name!r} that {site} lacks. Choose the shared columns "
                    "with --columns or --ignore-columns, or match their names with --rename. For "
                    "different columns about the same people, give --partition vertical."
                )
