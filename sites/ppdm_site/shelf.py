"""Tables that have been read, kept for the next job until their source changes."""

import os
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Partition

if TYPE_CHECKING:
    from ppdm_mpc.data.table import Table
    from ppdm_mpc.parts.workers import Workers

_KEPT = 3  # readings: the published one, one in a job's layout, and one with all its options


class Shelf:
    """The readings of one source."""

    def __init__(
        self,
        source: str | os.PathLike[str],
        memory: int | None = None,
        scratch: Path | None = None,
        scheduler: str | None = None,
    ) -> None:
        """Data that is large for that much memory is spilled, unless a scheduler takes it."""
        self._source, self._memory, self._scratch = source, memory, scratch
        self._scheduler = scheduler
        self._workers: Workers | None = None
        self._lock = threading.Lock()
        self._stamp: object = None
        self._tables: dict[tuple[Dataset, Partition], Table] = {}

    def table(self, description: Dataset, partition: Partition, occasion: str) -> "Table":
        """A database shows no sign of change, so it is read again on each new occasion."""
        from ppdm_mpc.data.read import files_of
        from ppdm_mpc.parts.read import Room, read_within

        with self._lock:
            stamp = occasion if description.query else _stamp(files_of(self._source))
            if self._scheduler and not (self._workers and self._workers.is_connected):
                self._tables, self._workers = {}, _connect(self._scheduler)
            if stamp != self._stamp:
                self._stamp, self._tables = stamp, {}
            table = self._tables.pop((description, partition), None)
            if len(self._tables) == _KEPT:
                del self._tables[next(iter(self._tables))]
            if table is None:
                room = Room.within(self._memory, self._scratch, self._workers)
                table = read_within(room, self._source, description, partition)
            self._tables[description, partition] = table
            return table


def _connect(scheduler: str) -> "Workers":
    if not find_spec("distributed"):
        raise InputError("A site with a `scheduler` needs Dask: pip install distributed.")
    from ppdm_mpc.parts.workers import Workers

    return Workers(scheduler)


def _stamp(files: list[Path]) -> list[tuple[object, ...]]:
    try:
        stats = [(file, file.stat()) for file in files]
    except OSError as error:
        raise InputError(str(error), public="A file cannot be read.") from None
    return [(file, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats]
