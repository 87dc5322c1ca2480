"""A message from one site to another, sealed with AES-GCM under their pair's key.

The coordinator relays it and learns its length. Each message has a key of its own, and the sender
is in the nonce, so none can be replayed or reflected. Cost: one round, and 16 bytes.
"""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party


async def transfer(party: Party, sender: int, recipient: int, content: bytes) -> bytes:
    """Return the sender's content at the recipient, and nothing at any other party."""
    party = party.step("sealed")
    if party.index == sender:
        await party.send(COORDINATOR, seal(party, recipient, content))
    elif party.index == recipient:
        return unseal(party, sender, await party.receive_bytes(COORDINATOR))
    elif party.is_coordinator:
        await party.send(recipient, await party.receive_bytes(sender))
    return b""


def seal(party: Party, recipient: int, content: bytes) -> bytes:
    key = party.key(party.keys.pair[recipient], f"seal from {party.index}")
    return AESGCM(key).encrypt(party.index.to_bytes(12), content, None)


def unseal(party: Party, sender: int, sealed: bytes) -> bytes:
    key = party.key(party.keys.pair[sender], f"seal from {sender}")
    try:
        return AESGCM(key).decrypt(sender.to_bytes(12), sealed, None)
    except InvalidTag:
        raise PeerError(f"A message from {party.name_of(sender)} was altered on the way.") from None
