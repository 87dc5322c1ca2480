"""One party's place in a run: its link, its keys, and the step that it has reached."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np

from ppdm_mpc.arrays import Array, Planes, Shares
from ppdm_mpc.crypto.streams import Stream, derive
from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.link import COORDINATOR, Link

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Progress:
    """News for a display. It holds public numbers only."""

    phase: str
    done: int = 0
    total: int = 0  # 0 when unknown
    found: int | None = None  # set when a phase ends with a number of results


@dataclass(frozen=True)
class Seat:
    """Who takes part in a run, and which of them this party is."""

    index: int
    site_names: tuple[str, ...]
    hosts: frozenset[int] = frozenset()  # the sites of the coordinator's organisation
    report: Callable[[Progress], None] = lambda _: None


@dataclass(frozen=True, repr=False)
class Keys:
    own: bytes  # known to this party alone
    pair: Mapping[int, bytes]  # one with each other party; the coordinator's are the dealt seeds
    common: bytes | None = None  # known to every site
    pad: bytes | None = None  # known to the guests


class Gates(Protocol):
    """The correlated randomness behind a comparison. Parties that hold no share get zeros."""

    def holders(self, party: "Party") -> tuple[int, ...]:
        """The sites that hold XOR shares of the circuit's wires."""

    async def leaves(
        self, party: "Party", shares: Shares, bits: int
    ) -> tuple[Planes, Planes, Planes]:
        """Write the shared values as z - r, and share what their signs depend on.

        That is the XOR of the top bits of z and r, and for each lower digit, least significant
        first on a new first axis, whether z's is below r's, and whether the two are equal.
        """

    async def triples(self, party: "Party", shape: tuple[int, ...]) -> Planes:
        """Shares of random a and b, and of a AND b, on a new first axis."""

    async def reveal(self, party: "Party", shares: Planes) -> Planes:
        """Open XOR shares to the holders, and to nobody else."""


@dataclass
class _Clock:
    """Counts rounds: the times that a party, having spoken, must wait for an answer."""

    rounds: int = 0
    has_spoken: bool = False


@dataclass
class Party:
    """Every party takes the same steps in the same order, so a step's path names it for all.

    The path tags the step's messages and labels its random streams, so no mask serves twice.
    """

    seat: Seat
    link: Link
    keys: Keys
    gates: Gates
    path: str = ""
    _clock: _Clock = field(default_factory=_Clock)
    _steps: int = 0
    _spent: set[bytes] = field(default_factory=set, repr=False)

    @property
    def index(self) -> int:
        return self.seat.index

    @property
    def is_coordinator(self) -> bool:
        return self.seat.index == COORDINATOR

    @property
    def sites(self) -> tuple[int, ...]:
        return tuple(range(len(self.seat.site_names)))

    @property
    def guests(self) -> tuple[int, ...]:
        """The sites outside the coordinator's organisation."""
        return tuple(site for site in self.sites if site not in self.seat.hosts)

    @property
    def rounds(self) -> int:
        return self._clock.rounds

    def name_of(self, index: int) -> str:
        return "the coordinator" if index == COORDINATOR else self.seat.site_names[index]

    def step(self, name: str) -> "Party":
        """This party, inside its next step."""
        self._steps += 1
        path = f"{self.path}/{self._steps}.{name}"
        return Party(self.seat, self.link, self.keys, self.gates, path, self._clock)

    def key(self, secret: bytes | None, purpose: str) -> bytes:
        """A key for one purpose in this step. It is handed out once."""
        if secret is None:
            raise RuntimeError(f"{self.name_of(self.index)} holds no key for {purpose}")
        key = derive(secret, f"{self.path} {purpose}")
        if key in self._spent:
            raise RuntimeError(f"the key for {purpose} in {self.path} would be used twice")
        self._spent.add(key)
        return key

    def stream(self, secret: bytes | None, purpose: str) -> Stream:
        """Randomness that the holders of the secret share, for one purpose in this step."""
        return Stream(self.key(secret, purpose))

    async def send(self, peer: int, content: Array | bytes) -> None:
        self._clock.has_spoken = True
        payload = content if isinstance(content, bytes) else content.tobytes()
        await self.link.send(peer, self.path, payload)

    async def broadcast(self, peers: Iterable[int], content: Array | bytes) -> None:
        payload = content if isinstance(content, bytes) else content.tobytes()
        for peer in peers:
            await self.send(peer, payload)

    async def receive_bytes(self, peer: int) -> bytes:
        if self._clock.has_spoken:
            self._clock.rounds += 1
            self._clock.has_spoken = False
        return await self.link.receive(peer, self.path)

    async def receive(self, peer: int, like: Array) -> Array:
        """The peer's next message, as a read-only array of the same shape and type as `like`."""
        payload = await self.receive_bytes(peer)
        if len(payload) != like.nbytes:
            raise PeerError(
                f"In step {self.path}, {self.name_of(peer)} sent {len(payload)} bytes "
                f"where {like.nbytes} were due. Check that all members run the same version."
            )
        return np.frombuffer(payload, like.dtype).reshape(like.shape)

    async def pipeline(
        self, work: Callable[["Party", T], Awaitable[R]], parts: Iterable[T], width: int
    ) -> list[R]:
        """Work on each part in a step of its own, with at most `width` in flight.

        The steps overlap, so they cost the rounds of the longest. Parts are drawn as needed.
        """
        room, clocks = asyncio.Semaphore(width), [self._clock]

        async def run(branch: Party, part: T) -> R:
            try:
                return await work(branch, part)
            finally:
                room.release()

        try:
            async with asyncio.TaskGroup() as group:
                tasks = []
                for part in parts:
                    await room.acquire()
                    branch = self.step("part")
                    branch._clock = _Clock(self._clock.rounds, self._clock.has_spoken)
                    clocks.append(branch._clock)
                    tasks.append(group.create_task(run(branch, part)))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        latest = max(reversed(clocks), key=lambda clock: clock.rounds)
        self._clock.rounds, self._clock.has_spoken = latest.rounds, latest.has_spoken
        return [task.result() for task in tasks]


async def compute(cost: float, work: Callable[..., R], *arguments: Any) -> R:
    """Run local work of about `cost` machine operations; if that is long, off the event loop."""
    if cost < 2e7:  # a few milliseconds, beside which a thread's wake-up would show
        return work(*arguments)
    return await asyncio.to_thread(work, *arguments)
