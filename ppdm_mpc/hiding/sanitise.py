"""Mine a file, edit it by one method, write the copy, and then read and mine that copy."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppdm_mpc.data.attributes import Edges
from ppdm_mpc.data.read import read
from ppdm_mpc.data.table import Table
from ppdm_mpc.data.transactions import Transactions, name_key
from ppdm_mpc.errors import InputError
from ppdm_mpc.hiding import blocking
from ppdm_mpc.hiding.border import border
from ppdm_mpc.hiding.bystanders import in_tree
from ppdm_mpc.hiding.comparison import Comparison
from ppdm_mpc.hiding.copies import write_copy
from ppdm_mpc.hiding.dsr import dsr
from ppdm_mpc.hiding.edits import Edits
from ppdm_mpc.hiding.effects import Fate, Run
from ppdm_mpc.hiding.hhuif import hhuif
from ppdm_mpc.hiding.index import Index
from ppdm_mpc.hiding.isl import isl
from ppdm_mpc.hiding.msicf import msicf
from ppdm_mpc.hiding.request import Request
from ppdm_mpc.hiding.sensitive import Sensitive, Target, targets_of
from ppdm_mpc.hiding.utility_border import utility_border
from ppdm_mpc.hiding.worth import Lots, WorthIndex
from ppdm_mpc.job import Job
from ppdm_mpc.mining.patterns import Patterns
from ppdm_mpc.mining.plain import mine_plain
from ppdm_mpc.utility.plain import mine_plain_utility


def sanitise(
    table: Table, sensitive: Sequence[Sensitive], job: Job, request: Request, copy: Path
) -> Run:
    goal, priced, edits = request.lowered(job), bool(job.min_utility), Edits(table)
    data = table.transactions(utilities=priced)
    key = name_key(data.exact_case)
    targets = targets_of(sensitive, data.names, key, table.forms[0].name)
    before = _mined(data, job)
    index = WorthIndex(data, targets, goal, edits.lots()) if priced else Index(data, targets, goal)
    first = [(index.numbers(target), bool(index.excess(target))) for target in targets]
    gap, extra = _edit(index, before, job, request, edits)

    write_copy(edits, copy)
    blocked = request.method == "blocking" and table.layout not in ("table", "onehot")
    ignored = (edits.unknown,) * (blocked and key(edits.unknown) not in data.names)
    notes = [f"Mine the copy with --ignore {marker!r}: it is no item." for marker in ignored]
    again = reread(table, copy, notes, ignored)
    copied = _named_as(data, again.transactions(_edges(table), utilities=priced))
    check = (
        WorthIndex(copied, targets, goal, Lots.whole(copied))
        if priced
        else Index(copied, targets, goal)
    )
    places = data.places_in(before.outcome.names)
    comparison = Comparison(
        before, _mined(copied, job), in_tree(targets, places), _speller(data), not priced
    )
    fates = [
        Fate(str(pattern), numbers, check.numbers(target) | extra.get(target, {}), shown)
        for pattern, target, (numbers, shown) in zip(sensitive, targets, first, strict=True)
    ]
    left = sum(bool(check.excess(target)) for target in targets)
    return Run(comparison, fates, left, edits.tally, (len(data), len(copied)), gap, notes)


def reread(table: Table, copy: Path, notes: list[str], ignored: tuple[str, ...] = ()) -> Table:
    """Read the copy as the original was read, even if the edits took away the signs of that."""
    dataset = replace(table.dataset, ignore=table.dataset.ignore + ignored)
    form, rows = table.forms[0], table.content.places.row
    with suppress(InputError):
        again = read(copy, dataset)
        same_form = replace(again.forms[0], name=form.name, path=form.path) == form
        # A short first basket may now pass for a title.
        same_start = (
            bool(table.columns) or form.separator == " " or rows[0] in again.content.places.row[:1]
        )
        if same_form and same_start and again.roles == table.roles:
            return again
    told: dict[str, object] = {"layout": table.layout}
    if table.layout == "long":
        told |= {"id": table.roles.id, "item": table.roles.item}
    if form.kind != "frame" and table.layout != "utility":
        told |= {"header": form.header_row is not None, "separator": form.separator}
        told["skip_rows"] = int(rows[0]) if form.header_row is None else form.header_row
    again = read(copy, replace(dataset, **told))  # type: ignore[arg-type]
    notes.append(f"The copy's layout, {table.layout}, may have to be named when it is mined.")
    return again


def _edit(
    index: Index, before: Patterns, job: Job, request: Request, edits: Edits
) -> tuple[float | None, dict[Target, dict[str, float]]]:
    """Returns the exact method's gap, and what else there is to say of each target."""
    method, gap = request.method, None
    if isinstance(index, WorthIndex):
        if method == "border":
            utility_border(index, before, job)
        else:
            (hhuif if method == "hhuif" else msicf)(index)
        edits.lower(index)
    elif method == "blocking":
        return None, _block(index, before, edits)
    elif method == "exact":
        from ppdm_mpc.hiding.exact import exact  # SciPy is slow to import

        gap = exact(index, before, request.time_limit)
    elif method == "isl":
        free = edits.free_slots()
        isl(index, edits.columns_of(index.items), None if free is None else index.lengths + free)
    elif method == "dsr":
        dsr(index)
    else:
        border(index, before)
    edits.remove(index.removed())
    for item, rows in index.added().items():
        edits.add(item, rows)
    return gap, {}


def _block(index: Index, before: Patterns, edits: Edits) -> dict[Target, dict[str, float]]:
    original, columns = index.copy(), edits.columns_of(index.items)
    border(index, before)
    edits.block(index.removed())
    unknowns = blocking.blocked(original, index)
    if edits.table.layout == "onehot":
        for item, rows in blocking.decoys(original, unknowns).items():
            edits.block_noes(item, rows)
            unknowns[item] = np.append(unknowns[item], rows)
    return {
        target: {"count_high": blocking.most_rows(index, target, unknowns, columns)}
        for target in index.targets
    }


def _mined(data: Transactions, job: Job) -> Patterns:
    if job.min_utility:  # the common ones too, which the comparison tells from the rare
        return Patterns(mine_plain_utility(data, replace(job, max_count=None)))
    return Patterns(mine_plain(data, job.threshold(len(data)), job.max_length, job.max_itemsets))


def _edges(table: Table) -> Edges:
    """The original's ranges. The copy's own quantiles would give its items other names."""
    bins = table.dataset.bins
    return {name: cuts for each in table.attributes for name, cuts in each.own_edges(bins).items()}


def _named_as(data: Transactions, copied: Transactions) -> Transactions:
    """The copy with the original's numbers for its items, though some may be gone."""
    if copied.names == data.names:
        return copied
    names = list(dict.fromkeys([*data.names, *copied.names]))
    return replace(copied, names=names, items=copied.places_in(names)[copied.items], spellings={})


def _speller(data: Transactions) -> Callable[[str], str]:
    usual = {data.names[i]: max(ways, key=ways.__getitem__) for i, ways in data.spellings.items()}
    return lambda name: usual.get(name, name)
