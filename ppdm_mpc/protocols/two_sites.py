"""A conversation between a job's two sites. All of it is sealed, as either may run the relay.

One site's `tell` meets the other's `hear` and the coordinator's `relay`.
"""

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.sealed import seal, transfer, unseal


def require_two_sites(party: Party) -> None:
    if len(party.sites) != 2:
        raise InputError(
            f"The protocols ot and paillier are for two sites, and this job has {len(party.sites)}."
            " Use --protocol masking."
        )


def shared_key(party: Party, purpose: str) -> bytes:
    """A key that both sites derive from the step's path, once."""
    return party.key(party.keys.pair[1 - party.index], purpose)


async def tell(party: Party, *arrays: Array) -> None:
    await transfer(party, party.index, 1 - party.index, _joined(arrays))


async def hear(party: Party, *likes: Array) -> list[Array]:
    """Read-only arrays with the shapes and types of `likes`."""
    return _parted(party, await transfer(party, 1 - party.index, party.index, b""), likes)


async def relay(party: Party, *senders: int) -> None:
    """Pass on a message from each of these sites, in turn."""
    for sender in senders:
        await transfer(party, sender, 1 - sender, b"")


async def swap(party: Party, content: bytes) -> bytes:
    """The other site's content, in one round. The coordinator calls this too, and gets nothing."""
    party = party.step("swap")
    if party.is_coordinator:
        sealed = [await party.receive_bytes(site) for site in (0, 1)]
        for site in (0, 1):
            await party.send(site, sealed[1 - site])
        return b""
    await party.send(COORDINATOR, seal(party, 1 - party.index, content))
    return unseal(party, 1 - party.index, await party.receive_bytes(COORDINATOR))


async def swap_arrays(party: Party, *arrays: Array) -> list[Array]:
    """`swap` for arrays that have the same shapes at both sites. The coordinator keeps its own."""
    content = await swap(party, b"" if party.is_coordinator else _joined(arrays))
    return list(arrays) if party.is_coordinator else _parted(party, content, arrays)


def _joined(arrays: tuple[Array, ...]) -> bytes:
    return b"".join(array.ravel().data for array in arrays)


def _parted(party: Party, content: bytes, likes: tuple[Array, ...]) -> list[Array]:
    *starts, due = np.cumsum([0, *(like.nbytes for like in likes)]).tolist()
    if len(content) != due:
        raise PeerError(
            f"In step {party.path}, {party.name_of(1 - party.index)} sent {len(content)} bytes "
            f"where {due} were due. Check that all members run the same version."
        )
    return [
        np.frombuffer(content, like.dtype, like.size, start).reshape(like.shape)
        for like, start in zip(likes, starts, strict=True)
    ]
