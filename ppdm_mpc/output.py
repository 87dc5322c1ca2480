"""Output that appears whole or not at all, and that replaces nothing but its own kind."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ppdm_mpc.errors import InputError

PathLike = str | os.PathLike[str]

MANIFEST = ".ppdm.json"  # what a folder is, and which of its files we wrote
_VERSION = 1
_UNFINISHED = ".ppdm-unfinished-"
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", _UNFINISHED)  # prefixes; nobody's work


def check_folder(folder: PathLike, kind: str, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse, before any work is done, a folder that `whole_folder` would not write.

    It may be absent, empty, or an earlier output of this `kind` with nothing added to it.
    """
    target = Path(folder).expanduser().resolve()
    with _explained(folder):
        nearest = next(path for path in (target, *target.parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, not a folder. Choose another --out.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"You may not write in {nearest}. Choose another --out.")
        if nearest == target and (stranger := _first_stranger(target, kind)):
            raise InputError(
                f"{folder} holds {stranger}, which is no part of an earlier {kind}, so it was "
                "left alone. Choose a new or empty folder."
            )
    for source in inputs:
        if target in Path(source).resolve().parents:
            raise InputError(f"Writing {folder} would replace {source}. Choose another --out.")
    return target


@contextmanager
def whole_folder(folder: PathLike, kind: str) -> Iterator[Path]:
    """Give a draft folder to fill, which takes the place of `folder` if the block succeeds."""
    target = check_folder(folder, kind)
    # A mount point cannot be renamed, and renaming the working folder would strand the shell.
    fixed = target.exists() and (
        os.path.ismount(target) or target.samefile(".") or not os.access(target.parent, os.W_OK)
    )
    draft = _unused(target if fixed else target.parent)
    try:
        with _explained(folder):
            draft.mkdir(parents=True)
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            manifest = {"version": _VERSION, "kind": kind, "files": sorted(_contents(draft))}
            (draft / MANIFEST).write_text(json.dumps(manifest), "utf-8")
            check_folder(folder, kind)  # a long job gave people time to put files there
            (_move_in if fixed else _swap)(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def whole_file(file: PathLike) -> Iterator[Path]:
    """Give a draft path to write, which takes the place of `file` if the block succeeds."""
    target = Path(file).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{file} is not an ordinary file. Give the name of a file to write.")
    draft = _unused(target.parent)
    with _explained(file):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def owner_only(path: str, flags: int) -> int:
    """An `opener` for a file that, if new, only its owner may read."""
    return os.open(path, flags, 0o600)


def _swap(draft: Path, target: Path) -> None:
    earlier = _unused(target.parent)
    try:
        if target.exists():
            target.rename(earlier)
        draft.rename(target)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
    shutil.rmtree(earlier, ignore_errors=True)


def _move_in(draft: Path, target: Path) -> None:
    earlier = _unused(draft)
    earlier.mkdir()
    for entry in _entries(target):
        entry.replace(earlier / entry.name)
    for entry in _entries(draft):
        entry.replace(target / entry.name)


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith(_LITTER))


def _contents(folder: Path, prefix: str = "") -> Iterator[str]:
    for entry in _entries(folder):
        yield prefix + entry.name
        if entry.is_dir() and not entry.is_symlink():
            yield from _contents(entry, f"{prefix}{entry.name}/")


def _first_stranger(folder: Path, kind: str) -> str | None:
    ours = _ours(folder, kind)
    return next((name for name in _contents(folder) if name not in ours), None)


def _ours(folder: Path, kind: str) -> set[str]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, written, files = manifest["version"], manifest["kind"], set(manifest["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    if version != _VERSION:
        raise InputError(f"Another version of ppdm wrote {folder}. Choose a new or empty folder.")
    return {MANIFEST, *(files if written == kind else ())}


def _unused(folder: Path) -> Path:
    return folder / f"{_UNFINISHED}{secrets.token_hex(6)}"


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{path} cannot be written: {cause}. Choose another --out.") from error
