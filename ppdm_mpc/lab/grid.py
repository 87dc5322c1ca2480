"""An experiment's file, and the cases that it describes."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ppdm_mpc.cluster.keywords import split_options
from ppdm_mpc.consortium.documents import read_toml
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.data.split import split_columns, split_rows
from ppdm_mpc.data.table import Table
from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.lab.case import MOST_SITES, Case
from ppdm_mpc.lab.network import Line
from ppdm_mpc.lab.samples import made_up
from ppdm_mpc.wording import did_you_mean

MOST_RUNS = 100_000

_SHIPPED = Path(__file__).with_name("experiments")
_FILES = ("catalogue", "taxonomy", "item_supports", "rename", "profits")  # options that name one
_OF_THE_SOURCE = ("separator", "encoding", "header", "skip_rows", "sheet", "query", "where")
_Some = Meta(min_length=1)


class _Link(Struct, forbid_unknown_fields=True, frozen=True):
    round_trip_ms: float = 0.0
    megabits: float | None = None


class Grid(Struct, forbid_unknown_fields=True, frozen=True):
    protocols: Annotated[list[str], _Some]
    data: Annotated[list[dict[str, Any]], _Some]
    sites: Annotated[tuple[Annotated[int, Meta(ge=2, le=MOST_SITES)], ...], _Some] = (3,)
    skew: Annotated[tuple[Annotated[float, Meta(ge=1, le=1000)], ...], _Some] = (1.0,)
    min_support: tuple[str | float, ...] = ()
    min_count: tuple[int, ...] = ()
    links: Annotated[tuple[_Link, ...], _Some] = (_Link(),)
    seeds: Annotated[tuple[int, ...], _Some] = (0,)
    repeats: Annotated[int, Meta(ge=1)] = 1
    audit: bool = False
    job: dict[str, Any] = {}

    @property
    def lines(self) -> list[Line]:
        return [Line(link.round_trip_ms, link.megabits) for link in dict.fromkeys(self.links)]


@dataclass(frozen=True)
class Setting:
    """One data set, dealt out one way, with one job."""

    name: str
    source: Table
    sites: int
    skew: float
    job: Job

    def __str__(self) -> str:
        return f"{self.name}, {self.sites} {self.job.partition} sites"

    def dealt(self) -> Case:
        """As `ppdm split` would deal it."""
        split = split_rows if self.job.partition == "horizontal" else split_columns
        own = self.source.dataset
        with tempfile.TemporaryDirectory(prefix="ppdm-lab-") as folder:
            parts = split(self.source, self.sites, self.skew, Path(folder))
            words: dict[str, Any] = {}
            for flag, value in zip(parts.options[::2], parts.options[1::2], strict=True):
                words[flag[2:]] = [*words.get("id", ()), value] if flag == "--id" else value
            words.pop("partition", None)
            told = vars(Dataset.of(**words))
            # The parts are plain UTF-8 files, whatever the source was.
            told = {name: told[name] for name in (*words, *_OF_THE_SOURCE)}
            dataset, partition = Dataset(**vars(own) | told), self.job.partition
            tables = [read(Path(folder, n), dataset, partition=partition) for n in parts.names]
        return Case(tables, self.job)


def load(experiment: str | Path) -> tuple[Grid, Path]:
    """The grid, and the folder that its paths start from."""
    path = Path(experiment)
    if not path.is_file() and (shipped := _SHIPPED / f"{path.name}.toml").is_file():
        path = shipped
    fields = read_toml(path, "an experiment")
    for name in fields.keys() - Grid.__struct_fields__:
        remedy = did_you_mean(name, Grid.__struct_fields__, "A job's options go under [job].")
        raise InputError(f"{path} has a setting {name}, and there is none. {remedy}")
    for name in fields.keys() - {"repeats", "audit", "job"}:
        if not isinstance(fields[name], list):
            fields[name] = [fields[name]]
    try:
        grid = msgspec.convert(fields, Grid)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not an experiment: {error}.") from None
    sizes = [len(value) or 1 for value in fields.values() if isinstance(value, list)]
    if prod(sizes) * grid.repeats > MOST_RUNS:
        raise LimitError(f"{path} asks for over {MOST_RUNS:,} runs. Split it.")
    return grid, path.parent


def settings(grid: Grid, folder: Path) -> Iterator[Setting]:
    """Every data set is read, and every job checked, as these are listed."""
    thresholds: list[dict[str, Any]] = [{"min_support": share} for share in grid.min_support]
    thresholds += [{"min_count": count} for count in grid.min_count]
    names = set()
    for entry in grid.data:
        options = grid.job | entry
        for key in (key for key in _FILES if isinstance(options.get(key), str)):
            options[key] = str(folder / options[key])
        source, name = _source(options, folder)
        sites = _sites(options.pop("sites", grid.sites))
        if "protocol" in options:
            raise InputError("An experiment lists its protocols at the top, as `protocols`.")
        own = {"min_support", "min_count"} & entry.keys()
        asked = [split_options(options | t) for t in ([] if own else thresholds) or [{}]]
        jobs, partition = dict.fromkeys(job for job, _ in asked), asked[0][0].partition
        if partition == "star":
            raise InputError("One table cannot be dealt out as a star. Use `ppdm lab compare`.")
        if (name, partition) in names:
            raise InputError(f"Two {partition} data sets are called {name}. Give each a `name`.")
        names.add((name, partition))
        table = read(source, asked[0][1])
        for count, skew, job in product(sites, dict.fromkeys(grid.skew), jobs):
            yield Setting(name, table, count, float(skew), job)


def _source(options: dict[str, Any], folder: Path) -> tuple[Any, str]:
    """Takes the keys that say where the data comes from out of the options."""
    file, name = options.pop("file", None), options.pop("name", None)
    size = {key: options.pop(key) for key in ("rows", "items", "seed") if key in options}
    if isinstance(file, str) and not size:
        source: Any = file if "://" in file else folder / Path(file).expanduser()
        name = name or ("database" if "://" in file else Path(file).name.partition(".")[0])
    elif not file and size.keys() >= {"rows", "items"} and {*map(type, size.values())} == {int}:
        source, name = made_up(**size), name or f"made-up {size['rows']}x{size['items']}"
    else:
        raise InputError("Each [[data]] needs a `file`, or else `rows` and `items` to make up.")
    return source, re.sub(r"^\W+", "", str(name)) or "data"  # a spreadsheet would run `=...`


def _sites(given: Any) -> list[int]:
    counts = list(given) if isinstance(given, list | tuple) else [given]
    if not counts or not all(type(count) is int and 2 <= count <= MOST_SITES for count in counts):
        raise InputError(f"`sites` must list numbers from 2 to {MOST_SITES:,}.")
    return list(dict.fromkeys(counts))
