import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.crypto.groups import FIELD, PRIME, RING, XOR
from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.secure_sum import blind_sum, open_sum, secure_sum


def vectors_for(rows, dtype):
    return np.array([*rows, [0] * len(rows[0])], dtype)


@given(st.lists(st.tuples(*[st.integers(0, PRIME - 1)] * 3), min_size=2, max_size=5))
def test_sums_are_exact_in_every_group(rows):
    vectors = vectors_for(rows, np.uint64)
    for group, total in [
        (RING, [sum(column) % 2**64 for column in zip(*rows, strict=True)]),
        (FIELD, [sum(column) % PRIME for column in zip(*rows, strict=True)]),
        (XOR, np.bitwise_xor.reduce(vectors).tolist()),
    ]:
        results = run_in_memory(lambda p, g=group: open_sum(p, vectors[p.index], g), len(rows))
        assert [result.tolist() for result in results] == [total] * (len(rows) + 1)


def test_each_form_opens_the_total_to_its_own_parties():
    vectors = vectors_for([[200], [100], [7]], np.uint16)
    plain = run_in_memory(lambda p: secure_sum(p, vectors[p.index]), 3)
    blind = run_in_memory(lambda p: blind_sum(p, vectors[p.index]), 3, hosts=[0])
    assert np.ravel(plain).tolist() == [0, 0, 0, 307]
    assert np.ravel(blind).tolist() == [0, 307, 307, 0]


def test_a_vector_of_the_wrong_size_names_its_sender():
    with pytest.raises(PeerError, match="site-2 sent 3 bytes where 2 were due"):
        run_in_memory(lambda p: secure_sum(p, np.zeros(2 + (p.index == 1), np.uint8)), 2)


def test_a_mask_cannot_be_drawn_twice():
    async def program(party):
        if party.index != COORDINATOR:
            party.stream(party.keys.common, "mask")
            party.stream(party.keys.common, "mask")

    with pytest.raises(RuntimeError, match="twice"):
        run_in_memory(program, 2)
