"""Dense data: nested tables in place of passes, and the model of the rows that they give.

A row falls in one cell of a table, so a table costs as little as one count. The first is over the
commonest items. Each later one splits every large cell by the next items, and the small cells
together as branch 0, within which the later items are taken as independent of the earlier.
"""

from dataclasses import dataclass, replace

import numpy as np

from ppdm_mpc.arrays import Indices
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import Accountant, Estimates, Reals
from ppdm_mpc.privacy.queries import Cells, Split, over_supersets
from ppdm_mpc.privacy.rows import Site
from ppdm_mpc.protocols.party import Party

MOST_BRANCHES = 1 << 11
_AT_ONCE = 1 << 20  # branches times itemsets
_TRACE = 1e-9  # of a row: keeps divisions defined


@dataclass(frozen=True)
class _Table:
    """By branch, and then by a set of the table's items."""

    split: Split
    sizes: Reals
    chances: Reals  # of the cell with just those items
    holding: Reals  # the chance of holding them, and perhaps more
    variance: Reals  # of the rows that hold them, were the branch's size known

    @classmethod
    def of(cls, split: Split, cells: Estimates) -> "_Table":
        sizes = cells.mean.sum(axis=1)
        chances = cells.mean / sizes[:, None]
        holding, inside = over_supersets(chances), over_supersets(cells.variance)
        variance = inside * np.square(1 - holding) + (inside[:, :1] - inside) * np.square(holding)
        return cls(split, sizes, chances, holding, variance)


@dataclass(frozen=True)
class Model:
    tables: list[_Table]
    rows: Estimates
    size: int  # the number of items

    def count(self, itemsets: Indices) -> Estimates:
        step = _AT_ONCE // max(table.split.branches for table in self.tables)
        starts = range(0, len(itemsets), step)
        return Estimates.joined([self._count(itemsets[at : at + step]) for at in starts])

    def _count(self, itemsets: Indices) -> Estimates:
        """Follow the rows that hold each itemset through the tables, by branch."""
        flow = np.full((1, len(itemsets)), self.rows.mean[0])
        variance = np.full(len(itemsets), self.rows.variance[0])
        for table in self.tables:
            split, width = table.split, len(table.split.items)
            bits = np.zeros(self.size, np.int64)
            bits[split.items] = 1 << np.arange(width)
            wanted = bits[itemsets].sum(axis=1)
            came, go = (flow / table.sizes[:, None]).clip(0, 1), table.holding[:, wanted].clip(0, 1)
            passing = (flow * go).sum(axis=0)
            variance *= passing / np.maximum(flow.sum(axis=0), 1)
            variance += (came * came * table.variance[:, wanted]).sum(axis=0)
            unknown = came[0] * (1 - came[0]) * go[0] * (1 - go[0])
            variance += unknown * np.square(tuning.TABLE_ERROR * table.sizes[0])
            branch, cell = np.divmod(np.flatnonzero(split.onward), 1 << width)
            holds = cell[:, None] & wanted == wanted
            onward = flow[branch] * table.chances[branch, cell][:, None] * holds
            flow = np.vstack([(passing - onward.sum(axis=0)).clip(0), onward])
        return Estimates(flow.sum(axis=0), variance)


async def fit_tables(
    party: Party,
    accountant: Accountant[Site],
    shortlist: Indices,
    items: Estimates,
    rows: Estimates,
) -> Model:
    """Spend what is left on tables over the shortlist, whose `items` have been counted roughly."""
    order = np.argsort(-items.mean, kind="stable").astype(np.int32)
    groups = np.array_split(order, -(-len(order) // tuning.TABLE_ITEMS))
    shares = (items.mean / max(rows.mean[0], 1)).clip(0.02, 0.98)
    tables: list[_Table] = []
    sizes = rows
    for done, group in enumerate(groups):
        split = Split(group, len(sizes.mean), np.zeros(0, np.int32))
        query = Cells(shortlist, [*(table.split for table in tables), split])
        noisy = await accountant.measure(party, query, accountant.left / (len(groups) - done))
        noise = float(noisy.variance[0])
        cells = _denoised(noisy.mean.reshape(split.branches, -1), noise, sizes, shares[group])
        flat = Estimates(cells.mean.ravel(), cells.variance.ravel())
        large = np.sort(np.argsort(-flat.mean, kind="stable")[: MOST_BRANCHES - 1])
        large = large[flat.mean[large] > max(tuning.LARGE_CELL * np.sqrt(noise), 0.5)]
        onward = np.zeros(len(flat.mean), np.int32)
        onward[large] = 1 + np.arange(len(large))
        tables.append(_Table.of(replace(split, onward=onward), cells))
        if not done:
            summed = flat.variance.sum()
            rows = Estimates(tables[0].sizes, rows.variance * summed / (rows.variance + summed))
        small = flat.mean[onward == 0].sum(keepdims=True)
        sizes = Estimates.joined(
            [Estimates(small, np.full(1, noise * (1 + len(large)))), flat[large]]
        )
    return Model(tables, rows, len(shortlist))


def _denoised(noisy: Reals, noise: float, sizes: Estimates, shares: Reals) -> Estimates:
    """A cell that does not stand out is drawn towards what independent items would give it."""
    deviation = np.sqrt(noise)
    clear = noisy > tuning.SURE * deviation
    holds = np.arange(noisy.shape[1])[:, None] >> np.arange(len(shares)) & 1
    left = np.maximum(sizes.mean - (noisy * clear).sum(axis=1), sizes.deviation)
    guess = _scaled(np.where(holds, shares, 1 - shares).prod(axis=1) * ~clear, left)
    doubt = guess * (guess + tuning.SURE * deviation)
    trust = np.where(clear, 1, doubt / (doubt + noise))
    cells, variance = guess + trust * (noisy - guess), trust * noise
    gap = (sizes.mean - cells.sum(axis=1)) / (variance.sum(axis=1) + sizes.variance)
    cells += gap[:, None] * variance
    # No cell may be negative, and raising one must not raise its branch.
    left = np.maximum((cells * ~clear).sum(axis=1), _TRACE)
    cells = cells.clip(_TRACE)
    return Estimates(np.where(clear, cells, _scaled(cells * ~clear, left)), variance)


def _scaled(cells: Reals, totals: Reals) -> Reals:
    scaled: Reals = cells * (totals / np.maximum(cells.sum(axis=1), _TRACE * _TRACE))[:, None]
    return scaled
