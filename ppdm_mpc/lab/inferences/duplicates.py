"""A deterministic cipher shows equality: count the blocks that two sites' messages share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.crypto.ristretto import POINT_BYTES
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.inferences.claims import Claim, Inference
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.view import View, kind_of
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Message

_TAG_BYTES = 16


def overlaps(messages: Iterable[Message], width: int) -> Iterator[tuple[Message, Message, int]]:
    """The pairs of messages from different sites that share blocks of that size, and how many."""
    listed = [m for m in messages if m.sender != COORDINATOR and not len(m.payload) % width]
    holders = defaultdict(list)
    for place, message in enumerate(listed):
        for block in set(np.frombuffer(message.payload, f"V{width}").tolist()):
            holders[block].append(place)
    shared: dict[tuple[int, int], int] = defaultdict(int)
    for places in holders.values():
        for pair in combinations(places, 2):
            shared[pair] += 1
    for (first, second), blocks in shared.items():
        if listed[first].sender != listed[second].sender:
            yield listed[first], listed[second], blocks


def _count_duplicates(view: View) -> Iterator[Claim]:
    if view.public.owners is not None:
        # Of two sites, the overlap is the number of transactions, which the result gives.
        tags = [m for m in view.messages if ".publish" not in m.step]  # those are public remarks
        for one, other, blocks in overlaps(tags if len(view.sites) > 2 else (), _TAG_BYTES):
            if one.step == other.step and {one.sender, other.sender} & set(view.others):
                yield Claim(None, "ids", (one.sender, other.sender), np.array([blocks]))
        return
    for stage in view.stages:
        came = [message for message in stage.messages if message.recipient in view.keys]
        for one, other, blocks in overlaps(came, POINT_BYTES):
            origins = _origins(one, len(view.sites)), _origins(other, len(view.sites))
            if set(origins[0]).isdisjoint(origins[1]) and set(view.others) & {*chain(*origins)}:
                method = f"{kind_of(one.step)} and {kind_of(other.step)}"
                yield Claim(None, method, (stage.itemsets, *origins), np.array([blocks]))


def _origins(message: Message, sites: int) -> Sequence[int]:
    """Whose sets a message holds. Kantarcioglu and Clifton's travel before they are merged."""
    if message.step.endswith(".merge"):
        return range(0, sites, 2)
    return [(message.sender + message.step.endswith(".gather")) % sites]


def _overlap(case: Case, sites: Sequence[Site], claim: Claim) -> Array:
    if claim.method == "ids":
        left, right = (case.ids[site] for site in claim.about)
        return np.array([left.is_in(right.implode()).sum()])
    itemsets, *groups = claim.about
    frequent = np.array([site.locally_frequent(site.count(Batch.of(itemsets))) for site in sites])
    one, other = (frequent[list(group)].any(axis=0) for group in groups)
    return np.array([np.sum(one & other)])


INFERENCES = (
    Inference(
        "duplicates",
        "how many locally frequent itemsets, or ids, sites share",
        ("horizontal", "vertical"),
        _count_duplicates,
        _overlap,
        1,
    ),
)
