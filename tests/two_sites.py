"""What the tests of the two-site protocols share."""

from functools import cache

import numpy as np

from ppdm_mpc.crypto.ot_extension import DIGIT_BITS, DIGITS, Extension
from ppdm_mpc.crypto.paillier import KeyHolder
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.dealer_free import DealerFree

_generate = KeyHolder.generate


@cache
def key_holder():
    """One key for all tests, as making one takes most of a second."""
    return _generate(2048)


def reuse_paillier_key(monkeypatch):
    monkeypatch.setattr(KeyHolder, "generate", lambda _: key_holder())


def hosted_by(host):
    """For a view test: two sites, of which that one also runs the coordinator."""
    return {"sites": 2, "coalition": [host, COORDINATOR], "hosts": [host]}


def packed(bits):
    bits = np.atleast_2d(np.asarray(bits, np.uint8))
    padded = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)


def holes(delta):
    """For each digit, the seed that the holder of delta lacks."""
    bits = np.unpackbits(delta.view(np.uint8), bitorder="little").reshape(DIGIT_BITS, DIGITS)
    return 0, (1 << np.arange(DIGIT_BITS)) @ bits, np.arange(DIGITS)


def ideal_gates(party, watcher):
    """Gates as perfect base transfers would leave them, with all the watcher's seeds constant.

    So in a view test, every pad that the watcher could compute is a constant too.
    """
    fixed = np.random.default_rng(0)
    seeds, punctured = fixed.integers(2**64, size=(2, 1, 16, DIGITS, 2), dtype=np.uint64)
    delta = fixed.integers(2**64, size=2, dtype=np.uint64)
    if party.index == watcher:
        return DealerFree(Extension(seeds, punctured, delta))
    secrets = party.stream(party.keys.own, "ideal seeds").uniform((DIGITS + 1, 2), np.uint64)
    punctured[holes(delta)] = secrets[1:]
    seeds[holes(secrets[0])] = 0
    return DealerFree(Extension(punctured, seeds, secrets[0]))
