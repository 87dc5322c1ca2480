"""The coordinator's memory: jobs, their finished levels, results, and what each site last said."""

import sqlite3
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ppdm_mpc.errors import InputError, LimitError, RefusedError
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.wire import chunks

VERSION = 1
FILE = "jobs.sqlite"

# A deleted job keeps a row with its id alone, so that it cannot be replayed.
_SCHEMA = f"""
BEGIN;
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, analyst TEXT, dataset TEXT, noisy INTEGER, state INTEGER, status BLOB);
CREATE INDEX jobs_by_analyst ON jobs (analyst);
CREATE TABLE orders (job TEXT PRIMARY KEY, signed BLOB);
CREATE TABLE journal (job TEXT, key TEXT, value BLOB, PRIMARY KEY (job, key));
CREATE TABLE findings (job TEXT, number INTEGER, piece BLOB, PRIMARY KEY (job, number));
CREATE TABLE sites (name TEXT PRIMARY KEY, hello BLOB);
CREATE TABLE heads (member TEXT PRIMARY KEY, head BLOB);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Store:
    """Every change is one transaction. Without a folder, nothing outlives the process."""

    def __init__(self, folder: Path | None) -> None:
        self._durable, self._held = folder is not None, ExitStack()
        try:
            self._db = self._open(folder) if folder else sqlite3.connect(":memory:")
            if not folder:  # no erasing, and few pages to a result
                self._db.executescript("PRAGMA secure_delete=0; PRAGMA page_size=32768")
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                self._db.executescript(_SCHEMA)
        except Timeout:
            raise InputError(f"Another coordinator is using {folder}. Stop it first.") from None
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"Cannot open the job store in {folder}: {error}.") from None
        if version not in (0, VERSION):
            raise InputError(
                f"The job store in {folder} has format version {version}, and this ppdm reads "
                f"{VERSION}. Upgrade ppdm."
            )

    def _open(self, folder: Path) -> sqlite3.Connection:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self._held.enter_context(FileLock(folder / "lock", timeout=0))
        (folder / FILE).touch(0o600)
        db = sqlite3.connect(folder / FILE)
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=1")
        return db

    def close(self) -> None:
        self._db.close()
        self._held.close()

    def add(self, status: pb.JobStatus, analyst: str, noisy: bool, signed: bytes) -> None:
        if self._value("SELECT 1 FROM jobs WHERE id = ?", status.id):
            raise RefusedError(f"Job {status.id} was submitted before. A job runs once.")
        row = (status.id, analyst, status.dataset, noisy, status.state, status.SerializeToString())
        with self.writing() as db:
            db.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?)", row)
            db.execute("INSERT INTO orders VALUES (?, ?)", (status.id, signed))

    def update(self, status: pb.JobStatus, findings: bytes = b"") -> None:
        row = (status.state, status.SerializeToString(), status.id)
        with self.writing() as db:
            db.execute("UPDATE jobs SET state = ?, status = ? WHERE id = ?", row)
            if status.state >= pb.DONE:
                db.execute("DELETE FROM journal WHERE job = ?", (status.id,))
            if findings:
                rows = ((status.id, *numbered) for numbered in enumerate(chunks(findings)))
                db.executemany("INSERT INTO findings VALUES (?, ?, ?)", rows)

    def delete(self, job_id: str) -> None:
        with self.writing() as db:
            for table in ("orders", "journal", "findings"):
                db.execute(f"DELETE FROM {table} WHERE job = ?", (job_id,))
            db.execute("REPLACE INTO jobs (id) VALUES (?)", (job_id,))
        with self.writing() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages

    def status(self, job_id: str, analyst: str) -> pb.JobStatus | None:
        found = self._value("SELECT status FROM jobs WHERE id = ? AND analyst = ?", job_id, analyst)
        return pb.JobStatus.FromString(found) if found else None

    def statuses(self, analyst: str) -> list[pb.JobStatus]:
        found = self.column("SELECT status FROM jobs WHERE analyst = ? ORDER BY rowid", analyst)
        return list(map(pb.JobStatus.FromString, found))

    def unfinished(self) -> list[tuple[str, pb.JobStatus]]:
        """The analyst and the status of each job that a stop interrupted."""
        query = "SELECT analyst, status FROM jobs WHERE state < ? ORDER BY rowid"
        return [(a, pb.JobStatus.FromString(s)) for a, s in self._db.execute(query, (pb.DONE,))]

    def signed(self, job_id: str) -> bytes:
        return self._value("SELECT signed FROM orders WHERE job = ?", job_id)

    def journal(self, job_id: str) -> MutableMapping[str, bytes]:
        return _Journal(self, job_id) if self._durable else {}

    def findings(self, job_id: str) -> Iterator[bytes]:
        """A piece at a time, so that a slow reader holds little."""
        for number in self.column("SELECT number FROM findings WHERE job = ? ORDER BY 1", job_id):
            query = "SELECT piece FROM findings WHERE job = ? AND number = ?"
            if not (piece := self._value(query, job_id, number)):
                raise InputError(f"Job {job_id} was deleted while it was being read.")
            yield piece

    def noisy_releases(self) -> list[tuple[str, str]]:
        """The id and the data set of each, latest first."""
        query = "SELECT id, dataset FROM jobs WHERE noisy AND state = ? ORDER BY rowid DESC"
        return self._db.execute(query, (pb.DONE,)).fetchall()

    def hellos(self) -> dict[str, pb.Hello]:
        rows = self._db.execute("SELECT name, hello FROM sites")
        return {name: pb.Hello.FromString(hello) for name, hello in rows}

    def keep_hello(self, site: str, hello: pb.Hello) -> None:
        with self.writing() as db:
            db.execute("REPLACE INTO sites VALUES (?, ?)", (site, hello.SerializeToString()))

    def head(self, site: str) -> bytes:
        return self._value("SELECT head FROM heads WHERE member = ?", site)

    def keep_head(self, site: str, head: bytes) -> None:
        with self.writing() as db:
            db.execute("REPLACE INTO heads VALUES (?, ?)", (site, head))

    def column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._db.execute(query, values)]

    def _value(self, query: str, *values: object) -> bytes:
        return next(iter(self.column(query, *values)), b"")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                yield self._db
        except (sqlite3.OperationalError, sqlite3.DataError) as error:
            raise LimitError(
                f"The coordinator cannot write to its store ({error}). "
                "Free some of its disk, or delete old jobs; what it had stored is intact."
            ) from None


class _Journal(MutableMapping[str, bytes]):
    """A job's finished levels. Each is on disk once it is set."""

    def __init__(self, store: Store, job_id: str) -> None:
        self._store, self._job = store, job_id

    def __getitem__(self, key: str) -> bytes:
        query = "SELECT value FROM journal WHERE job = ? AND key = ?"
        found: list[bytes] = self._store.column(query, self._job, key)
        if not found:
            raise KeyError(key)
        return found[0]

    def __setitem__(self, key: str, value: bytes) -> None:
        with self._store.writing() as db:
            db.execute("REPLACE INTO journal VALUES (?, ?, ?)", (self._job, key, value))

    def __delitem__(self, key: str) -> None:
        with self._store.writing() as db:
            query = "DELETE FROM journal WHERE job = ? AND key = ?"
            if not db.execute(query, (self._job, key)).rowcount:
                raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        query = "SELECT key FROM journal WHERE job = ? ORDER BY rowid"
        return iter(self._store.column(query, self._job))

    def __len__(self) -> int:
        return sum(1 for _ in self)
