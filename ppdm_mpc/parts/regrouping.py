"""A long table's basket may have rows in any part, so rows are dealt anew by their id's hash."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from ppdm_mpc.data.cells import as_text
from ppdm_mpc.data.collection import Parts
from ppdm_mpc.data.column_names import find
from ppdm_mpc.data.content import Places, Sheet
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.ids import matchable_ids
from ppdm_mpc.data.layout import Roles
from ppdm_mpc.data.read import of_one_type
from ppdm_mpc.parts.part import Part
from ppdm_mpc.ragged import offsets_of


def by_basket(parts: Parts[Part], roles: Roles, dataset: Dataset) -> Parts[Part]:
    """Parts of whole baskets. A basket's rows stay in the order of the source."""
    split, join = partial(_by_id, dataset, len(parts)), partial(_part, roles)
    return parts.regrouped(split, join).kept()


def distinct_ids(parts: Parts[Part]) -> int:
    """How many different ids, as they are written, all the parts have."""
    return sum(parts.regrouped(partial(_ids_alone, len(parts)), joined_sheets).each(_distinct))


def _by_id(dataset: Dataset, groups: int, part: Part) -> list[Sheet]:
    sheet, roles = part.sheet, part.roles
    named = (*roles.id, roles.item, *dataset.order, dataset.quantity, dataset.price)
    found = [find(sheet.cells.columns, name) for name in named if name]
    # An option may name a column by its number, which dropping others would change.
    by_name = all(found) and not any(name and name.isdigit() for name in named)
    cells = sheet.cells.select(dict.fromkeys(found).keys()) if by_name else sheet.cells
    return _dealt(
        Sheet(sheet.places, cells), matchable_ids(sheet, roles.id, dataset).hash(), groups
    )


def _ids_alone(groups: int, part: Part) -> list[Sheet]:
    assert part.ids
    texts = pl.DataFrame([as_text(column) for column in part.ids.cells])
    return _dealt(Sheet(part.ids.places, texts), texts.hash_rows(), groups)


def _dealt(sheet: Sheet, hashes: pl.Series, groups: int) -> list[Sheet]:
    group = (hashes.to_numpy() % np.uint64(groups)).astype(np.min_scalar_type(groups))
    order = np.argsort(group, kind="stable").astype(np.uint32)
    bounds = pairwise(offsets_of(np.bincount(group, minlength=groups)))
    chosen = (order[start:stop] for start, stop in bounds)
    return [Sheet(sheet.places.take(rows), sheet.cells[rows]) for rows in chosen]


def joined_sheets(sheets: Sequence[Sheet]) -> Sheet:
    places = [sheet.places for sheet in sheets]
    files, rows = np.concatenate([p.file for p in places]), np.concatenate([p.row for p in places])
    cells = of_one_type([sheet.cells for sheet in sheets])
    return Sheet(Places(places[0].forms, files, rows), cells.rechunk())


def _part(roles: Roles, sheets: Sequence[Sheet]) -> Part:
    return Part(joined_sheets(sheets), roles, [])


def _distinct(sheet: Sheet) -> int:
    return sheet.cells.n_unique() if len(sheet.cells) else 0
