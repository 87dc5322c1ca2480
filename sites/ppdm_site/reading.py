"""A job's own way to read a file that was published with no description.

Two results under two readings can differ by one person, as under two versions of the data. So
readings are compared by what they come to, and not by how the options spell it.
"""

import re
from typing import TYPE_CHECKING

from ppdm_mpc.data.column_names import squashed
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.job import Job

if TYPE_CHECKING:
    from ppdm_mpc.data.table import Table

SPELLING = ("exact_case", "separator", "encoding", "header", "decimal_comma", "date_format")

_MEASURES = {
    "quantity": r".*(quantity|qty)|units(sold)?|count",
    "price": r".*(price|profit)|(unit)?(cost|value|utility)",
}


def aspects(table: "Table", job: Job, plain: "Table | None") -> dict[str, object]:
    """What must stay the same from job to job. Fewer columns of the same rows tell nothing new."""
    roles, options = table.roles, table.dataset
    rows = (
        (roles.layout, table.rows),
        (roles.id, roles.item) if roles.layout == "long" else (),
        roles.mined if roles.layout == "baskets" else (),
        squashed(options.quantity) if options.quantity and _may_drop_items(table, plain) else "",
        tuple(getattr(options, name) for name in SPELLING),
    )
    found = {
        "rows": rows,
        "ids": roles.id if job.partition == "vertical" else (),
        "order": tuple(map(squashed, options.order)) if job.sequences else (),
        "quantities": squashed(options.quantity or "") if job.min_utility else "",
        "prices": squashed(options.price or "") if job.min_utility else "",
    }
    return {name: value for name, value in found.items() if value}


def check_serves(table: "Table", job: Job, site: int) -> None:
    """Raise now what the job would, so that a first job's mistake does not fix the reading."""
    from ppdm_mpc.pipeline.agreement import needs_of

    needs = needs_of(job, site)
    if job.partition == "horizontal" and table.layout == "table" and not any(needs.values()):
        table.check_attributes()  # its items wait for the edges that the sites agree on
    else:
        table.transactions(**needs)


def shows_no_more(table: "Table", plain: "Table") -> bool:
    """Whether a reading mines only what the plain one does, and keeps a person's rows together."""
    if table is plain or not plain.columns:
        return True
    same_rows = plain.layout != "long" or (table.layout, table.roles.id) == ("long", plain.roles.id)
    same_cells = table.columns == plain.columns and _mined(table) <= _mined(plain)
    return same_rows and same_cells and _measures_are_as_named(table)


def columns_in_use(table: "Table") -> set[str]:
    """Rows that are read as plain baskets have no columns, and give away every cell."""
    roles = table.roles
    return {*roles.id, *([roles.item] if roles.item else roles.mined)} if table.columns else {"*"}


def is_flags_by_id(table: "Table") -> bool:
    """Whether naming the id alone left a one-hot table, of which no cell becomes an item."""
    return table.layout == "onehot" and table.dataset == Dataset(id=table.dataset.id)


def _may_drop_items(table: "Table", plain: "Table | None") -> bool:
    """A quantity of 0 gives no item."""
    if plain is None or plain is table or plain.roles != table.roles:
        return True
    return table.transactions().entries != plain.transactions().entries


def _measures_are_as_named(table: "Table") -> bool:
    """Any other column would be added up as a price, or filter the rows as a quantity."""
    given = ((getattr(table.dataset, role), names) for role, names in _MEASURES.items())
    return all(re.fullmatch(names, squashed(column)) for column, names in given if column)


def _mined(table: "Table") -> set[str]:
    if table.layout != "table":
        return {table.roles.item} if table.roles.item else set(table.roles.mined)
    # Columns of ids and dates are left out, which their lack of edges shows.
    return {a.column for a in table.attributes if None not in a.own_edges(2).values()}
