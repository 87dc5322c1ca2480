"""One data set dealt out to several sites, to try ppdm on data whose pooled answer is known."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Counts, Indices
from ppdm_mpc.data.cells import as_text
from ppdm_mpc.data.column_names import find
from ppdm_mpc.data.content import Baskets, Sheet
from ppdm_mpc.data.frames import cut
from ppdm_mpc.data.table import Needs, Table
from ppdm_mpc.data.text import blocks, suffix_of
from ppdm_mpc.data.vocabulary import Vocabulary
from ppdm_mpc.errors import InputError
from ppdm_mpc.ragged import offsets_of, row_of_entry


@dataclass(frozen=True)
class Parts:
    names: list[str]
    sizes: list[int]
    unit: str  # what `sizes` count
    options: list[str]  # what `ppdm mine` needs to be told of them


def split_rows(table: Table, sites: int, skew: float, folder: Path) -> Parts:
    """Give each site a stretch of whole baskets, as they are written, under the same header."""
    sizes = _shares(table.rows, sites, skew, "rows")
    site_of = row_of_entry(offsets_of(sizes))[table.basket_of_row]
    form = table.forms[0]
    as_written = len(table.forms) == 1 and form.kind == "text"
    suffix = (suffix_of(form.path) or ".txt") if as_written and form.path else ".csv"
    names = _names(sites, ".txt" if table.layout == "utility" and not as_written else suffix)
    with ExitStack() as stack:
        files = [stack.enter_context((folder / name).open("wb")) for name in names]
        for rows, sites_of_rows in (_written if as_written else _rewritten)(table, site_of):
            for site, file in enumerate(files):
                chosen = rows.filter((sites_of_rows == site) | (sites_of_rows == sites))
                chosen.to_frame().write_csv(file, include_header=False, quote_style="never")
    options = ["--layout", table.layout]
    options += [word for column in table.roles.id for word in ("--id", column)]
    options += ["--item", table.roles.item] if table.roles.item else []
    if as_written and form.header_row is None and table.columns:
        options += ["--header", "no"]
    if as_written and table.dataset.separator:
        options += ["--separator", table.dataset.separator]
    return Parts(names, sizes.tolist(), "rows", options)


def split_columns(table: Table, sites: int, skew: float, folder: Path) -> Parts:
    """Give each site every id, and some of the columns or items."""
    names, ids = _names(sites, ".csv"), _id_columns(table)
    options = ["--partition", "vertical", *(word for c in ids.columns for word in ("--id", c))]
    if isinstance(table.content, Sheet) and table.layout in ("table", "onehot"):
        columns = [column for column in table.roles.mined if not find(ids.columns, column)]
        sizes = _shares(len(columns), sites, skew, "columns")
        for name, chosen in zip(names, np.split(columns, np.cumsum(sizes)[:-1]), strict=True):
            cells = [as_text(table.content.cells[str(column)]) for column in chosen]
            ids.hstack(cells).write_csv(folder / name)
        return Parts(names, sizes.tolist(), "columns", [*options, "--layout", table.layout])

    entries = table.entries(Needs())
    vocabulary = Vocabulary.of(entries.labels, table.dataset, [])
    sizes = _shares(len(vocabulary.names), sites, skew, "items")
    # Dealt like cards, so that items with neighbouring names, which are often related, part ways.
    turns = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    site_of = np.append(row_of_entry(offsets_of(sizes))[np.argsort(turns, kind="stable")], -1)
    site_of_entry, basket = (
        site_of[vocabulary.item_of][entries.labels.codes],
        row_of_entry(entries.offsets),
    )
    item = table.roles.item if table.dataset.item else "item"
    for site, name in enumerate(names):
        mine = site_of_entry == site
        # A basket with none of these items gets a row with no item, or the join would lose it.
        bare = np.flatnonzero(np.bincount(basket[mine], minlength=table.rows) == 0)
        rows = np.concatenate([basket[mine], bare])
        labels = np.concatenate([entries.labels.codes[mine], np.zeros_like(bare)])
        order = np.argsort(rows, kind="stable")
        items = vocabulary.spelled[labels[order]].alias(str(item))
        ids[rows[order]].hstack([items]).write_csv(folder / name)
    return Parts(names, sizes.tolist(), "items", [*options, "--item", str(item)])


def _names(sites: int, suffix: str) -> list[str]:
    return [f"site-{site + 1:0{len(str(sites))}}{suffix}" for site in range(sites)]


def _shares(total: int, sites: int, skew: float, unit: str) -> Counts:
    """At least one for each site, and each next site's share `skew` times smaller."""
    if total < sites:
        raise InputError(f"The data has {total} {unit}, too few for {sites} sites. Use fewer.")
    weights = np.cumsum(skew ** -np.arange(sites, dtype=np.float64))
    ends = np.rint((total - sites) * weights / weights[-1]).astype(np.int64)
    sizes: Counts = np.diff(ends, prepend=0) + 1
    return sizes


