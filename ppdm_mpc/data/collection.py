"""What can be done with a data set's parts, wherever they live."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from ppdm_mpc.arrays import Array

T_co = TypeVar("T_co", covariant=True)
U = TypeVar("U")
R = TypeVar("R")


class DoubtError(Exception):
    """The parts do not settle how the whole is read. The text says why, for the operator."""


class Parts(Protocol[T_co]):
    """Values in a row. The work given to them must have no effect but its result."""

    def __len__(self) -> int: ...

    def map(self, work: Callable[[T_co], R]) -> "Parts[R]":
        """The parts after that work, which is done anew whenever they are used."""

    def kept(self, packed: bool = True) -> "Parts[T_co]":
        """The same parts, with their work done for good. Packed ones are smaller, and slower."""

    def each(self, work: Callable[[T_co], R]) -> Iterator[R]:
        """The result for each part, in order."""

    def total(self, work: Callable[[T_co], Array]) -> Array:
        """The sum of the results."""

    def regrouped(
        self, split: Callable[[T_co], Sequence[U]], join: Callable[[Sequence[U]], R]
    ) -> "Parts[R]":
        """Cut each part into as many pieces as there are parts. New part k joins all pieces k."""


def itself(value: Any) -> Any:
    return value
