"""The public plan of scalar products by oblivious transfer. It depends on the pairs alone.

A product's chooser puts its column in a group of `depth`. The sender's columns that meet a group
are laid in strips of 16 lanes. A strip over 128 rows is a tile, and a part is a message's worth.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.crypto.tiles import LANES, ROWS
from ppdm_mpc.protocols.two_party_cost import OT_DEPTHS, ot_time

_TILES_PER_PART = 512


@dataclass(frozen=True)
class Part:
    chooser: int
    groups: Array  # (group, depth): the chooser's columns
    strips: Array  # (strip, lane): the sender's columns
    group_of_strip: Array
    products: Array  # their places among the pairs
    cells: Array  # where each product lies in (strip, depth, lane)
    blocks: range  # of 128 rows

    @property
    def trees(self) -> Array:
        """The batch of trees for each tile. Both are numbered block by block."""
        firsts = np.arange(len(self.blocks))[:, None] * len(self.groups)
        return np.ravel(firsts + self.group_of_strip)


@dataclass(frozen=True)
class Plan:
    """For the products in which one site chooses."""

    chooser: int
    groups: Array
    meetings: Array  # (meeting, 2), sorted: a group, and a column of the sender that it needs
    products: Array
    ranks: Array  # where each product's own column lies in `groups`
    meeting_of_product: Array
    time: int

    def parts(self, rows: int) -> Iterator[Part]:
        depth, blocks, (group, column) = self.groups.shape[1], -(-rows // ROWS), self.meetings.T
        degrees = np.bincount(group)
        widths = -(-degrees // LANES)
        first_strip = np.concatenate([[0], widths.cumsum()])
        lanes = (
            np.arange(len(group)) + (LANES * first_strip[:-1] - degrees.cumsum() + degrees)[group]
        )
        strips = np.zeros((first_strip[-1], LANES), np.intp)
        strips.ravel()[lanes] = column
        strip, lane = np.divmod(lanes[self.meeting_of_product], LANES)
        cells = (strip * depth + self.ranks % depth) * LANES + lane
        order = np.argsort(cells)
        cells, products = cells[order], self.products[order]

        runs = first_strip[:-1] // max(1, _TILES_PER_PART // blocks)
        starts = np.flatnonzero(np.diff(runs, prepend=-1, append=-1)).tolist()
        for start, stop in pairwise(starts):
            low, high = first_strip[start], first_strip[stop]
            held = slice(*np.searchsorted(cells, np.array([low, high]) * depth * LANES))
            pieces = min(blocks, max(1, (high - low) * blocks // _TILES_PER_PART))
            for piece in range(pieces):
                yield Part(
                    self.chooser,
                    self.groups[start:stop],
                    strips[low:high],
                    np.repeat(np.arange(stop - start), widths[start:stop]),
                    products[held],
                    cells[held] - low * depth * LANES,
                    range(blocks * piece // pieces, blocks * (piece + 1) // pieces),
                )


def plan_products(pairs: Array, rows: int, link_speed: int) -> list[Plan]:
    """The quickest of three ways: either site always chooses, or each pair's busier column does."""
    degrees = [np.bincount(columns)[columns] for columns in pairs.T]
    busier = degrees[1] > degrees[0]
    ways = [np.zeros_like(busier), np.ones_like(busier)]
    if 0 < busier.sum() < len(busier):
        ways.append(busier)
    plans = [
        [
            _plan(site, pairs, np.flatnonzero(choosers == site), rows, link_speed)
            for site in (0, 1)
            if site in choosers
        ]
        for choosers in ways
    ]
    return min(plans, key=lambda way: sum(plan.time for plan in way))


def _plan(chooser: int, pairs: Array, products: Array, rows: int, link_speed: int) -> Plan:
    own, theirs = pairs[products, chooser], pairs[products, 1 - chooser]
    degrees, span = np.bincount(own), int(theirs.max()) + 1
    # In a level of itemsets, columns of like degree tend to meet the same columns.
    ranking = np.argsort(-degrees, kind="stable")
    ranks, used = np.argsort(ranking)[own], np.count_nonzero(degrees)

    def time(depth: int) -> int:
        meetings = np.sort(ranks // depth * span + theirs)
        widths = -(-np.bincount(meetings[np.diff(meetings, prepend=-1) > 0] // span) // LANES)
        return ot_time(rows, depth, len(widths), int(widths.sum()), len(products), link_speed)

    least, depth = min((time(depth), depth) for depth in OT_DEPTHS)
    meetings, places = np.unique(ranks // depth * span + theirs, return_inverse=True)
    groups = np.resize(ranking[:used], (-(-used // depth), depth))
    met = np.stack(np.divmod(meetings, span), axis=1)
    return Plan(chooser, groups, met, products, ranks, places, least)
