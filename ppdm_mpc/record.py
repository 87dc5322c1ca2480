"""What a finished job was and what it cost. It holds public facts only."""

from dataclasses import dataclass

from ppdm_mpc.job import Job


@dataclass(frozen=True)
class Phase:
    """A level, or another stretch of a job, as the coordinator saw it."""

    name: str
    candidates: int
    found: int
    seconds: float
    bytes_sent: int


@dataclass(frozen=True)
class Record:
    job: Job  # with the protocol and the release that it ran under
    sites: tuple[str, ...]
    seconds: float
    bytes_sent: int  # by all parties together
    rounds: int
    phases: tuple[Phase, ...]
    learned: dict[str, list[str]]  # for each party or coalition, what it learned, in plain words
