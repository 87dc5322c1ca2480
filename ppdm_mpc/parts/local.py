"""Parts on this machine: in a spill file, with only a few at a time in memory."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import TypeVar

from ppdm_mpc.arrays import Array
from ppdm_mpc.data.collection import Parts
from ppdm_mpc.kernel import cores
from ppdm_mpc.parts.spill import Spill

T = TypeVar("T")
U = TypeVar("U")
R = TypeVar("R")

_AT_ONCE = 4  # parts, however many cores there are, so that memory has a bound


@dataclass(frozen=True, repr=False)
class LocalParts(Parts[T]):
    makers: Sequence[Callable[[], T]]
    folder: Path | None

    @staticmethod
    def of(
        makers: Iterable[Callable[[], R]], folder: Path | None, packed: bool = True
    ) -> "LocalParts[R]":
        """Keep the parts as they come."""
        spill = Spill(folder)
        return LocalParts(list(_in_order(lambda make: spill.put(make(), packed), makers)), folder)

    def __len__(self) -> int:
        return len(self.makers)

    def map(self, work: Callable[[T], R]) -> "LocalParts[R]":
        return LocalParts([partial(_applied, work, make) for make in self.makers], self.folder)

    def kept(self, packed: bool = True) -> "LocalParts[T]":
        return self.of(self.makers, self.folder, packed)

    def each(self, work: Callable[[T], R]) -> Iterator[R]:
        return _in_order(partial(_applied, work), self.makers)

    def total(self, work: Callable[[T], Array]) -> Array:
        return reduce(operator.add, self.each(work))

    def regrouped(
        self, split: Callable[[T], Sequence[U]], join: Callable[[Sequence[U]], R]
    ) -> "LocalParts[R]":
        spill = Spill(self.folder)
        cut = self.each(lambda part: [spill.put(piece, True) for piece in split(part)])

        def joined(pieces: Sequence[Callable[[], U]]) -> R:
            return join([make() for make in pieces])

        return LocalParts([partial(joined, row) for row in zip(*cut, strict=True)], self.folder)


def _applied(work: Callable[[T], R], make: Callable[[], T]) -> R:
    return work(make())


def _in_order(work: Callable[[T], R], inputs: Iterable[T]) -> Iterator[R]:
    """Inputs are drawn as needed. The threads are not the kernels' own, which the work uses."""
    width, running = min(cores(), _AT_ONCE), deque[Future[R]]()
    with ThreadPoolExecutor(width, "part") as pool:
        for given in inputs:
            if len(running) == width:
                yield running.popleft().result()
            running.append(pool.submit(work, given))
        while running:
            yield running.popleft().result()
