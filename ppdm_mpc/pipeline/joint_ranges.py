"""Ranges that are the same at every site: quantiles of the pooled rows, on a public grid.

A grid point is at or above a quantile when a sum of local counts reaches 0, which the secret
threshold tests. The answers rise from no to yes once, so they show the edge and nothing else.
Every party learns the edges, and for each numeric or id-like column whether some site has too many
values to mine one by one. No value, count or histogram is opened.

Cost: three threshold calls for all columns together: that test, a coarse search and a fine one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isqrt
from typing import TYPE_CHECKING

import numpy as np

from ppdm_mpc.arrays import Array, Counts
from ppdm_mpc.data.ranges import Tally, edges_at, grid, surplus
from ppdm_mpc.data.transactions import name_key
from ppdm_mpc.errors import InputError
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.threshold import at_least, counts_at_least

if TYPE_CHECKING:
    from ppdm_mpc.data.table import Table

_REACH = 2**42  # above bins x sites x rows


@dataclass(frozen=True, order=True)
class Column:
    """What a site says of one column of its attribute table."""

    name: str
    kind: str
    edges: tuple[float, ...] | None = field(default=None, compare=False)


async def joint_edges(
    party: Party, table: "Table | None", described: Sequence[Sequence[Column] | None], bins: int
) -> dict[str, tuple[float, ...] | None]:
    """This site's `Edges`: for each column, its agreed edges, or None if it is not mined."""
    kinds: dict[str, dict[str, int]] = {}
    for site, columns in enumerate(described):
        for column in columns or ():
            if column.kind != "empty":
                kinds.setdefault(column.name, {})[column.kind] = site
    edges: dict[str, tuple[float, ...] | None] = {
        name: None for name in kinds if kinds[name].keys() & {"ids", "dates"}
    }
    unsure = [n for n in sorted(kinds) if n not in edges and kinds[n].keys() & {"numbers", "keys"}]
    match = name_key(table is None or table.dataset.exact_case)
    own = {match(each.name): each for each in table.attributes} if table else {}
    if unsure:
        flags = [name in own and own[name].varied and own[name].kind != "text" for name in unsure]
        varied = await counts_at_least(party, np.array(flags, np.int64), 1)
        unsure = [name for name, many in zip(unsure, varied, strict=True) if many]
        edges |= {name: None for name in unsure if "keys" in kinds[name]}
    if ranged := [name for name in unsure if name not in edges]:
        for name in ranged:
            if "text" in kinds[name]:
                numeric, other = (party.name_of(kinds[name][kind]) for kind in ("numbers", "text"))
                raise InputError(
                    f"Column {name!r} holds numbers at {numeric}, but other values too at {other}. "
                    "Name those with --missing, or give every site --categories for it."
                )
        values = [own[name].sorted_numbers() if name in own else np.zeros(0) for name in ranged]
        points = await joint_quantiles(party, values, bins)
        edges |= dict(zip(ranged, map(edges_at, points), strict=True))
    return {own[name].name: cuts for name, cuts in edges.items() if name in own}


async def joint_quantiles(party: Party, columns: Sequence[Array | Tally], bins: int) -> Counts:
    """For each column of sorted values, the places in the grid of its pooled quantiles."""
    party, last = party.step("quantiles"), len(grid()) - 1
    width = isqrt(last) + 1
    found = np.zeros((len(columns), bins - 1), np.int64)
    for stride in (width, 1):
        tried = np.minimum(found[..., None] + np.arange(1, width) * stride - 1, last)
        local = [
            surplus(values, grid()[at], bins) for values, at in zip(columns, tried, strict=True)
        ]
        reached = await at_least(party, np.ravel(local).view(np.uint64), 0, _REACH)
        found += stride * (~reached.reshape(tried.shape)).sum(axis=-1)
    return found
