"""Key agreement: a key for each pair of parties, one for all sites, and one for the guests.

Each party signs an ephemeral P-256 key with its identity. Pair keys come from Diffie-Hellman,
bound to the run's context and to all the ephemeral keys. Each site then seals random bytes to the
others, which make the common key and the pad key. The coordinator learns its own pair keys only,
and cannot swap an ephemeral key unseen. Cost: two rounds, and 80 bytes for each pair of sites.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.crypto.streams import KEY_BYTES, derive, extract
from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR, Link
from ppdm_mpc.protocols.dealer import Dealer
from ppdm_mpc.protocols.party import Keys, Party, Seat
from ppdm_mpc.protocols.public import announce, publish
from ppdm_mpc.protocols.sealed import seal, unseal

_CURVE = ec.SECP256R1()
_ECDSA = ec.ECDSA(SHA256())


@dataclass(frozen=True)
class Credentials:
    signing_key: ec.EllipticCurvePrivateKey
    public_keys: Mapping[int, ec.EllipticCurvePublicKey]  # of every party, from the roster
    context: bytes  # a hash of the job, the attempt and the roster


@dataclass(frozen=True)
class _Offer:
    point: bytes
    signature: bytes


async def agree_on_keys(
    link: Link, seat: Seat, credentials: Credentials, entropy: Callable[[int], bytes] = os.urandom
) -> Party:
    """Start a run: return the party with fresh keys."""
    party = Party(seat, link, Keys(entropy(KEY_BYTES), {}), Dealer())
    pair = await _pair_keys(party.step("keys"), credentials)
    party.keys = replace(party.keys, pair=pair)
    half = _relay_seeds if party.is_coordinator else _group_keys
    party.keys = await half(party.step("seeds"))
    return party


async def _pair_keys(party: Party, credentials: Credentials) -> dict[int, bytes]:
    scalar = int.from_bytes(party.stream(party.keys.own, "ephemeral key").bytes(48))
    secret = ec.derive_private_key(1 + scalar % (_CURVE.group_order - 1), _CURVE)
    point = secret.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    statement = _statement(credentials, party.index, point)
    mine = _Offer(point, credentials.signing_key.sign(statement, _ECDSA))

    offers = dict(enumerate(await publish(party, mine, _Offer)))
    offers[COORDINATOR] = await announce(party, mine, _Offer)
    context = sha256(encode([credentials.context, [o.point for o in offers.values()]])).digest()
    pair = {}
    for peer, offer in offers.items():
        try:
            statement = _statement(credentials, peer, offer.point)
            credentials.public_keys[peer].verify(offer.signature, statement, _ECDSA)
            theirs = ec.EllipticCurvePublicKey.from_encoded_point(_CURVE, offer.point)
        except (InvalidSignature, ValueError):
            raise PeerError(
                f"The ephemeral key given for {party.name_of(peer)} is not one that it signed for "
                "this job and roster. Compare roster fingerprints, and suspect the coordinator."
            ) from None
        if peer != party.index:
            pair[peer] = derive(extract(secret.exchange(ec.ECDH(), theirs), context), "pair")
    return pair


async def _group_keys(party: Party) -> Keys:
    """The site's half."""
    seeds = party.stream(party.keys.own, "seeds")
    common, pad = seeds.bytes(KEY_BYTES), seeds.bytes(KEY_BYTES)

    def seeds_for(site: int) -> bytes:
        return common + pad if site in party.guests else common

    others = [site for site in party.sites if site != party.index]
    await party.send(COORDINATOR, encode({s: seal(party, s, seeds_for(s)) for s in others}))
    sealed = decode(await party.receive_bytes(COORDINATOR), dict[int, bytes])
    received = {site: unseal(party, site, sealed.get(site, b"")) for site in others}
    received[party.index] = seeds_for(party.index)
    commons = b"".join(received[site][:KEY_BYTES] for site in party.sites)
    pads = b"".join(received[site][KEY_BYTES:] for site in party.guests)
    return replace(
        party.keys,
        common=extract(commons, b"common"),
        pad=extract(pads, b"pad") if party.index in party.guests else None,
    )


async def _relay_seeds(party: Party) -> Keys:
    """The coordinator's half."""
    sent = [decode(await party.receive_bytes(site), dict[int, bytes]) for site in party.sites]
    for site in party.sites:
        await party.send(site, encode({s: box[site] for s, box in enumerate(sent) if site in box}))
    return party.keys


def _statement(credentials: Credentials, index: int, point: bytes) -> bytes:
    return encode(["ppdm/1 ephemeral key", credentials.context, index, point])
