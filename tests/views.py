"""Whether a coalition can tell two worlds apart from all that it receives and all that it holds.

A world is a program that every party runs, with its inputs built in. Each world runs 64 times.
Every key that the coalition holds stays the same throughout, so whatever it could derive from them
is a constant; every other key is fresh. A bit of the view, or the XOR of two, that never changes in
one world and often differs in the other, tells them apart. The XOR of all senders' messages in a
step counts as a message too. That finds a mask that is missing, reused or cancelled; it is a search
for linear leaks, and no proof that there is none.
"""

import asyncio
from collections import defaultdict
from contextlib import closing
from functools import reduce
from hashlib import sha256

import numpy as np

from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols.dealer import Dealer
from ppdm_mpc.protocols.in_memory import together
from ppdm_mpc.protocols.party import Keys, Party, Seat

RUNS = 64
HEAD = 512  # bytes of a message that are examined singly; all of it is examined folded


def assert_same_view(one, other, *, sites, coalition, hosts=()):
    step = leak_between(one, other, sites=sites, coalition=coalition, hosts=hosts)
    assert step is None, f"parties {coalition} can tell the worlds apart in {step}"


def leak_between(one, other, *, sites, coalition, hosts=()):
    """A step in which the coalition can tell the worlds apart, or None."""
    views = [
        _features(_view(world, sites, set(coalition), frozenset(hosts), f"{w} {run}"))
        for w, world in enumerate((one, other))
        for run in range(RUNS)
    ]
    assert views[0], "the coalition received nothing"
    for view in views:
        if differing := view.keys() ^ views[0].keys():
            return f"the size of {min(differing)}"
    names = sorted(views[0])
    owner = np.repeat(range(len(names)), [8 * len(views[0][name]) for name in names])
    a, b = _columns(views[:RUNS], names), _columns(views[RUNS:], names)
    broken = _broken_relations(a, b) | _broken_relations(b, a)
    return str(names[owner[broken.argmax() - 1]]) if broken.any() else None


def _view(program, sites, coalition, hosts, run):
    everyone = [*range(sites), COORDINATOR]
    guests = set(range(sites)) - hosts

    def key(name, holders, index):
        secret = f"{name} {sorted(holders)} {'' if coalition & set(holders) else run}"
        return sha256(secret.encode()).digest() if index in holders else None

    def party(index):
        pairs = {peer: key("pair", {index, peer}, index) for peer in everyone if peer != index}
        common, pad = key("common", range(sites), index), key("pad", guests, index)
        seat = Seat(index, tuple(f"site-{site + 1}" for site in range(sites)), hosts)
        keys = Keys(key("own", {index}, index), pairs, common, pad)
        return Party(seat, network.link(index), keys, Dealer())

    network = Network(record=True)
    with closing(asyncio.new_event_loop()) as loop:  # `asyncio.run` would format the results
        loop.run_until_complete(together([program(party(index)) for index in everyone]))
    return network.view(*coalition)


def _features(view):
    features, turn, totals = {}, defaultdict(int), defaultdict(list)
    for message in view:
        route = (message.step, message.recipient, message.sender)
        turn[route] += 1
        content = np.frombuffer(message.payload + bytes(-len(message.payload) % 8), np.uint64)
        word = np.bitwise_xor.reduce(content, keepdims=True).view(np.uint8)
        head = np.frombuffer(message.payload[:HEAD], np.uint8)
        sample = np.concatenate([head, word, np.bitwise_xor.reduce(word, keepdims=True)])
        features[*route, turn[route], len(message.payload)] = sample
        totals[*route[:2], -2, turn[route], len(message.payload)].append(sample)
    return features | {name: reduce(np.bitwise_xor, s) for name, s in totals.items() if len(s) > 1}


def _columns(views, names):
    """For each bit of the view, a word with its value in each run. The first is the constant 0."""
    runs = np.array([np.concatenate([view[name] for name in names]) for view in views])
    bits = np.pad(np.unpackbits(runs, axis=1), ((0, 0), (1, 0)))
    return np.ascontiguousarray(np.packbits(bits, axis=0).T).view(np.uint64).ravel()


def _broken_relations(here, there):
    """The bits that always equal or oppose another in one world, and often do not in the other."""
    _, first, kind = np.unique(np.minimum(here, ~here), return_index=True, return_inverse=True)
    twin = first[kind]
    return np.bitwise_count(here ^ here[twin] ^ there ^ there[twin]) >= RUNS // 4
