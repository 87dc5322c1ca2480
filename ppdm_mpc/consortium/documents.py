"""The TOML files that members write and pass around, read strictly and replaced atomically."""

import os
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ppdm_mpc.errors import InputError
from ppdm_mpc.output import whole_file

T = TypeVar("T")

VERSION = 1
_MOST_BYTES = 16 << 20


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError(f"{path} is over 16 MiB, which is too large for {what}.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give {what}.") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not {what}, a TOML file in UTF-8: {error}.") from None


def read_document(path: Path, kind: type[T], what: str) -> T:
    fields = read_toml(path, what)
    if (version := fields.pop("version", None)) is None:
        raise InputError(f"{path} is not {what}: it has no version.")
    if version != VERSION:
        raise InputError(
            f"{path} has format version {version!r:.20}, and this ppdm reads {VERSION}. "
            "Upgrade ppdm."
        )
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not {what}: {error}") from None


def toml_lines(**fields: str) -> str:
    """Fields of printable text, whose JSON form is TOML too. Text of many lines keeps them."""
    return "".join(
        f'{key} = """\n{text}"""\n'
        if "\n" in text
        else f"{key} = {msgspec.json.encode(text).decode()}\n"
        for key, text in fields.items()
    )


def write_document(path: Path, title: str, body: str) -> None:
    replace_file(path, f"# {title}\nversion = {VERSION}\n{body}".encode(), 0o644)


def replace_file(path: Path, content: bytes, mode: int) -> None:
    """The file is whole or as it was, and is never more open than `mode`."""
    with whole_file(path) as draft:
        draft.touch(mode, exist_ok=False)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
