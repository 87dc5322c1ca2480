"""Short ways to write a file, read it, and see what came of it."""

from itertools import pairwise

import pytest

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import InputError


def saved(folder, content, name="data.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def table_of(source, partition="horizontal", **options):
    return read(source, Dataset.of(**options), partition=partition)


def rows_in(data):
    """Each row's names: in order if the data is ordered, else sorted."""
    rows = ([data.names[i] for i in data.items[a:b]] for a, b in pairwise(data.offsets))
    return [row if data.ordered else sorted(row) for row in rows]


def rows_of(source, **options):
    return rows_in(table_of(source, **options).transactions())


def refusal(source, needs=None, **options):
    with pytest.raises(InputError) as error:
        table_of(source, **options).transactions(**(needs or {}))
    return error.value
