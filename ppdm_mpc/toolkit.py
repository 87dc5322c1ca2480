"""The protocols that mining is made of, for people who want one and no mining.

Each function takes one input for each site, and runs the sites and a coordinator in this process,
with fresh keys and real messages. Pass a `Network` to count or to record the messages.
"""

import json
from collections.abc import Iterable, Sequence
from math import prod
from operator import index

import numpy as np
from numpy.typing import ArrayLike

from ppdm_mpc.arrays import Array, Counts, Flags, Words
from ppdm_mpc.crypto.column_masks import column_masks
from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.job import MOST_SITES
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols import alignment, threshold
from ppdm_mpc.protocols import scalar_product as products
from ppdm_mpc.protocols import secure_sum as sums
from ppdm_mpc.protocols import set_union as unions
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.party import Party

__all__ = [
    "Network",
    "intersection_size",
    "scalar_product",
    "secure_sum",
    "set_union",
    "sum_at_least",
]

_LARGEST = 2**62  # of a result or a bound, so that their difference fits the 64-bit ring


def secure_sum(arrays: Sequence[ArrayLike], *, network: Network | None = None) -> Counts:
    """The sum of the sites' integer arrays. The coordinator learns it, and nobody learns a term."""
    shape, terms = _integers(arrays)
    _check_size(sum(map(_magnitude, terms)))
    totals = run_in_memory(
        lambda party: sums.secure_sum(party, terms[party.index]), len(arrays), network=network
    )
    return totals[COORDINATOR].view(np.int64).reshape(shape)


def sum_at_least(
    arrays: Sequence[ArrayLike], bound: int, *, network: Network | None = None
) -> Flags:
    """Where the sum of the sites' integer arrays reaches the bound. Nobody learns the sum."""
    shape, terms = _integers(arrays)
    _check_size(max(sum(map(_magnitude, terms)), abs(_whole(bound, "The bound"))))
    return run_in_memory(
        lambda party: threshold.at_least(party, terms[party.index], bound, 2 * _LARGEST),
        len(arrays),
        network=network,
    )[COORDINATOR].reshape(shape)


def set_union(
    sets: Sequence[Iterable[str | int]], *, min_sites: int = 1, network: Network | None = None
) -> set[str | int]:
    """The members that at least `min_sites` sites hold. Nobody learns who holds one."""
    names = members_of(sets)
    if not 1 <= _whole(min_sites, "min_sites") <= len(sets):
        raise InputError(f"min_sites must be from 1 to the number of sites, {len(sets)}.")

    async def unite(party: Party) -> list[str]:
        own = names[party.index]
        return await unions.set_union(party, own, np.ones(len(own), np.int64), min_sites)

    return set(map(json.loads, run_in_memory(unite, len(sets), network=network)[COORDINATOR]))


def intersection_size(
    sets: Sequence[Iterable[str | int]], *, network: Network | None = None
) -> int:
    """How many members every site holds. Nobody learns which."""
    ids = list(map(alignment.Ids.of, members_of(sets)))
    return run_in_memory(
        lambda party: alignment.align(party, ids[party.index]), len(sets), network=network
    )[COORDINATOR].shared


def scalar_product(vectors: Sequence[ArrayLike], *, network: Network | None = None) -> int:
    """The sum, over positions, of the product of all sites' integers. The coordinator learns it."""
    shape, terms = _integers(vectors)
    if len(shape) != 1:
        raise InputError(f"A scalar product takes vectors, not arrays of shape {shape}.")
    _check_size(shape[0] * prod(map(_magnitude, terms[:COORDINATOR])))
    totals = run_in_memory(
        lambda party: _chain(party, terms[party.index]), len(vectors), network=network
    )
    return int(totals[COORDINATOR].view(np.int64)[0])


async def _chain(party: Party, vector: Words) -> Words:
    """Column s is site s's vector, and each later one multiplies one more site in."""
    sites = len(party.sites)
    holders = np.array([*(1 << s for s in party.sites), *((2 << s) - 1 for s in party.sites[1:-1])])
    values = masks = np.zeros((len(holders), len(vector)), np.uint64)
    if not party.is_coordinator:
        values[party.index], key = vector, party.key(party.keys.common, "columns")
        masks = column_masks(key, np.arange(len(holders)), slice(0, len(vector)), np.uint64)
    columns = products.Columns(holders, values, masks)
    running = np.array([0, *range(sites, len(holders))], np.int32)  # the product so far
    pairs = np.stack([running, np.arange(1, sites, dtype=np.int32)], axis=1)[:, :, None]
    for column in range(len(holders)):
        if column >= sites:
            (left, right), sharing = pairs[column - sites], products.sites_in(holders[column])
            values[column] = await products.multiply(party, columns, left, right, sharing)
        await products.submit(party, columns, slice(column, column + 1))
    return await sums.secure_sum(party, products.scalar_products(party, columns, *pairs[-1]))


def _integers(arrays: Sequence[ArrayLike]) -> tuple[tuple[int, ...], list[Words]]:
    """The arrays' one shape, and each party's flat input in the ring; the coordinator's last."""
    _check_sites(arrays)
    try:
        given = [np.asarray(array) for array in arrays]
    except ValueError:
        raise InputError("A site's rows differ in length. Give each site one array.") from None
    if len({array.shape for array in given}) > 1:
        raise InputError(f"The arrays must have one shape, not {[a.shape for a in given]}.")
    if any(array.size and array.dtype.kind not in "biu" for array in given):
        raise InputError("The arrays must hold 64-bit integers. Scale and round fractions first.")
    _check_size(max(int(array.max(initial=0)) for array in given))
    terms = [array.astype(np.int64).ravel().view(np.uint64) for array in given]
    return given[0].shape, [*terms, np.zeros_like(terms[0])]


def members_of(sets: Sequence[Iterable[str | int]]) -> list[list[str]]:
    """Each party's members as text, which tells 7 from "7"; the coordinator's last."""
    _check_sites(sets)
    if any(isinstance(own, str | bytes) or not isinstance(own, Iterable) for own in sets):
        raise InputError("Give a set for each site, as in [{'tea', 'jam'}, {'tea'}].")
    kind = "A member that is not text"
    return [
        sorted({json.dumps(m if isinstance(m, str) else _whole(m, kind)) for m in own})
        for own in [*sets, ()]
    ]


def _whole(value: int, what: str) -> int:
    try:
        return index(value)
    except TypeError:
        raise InputError(f"{what} must be an integer, not {type(value).__name__}.") from None


def _magnitude(term: Array) -> int:
    signed = term.view(np.int64)
    return max(int(signed.max(initial=0)), -int(signed.min(initial=0)))


def _check_sites(inputs: Sequence[object]) -> None:
    if not 2 <= len(inputs) <= MOST_SITES:
        raise InputError(f"Give one input for each of 2 to {MOST_SITES} sites, not {len(inputs)}.")


def _check_size(largest: int) -> None:
    if largest >= _LARGEST:
        raise LimitError("The numbers could reach 2^62, which is the limit. Use fewer digits.")
