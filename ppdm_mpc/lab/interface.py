"""What a protocol is to the laboratory, and what each party brings to one."""

import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.index import RowIndex
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.levels import Judge, Verdict
from ppdm_mpc.ragged import row_of_entry


@dataclass(frozen=True, eq=False, repr=False)
class Site:
    """One party's input, in the setting that the papers assume.

    The items and the number of transactions are public, and vertical rows are already aligned.
    The coordinator gets a site with no rows.
    """

    index: int
    job: Job
    data: Transactions  # its names are the public items, the same at every party
    transactions: int
    owners: Indices | None = None  # vertical: the site of each item

    @property
    def rows(self) -> int:
        return len(self.data)

    @property
    def items(self) -> int:
        return len(self.data.names)

    @property
    def threshold(self) -> int:
        return self.job.threshold(self.transactions)

    def count(self, batch: Batch) -> Counts:
        """How many of this site's rows hold each candidate."""
        return self._index.count(batch).astype(np.int64)

    def locally_frequent(self, counts: Counts) -> Flags:
        """Which counts reach this site's part of the threshold."""
        return (counts * self.transactions >= self.threshold * self.rows) & (counts > 0)

    def columns(self, itemsets: Indices) -> Flags:
        """For each row of a matrix of items, which of this site's rows hold them all.

        Items of other sites, and -1, are passed over.
        """
        return np.asarray(self._bits[itemsets].all(axis=1))

    def verdict(self, totals: Array) -> Verdict:
        """The verdict of a party that knows every candidate's count."""
        passed = totals >= self.threshold
        return Verdict(passed, {"count": totals[passed].astype(np.int64)})

    def matrix(self) -> Flags:
        """A row of flags for each transaction, and a column for each item."""
        matrix = np.zeros((self.rows, self.items), np.bool_)
        matrix[row_of_entry(self.data.offsets), self.data.items] = True
        return matrix

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self.data, np.arange(self.items, dtype=np.int32), self.items)

    @cached_property
    def _bits(self) -> Flags:
        bits = np.ones((self.items + 1, self.rows), np.bool_)
        own = np.flatnonzero(self.owners == self.index) if self.owners is not None else slice(-1)
        bits[own] = self.matrix().T[own]
        return bits


Start = Callable[..., Awaitable[Judge]]


@dataclass(frozen=True)
class Protocol:
    name: str
    summary: str
    start: Start | None  # None for ppdm's own, which run through its whole pipeline
    partitions: tuple[str, ...] = ("horizontal",)
    least_sites: int = 2
    most_sites: int | None = None
    exact: bool = True
    parameters: Mapping[str, Any] = field(default_factory=dict)  # those that were set

    @property
    def label(self) -> str:
        return ":".join([self.name, *(f"{key}={value}" for key, value in self.parameters.items())])

    @property
    def serves(self) -> str:
        least, most = self.least_sites, self.most_sites
        sites = least if most == least else f"{least} to {most}" if most else f"{least}+"
        return f"{' or '.join(self.partitions)}, {sites} sites"

    def fits(self, partition: str, sites: int) -> bool:
        most = self.most_sites or sites
        return partition in self.partitions and self.least_sites <= sites <= most

    def with_parameters(self, given: Mapping[str, str]) -> "Protocol":
        """Parameters are the keyword-only arguments of `start`. Their defaults give their types."""
        arguments = inspect.signature(self.start).parameters.values() if self.start else ()
        kinds = {a.name: type(a.default) for a in arguments if a.kind == a.KEYWORD_ONLY}
        parameters = dict(self.parameters)
        for key, text in given.items():
            if kinds.get(key) not in (int, float, str):
                known = ", ".join(kinds) or "none"
                raise InputError(f"{self.name} has no parameter {key}. Its parameters: {known}.")
            try:
                parameters[key] = kinds[key](text)
            except ValueError:
                kind = "a whole number" if kinds[key] is int else "a number"
                raise InputError(f"{self.name}'s {key} must be {kind}, not {text!r}.") from None
        return replace(self, parameters=parameters)


def protocol(
    name: str,
    *,
    partition: str = "horizontal",
    least_sites: int = 2,
    most_sites: int | None = None,
    exact: bool = True,
) -> Callable[[Start], Protocol]:
    """Make a protocol of `async def start(party, site)`, which sets up and returns a judge."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise InputError('Name a protocol in letters, digits and hyphens: @protocol("my-sum").')
    if partition not in ("horizontal", "vertical"):
        raise InputError(f"A protocol's partition is horizontal or vertical, not {partition}.")

    def make(start: Start) -> Protocol:
        summary = (inspect.getdoc(start) or "").partition("\n")[0]
        return Protocol(name, summary, start, (partition,), least_sites, most_sites, exact)

    return make
