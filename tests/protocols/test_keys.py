from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.sealed import transfer


async def keys_of(party):
    return party.keys


class Tampering(Network):
    def __init__(self, step, change):
        super().__init__()
        self.step, self.change = step, change

    async def deliver(self, message):
        if self.step in message.step and message.recipient == 1:
            message = replace(message, payload=self.change(message.payload))
        await super().deliver(message)


def test_keys_are_known_to_their_holders_alone_and_never_travel():
    network = Network(record=True)
    host, b, c, coordinator = run_in_memory(keys_of, 3, hosts=[0], network=network)
    assert host.common == b.common == c.common
    assert b.pad == c.pad
    assert (host.pad, coordinator.pad, coordinator.common) == (None, None, None)
    assert (host.pair[1], c.pair[COORDINATOR]) == (b.pair[0], coordinator.pair[2])
    secrets = {b.common, b.pad, *host.pair.values(), *b.pair.values(), *c.pair.values()}
    assert len(secrets) == 2 + 6
    assert not any(key in message.payload for key in secrets for message in network.transcript)


def test_every_run_has_fresh_keys():
    first, second = (run_in_memory(keys_of, 2)[0] for _ in range(2))
    assert not {first.common, *first.pair.values()} & {second.common, *second.pair.values()}


def test_a_swapped_ephemeral_key_is_refused():
    key = ec.generate_private_key(ec.SECP256R1()).public_key()
    point = key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)

    def swap(payload):
        at = payload.index(b"point\xc4\x41") + 7
        return payload[:at] + point + payload[at + 65 :]

    with pytest.raises(PeerError, match="ephemeral key given for site-1"):
        run_in_memory(keys_of, 2, network=Tampering("publish", swap))


def test_a_sealed_message_reaches_its_recipient_unread_and_unaltered():
    def program(party):
        return transfer(party, 0, 1, b"for site two" if party.index == 0 else b"")

    network = Network(record=True)
    assert run_in_memory(program, 3, network=network) == [b"", b"for site two", b"", b""]
    assert not any(b"site two" in message.payload for message in network.transcript)
    with pytest.raises(PeerError, match="site-1 was altered"):
        run_in_memory(program, 3, network=Tampering("sealed", lambda payload: payload[::-1]))
