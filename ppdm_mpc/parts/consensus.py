"""Each part was read on its own. This checks that the whole would have been read the same way."""

from dataclasses import dataclass, replace
from functools import partial

from ppdm_mpc.data import entries
from ppdm_mpc.data.collection import DoubtError, Parts
from ppdm_mpc.data.column_names import is_date, is_id
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.layout import Roles, ids_recur
from ppdm_mpc.parts.part import Part, rows_of
from ppdm_mpc.parts.regrouping import distinct_ids


@dataclass(frozen=True, repr=False)
class _Vote:
    part: Part  # without its rows
    ids: int  # the rows whose ids may recur in other parts
    no_items: frozenset[str]  # one-hot columns that turn out to hold ids or dates


def agreed(parts: Parts[Part], dataset: Dataset) -> tuple[Parts[Part], Part, list[list[str]]]:
    """The parts, the outline of their whole, and each one's remarks. Or else `DoubtError`."""
    votes = list(parts.each(partial(_vote, dataset)))
    outlines = [vote.part for vote in votes]
    if len({_essence(part.roles) for part in outlines}) > 1:
        raise DoubtError("its later rows are laid out unlike the first")
    keeping = {part.keeps_empty_rows for part in outlines}
    if len(keeping) > 1 and any(part.has_empty_rows for part in outlines):
        raise DoubtError("only some of its rows say whether empty rows are baskets")
    if (totals := outlines[-1].totals) and any(parts.each(partial(_holds, totals[0], totals[1]))):
        raise DoubtError(f"its last row says {totals[1]!r}, as others do")
    outline = max(outlines, key=lambda part: len(part.roles.mined))
    rows = sum(vote.ids for vote in votes)
    if rows and ids_recur(outline.roles, distinct_ids(parts), rows):
        raise DoubtError("its ids recur, but only far apart")
    remarks = [part.remarks for part in outlines]
    if no_items := frozenset[str]().union(*(vote.no_items for vote in votes)):
        parts = parts.map(partial(_without, no_items))
    return parts, outline, remarks


def _vote(dataset: Dataset, part: Part) -> _Vote:
    no_items, remarks = frozenset[str](), list(part.remarks)
    if part.roles.layout == "onehot":
        tagged = [column for column in part.roles.mined if is_id(column) or is_date(column)]
        mined = entries.onehot(part.sheet, tagged, dataset, remarks).labels.values
        no_items = frozenset(tagged) - set(mined)
    outline = replace(part, content=rows_of(part.content, 0, 0), remarks=remarks, ids=None)
    return _Vote(outline, len(part.ids.cells) if part.ids else 0, no_items)


def _essence(roles: Roles) -> Roles:
    """Baskets may be longer in one part than in another, and so have more nameless columns."""
    if roles.layout != "baskets":
        return roles
    return replace(roles, mined=tuple(c for c in roles.mined if not c.startswith("Unnamed: ")))


def _holds(column: str, cell: str, part: Part) -> bool:
    return column in part.sheet.cells and bool((part.sheet.cells[column] == cell).any())


def _without(columns: frozenset[str], part: Part) -> Part:
    mined = tuple(column for column in part.roles.mined if column not in columns)
    return replace(part, roles=replace(part.roles, mined=mined))
