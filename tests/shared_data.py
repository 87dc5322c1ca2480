"""Public data sets with known answers. They are kept outside the repository."""

import gzip
import json
import os
from functools import cache
from pathlib import Path

import pytest

DATA = Path(os.environ.get("PPDM_DATA", Path(__file__).parents[2] / "shared" / "data"))


def data_file(name):
    """The file's path. The test is skipped where it is absent."""
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in {DATA}")
    return DATA / name


def expected(dataset):
    """The data set's entry in expected.json: `file`, `transactions`, `thresholds`, ..."""
    return json.loads(data_file("expected.json").read_text())["datasets"][dataset]


@cache
def baskets_of(dataset):
    """A basket data set as lists of names, read without the product's readers."""
    path = data_file(expected(dataset)["file"])
    with gzip.open(path, "rt") as lines:
        separator = None if ".dat" in path.suffixes else ","
        return [[item.strip() for item in line.split(separator)] for line in lines]
