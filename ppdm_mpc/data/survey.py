"""A table in plain words, for its own operator: how it was read, and what it holds."""

from collections.abc import Iterator

import numpy as np

from ppdm_mpc.data.content import Form
from ppdm_mpc.data.layout import listed
from ppdm_mpc.data.table import Table
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.ragged import entries_of

_SHOWN_BASKETS = 5
_SHOWN_ITEMS = 10
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
_SUPPORTS = (90, 80, 70, 60, 50, 40, 30, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1)  # percent
_SAMPLE, _MOST_ITEMS, _ENOUGH_PAIRS, _DEEPEST = 4000, 400, 100, 24


def survey(table: Table, data: Transactions) -> Iterator[str]:
    for form in table.forms[:3]:
        yield f"Source     {_form(form)}"
    if len(table.forms) > 3:
        yield f"           and {len(table.forms) - 3} more files"
    roles = table.roles
    parts = [f"id {listed(roles.id)}" * bool(roles.id), f"item {roles.item!r}" * bool(roles.item)]
    yield f"Layout     {', '.join(filter(None, [table.layout, *parts]))}"
    if table.columns:
        yield f"Columns    {listed(table.columns, 30)}"
    lengths = np.diff(data.offsets)
    sizes = f"{len(data):,} baskets, {len(data.names):,} items, {len(data.items):,} entries"
    yield f"Size       {sizes}"
    if len(data):
        spread = f"{lengths.min()} to {lengths.max():,} items, {lengths.mean():.1f} on average"
        yield f"Baskets    {spread}; {np.count_nonzero(lengths == 0):,} empty"
    if data.utilities is not None:
        whole, part = divmod(int(data.utilities.sum()), 10**data.decimals)
        yield f"Utility    {whole:,}" + f".{part:0{data.decimals}}" * bool(data.decimals)
    if not len(data.items):
        yield from _remarks(table)
        return

    yield "\nFirst baskets"
    for row in range(min(len(data), _SHOWN_BASKETS)):
        items = data.items[data.offsets[row] : data.offsets[row + 1]]
        items = items if data.ordered else np.sort(items)
        yield f"  {listed([_spelling(data, item) for item in items], 20) or '(empty)'}"
    yield "\nCommonest items"
    for item in np.argsort(-data.supports, kind="stable")[:_SHOWN_ITEMS]:
        count = data.supports[item]
        yield f"  {count:>11,} {count / len(data):>7.1%}  {_spelling(data, item)[:80]!r}"
    yield from _remarks(table)
    yield f"\nA first threshold to try: {first_threshold(data)}"


def first_threshold(data: Transactions) -> str:
    """The highest round support with a fair number of frequent pairs, short of an explosion."""
    rows = np.unique(np.linspace(0, len(data) - 1, _SAMPLE).astype(np.int64))
    common = np.argsort(-data.supports, kind="stable")[:_MOST_ITEMS]
    column = np.full(len(data.names), len(common))
    column[common] = np.arange(len(common))
    entries, places = entries_of(data.offsets, rows)
    held = np.zeros((len(rows), len(common) + 1), np.float32)
    held[places, column[data.items[entries]]] = 1
    together = np.triu(held[:, :-1].T @ held[:, :-1], 1) / len(rows)
    best = None
    for percent in _SUPPORTS:
        frequent = together >= percent / 100
        # Where enough rows hold this many paired items, their subsets would swamp the result.
        depth = np.quantile(held[:, :-1][:, frequent.any(0)].sum(1), 1 - percent / 100)
        if percent * len(data) < 1000 or (best and depth > _DEEPEST):
            break
        best = percent
        if frequent.sum() >= _ENOUGH_PAIRS:
            break
    if best is None or len(data) < 100:
        return f"--min-count {min(2, len(data))}"
    return f"--min-support {best}%"


def _form(form: Form) -> str:
    facts = [form.name]
    if form.separator:
        facts.append(f"separated by {_SEPARATORS.get(form.separator, repr(form.separator))}")
    if form.kind in ("text", "workbook"):
        named = form.header_row is not None
        facts.append(f"column names in row {(form.header_row or 0) + 1}" if named else "no header")
    return ", ".join(facts)


def _remarks(table: Table) -> Iterator[str]:
    if table.remarks:
        yield "\nDropped, merged or assumed"
        yield from (f"  {remark}" for remark in table.remarks)


def _spelling(data: Transactions, item: int) -> str:
    ways = data.spellings.get(int(item))
    return max(ways, key=ways.__getitem__) if ways else data.names[item]
