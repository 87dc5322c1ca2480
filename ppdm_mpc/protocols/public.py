"""Values that every party may know: sent in the clear, through the coordinator.

Cost: half a round to announce, one round to publish.
"""

from typing import TypeVar

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party

T = TypeVar("T")


async def announce(party: Party, value: T | None, kind: type[T]) -> T:
    """Give every party the coordinator's value. The sites' `value` is not used."""
    party = party.step("announce")
    if not party.is_coordinator:
        return decode(await party.receive_bytes(COORDINATOR), kind)
    payload = encode(value)
    await party.broadcast(party.sites, payload)
    return decode(payload, kind)


async def publish(party: Party, value: T | None, kind: type[T]) -> list[T]:
    """Give every party each site's value. The coordinator's `value` is not used."""
    party = party.step("publish")
    payloads, own = [], b"" if party.is_coordinator else encode(value)
    if party.is_coordinator:
        payloads = [await party.receive_bytes(site) for site in party.sites]
    else:
        await party.send(COORDINATOR, own)
    payloads = await announce(party, payloads, list[bytes])
    if len(payloads) != len(party.sites):
        raise PeerError("The coordinator did not pass on one value for each site.")
    if not party.is_coordinator and payloads[party.index] != own:
        raise PeerError(
            f"What the coordinator passed on is not what {party.name_of(party.index)} sent."
        )
    return [decode(payload, kind) for payload in payloads]
