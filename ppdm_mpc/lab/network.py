"""An in-memory network on a virtual clock, which meters every party.

Each site has a line of its own to the coordinator, and each party one core. A message waits for
its line, takes its size over the bandwidth to leave, and arrives half a round trip later. Whenever
all parties are waiting, the clock jumps to the next arrival; in between, the CPU time that really
passes is added to the clock of the one party that can be running. So waiting takes no real time.
"""

import asyncio
import heapq
import math
import re
import selectors
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, TypeVar, TypeVarTuple

from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import MemoryLink, Message, Network
from ppdm_mpc.protocols.party import Party

R = TypeVar("R")
Ts = TypeVarTuple("Ts")

_LEVEL = re.compile(r"\.levels/(\d+)\.level")  # the loop's first step recalls its journal
_PHASES = {"keys": "keys", "seeds": "keys", "horizontal": "items", "vertical": "items"}
_PHASES |= dict.fromkeys(("", "setup", "agree", "base transfers", "levels"), "setup")


@dataclass(frozen=True)
class Line:
    """A site's connection to the coordinator. The default costs nothing."""

    round_trip_ms: float = 0
    megabits: float | None = None  # a second, in each direction

    def __post_init__(self) -> None:
        if not 0 <= self.round_trip_ms < math.inf:
            raise InputError("--round-trip-ms must be a number, 0 or more.")
        if self.megabits is not None and not 0 < self.megabits < math.inf:
            raise InputError("--megabits must be above 0. Leave it out for no limit.")

    def seconds_for(self, size: int) -> float:
        return 8e-6 * size / self.megabits if self.megabits else 0


@dataclass
class Cost:
    """What one party spent in one phase. `seconds` includes its waiting."""

    seconds: float = 0
    cpu_seconds: float = 0
    bytes_sent: int = 0
    messages: int = 0
    rounds: int = 0


@dataclass
class _Meter:
    clock: float = 0
    phase: str = "setup"
    party: Party | None = None
    rounds: int = 0
    has_spoken: bool = False


