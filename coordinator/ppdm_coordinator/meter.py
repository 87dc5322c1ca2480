"""What an attempt costs, phase by phase. Every byte passes the coordinator, so it sees them all."""

import time
from collections.abc import Sequence

from ppdm_mpc.net.lane import Lane
from ppdm_mpc.protocols.party import Progress
from ppdm_mpc.record import Phase


class Meter:
    def __init__(self, lanes: Sequence[Lane]) -> None:
        self.phases: list[Phase] = []
        self._lanes = lanes
        self._start = time.perf_counter()
        self._mark = (0.0, 0)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    @property
    def bytes_sent(self) -> int:
        return sum(lane.bytes_sent + lane.bytes_received for lane in self._lanes)

    def note(self, progress: Progress) -> None:
        if progress.found is not None:
            before, self._mark = self._mark, (self.seconds, self.bytes_sent)
            cost = (self._mark[0] - before[0], self._mark[1] - before[1])
            self.phases.append(Phase(progress.phase, progress.done, progress.found, *cost))
