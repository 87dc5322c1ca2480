"""One set of keywords serves both the job and the reading of its data."""

from collections.abc import Iterable, Mapping
from typing import Any

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.options import options_of
from ppdm_mpc.wording import did_you_mean


def check_keywords(names: Iterable[str]) -> None:
    known = [*options_of(Job), *options_of(Dataset)]
    for name in (name for name in names if name not in known):
        if name == "out":
            raise InputError("There is no option out in Python. Call result.save(folder).")
        remedy = did_you_mean(name, known, "`ppdm mine --help` lists them.")
        raise InputError(f"There is no option {name}. {remedy}")


def split_options(options: Mapping[str, Any]) -> tuple[Job, Dataset]:
    check_keywords(options)
    reading = {name: value for name, value in options.items() if name in options_of(Dataset)}
    asking = {name: value for name, value in options.items() if name not in reading}
    return Job.of(**asking), Dataset.of(**reading)
