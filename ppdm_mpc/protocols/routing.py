"""Shared values move between rows and their groups, by a map that one site, the router, keeps.

The rows stand in a line, group by group, with a marker after each group. On that line, repeating a
group's value for its rows is a running sum of differences, and a group's total is a difference of
running sums; both are local. Values get on and off the line by a private permutation in two parts:
a shuffle that all sites know, and the rest, which the router tells the coordinator. The coordinator
applies its part to masked values and deals them back (see `sharing`).

Each part alone is uniform, so nobody but the router learns which groups have rows, or how many.
The coordinator with any site would learn the map. Cost: two rounds, and a few vectors as long as
the line. After the extended permutations of Mohassel and Sadeghian (2013), here with a dealer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices, Shares, Words
from ppdm_mpc.crypto.groups import RING, XOR, Group
from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.sharing import deal, hide, intersect


@dataclass(frozen=True, repr=False)
class Route:
    """A party that does not know a part has any stand-in of the same shape."""

    router: int
    shuffle: Array  # at the sites: the cell that each place in the line is kept in
    rows: Indices  # at the router and the coordinator: the cell of each row
    markers: Indices  # likewise, of each group
    follows: Flags  # at the router: whether a place is in the same group as the one before


async def lay_route(party: Party, router: int, groups: Indices, size: int) -> Route:
    """`groups` gives each row's group, below `size`. Only the router's values are used."""
    party, length = party.step("route"), len(groups) + size
    shuffle = cells = np.arange(length, dtype=np.int32)
    follows = np.zeros(length, np.bool_)
    if party.is_coordinator:
        cells = await party.receive(router, cells)
        if ((cells < 0) | (cells >= length)).any():
            raise PeerError(f"{party.name_of(router)} sent a route that leaves the table.")
    else:
        stream = party.stream(party.keys.common, "shuffle")
        shuffle = await compute(300 * length, stream.permutation, length)
    if party.index == router:
        places = await compute(300 * length, _line_up, groups, size)
        follows[places[: len(groups)] + 1], cells = True, shuffle[places].astype(np.int32)
        await party.send(COORDINATOR, cells)
    return Route(router, shuffle, cells[: len(groups)], cells[len(groups) :], follows)


async def spread(
    party: Party, route: Route, shares: Shares, holders: Sequence[int], group: Group = RING
) -> Shares:
    """From a value for each group, its value for each row. The holders include the router."""
    steps = shares.copy()
    group.subtract(steps[:-1], shares[1:])
    line = await _board(party, route, steps, route.markers, holders, group)
    add = np.bitwise_xor if group is XOR else np.add
    line = add.accumulate(line[::-1], dtype=line.dtype)[::-1]
    return await _alight(party, route, line, route.rows, holders, group)


async def collect(party: Party, route: Route, shares: Shares) -> Shares:
    """From a number for each row, the total of each group. All sites hold shares."""
    line = await _board(party, route, shares, route.rows, party.sites, RING)
    line = np.cumsum(line, axis=0, dtype=line.dtype)
    sums = await _alight(party, route, line, route.markers, party.sites, RING)
    return np.diff(sums, axis=0, prepend=np.zeros_like(sums[:1]))


async def collect_any(party: Party, route: Route, bits: Words) -> Words:
    """From some words for each row, their OR over each group. All sites hold XOR shares.

    OR is not linear: this takes four AND gates for each bit, and 4 log2(length) more rounds.
    """
    line = await _board(party, route, bits, route.rows, party.sites, XOR)
    line = await _running_or(party, line, route.follows)
    return await _alight(party, route, line, route.markers, party.sites, XOR)


async def _running_or(party: Party, line: Words, follows: Flags) -> Words:
    """Brent and Kung's scan: merge neighbours, scan the pairs, and fill in the places between."""

    async def carried(earlier: Words, later: slice) -> Words:
        gate = np.broadcast_to(-follows[later, None].astype(np.uint64), earlier.shape)
        earlier = await intersect(party, earlier, gate)
        either: Words = earlier ^ line[later] ^ await intersect(party, earlier, line[later])
        return either

    if len(line) == 1:
        return line
    pairs, scanned = await carried(line[:-1:2], slice(1, None, 2)), line.copy()
    scanned[1::2] = await _running_or(party, pairs, follows[:-1:2] & follows[1::2])
    if len(line) > 2:
        scanned[2::2] = await carried(scanned[1:-1:2], slice(2, None, 2))
    return scanned


async def _board(
    party: Party, route: Route, shares: Shares, cells: Indices, holders: Sequence[int], group: Group
) -> Shares:
    """The line, with the values at those cells' places and zeros at the others."""

    def scatter(values: Array) -> Array:
        scattered = np.zeros((len(route.shuffle), *values.shape[1:]), values.dtype)
        scattered[cells] = values
        return scattered

    return (await _move(party, route, shares, scatter, holders, group)).take(route.shuffle, axis=0)


async def _alight(
    party: Party, route: Route, line: Shares, cells: Indices, holders: Sequence[int], group: Group
) -> Shares:
    """The values at those cells' places in the line."""
    shuffled = np.empty(line.shape, line.dtype)
    shuffled[route.shuffle] = line
    return await _move(party, route, shuffled, lambda v: v.take(cells, axis=0), holders, group)


async def _move(
    party: Party,
    route: Route,
    shares: Shares,
    move: Callable[[Array], Array],
    holders: Sequence[int],
    group: Group,
) -> Shares:
    """The coordinator moves the masked values, and the router moves the masks to take them off."""
    moved = await compute(20 * shares.size, move, await hide(party, shares, holders, group))
    dealt = await deal(party, moved, holders, group)
    if party.index == route.router:
        group.subtract(dealt, moved)
    return dealt


def _line_up(groups: Indices, size: int) -> Array:
    """The place in the line of each row, and then of each marker."""
    keys = np.concatenate([2 * groups.astype(np.int64), 2 * np.arange(size) + 1])
    places = np.empty(len(keys), np.int64)
    places[np.argsort(keys)] = np.arange(len(keys))
    return places
