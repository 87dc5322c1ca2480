"""Inferences of counts: a site's own, and those of candidates that are not in the result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.crypto.groups import ring
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.inferences.claims import Claim, Inference
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.view import Stage, View, stream_at
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.dealer import digits_of
from ppdm_mpc.protocols.threshold import margin_bits

_HORIZONTAL = ("horizontal",)
_BLIND_SUM = ".leaves/1.blind"


def _read_counts(view: View) -> Iterator[Claim]:
    """Take whatever vector a site sends at its word."""
    for stage in view.stages:
        last = {(m.sender, how): (which, v) for how, which, m, v in stage.vectors()}
        for (sender, method), (which, numbers) in last.items():
            if sender in view.others:
                yield Claim(sender, method, stage.itemsets[which], numbers)


def _subtract_neighbours(view: View) -> Iterator[Claim]:
    """What a site passes on, less what it was given in the same step."""
    for stage in view.stages:
        vectors = list(stage.vectors())
        given = {(how, m.step, m.recipient, v.dtype): v for how, _, m, v in vectors}
        for how, which, message, sent in vectors:
            before = given.get((how, message.step, message.sender, sent.dtype))
            if message.sender in view.others and before is not None:
                yield Claim(message.sender, how, stage.itemsets[which], sent - before)


def _subtract_own(view: View) -> Iterator[Claim]:
    """The result's counts, less the coalition's own."""
    for length in {len(itemset) for itemset in view.counts}:
        known = {items: count for items, count in view.counts.items() if len(items) == length}
        itemsets = np.array(list(known), np.int32)
        own = sum(site.count(Batch.of(itemsets)) for site in view.inputs.values())
        for victim in view.others:
            yield Claim(victim, "", itemsets, np.array(list(known.values())) - own)


def _local_counts(_case: Case, sites: Sequence[Site], claim: Claim) -> Array:
    assert claim.victim is not None
    return sites[claim.victim].count(Batch.of(claim.about))


def _read_frequency(view: View) -> Iterator[Claim]:
    for stage in view.stages:
        for victim in view.others:
            if (flags := stage.flags_from(victim)) is not None:
                yield Claim(victim, "", stage.itemsets, flags)


def _local_frequency(case: Case, sites: Sequence[Site], claim: Claim) -> Array:
    assert claim.victim is not None
    return sites[claim.victim].locally_frequent(_local_counts(case, sites, claim))


def _read_union(view: View) -> Iterator[Claim]:
    """Which infrequent candidates are frequent somewhere. The result says it of the others."""
    for stage in view.stages:
        for sender in (COORDINATOR, *view.inputs):
            flags = stage.flags_from(sender)
            if flags is not None and flags[~stage.passed].any():
                yield Claim(None, str(sender), stage.itemsets[~stage.passed], flags[~stage.passed])


def _union(_case: Case, sites: Sequence[Site], claim: Claim) -> Array:
    batch = Batch.of(claim.about)
    return np.asarray(np.any([s.locally_frequent(s.count(batch)) for s in sites], axis=0))


def _read_totals(view: View) -> Iterator[Claim]:
    """A vector that is handed out, less the masks that the coalition knows; or all sites' sum."""
    for stage in view.stages:
        totals, terms = {}, defaultdict(list)
        for how, which, message, numbers in stage.vectors():
            if message.step.endswith(_BLIND_SUM):
                numbers = _unblinded(view, stage, message.step, numbers)
            if message.sender not in view.others:
                totals[how] = which, numbers
            if message.recipient == COORDINATOR:
                terms[key := (how, message.step, numbers.dtype)].append(numbers)
                if len(terms[key]) == len(view.sites):
                    totals[f"sum of {how}"] = which, np.sum(terms[key], 0, numbers.dtype)
        for method, (which, numbers) in totals.items():
            rare = ~stage.passed[which]
            yield Claim(None, method, stage.itemsets[which][rare], numbers[rare])


def _unblinded(view: View, stage: Stage, step: str, blind: Array) -> Array:
    """ppdm hands out total - threshold + r + pad. A guest has the pad, and the dealer has r."""
    threshold, rows = view.public.threshold, view.public.transactions
    horizontal = view.public.owners is None
    bits = margin_bits(((len(view.sites) - 1) * threshold if horizontal else rows) + 1)
    leaves, rest = step.rpartition("/")[0], blind.astype(np.uint64)
    if pad := next(filter(None, (keys.pad for keys in view.keys.values())), None):
        rest -= stream_at(pad, step, "pad").uniform(blind.shape, blind.dtype)
    if dealer := view.keys.get(COORDINATOR):
        rest -= stream_at(dealer.own, leaves, "r").uniform(blind.shape, blind.dtype)
    elif (tables := _pooled_tables(view, stage, f"{leaves}/2.deal", bits, len(blind))) is not None:
        rest -= _offset_in(tables, bits)
    return (rest + np.uint64(threshold)) % (1 << bits)


def _pooled_tables(view: View, stage: Stage, step: str, bits: int, size: int) -> Array | None:
    """The XOR of the members' shares of r's tables, which is right if all guests are members."""
    for message, widest in product(stage.messages, (6, 4)):
        digits, width = digits_of(bits - 1, widest)
        if message.step == step and len(message.payload) == digits * size * (1 << width) // 8:
            tables = np.frombuffer(message.payload, ring(1 << width)).reshape(digits, size).copy()
            for guest in set(view.guests[:-1]) & view.keys.keys():
                seed = view.keys[guest].pair[COORDINATOR]
                tables ^= stream_at(seed, step, "share").uniform(tables.shape, tables.dtype)
            return tables
    return None


def _offset_in(tables: Array, bits: int) -> Array:
    """A digit is the number of values below it. A table's last bit is r's top one."""
    last = 8 * tables.itemsize - 1
    digits = np.bitwise_count(tables & (1 << last) - 1).astype(np.uint64)
    shifts = last.bit_length() * np.arange(len(tables), dtype=np.uint64)[:, None]
    top = (tables[0] >> last).astype(np.uint64)
    return np.asarray((digits << shifts).sum(axis=0) + (top << bits - 1))


def _totals(case: Case, _sites: Sequence[Site], claim: Claim) -> Array:
    return case.pooled.count(Batch.of(claim.about))


_LOCAL = "a site's own counts"
INFERENCES = (
    Inference("open counts", _LOCAL, _HORIZONTAL, _read_counts, _local_counts, 4),
    Inference("neighbours", _LOCAL, _HORIZONTAL, _subtract_neighbours, _local_counts, 4),
    Inference("totals", _LOCAL, _HORIZONTAL, _subtract_own, _local_counts, 4),
    Inference(
        "local frequency",
        "what is frequent at a site",
        _HORIZONTAL,
        _read_frequency,
        _local_frequency,
        20,
    ),
    Inference("union", "what is frequent at some site", _HORIZONTAL, _read_union, _union, 20),
    Inference(
        "rare counts",
        "counts of infrequent candidates",
        (*_HORIZONTAL, "vertical"),
        _read_totals,
        _totals,
        4,
    ),
)