class ModelledNetwork(Network):
    """Use it for one `run`. A party's message to itself is free, and is part of its view."""

    def __init__(
        self,
        line: Line | None = None,
        *,
        record: bool = False,
        cpu_clock: Callable[[], float] = time.process_time,
    ) -> None:
        super().__init__(record=record)
        self.costs: dict[tuple[int, str], Cost] = defaultdict(Cost)  # by party and phase
        self.arrivals: list[float] = []  # of each message in the transcript
        self.unread = 0
        self._line, self._cpu_clock = line or Line(), cpu_clock
        self._meters: dict[int, _Meter] = defaultdict(_Meter)
        self._free_at: dict[tuple[int, int], float] = defaultdict(float)
        self._under_way: list[tuple[float, int, Message]] = []
        self._serials = count()
        self._awaited: dict[tuple[int, int, str], None] = {}
        self._running, self._mark = COORDINATOR, 0.0

    @property
    def seconds(self) -> float:
        return max(meter.clock for meter in self._meters.values())

    def run(self, parties: Coroutine[Any, Any, R]) -> R:
        """Run a coroutine whose parties talk over this network."""
        results: list[R] = []  # kept out of the task, which `Runner` would format

        async def main() -> None:
            results.append(await parties)
            self._charge(self._running)
            for index in self._meters:
                self._count_rounds(index)

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: _OneThread(_Idle(self._advance))) as runner:
                runner.run(main())

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            in_notebook = False
        else:
            in_notebook = True
        with ThreadPoolExecutor(1) as thread:
            thread.submit(run).result() if in_notebook else run()
        return results[0]

    def link(self, index: int) -> MemoryLink:
        if self._meters:
            self._charge(self._running)
        self._meters[index] = _Meter()
        self._running, self._mark = index, self._cpu_clock()
        return super().link(index)

    def watch(self, party: Party) -> None:
        """Take this party's own count of rounds."""
        self._meters[party.index].party = party
        self._count_rounds(party.index)

    async def deliver(self, message: Message) -> None:
        sender, size = message.sender, len(message.payload)
        meter = self._enter(sender, message.step)
        arrival, self.unread = meter.clock, self.unread + 1
        if message.recipient != sender:
            if (sender == COORDINATOR) == (message.recipient == COORDINATOR):
                raise PeerError(
                    f"In step {message.step}, a site wrote straight to another. Sites have a line "
                    "to the coordinator only: use pass_on."
                )
            route, cost = (sender, message.recipient), self.costs[sender, meter.phase]
            self._free_at[route] = max(self._free_at[route], arrival) + self._line.seconds_for(size)
            arrival = self._free_at[route] + self._line.round_trip_ms / 2000
            cost.bytes_sent += size
            cost.messages += 1
            self.bytes_sent += size
            meter.has_spoken = True
        heapq.heappush(self._under_way, (arrival, next(self._serials), message))

    async def collect(self, sender: int, recipient: int, step: str) -> bytes:
        meter = self._meters[recipient]
        # This wait has just been counted as a round, unless a pipeline is keeping the count.
        begun = meter.has_spoken and sender != recipient and ".part" not in step
        self._enter(recipient, step, begun)
        meter.has_spoken &= sender == recipient
        self._awaited[sender, recipient, step] = None
        payload = await super().collect(sender, recipient, step)
        self._awaited.pop((sender, recipient, step), None)
        self.unread -= 1
        return payload

    def _enter(self, index: int, step: str, begun: int = 0) -> _Meter:
        """The work that led up to a message belongs to that message's phase."""
        meter, phase = self._meters[index], phase_of(step)
        if phase != meter.phase:
            self._count_rounds(index, begun)
            meter.phase = phase
        self._charge(index)
        return meter

    def _count_rounds(self, index: int, begun: int = 0) -> None:
        meter = self._meters[index]
        if meter.party and (rounds := meter.party.rounds - begun - meter.rounds) > 0:
            meter.rounds += rounds
            self.costs[index, meter.phase].rounds += rounds

    def _charge(self, index: int) -> None:
        now = self._cpu_clock()
        spent, self._mark, self._running = now - self._mark, now, index
        self._spend(index, spent).cpu_seconds += spent

    def _spend(self, index: int, seconds: float) -> Cost:
        meter = self._meters[index]
        cost = self.costs[index, meter.phase]
        meter.clock += seconds
        cost.seconds += seconds
        return cost

    def _advance(self, has_timers: bool) -> bool:
        """All parties are waiting: hand over the next message, if there is one."""
        if not self._under_way:
            if has_timers:
                return False
            raise PeerError(self._deadlock())
        self._charge(self._running)
        arrival, _, message = heapq.heappop(self._under_way)
        self._running = message.recipient
        self._spend(self._running, max(arrival - self._meters[self._running].clock, 0))
        if self._record:
            self.arrivals.append(arrival)
        self._hand_over(message)
        return True

    def _deadlock(self) -> str:
        waits = [
            f"{party_name(recipient)} waits for {party_name(sender)} in {step}"
            for sender, recipient, step in list(self._awaited)[:4]
        ]
        return (
            f"The protocol is stuck: {'; '.join(waits) or 'no party waits for a message'}. "
            "Every party must take the same steps in the same order."
        )


def party_name(index: int) -> str:
    return "coordinator" if index == COORDINATOR else f"site-{index + 1}"


@lru_cache(maxsize=1024)
def phase_of(step: str) -> str:
    if level := _LEVEL.search(step):
        return f"level {int(level[1]) - 1}"
    name = [*step.split("/"), ""][1].partition(".")[2]
    return "rows" if ".rows" in step else _PHASES.get(name, "other")


class _Idle(selectors.SelectSelector):
    """Where an event loop would sleep, the network moves on."""

    def __init__(self, advance: Callable[[bool], bool]) -> None:
        super().__init__()
        self._advance = advance

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        return [] if timeout == 0 or self._advance(timeout is not None) else super().select(timeout)


class _OneThread(asyncio.SelectorEventLoop):
    """Work meant for a thread runs in place, so that its party is charged for it."""

    def run_in_executor(
        self, executor: Any, func: Callable[[*Ts], R], *args: *Ts
    ) -> asyncio.Future[R]:
        future = self.create_future()
        future.set_result(func(*args))
        return future
