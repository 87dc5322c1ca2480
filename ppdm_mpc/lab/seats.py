"""Parties whose keys are simply handed to them, and the laboratory's seeded randomness.

The papers assume private channels, so their protocols are charged nothing for agreeing on keys.
"""

import os
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import TypeVar

from ppdm_mpc.crypto.streams import KEY_BYTES, Stream, derive
from ppdm_mpc.lab.network import party_name
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols.dealer import Dealer
from ppdm_mpc.protocols.in_memory import together
from ppdm_mpc.protocols.party import Keys, Party, Seat

R = TypeVar("R")
Entropy = Callable[[int], bytes]


def entropy_from(seed: int | None) -> Entropy:
    return os.urandom if seed is None else Stream(sha256(b"seed %d" % seed).digest()).bytes


async def run_with_given_keys(
    program: Callable[[Party], Awaitable[R]],
    sites: int,
    hosts: frozenset[int],
    network: Network,
    entropy: Entropy = os.urandom,
) -> list[R]:
    """As `run_parties`: each site's result, then the coordinator's."""
    secret, everyone = entropy(KEY_BYTES), [*range(sites), COORDINATOR]
    names = tuple(map(party_name, range(sites)))

    def keys_of(me: int) -> Keys:
        pair = {peer: derive(secret, str(sorted((me, peer)))) for peer in everyone if peer != me}
        common = None if me == COORDINATOR else derive(secret, "common")
        pad = None if me in {COORDINATOR, *hosts} else derive(secret, "pad")
        return Keys(derive(secret, str(me)), pair, common, pad)

    async def play(index: int, keys: Keys) -> R:
        return await program(Party(Seat(index, names, hosts), network.link(index), keys, Dealer()))

    return await together([play(index, keys_of(index)) for index in everyone])
