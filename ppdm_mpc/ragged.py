"""Rows of uneven length in one flat array: row r runs from `offsets[r]` to `offsets[r + 1]`."""

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices


def offsets_of(lengths: Array) -> Counts:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def row_of_entry(offsets: Counts) -> Indices:
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def entries_of(offsets: Array, rows: Array) -> tuple[Counts, Counts]:
    """The entries of those rows, row after row, and for each entry its row's place in `rows`."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    places = np.repeat(np.arange(len(rows)), lengths)
    return np.arange(len(places)) + (starts - offsets_of(lengths)[:-1])[places], places
