"""Shares of counts: any itemsets, any ring, with a small cache and small blocks; and the views."""

from itertools import combinations

import numpy as np
import pytest

from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols import sharing
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.vertical import cache, masked
from ppdm_mpc.vertical.factors import JOINED, NONE, Factors
from ppdm_mpc.vertical.products import Products
from tests.two_sites import packed
from tests.views import assert_same_view, leak_between

JOB = Job(partition="vertical", protocol="masking", min_count=1)


def program(columns, owners, batches, dtype=np.uint32, present=None):
    """Counts each batch of itemsets, given each item's bits and its site."""
    owners, sites = np.array(owners, np.int32), max(owners) + 1
    holders = np.append(1 << owners.astype(np.int64), [(1 << sites) - 1, 0])

    tags = np.random.default_rng(0).integers(2**64, size=(len(holders), 2), dtype=np.uint64)
    tags[NONE] = 0

    async def count(party):
        bits = packed(
            np.vstack([columns * (owners == party.index)[:, None], np.ones_like(columns[:2])])
        )
        bits[JOINED] = packed(present) if party.index == 0 and present is not None else 0
        products = Products(
            party, JOB, Factors(owners, holders, bits, present is None, tags), np.dtype(dtype)
        )
        return await party.pipeline(products.shares, map(Batch.of, map(np.array, batches)), 4)

    return count


def assert_counts(columns, owners, batches, dtype=np.uint32, present=None, network=None):
    count = program(columns, owners, batches, dtype, present)
    *sites, coordinator = run_in_memory(count, max(owners) + 1, network=network)
    rows = columns if present is None else columns[:, present]
    for batch, zeros, *shares in zip(batches, coordinator, *sites, strict=True):
        assert not zeros.any()
        assert np.sum(shares, 0, dtype).tolist() == [rows[list(s)].all(0).sum() for s in batch]


def all_itemsets(items, lengths):
    return [list(combinations(range(items), length)) for length in lengths]


def column_bytes(network):
    return sum(len(m.payload) for m in network.view(COORDINATOR) if "widen" not in m.step)


@pytest.mark.parametrize(
    ("dtype", "rows"), [(np.uint8, 127), (np.uint16, 32767), (np.uint32, 70_000), (np.uint64, 300)]
)
def test_shares_add_up_in_any_ring(dtype, rows):
    columns = np.random.default_rng(0).random((4, rows)) < [[1], [1], [0.01], [0.5]]
    assert_counts(columns, [0, 1, 0, 2], all_itemsets(4, [4, 2, 1, 3]), dtype)


@pytest.mark.parametrize("lines", [0, 3, 20])
def test_a_small_cache_and_small_blocks_change_no_count(lines, monkeypatch):
    monkeypatch.setattr(cache, "CACHE_BYTES", lines * 2 * 320)
    monkeypatch.setattr(masked, "SPAN_WORDS", 3)
    monkeypatch.setattr(masked, "BLOCK_WORDS", 1)
    monkeypatch.setattr(masked, "_LEAST_WORDS", 2)
    monkeypatch.setattr(masked, "MOST_COLUMNS", 30)
    rng = np.random.default_rng(lines)
    columns, present = rng.random((7, 300)) < 0.8, rng.random(300) < 0.7
    owners = [3, 0, 1, 0, 2, 4, 3]
    columns[:, ~present] &= np.array(owners)[:, None] != 0  # site 0 lacks those rows
    assert_counts(columns, owners, all_itemsets(7, [1, 2, 5, 3, 2, 7]), present=present)


def test_each_distinct_column_is_sent_once_at_two_bytes_a_row():
    columns, network = np.ones((4, 6400), np.bool_), Network(record=True)
    assert_counts(columns, [0, 0, 1, 1], all_itemsets(4, [2, 3, 4, 2, 3]), network=network)
    keys = sum(len(m.payload) for m in network.view(COORDINATOR) if "products" not in m.step)
    assert (
        column_bytes(network) - keys == 6 * 6400 * 2
    )  # four items and two pairs, though all equal


def test_no_mask_serves_two_columns_even_after_eviction(monkeypatch):
    monkeypatch.setattr(cache, "CACHE_BYTES", 2 * 2 * 64)
    network = Network(record=True)
    batches = [[(0, 2)], [(1, 3)], [(0, 2)], [(0, 2), (1, 3)]]
    assert_counts(np.zeros((4, 64), np.bool_), [0, 0, 1, 1], batches, network=network)
    sent = [m.payload for m in network.view(COORDINATOR) if len(m.payload) % 128 == 0]
    blocks = np.frombuffer(b"".join(sent), "V16")
    assert len(np.unique(blocks)) == len(blocks) == 8 * 8


def worlds(sites, secret_site):
    """Columns that differ at one site only. No count is opened, so they may differ at will."""
    one = np.ones((sites, 16), np.bool_)
    other = one.copy()
    other[secret_site, ::3] = False
    batches = all_itemsets(sites, sorted({2, sites}))
    return [program(columns, list(range(sites)), batches) for columns in (one, other)]


@pytest.mark.parametrize(
    ("sites", "coalition", "secret_site"),
    [(2, [COORDINATOR], 0), (2, [1], 0), (3, [COORDINATOR], 2), (3, [0, 2], 1), (3, [1, 2], 0)],
)
def test_columns_and_counts_stay_hidden(sites, coalition, secret_site):
    assert_same_view(*worlds(sites, secret_site), sites=sites, coalition=coalition)


@pytest.mark.parametrize(("sites", "coalition", "secret_site"), [(2, [1], 0), (3, [0, 2], 1)])
def test_the_view_test_fails_when_a_share_is_left_unblinded(
    sites, coalition, secret_site, monkeypatch
):
    monkeypatch.setattr(sharing, "_seeded", lambda _party, _peer, like: np.zeros_like(like))
    assert "deal" in leak_between(*worlds(sites, secret_site), sites=sites, coalition=coalition)


def test_the_view_test_fails_when_columns_share_a_mask(monkeypatch):
    masks = masked.column_masks
    monkeypatch.setattr(masked, "column_masks", lambda k, serials, *a: masks(k, 0 * serials, *a))
    assert leak_between(*worlds(2, 0), sites=2, coalition=[COORDINATOR])


def test_the_coordinator_with_a_site_does_see_the_columns():
    assert leak_between(*worlds(2, 0), sites=2, coalition=[COORDINATOR, 1])
