"""Parts on the workers of a site's own Dask cluster.

Every part descends from tasks that read files, and nothing is scattered, so the scheduler can make
again whatever a lost worker held. Workers speak to the scheduler, each other and the agent only.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from operator import itemgetter
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from ppdm_mpc.arrays import Array
from ppdm_mpc.data.collection import DoubtError, Parts, itself
from ppdm_mpc.errors import InputError, LimitError, PpdmError, UnreachableError

T = TypeVar("T")
U = TypeVar("U")
R = TypeVar("R")
Task = Any  # a future of Dask

PATIENCE = 300.0  # seconds without any worker
_CONNECTING = 10.0  # seconds
_SUMMANDS = 8


class Workers:
    """A connection to a scheduler."""

    def __init__(self, address: str) -> None:
        self._address, self._lost = address, False
        try:
            self._client: Any = Client(  # type: ignore[no-untyped-call]
                address, timeout=_CONNECTING, set_as_default=False
            )
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise self._unreachable(f"cannot be reached ({error})") from None

    @property
    def is_connected(self) -> bool:
        return not self._lost and self._client.status == "running"

    def close(self) -> None:
        self._client.close()

    def parts(self, makers: Iterable[Callable[[], T]]) -> "WorkerParts[T]":
        return WorkerParts(self, [self.holding(make) for make in makers], (_called,))

    def holding(self, value: object) -> Task:
        """The value on the cluster, sent once however many tasks take it."""
        return self._submit(partial(itself, value))

    def start(self, steps: Any, *inputs: Task) -> Task:
        return self._submit(_run, _versions(), steps, *inputs)

    def result(self, future: Task) -> Any:
        last_worker = time.monotonic()
        try:
            while True:
                try:
                    result = future.result(timeout=min(PATIENCE, 5))
                    break
                except TimeoutError:
                    if self._client.nthreads():
                        last_worker = time.monotonic()
                    elif time.monotonic() - last_worker > PATIENCE:
                        raise self._unreachable(f"has had no worker for {PATIENCE:.0f} s") from None
        except KilledWorker:
            raise LimitError(
                "Workers of the site's Dask cluster die on a part of its data. They may need more "
                "memory."
            ) from None
        except ImportError as error:
            raise _mismatch(f"A worker cannot import {error.name}") from None
        except (CancelledError, OSError):
            self._lost = True  # the client may connect again, but its parts are gone
            raise self._unreachable("was lost") from None
        if isinstance(result, Exception):
            raise result
        return result

    def _submit(self, work: Callable[..., object], *arguments: object) -> Task:
        if not self.is_connected:
            raise self._unreachable("was lost")
        return self._client.submit(work, *arguments, pure=False)

    def _unreachable(self, what: str) -> UnreachableError:
        return UnreachableError(
            f"The Dask scheduler at {self._address} {what}. Check the cluster, and `scheduler` in "
            "site.toml.",
            public="The site's Dask cluster does not answer. Its operator has the details.",
        )


@dataclass(frozen=True, repr=False)
class WorkerParts(Parts[T]):
    workers: Workers
    futures: Sequence[Task]
    steps: tuple[Callable[[Any], Any], ...] = ()  # still to be done on each

    def __len__(self) -> int:
        return len(self.futures)

    def map(self, work: Callable[[T], R]) -> "WorkerParts[R]":
        return WorkerParts(self.workers, self.futures, (*self.steps, work))

    def kept(self, packed: bool = True) -> "WorkerParts[T]":
        """Dask holds them in memory, and spills them itself."""
        steps = self.workers.holding(self.steps)
        futures = [self.workers.start(steps, future) for future in self.futures]
        return replace(self, futures=futures, steps=())

    def each(self, work: Callable[[T], R]) -> Iterator[R]:
        waiting = deque(self.map(work).kept().futures)
        while waiting:
            yield self.workers.result(waiting.popleft())

    def total(self, work: Callable[[T], Array]) -> Array:
        sums = self.map(work).kept().futures
        while len(sums) > 1:
            groups = (sums[at : at + _SUMMANDS] for at in range(0, len(sums), _SUMMANDS))
            sums = [self.workers.start([_listed, sum], *group) for group in groups]
        total: Array = self.workers.result(sums[0])
        return total

    def regrouped(
        self, split: Callable[[T], Sequence[U]], join: Callable[[Sequence[U]], R]
    ) -> "WorkerParts[R]":
        start, cut = self.workers.start, self.map(split).kept().futures
        rows = ([start([itemgetter(k)], pieces) for pieces in cut] for k in range(len(cut)))
        return WorkerParts(self.workers, [start([_listed, join], *row) for row in rows])


def _run(versions: str, steps: Sequence[Callable[..., Any]], *inputs: Any) -> Any:
    """On a worker. Errors that quote data are returned, not raised, to keep them out of its log."""
    if versions != _versions():  # ids must hash alike on all workers
        return _mismatch(f"The agent has {versions}, but a worker has {_versions()}")
    for given in inputs:
        if isinstance(given, Exception):
            return given
    try:
        for step in steps:
            inputs = (step(*inputs),)
    except (PpdmError, DoubtError) as error:
        return error.with_traceback(None)
    return inputs[0]


@cache
def _versions() -> str:
    return " and ".join(f"{name} {version(name)}" for name in ("ppdm", "polars"))


def _mismatch(what: str) -> InputError:
    public = "The site's Dask workers need the same packages as its agent."
    return InputError(f"{what}. {public}", public=public)


def _listed(*values: T) -> Sequence[T]:
    return values


def _called(make: Callable[[], T]) -> T:
    return make()
