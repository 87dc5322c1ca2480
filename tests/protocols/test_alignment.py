import numpy as np
import polars as pl
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols import alignment
from ppdm_mpc.protocols.alignment import Ids, align
from ppdm_mpc.protocols.in_memory import run_in_memory
from tests.views import assert_same_view, leak_between

# Ids that differ only in length, in a last block, or by a trailing zero.
IDS = st.sampled_from(["", "a", "a\0", "é", *("x" * n + end for n in (11, 12, 28) for end in "01")])


def world(*sites):
    ids = [*map(Ids.of, sites), Ids()]
    return lambda party: align(party, ids[party.index])


@given(st.lists(st.lists(IDS, unique=True), min_size=2, max_size=4))
def test_equal_ids_and_no_others_share_a_slot(sites):
    *results, coordinator = run_in_memory(world(*sites), len(sites))
    union = set().union(*sites)
    placed = {
        pair
        for ids, result in zip(sites, results, strict=True)
        for pair in zip(ids, result.slots.tolist(), strict=True)
    }
    assert sorted(slot for _, slot in placed) == list(range(len(union)))
    assert {result.size for result in [*results, coordinator]} == {len(union)}
    assert coordinator.shared == len(union.intersection(*sites))


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=40), max_size=5))
def test_a_tag_is_the_cbc_mac_of_the_length_and_the_id(texts):
    ids, key = Ids.of_column(pl.Series(texts, dtype=pl.String)), bytes(range(32))
    assert list(ids) == [text.encode() for text in texts]
    for id_, tag in zip(ids, alignment._tags(key, ids), strict=True):
        message = len(id_).to_bytes(4, "little") + id_
        cipher = Cipher(algorithms.AES(key), modes.CBC(bytes(16))).encryptor()
        assert tag.tobytes() == cipher.update(message + bytes(-len(message) % 16))[-16:]


@pytest.mark.parametrize("coalition", [[COORDINATOR], [0], [0, 2]])
def test_nobody_sees_which_ids_match(coalition):
    worlds = world("abc", "abx", "abc"), world("abc", "ycb", "abc")
    assert_same_view(*worlds, sites=3, coalition=coalition)


@pytest.mark.parametrize("coalition", [[COORDINATOR], [1]])
def test_the_view_test_fails_without_the_shuffles(coalition, monkeypatch):
    monkeypatch.setattr(Stream, "permutation", lambda _self, size: np.arange(size))
    assert leak_between(world("abx", "abc"), world("ycb", "abc"), sites=2, coalition=coalition)