def _id_columns(table: Table) -> pl.DataFrame:
    """Each basket's id: what `--id` names, the file's own `id` if it is one, or a new number."""
    if isinstance(sheet := table.content, Sheet):
        if table.dataset.id:
            table.ids(Needs(ids=True))
            _, firsts = np.unique(table.basket_of_row, return_index=True)
            return sheet.cells.select(table.roles.id)[firsts]
        if table.layout != "long" and (column := find(table.columns, "id")):
            try:
                table.ids(Needs(ids=True))
                return sheet.cells[column].to_frame("id")
            except InputError:  # it repeats or has gaps, so the parts could not be joined on it
                pass
    return pl.DataFrame({"id": np.arange(1, table.rows + 1)})


def _written(table: Table, site_of: Indices) -> Iterator[tuple[pl.Series, Indices]]:
    """The file's rows, block by block, and each one's site. The header's is the number of sites."""
    form, places, start = table.forms[0], table.content.places, 0
    for block in blocks(Path(str(form.path)), form.encoding):
        rows = block.rows(form.separator or ",", start)
        sites = np.full(len(rows), -1, np.int32)
        here = slice(*np.searchsorted(places.row, [start, start + len(rows)]))
        sites[places.row[here] - start] = site_of[here]
        if form.header_row is not None and 0 <= form.header_row - start < len(rows):
            sites[form.header_row - start] = site_of.max() + 1
        yield rows, sites
        start += len(rows)


def _rewritten(table: Table, site_of: Indices) -> Iterator[tuple[pl.Series, Indices]]:
    """The same, for a source that is not one text file."""
    if isinstance(content := table.content, Baskets):
        rows = _joined(content.cells.values[content.cells.codes], content.offsets, table)
        if content.utilities is not None:
            worth = content.utilities.values[content.utilities.codes]
            totals = as_text(cut(worth.cast(pl.Float64), content.offsets).list.sum())
            rows = rows + ":" + totals + ":" + _joined(worth, content.offsets, table)
        yield rows, site_of
        return
    if pl.List in content.cells.dtypes:
        raise InputError("A column of lists has no form in CSV. Give it a row for each item first.")
    header = _quoted(pl.Series(content.cells.columns)).str.join(",")
    yield header, np.array([site_of.max() + 1], np.int32)
    cells = pl.DataFrame([_quoted(as_text(column)) for column in content.cells])
    yield cells.select(pl.concat_str(pl.all(), separator=",")).to_series(), site_of


def _joined(cells: pl.Series, offsets: Counts, table: Table) -> pl.Series:
    if table.layout == "utility":
        return cut(cells, offsets).list.join(" ")
    rows = cut(_quoted(cells), offsets).list.join(",")
    return rows.replace("", ",")  # a blank line would be no basket


def _quoted(cells: pl.Series) -> pl.Series:
    cells = cells.fill_null("")
    quoted = '"' + cells.str.replace_all('"', '""', literal=True) + '"'
    return quoted.zip_with(cells.str.contains('[,;\t"\n\r]'), cells).alias(cells.name)
