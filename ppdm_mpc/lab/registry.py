"""Finds a protocol: ppdm's own, a published one, an installed package's, or a Python file's."""

import sys
from collections.abc import Iterable
from hashlib import sha256
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from ppdm_mpc.errors import InputError
from ppdm_mpc.job import MOST_SITES
from ppdm_mpc.lab.interface import Protocol

ENTRY_POINTS = "ppdm.protocols"

_BOTH = ("horizontal", "vertical")
_OURS = (
    Protocol("masking", "ppdm's default", None, (*_BOTH, "star")),
    Protocol("ot", "ppdm's, with no dealer", None, _BOTH, most_sites=2),
    Protocol("paillier", "ppdm's, with no dealer, for a slow line", None, ("vertical",), 2, 2),
)
_TEXTBOOK = (
    *("plain", "fdm", "ring", "kantarcioglu-clifton", "tassa", "mask"),
    *("vaidya-clifton", "paillier-unpacked"),
)


def names() -> list[str]:
    installed = sorted(entry_points(group=ENTRY_POINTS).names)
    return list(dict.fromkeys([*(own.name for own in _OURS), *_TEXTBOOK, *installed]))


def find(wanted: str | Path | Protocol, folder: Path = Path()) -> Protocol:
    """A name or a file, then any parameters: `mask:keep=0.8`. A file is sought in the folder."""
    if isinstance(wanted, Protocol):
        return wanted
    parts, given = str(wanted).strip().split(":"), dict[str, str]()
    while len(parts) > 1 and "=" in parts[-1]:
        key, _, value = parts.pop().partition("=")
        given = {key.strip(): value.strip(), **given}
    name = ":".join(parts)
    found = _in_file(folder / Path(name).expanduser()) if name.endswith(".py") else _named(name)
    return found.with_parameters(given)


def find_all(wanted: Iterable[str | Path | Protocol], folder: Path = Path()) -> list[Protocol]:
    found = [find(one, folder) for one in wanted]
    labels = [protocol.label for protocol in found]
    if not labels:
        raise InputError("Name a protocol. `ppdm lab list` shows them.")
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(f"Two of the protocols are called {twice}. Leave one out, or rename it.")
    return found


def check_fit(protocol: Protocol, partition: str, sites: int) -> None:
    if reason := misfit(protocol, partition, sites):
        raise InputError(f"{reason}. `ppdm lab list` shows what each protocol serves.")


def misfit(protocol: Protocol, partition: str, sites: int) -> str:
    """Why the protocol cannot serve these sites, or nothing if it can."""
    if not protocol.fits(partition, sites):
        return f"{protocol.name} serves {protocol.serves}, and not {partition}, {sites} sites"
    if protocol.start is None and partition != "horizontal" and sites > MOST_SITES:
        return f"{protocol.name} serves {MOST_SITES} {partition} sites at most, and not {sites}"
    return ""


def _named(name: str) -> Protocol:
    if own := next((own for own in _OURS if own.name == name.lower()), None):
        return own
    if name.lower() in _TEXTBOOK:
        stem = name.lower().replace("-", "_")
        found = getattr(import_module(f"ppdm_mpc.lab.textbook.{stem}"), stem)
    elif installed := entry_points(group=ENTRY_POINTS, name=name):
        found = installed[name].load()
    else:
        known = ", ".join(names())
        raise InputError(f"There is no protocol {name}. Give a .py file or one of: {known}.")
    if not isinstance(found, Protocol):
        raise InputError(f"The entry point {name} must name a function marked with @protocol.")
    return found


def _in_file(path: Path) -> Protocol:
    """Run the user's own file, as an import would."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    name = f"ppdm_lab_{sha256(bytes(path.resolve())).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    SourceFileLoader(name, str(path)).exec_module(module)
    values = vars(module).values()
    found = [v for v in values if isinstance(v, Protocol) and v.start.__module__ == name]
    if len(found) != 1:
        raise InputError(f"{path} must mark one function with @protocol, and marks {len(found)}.")
    return found[0]
