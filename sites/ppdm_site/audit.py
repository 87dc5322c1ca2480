"""The site's audit log: a JSON line for each event, signed and chained by hash to the one before.

The chain shows an edit or a reordering. Shortening shows against a head kept elsewhere: the
coordinator holds the last one that the site gave it.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

import msgspec
from filelock import FileLock

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.consortium.identity import Identity, Member
from ppdm_mpc.errors import InputError, LimitError, PpdmError
from ppdm_mpc.output import owner_only

VERSION = 1
FILE = "audit.jsonl"

_PURPOSE = "audit entry"
_SIGNER, _GAP = "signer", "gap"


class BrokenLogError(PpdmError):
    """The log is not as the site wrote it."""

    exit_code = 7


@dataclass(frozen=True)
class Entry:
    version: int
    number: int  # from 1
    time: str
    event: str
    job: str
    text: str
    signer: Member | None  # who signs from this entry on, when that changes
    previous: str  # the hash of the line before
    signature: bytes = b""

    @property
    def line(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"

    @property
    def head(self) -> "Head":
        return Head(self.number, sha256(self.line).hexdigest())


@dataclass(frozen=True)
class Head:
    """It stands for the whole log up to one entry, and shows nothing of it but its length."""

    number: int = 0
    hash: str = ""


class AuditLog:
    def __init__(self, state: Path, identity: Identity) -> None:
        self._path, self._identity = state / FILE, identity
        self._lock = FileLock(state / "audit.lock")
        # Each start names its key, so that the log stays whole across a renewal.
        self.append(_SIGNER, "", f"{identity.member.name} started.")

    def append(self, event: str, job: str, text: str) -> None:
        """The entry is on disk when this returns. If it raises, nothing may leave the site."""
        try:
            with self._lock, open(self._path, "a+b", 0, opener=owner_only) as file:
                head = _last_head(file)
                now = datetime.now(UTC).isoformat(timespec="seconds")
                signer = self._identity.member if event == _SIGNER else None
                entry = Entry(VERSION, head.number + 1, now, event, job, text, signer, head.hash)
                line = replace(entry, signature=self._identity.sign(_PURPOSE, entry.line)).line
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
        except OSError as error:
            raise LimitError(
                f"Cannot write {self._path}: {error.strerror}. No job runs until that is mended.",
                public=f"The site cannot write its audit log: {error.strerror}.",
            ) from None

    def head(self) -> bytes:
        with self._lock, open(self._path, "a+b", 0, opener=owner_only) as file:
            return encode(_last_head(file))

    def witness(self, given: bytes) -> str:
        """Make it permanent if the log has lost the coordinator's head, and say so."""
        if not given:
            return ""
        head = decode(given, Head)
        with self._lock, self._path.open("rb") as file:
            if any(sha256(line).hexdigest() == head.hash for line in file):
                return ""
        text = _lost(head)
        self.append(_GAP, "", text)
        return text


def entries(state: Path) -> Iterator[Entry]:
    """Read the log. `verify` tells whether to believe it."""
    try:
        with (state / FILE).open("rb") as file:
            for number, line in enumerate(file, 1):
                yield _parse(line, f"Line {number}")
    except OSError as error:
        raise InputError(
            f"Cannot read {state / FILE}: {error.strerror}. Give the site's --state folder."
        ) from None


def verify(
    state: Path, site: Member | None = None, given: bytes = b"", known_gaps: Collection[int] = ()
) -> Head:
    """Check the whole log, and if they are known, the site's card and the coordinator's head."""
    head, signer = Head(), None
    witnessed = decode(given, Head) if given else Head()
    for entry in entries(state):
        place, signer = f"Line {head.number + 1}", entry.signer or signer
        if (entry.number, entry.previous) != (head.number + 1, head.hash):
            raise BrokenLogError(f"{place} is out of its place: lines were moved or removed.")
        content = replace(entry, signature=b"").line
        if signer is None or not signer.verifies(_PURPOSE, content, entry.signature):
            raise BrokenLogError(f"{place} does not match its signature: it was edited.")
        if entry.event == _GAP and entry.number not in known_gaps:
            raise BrokenLogError(
                f"{place} records, at {entry.time}: {entry.text} "
                f"Once you know why, check the rest with --known-gap {entry.number}."
            )
        head = entry.head
        if head.number == witnessed.number and head != witnessed:
            raise BrokenLogError(_lost(witnessed))
    if head.number < witnessed.number:
        raise BrokenLogError(_lost(witnessed))
    if signer is None:
        raise BrokenLogError("The log is empty: it was shortened.")
    if site not in (None, signer):
        raise BrokenLogError("The log's end is signed by another key than this identity's.")
    return head


def _lost(head: Head) -> str:
    return (
        f"The coordinator was given entry {head.number}, which the log does not hold: "
        "it was shortened or replaced."
    )


def _parse(line: bytes, place: str) -> Entry:
    try:
        if (version := msgspec.json.decode(line, type=dict).get("version")) != VERSION:
            raise BrokenLogError(
                f"{place} of the audit log has format version {version!r:.20}, and this ppdm "
                f"reads {VERSION}. Upgrade ppdm."
            )
        entry = msgspec.json.decode(line, type=Entry)
        if entry.line == line:
            return entry
    except (ValueError, RecursionError):
        pass
    raise BrokenLogError(f"{place} of the audit log is not an entry as the site writes them.")


def _last_head(file: BinaryIO) -> Head:
    """Read from the end, and drop what a crash or a full disk left of an unfinished line."""
    size = os.fstat(file.fileno()).st_size
    start, tail = size, b""
    while start and tail.count(b"\n") < 2:
        start = max(0, start - 4096 - len(tail))
        tail = os.pread(file.fileno(), size - start, start)
    *lines, unfinished = tail.split(b"\n")
    if unfinished:
        file.truncate(size - len(unfinished))
    try:
        return _parse(lines[-1] + b"\n", "The last line").head if lines else Head()
    except BrokenLogError as error:
        raise BrokenLogError(f"{error} Restore {FILE}, or move it to an archive.") from None
