"""Ways to talk that the published protocols share. Every party makes each call."""

from collections.abc import Mapping, Sequence

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags
from ppdm_mpc.crypto.groups import ring
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.mining.levels import Verdict
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.sealed import seal, unseal


async def pass_on(
    party: Party,
    name: str,
    routes: Sequence[tuple[int, int]],
    content: Array | bytes | Mapping[int, Array],
) -> dict[int, bytes]:
    """A private message along each (sender, recipient) route, all in one round.

    A sender gives one content, or one for each recipient. Returns what came, by its sender.
    """
    party, me = party.step(name), party.index
    if party.is_coordinator:
        relayed = [(to, await party.receive_bytes(by)) for by, to in routes if by != to]
        for recipient, sealed in relayed:
            await party.send(recipient, sealed)
    for recipient in [to for by, to in routes if by == me]:
        mine = content[recipient] if isinstance(content, Mapping) else content
        payload = mine if isinstance(mine, bytes) else mine.tobytes()
        if recipient == me:
            await party.link.send(me, party.path, payload)
        else:
            await party.send(COORDINATOR, seal(party, recipient, payload))
    return {
        sender: await party.link.receive(me, party.path)
        if sender == me
        else unseal(party, sender, await party.receive_bytes(COORDINATOR))
        for sender in [by for by, to in routes if to == me]
    }


async def tell_all(party: Party, name: str, vector: Array, teller: int = COORDINATOR) -> Array:
    """One party's vector, at every party. The others give one of the same shape and type."""
    party = party.step(name)
    if party.is_coordinator:
        vector = vector if teller == COORDINATOR else await party.receive(teller, vector)
        await party.broadcast((site for site in party.sites if site != teller), vector)
    elif party.index == teller:
        await party.send(COORDINATOR, vector)
    else:
        vector = await party.receive(COORDINATOR, vector)
    return vector


async def tell_flags(party: Party, name: str, flags: Flags, teller: int = COORDINATOR) -> Flags:
    packed = await tell_all(party, name, np.packbits(flags), teller)
    return np.unpackbits(packed, count=len(flags)).view(np.bool_)


async def gather(party: Party, name: str, vector: Array) -> list[Array]:
    """Every site's vector at the coordinator, in the clear. Sites get an empty list."""
    party = party.step(name)
    if party.is_coordinator:
        return [await party.receive(site, vector) for site in party.sites]
    await party.send(COORDINATOR, vector)
    return []


async def add_openly(party: Party, site: Site, counts: Counts) -> Array:
    """The sum of the sites' counts at every party. The coordinator sees each term."""
    narrow = narrowed(site, counts)
    terms = await gather(party, "counts", narrow)
    return await tell_all(party, "totals", sum(terms, np.zeros_like(narrow)))


async def decide(party: Party, site: Site, totals: Array) -> Verdict:
    """The verdict when the coordinator alone knows the counts. Sites are told which pass."""
    verdict = site.verdict(totals)
    passed = await tell_flags(party, "frequent", verdict.passed)
    return verdict if party.is_coordinator else Verdict(passed)


def narrowed(site: Site, counts: Counts) -> Array:
    """Counts in the narrowest ring that holds a total, with a bit to spare for a sign."""
    return counts.astype(ring(site.transactions.bit_length() + 1))
