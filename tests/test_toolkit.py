from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc import InputError, LimitError, toolkit

VECTORS = st.integers(0, 4).flatmap(
    lambda size: st.lists(
        st.lists(st.integers(-999, 999), min_size=size, max_size=size), min_size=2, max_size=5
    )
)


@given(VECTORS, st.integers(-500, 500))
def test_sums_thresholds_and_products_are_those_of_the_plain_vectors(vectors, bound):
    columns = list(zip(*vectors, strict=True))
    assert toolkit.secure_sum(vectors).tolist() == list(map(sum, columns))
    assert toolkit.sum_at_least(vectors, bound).tolist() == [sum(c) >= bound for c in columns]
    assert toolkit.scalar_product(vectors) == sum(map(prod, columns))


def test_arrays_keep_their_shape_and_narrow_types_do_not_wrap():
    arrays = [np.full((2, 3), 200, np.uint8), np.full((2, 3), 100, np.int8), np.ones((2, 3), bool)]
    assert toolkit.secure_sum(arrays).tolist() == [[301] * 3] * 2
    assert toolkit.sum_at_least(arrays, 301).tolist() == [[True] * 3] * 2
    assert toolkit.secure_sum([3, -5]) == -2


def test_the_widest_numbers_compare_exactly():
    most = 2**62 - 1
    assert toolkit.sum_at_least([[most, most - 1, -most], [0] * 3], most).tolist() == [1, 0, 0]
    assert toolkit.sum_at_least([[most, -most], [0, 0]], -most).tolist() == [1, 1]


def test_sets_of_text_and_integers_unite_and_intersect():
    sets = [{"tea", "Tea", 7, ""}, np.array([7, 8]), ["7", 7, 7, 8, "café"]]
    assert toolkit.set_union(sets) == {"tea", "Tea", "", "7", "café", 7, 8}
    assert toolkit.set_union(sets, min_sites=2) == {7, 8}
    assert toolkit.intersection_size(sets) == 1
    assert toolkit.set_union([set(), set()]) == set()
    assert toolkit.intersection_size([set(), {1}]) == 0


def test_no_input_is_on_the_wire():
    network, secret = toolkit.Network(record=True), np.array([0x1122334455667788 >> 4])
    toolkit.secure_sum([secret, [1]], network=network)
    toolkit.scalar_product([secret, [1]], network=network)
    assert network.bytes_sent
    assert not any(secret.tobytes() in message.payload for message in network.transcript)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: toolkit.secure_sum([[1]]), InputError, "2 to 50 sites"),
        (lambda: toolkit.secure_sum([[1], [1, 2]]), InputError, "one shape"),
        (lambda: toolkit.secure_sum([[[1], []], [1]]), InputError, "differ in length"),
        (lambda: toolkit.secure_sum([[0.5], [1]]), InputError, "Scale and round"),
        (lambda: toolkit.secure_sum([[2**61], [2**61]]), LimitError, "fewer digits"),
        (lambda: toolkit.secure_sum([[2**64 - 1], [1]]), LimitError, "fewer digits"),
        (lambda: toolkit.sum_at_least([[1], [1]], 1.5), InputError, "bound must be an integer"),
        (lambda: toolkit.scalar_product([[2**31], [2**31]]), LimitError, "fewer digits"),
        (lambda: toolkit.scalar_product([[[1]], [[1]]]), InputError, "takes vectors"),
        (lambda: toolkit.set_union(["tea", "jam"]), InputError, "a set for each site"),
        (lambda: toolkit.set_union([{1}, {2}], min_sites=3), InputError, "from 1 to"),
        (lambda: toolkit.intersection_size([{1.5}, {2}]), InputError, "not float"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
