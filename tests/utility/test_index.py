from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.counting import branches
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.errors import LimitError
from ppdm_mpc.utility.index import UtilityIndex, worth_of_rows_with
from tests.utility.plain import priced

NAMES = "abcdef"
ROWS = st.lists(st.dictionaries(st.sampled_from(NAMES + "z"), st.integers(0, 2**40)), max_size=10)


def by_definition(rows, itemset, itemsets):
    *prefix, tail = itemset
    tails = [other[-1] for other in itemsets if other[:-1] == itemset[:-1]]
    holders = [row for row in rows if row.keys() >= set(itemset)]
    parts = [tail], [later for later in tails if later >= tail], tails
    worths = [sum(row.get(item, 0) for row in holders for item in prefix + part) for part in parts]
    return [len(holders), *worths]


def check(rows, itemsets):
    data = priced(rows)
    index = UtilityIndex(data, data.places_in(NAMES), len(NAMES))
    batch = Batch.of(np.array([list(map(NAMES.index, itemset)) for itemset in itemsets]))
    assert index.measure(batch).T.tolist() == [by_definition(rows, i, itemsets) for i in itemsets]


@pytest.mark.parametrize("length", [1, 2, 3, 4])
@given(rows=ROWS, seed=st.integers(0))
def test_measures_equal_their_definitions(length, rows, seed):
    rng, everything = np.random.default_rng(seed), list(combinations(NAMES, length))
    check(rows, [itemset for itemset in everything if rng.random() < 0.7] or everything)


def test_rows_past_one_table_and_work_on_threads_add_up(monkeypatch):
    monkeypatch.setattr(branches, "_WORTH_THREADS", 0)
    monkeypatch.setattr(branches, "cores", lambda: 2)
    cells = np.random.default_rng(0).integers(-1, 9, (20_000, 4)).tolist()
    rows = [{item: v for item, v in zip("abcd", row, strict=True) if v >= 0} for row in cells]
    check(rows, list(combinations("abcd", 3)))


def test_an_items_bound_is_the_worth_of_its_rows():
    assert worth_of_rows_with(priced([{"a": 1, "b": 2}, {}, {"b": 4}])).tolist() == [3, 7]


def test_sums_that_could_wrap_are_refused():
    with pytest.raises(LimitError, match="Round the prices"):
        worth_of_rows_with(priced([{"a": 2**62}] * 4))
