"""The bit columns whose products are counts, and how a product of several is cut in two.

Sets of factors come as a matrix with a set in each column, padded with `NONE`.
"""

import os
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices, Words
from ppdm_mpc.counting.distinct import number_tags
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import LimitError
from ppdm_mpc.kernel import kernel
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.vertical.rows import Rows, bits_at, words_for

# The public items are factors 0, 1, ... These two stand at the end of every array of factors.
JOINED = -2  # the slots at which every site has a row
NONE = -1  # no factor; among a site's own bits, the slots at which it has a row

MOST_BITS = 1 << 36  # items times slots


@dataclass(frozen=True, eq=False, repr=False)
class Factors:
    owners: Indices  # the site of each item
    holders: Counts  # for each factor, a bit for each site that holds an XOR share of it
    bits: Words  # this party's share of each factor, a bit for each slot
    complete: bool  # whether every slot is joined
    tags: Words  # random, so the XORs of different sets differ; parties need not agree on them

    @classmethod
    def of(
        cls, party: Party, data: Transactions, rows: Rows, places: Indices, owners: Array
    ) -> "Factors":
        """`places` maps this site's own items to the public ones, or to -1."""
        if len(owners) * rows.size > MOST_BITS:
            raise LimitError(
                f"{len(owners):,} items over {rows.size:,} rows pass the limit of {MOST_BITS:,} "
                "cells. Raise the threshold, or give a --catalogue."
            )
        bits = np.zeros((len(owners) + 2, words_for(rows.size)), np.uint64)
        _place_bits(data.offsets, data.items, places, rows.slots, bits)
        bits[JOINED], bits[NONE] = rows.present, bits_at(rows.slots, rows.size)
        holders = np.append(1 << owners.astype(np.int64), [(1 << len(party.sites)) - 1, 0])
        tags = np.vstack([_random_tags(len(owners) + 1), np.zeros(2, np.uint64)])
        return cls(owners.astype(np.int32), holders, bits, rows.complete, tags)

    def with_shared(self, bits: Words, owner: int) -> "Factors":
        """Further items, after the others, of which all sites hold XOR shares."""
        at, more = len(self.owners), len(bits)
        return Factors(
            np.insert(self.owners, at, np.full(more, owner)),
            np.insert(self.holders, at, np.full(more, self.holders[JOINED])),
            np.insert(self.bits, at, bits, axis=0),
            self.complete,
            np.insert(self.tags, at, _random_tags(more), axis=0),
        )

    def only(self, items: Indices) -> "Factors":
        """Those items, numbered anew. Their tags stay, so cached columns are found again."""
        kept = np.append(items, [JOINED, NONE])
        holders, bits, tags = self.holders[kept], self.bits[kept], self.tags[kept]
        return Factors(self.owners[items], holders, bits, self.complete, tags)

    def holders_of(self, sets: Indices) -> Counts:
        holders: Counts = np.bitwise_or.reduce(self.holders.take(sets), axis=0)
        return holders

    def conjunctions(self, sets: Indices, words: slice = slice(None)) -> Words:
        """The AND of each set's bits. Only right for sets of this site's own factors."""
        first, *others = np.sort(sets, axis=0)[::-1][: (sets != NONE).sum(axis=0).max(initial=1)]
        bits: Words = self.bits[first, words]
        for factors in others:
            bits &= self.bits[factors, words]
        return bits

    def distinct(self, sets: Indices) -> tuple[Indices, Indices, Array]:
        """Number the sets, and give the distinct ones, each with a tag that lasts for the job."""
        tags = np.zeros((sets.shape[1], 2), np.uint64)
        _add_tags(np.ascontiguousarray(sets), self.tags, tags)
        numbers, firsts = number_tags(tags)
        return numbers, sets[:, firsts], tags[firsts].view("V16").ravel()

    def halves(self, sets: Indices) -> Indices:
        """Two factors of each set: all the left ones, then all the right ones.

        With the items in a row, site by site, the cut is as near the middle as leaves the set's
        first site on the left and its last on the right. So the same halves serve many sets. Items
        of one site lose only their last. `JOINED` goes to the right.
        """
        count, sizes = len(self.owners), np.bincount(self.owners)
        positions = np.full(count + 2, count, np.int32)
        positions[np.argsort(self.owners, kind="stable")] = np.arange(count)
        sites = np.append(self.owners, [-1, -1]).astype(np.int8).take(sets)
        is_item, ends = sites >= 0, np.cumsum(sizes)
        low, high = sites.view(np.uint8).min(axis=0), sites.max(axis=0)
        left = positions.take(sets) < np.clip(count // 2, ends[low], (ends - sizes)[high])
        if (alone := np.flatnonzero(low == high)).size:
            ranks = np.cumsum(is_item[:, alone], axis=0)
            left[:, alone] = is_item[:, alone] & (ranks < np.maximum(ranks[-1], 2))
        return np.concatenate([np.where(left, sets, NONE), np.where(left, NONE, sets)], axis=1)

    def cover_all_sites(self, items: Indices) -> Flags:
        sites = np.bitwise_or.reduce((1 << self.owners.astype(np.int64)).take(items), axis=0)
        covers: Flags = sites == self.holders[JOINED]
        return covers


def _random_tags(count: int) -> Words:
    return np.frombuffer(os.urandom(16 * count), np.uint64).reshape(count, 2)


@kernel
def _place_bits(
    offsets: Counts, items: Indices, places: Indices, slots: Indices, bits: Words
) -> None:
    for row in range(len(slots)):
        word, bit = slots[row] >> 6, np.uint64(1) << np.uint64(slots[row] & 63)
        for entry in range(offsets[row], offsets[row + 1]):
            if places[items[entry]] >= 0:
                bits[places[items[entry]], word] |= bit


@kernel
def _add_tags(sets: Indices, factor_tags: Words, tags: Words) -> None:
    for j in range(len(sets)):
        for i in range(len(tags)):
            tags[i, 0] ^= factor_tags[sets[j, i], 0]
            tags[i, 1] ^= factor_tags[sets[j, i], 1]
