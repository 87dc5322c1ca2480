from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.counting import branches
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.sequences.index import SequenceIndex
from tests.sequences.plain import holds, ordered

PLACES = np.array([2, -1, 0, 1], np.int32)  # public item 3 is unknown at this site


def check(rows, patterns):
    index = SequenceIndex(ordered(rows, "abcd"), PLACES, 4)
    public = [[int(PLACES[item]) for item in row] for row in rows]
    wanted = [sum(holds(row, pattern) for row in public) for pattern in patterns]
    assert index.count(Batch.of(np.array(patterns))).tolist() == wanted


@pytest.mark.parametrize("length", [1, 2, 3, 4])
@given(rows=st.lists(st.lists(st.integers(0, 3), max_size=12), max_size=12), seed=st.integers(0))
def test_counts_equal_a_scan(length, rows, seed):
    rng, everything = np.random.default_rng(seed), list(product(range(4), repeat=length))
    check(rows, [p for p in everything if rng.random() < 0.6] or everything)


def test_rows_past_one_table_and_work_on_threads_add_up(monkeypatch):
    monkeypatch.setattr(branches, "_WORTH_THREADS", 0)
    monkeypatch.setattr(branches, "cores", lambda: 2)
    rng = np.random.default_rng(0)
    check(rng.integers(0, 4, (30_000, 6)).tolist(), list(product(range(2), repeat=3)))
