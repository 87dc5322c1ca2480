"""The site's configuration: the data sets that it publishes, each with its policy."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

from ppdm_mpc.consortium.documents import read_toml
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Partition
from ppdm_mpc.options import Option, build, choice, options_of, switch
from ppdm_mpc.wording import did_you_mean
from ppdm_site.fixed_reading import left_to_detection
from ppdm_site.policy import Policy

_JOINED = ("vertical", "star")


@dataclass(frozen=True, kw_only=True)
class Source:
    path: Annotated[str | None, Option("A file, a folder or a glob.", os.fspath)] = None
    database: Annotated[str | None, Option("A database's URL, for the query.", str)] = None
    partition: Annotated[
        Partition | None, choice("The only kind of job allowed.", *get_args(Partition))
    ] = None
    key: Annotated[str | None, Option("The key, if this is a star's dimension.", str)] = None
    public: Annotated[bool, Option("A dimension that tells on nobody.", switch)] = False
    scratch: Annotated[str | None, Option("A folder for data past memory.", os.fspath)] = None
    scheduler: Annotated[str | None, Option("The site's own Dask scheduler.", str)] = None


@dataclass(frozen=True)
class Publication:
    source: Source
    description: Dataset
    policy: Policy


@dataclass(frozen=True)
class Config:
    datasets: Mapping[str, Publication]

    def strangers(self, roster: Roster) -> list[str]:
        """Names that match no member. They allow nothing, and may be those of removed members."""
        known = {
            "analysts": {member.name for member in roster.members if member.role == "analyst"},
            "trusted": {member.org for member in roster.members},
        }
        return [
            f"Data set {dataset}: `{key}` names {name!r}, which matches nobody on the roster."
            for dataset, published in self.datasets.items()
            for key, names in known.items()
            for name in getattr(published.policy, key) or ()
            if name not in names
        ]


def load_config(path: str | os.PathLike[str] | None, datasets: Iterable[str] = ()) -> Config:
    """Read a site.toml, if there is one, and add data sets given as NAME=FILE."""
    document = {} if path is None else read_toml(Path(path), "a site's configuration")
    folder = Path.cwd() if path is None else Path(path).absolute().parent
    place = str(path or "--dataset")
    _check_keys(document, ["policy", "datasets"], place)
    shared = _table(document.get("policy", {}), f"{place} [policy]")
    _check_keys(shared, options_of(Policy), f"{place} [policy]")
    _build(Policy, shared, f"{place} [policy]")

    sections = _table(document.get("datasets", {}), f"{place} [datasets]")
    for given in datasets:
        name, _, file = given.partition("=")
        if not name or not file:
            raise InputError(f"Write --dataset as NAME=FILE, not {given!r}.")
        section = _table(sections.setdefault(name, {}), f"{place} [datasets.{name}]")
        if "path" in section:
            raise InputError(f"The data set {name} is given two paths. Keep one.")
        section["path"] = str(Path(file).expanduser().absolute())
    with contextlib.chdir(folder):  # a path in the file starts from the file
        return Config(
            {
                name: _publication(section, shared, f"{place} [datasets.{name}]")
                for name, section in sections.items()
            }
        )


def _publication(section: object, shared: Mapping[str, Any], place: str) -> Publication:
    given = _table(section, place)
    _check_keys(given, [*options_of(Source), *options_of(Dataset), *options_of(Policy)], place)
    for key in ("path", "scratch"):
        if isinstance(given.get(key), str):
            given[key] = str(Path(given[key]).expanduser().absolute())
    source, description = _build(Source, given, place), _build(Dataset, given, place)
    if (source.path is None) == (source.database is None):
        raise InputError(f"{place}: give either a path, or a database and a query.")
    if source.database and not description.query:
        raise InputError(f"{place}: give the query to run on the database.")
    if source.scheduler and (description.query or source.key or source.partition in _JOINED):
        raise InputError(f"{place}: a scheduler is for Parquet files in horizontal jobs.")
    if source.scratch and not Path(source.scratch).is_dir():
        raise InputError(f"{place}: the scratch folder {source.scratch} does not exist. Make it.")
    if source.public and not source.key:
        raise InputError(f"{place}: only a star's dimension can be public. Give its key too.")
    if source.key and source.partition not in (None, "star"):
        raise InputError(f"{place}: a key is for a star's dimension, not a {source.partition} job.")
    policy = _build(Policy, {**shared, **given}, place)
    may_be_noisy = policy.epsilon and not source.key and source.partition != "star"
    if may_be_noisy and (unsaid := left_to_detection(source.path, description)):
        raise InputError(
            f"{place}: with an epsilon, state {', '.join(unsaid)} too. One row could change what "
            "is detected, and noise does not hide that. `ppdm inspect` shows how it is read now."
        )
    return Publication(source, description, policy)


def _build(kind: type, given: Mapping[str, Any], place: str) -> Any:
    try:
        return build(kind, {key: given[key] for key in options_of(kind) if key in given})
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _table(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{place} must be a table, with its keys on the lines under it.")
    return value


def _check_keys(given: Iterable[str], known: Iterable[str], place: str) -> None:
    """A misspelt rule would be no rule, so an unknown key is an error."""
    known = list(known)
    for key in given:
        if key not in known:
            remedy = did_you_mean(key.lower(), known)
            raise InputError(f"{place} has the unknown key {key!r}. {remedy}")
