"""All that a coalition has after a run: its messages, keys, inputs and results, and no more."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices
from ppdm_mpc.crypto.streams import Stream, derive
from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.network import party_name
from ppdm_mpc.lab.trial import Trial
from ppdm_mpc.mining.candidates import Frontier, Singles
from ppdm_mpc.mining.levels import concatenated
from ppdm_mpc.mining.outcome import locate
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Message
from ppdm_mpc.protocols.party import Keys, Party
from ppdm_mpc.protocols.sealed import unseal

_BATCH = re.compile(r"\.levels/(\d+)\.level/(\d+)\.part")


@dataclass(frozen=True, eq=False)
class Stage:
    """One batch of candidates, which everyone can derive, and the messages about it."""

    itemsets: Indices
    passed: Flags
    messages: list[Message]

    def flags_from(self, sender: int) -> Flags | None:
        """The sender's first message that has a bit for each candidate."""
        size = -(-len(self.itemsets) // 8)
        for message in self.messages:
            if message.sender == sender and len(message.payload) == size:
                packed = np.frombuffer(message.payload, np.uint8)
                return np.unpackbits(packed, count=len(self.itemsets)).view(np.bool_)
        return None

    def vectors(self) -> Iterator[tuple[str, Flags, Message, Array]]:
        """Each way to read a message as a number for every candidate, or for every polled one."""
        readings = {"all": np.ones(len(self.itemsets), np.bool_), "frequent": self.passed}
        if (polled := self.flags_from(COORDINATOR)) is not None:
            readings["polled"] = polled
        for reading, which in readings.items():
            size = int(which.sum())
            for message in self.messages:
                if size and (width := len(message.payload) / size) in (1, 2, 4, 8):
                    numbers = np.frombuffer(message.payload, f"u{int(width)}")
                    yield f"{reading} in {kind_of(message.step)}", which, message, numbers


@dataclass(frozen=True, eq=False, repr=False)
class View:
    keys: Mapping[int, Keys]  # of the members
    inputs: Mapping[int, Site]  # of the member sites
    messages: list[Message]  # sent or received, and opened where a member has the key
    stages: list[Stage]
    counts: dict[tuple[int, ...], int]  # those of the result, if a member was given them
    public: Site  # no rows
    sites: tuple[int, ...]
    guests: tuple[int, ...]
    joined: Mapping[int, tuple[int, Array]]  # vertical: a member's rows, and those of the join

    @property
    def others(self) -> list[int]:
        return [site for site in self.sites if site not in self.keys]

    @classmethod
    def of(cls, trial: Trial, members: Sequence[int]) -> "View":
        case, coordinator = trial.case, trial.parties[COORDINATOR]
        messages, counts = list(_opened(trial, members)), dict[tuple[int, ...], int]()
        for outcome in filter(None, (trial.outcomes[member] for member in members)):
            counts |= {i: n for i, n in case.itemsets_of(outcome).items() if n is not None}
        own = [member for member in members if member != COORDINATOR]
        return cls(
            {member: trial.parties[member].keys for member in members},
            {site: case.site(site) for site in own},
            messages,
            list(_stages(trial, messages)),
            counts,
            case.site(COORDINATOR),
            coordinator.sites,
            coordinator.guests,
            {site: (len(case.ids[site]), case.joined[site]) for site in own if case.is_vertical},
        )


def members_of(case: Case, names: Iterable[str]) -> list[int]:
    """The indices of the parties with those names."""
    sites = len(case.tables)
    known = {party_name(index): index for index in (COORDINATOR, *range(sites))}
    names = [name.lower() for name in ([names] if isinstance(names, str) else names)]
    if not names or (strangers := set(names) - known.keys()):
        whom = f"There is no party {min(strangers)!r}. " if names else ""
        raise InputError(f"{whom}Name some of coordinator and site-1 to site-{sites}.")
    members = sorted({known[name] for name in names})
    if set(range(sites)) <= set(members):
        raise InputError("That coalition holds all the data. Leave out a site to learn about.")
    return members


def kind_of(step: str) -> str:
    """A step's path without its numbers, which is the same at every level."""
    return re.sub(r"\d+\.", "", step)


def stream_at(secret: bytes, step: str, purpose: str) -> Stream:
    """What `Party.stream` gave the holder of that secret in that step."""
    return Stream(derive(secret, f"{step} {purpose}"))


def seen_by(trial: Trial, members: Sequence[int]) -> Iterator[tuple[int, Message]]:
    """The members' messages with their places in the transcript, from end to end if sealed."""
    for place, message in enumerate(trial.network.transcript):
        if message.sender in members or message.recipient in members:
            yield place, _unsealed(trial, members, message) or message


def _opened(trial: Trial, members: Sequence[int]) -> Iterable[Message]:
    """A sealed message crosses two lines, and counts once."""
    return dict.fromkeys(message for _, message in seen_by(trial, members))


def _unsealed(trial: Trial, members: Sequence[int], message: Message) -> Message | None:
    inbound = message.sender == COORDINATOR
    site = message.recipient if inbound else message.sender
    if site not in members or message.sender == message.recipient or len(message.payload) < 16:
        return None
    party = trial.parties[site]
    for peer in (peer for peer in party.sites if peer != site):
        sender, recipient = (peer, site) if inbound else (site, peer)
        # In a comparison between the first and last sites, the last goes by the number 1.
        for number in {sender, 1} if sender == party.sites[-1] else {sender}:
            keys = replace(party.keys, pair={number: party.keys.pair[peer]})
            reader = Party(party.seat, party.link, keys, party.gates, message.step)
            with suppress(PeerError):
                opened = unseal(reader, number, message.payload)
                return Message(sender, recipient, message.step, opened)
    return None


def _stages(trial: Trial, messages: Iterable[Message]) -> Iterator[Stage]:
    """Replay the loop from the public result."""
    about = defaultdict(list)
    for message in messages:
        if batch_path := _BATCH.search(message.step):
            about[int(batch_path[1]) - 1, int(batch_path[2])].append(message)
    outcome, places = trial.outcome, trial.case.items_of(trial.outcome)
    frontier: Frontier = Singles(len(outcome.names))
    for length in range(1, max((length for length, _ in about), default=0) + 1):
        kept = []
        for part, batch in enumerate(frontier.batches(), 1):
            passed = locate(outcome.layers, batch.items()) >= 0
            kept.append(batch[passed])
            yield Stage(np.sort(places[batch.items()], axis=1), passed, about[length, part])
        if not any(map(len, kept)):
            return
        level = concatenated(kept)
        frontier = frontier.grow(level, np.ones(len(level), np.bool_))
