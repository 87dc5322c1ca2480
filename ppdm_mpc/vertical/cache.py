"""The masked columns that the parties keep. All make the same choices, from public sets."""

from collections import OrderedDict

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags

CACHE_BYTES = 1 << 30


class ColumnCache:
    """Keeps the most recently used columns. Pages that are never written take no memory."""

    def __init__(self, rows: int, dtype: np.dtype[np.uint16]) -> None:
        capacity = CACHE_BYTES // (rows * dtype.itemsize)
        self.values = np.empty((capacity, rows), dtype)
        self._entries: OrderedDict[bytes, tuple[int, int]] = OrderedDict()  # line and serial
        self._serials = 0

    def holds(self, tags: Array) -> Flags:
        return np.array([tag in self._entries for tag in tags.tolist()], np.bool_)

    def admit(self, tags: Array) -> tuple[Counts, Counts]:
        """Each column's line, or -1 if the others leave no room, and its mask's serial number.

        A column that has to be sent gets a number that was never used.
        """
        wanted, entries = tags.tolist(), self._entries
        known = [tag for tag in wanted if tag in entries]
        for tag in known:
            entries.move_to_end(tag)
        room, placed = len(self.values) - len(known), []
        for tag in wanted:
            if (entry := entries.get(tag)) is None:
                entry = (self._free_line() if room > 0 else -1, self._serials)
                if room > 0:
                    entries[tag] = entry
                room, self._serials = room - 1, self._serials + 1
            placed.append(entry)
        lines, serials = np.array(placed, np.int64).T
        return lines, serials

    def _free_line(self) -> int:
        if len(self._entries) < len(self.values):
            return len(self._entries)
        _, (line, _) = self._entries.popitem(last=False)
        return line
