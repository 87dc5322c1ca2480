from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.errors import LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import spell_out
from ppdm_mpc.utility import families
from ppdm_mpc.utility.plain import mine_plain_utility
from tests.utility.plain import brute_force, depth_first, priced, valued

ROWS = st.lists(st.dictionaries(st.sampled_from("abcdefg"), st.integers(0, 9)), max_size=12)


@given(ROWS, st.integers(1, 60), st.integers(1, 3))
def test_both_oracles_and_the_plain_miner_agree(rows, least, min_count):
    wanted = {i: (n, u) for i, (n, u) in brute_force(rows).items() if u >= least and n >= min_count}
    outcome = mine_plain_utility(priced(rows), Job.of(min_utility=least, min_count=min_count))
    assert valued(outcome) == depth_first(rows, least, min_count) == wanted
    assert outcome.names == sorted(outcome.names)
    assert all((np.diff(items) > 0).all() for items in spell_out(outcome.layers))


def test_small_batches_keep_families_whole(monkeypatch):
    monkeypatch.setattr(families, "BATCH", 2)
    rows = [{item: (3 * r + ord(item)) % 7 for item in "abcdefgh"[r % 3 :]} for r in range(9)]
    outcome = mine_plain_utility(priced(rows), Job.of(min_utility=110))
    assert valued(outcome) == depth_first(rows, 110) != {}


def test_no_batch_is_far_over_the_size():
    frontier = families.Families.of_items(3000)
    (items,) = frontier.batches()
    batches = list(frontier.grow(items, np.ones(3000, np.bool_)).batches())
    assert sum(map(len, batches)) == 3000 * 2999 // 2
    assert max(map(len, batches)) <= families.BATCH + 3000
    assert all(a.parent[-1] < b.parent[0] for a, b in pairwise(batches))


def test_too_many_candidates_are_refused_at_once():
    frontier = families.Families.of_items(100_000)
    (items,) = frontier.batches()
    with pytest.raises(LimitError, match="Raise --min-utility"):
        next(frontier.grow(items, np.ones(100_000, np.bool_)).batches())
