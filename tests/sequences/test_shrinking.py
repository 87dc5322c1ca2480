import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.sequences.shrinking import shrink
from tests.sequences.plain import ordered, prefix_span

WITHOUT_D = np.array([True, True, True, False])


def shrunk(rows, length, longest):
    data = shrink(ordered(rows, "abcd"), WITHOUT_D, length, longest)
    return [row.tolist() for row in np.split(data.items, data.offsets[1:-1])]


def test_items_go_first_then_repeats_and_only_then_the_end():
    rows = [[0, 3, 0, 0, 0, 1], [0, 1] * 9 + [2], [0, 1, 2] * 4, [3], [2, 2, 1]]
    assert shrunk(rows, 2, 5) == [[0, 0, 1], [0, 1, 0, 1, 2], [0, 1, 2, 0, 1], [], [2, 2, 1]]


RUNS = st.builds(list.__mul__, st.lists(st.integers(0, 3), max_size=3), st.integers(1, 6))


@given(st.lists(st.lists(RUNS, max_size=4), min_size=1, max_size=5), st.integers(1, 4))
def test_no_count_changes_until_a_row_is_cut(runs, length):
    rows = [[item for run in row for item in run] for row in runs]
    wanted = {p: count for p, count in prefix_span(rows, 1, length).items() if 3 not in p}
    assert prefix_span(shrunk(rows, length, 100), 1, length) == wanted
