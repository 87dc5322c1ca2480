from itertools import combinations

import numpy as np
import pytest

from ppdm_mpc.counting import branches, index
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.data.transactions import Transactions


@pytest.mark.parametrize("dense_from", [0, 2])
@pytest.mark.parametrize("rows", [0, 1, 64, 65, 40_000])
def test_both_layouts_count_exactly_across_blocks_and_threads(monkeypatch, rows, dense_from):
    monkeypatch.setattr(index, "_DENSE", dense_from)
    monkeypatch.setattr(index, "_BLOCK_ENTRIES", 100_000)
    monkeypatch.setattr(branches, "_WORTH_THREADS", 0)
    monkeypatch.setenv("PPDM_THREADS", "2")
    rng = np.random.default_rng(rows)
    table = rng.random((rows, 9)) < np.linspace(0.01, 0.95, 9)
    offsets = np.append(0, np.cumsum(table.sum(axis=1)))
    data = Transactions(tuple("abcdefghi"), offsets, np.nonzero(table)[1].astype(np.int32))
    places = np.array([5, -1, 0, 8, 2, 1, 7, 3, 6], np.int32)  # nobody here has item 4
    public = np.zeros((rows, 10), bool)
    public[:, places] = table
    counter = index.RowIndex(data, places, 9)
    for length in range(1, 6):
        itemsets = np.array(list(combinations(range(9), length)))
        itemsets = itemsets[rng.random(len(itemsets)) < 0.8]
        counts = public[:, itemsets].all(axis=2).sum(axis=0)
        assert counter.count(Batch.of(itemsets)).tolist() == counts.tolist()
