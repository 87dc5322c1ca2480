"""A site's SQLite files: private, versioned, durable, and in one user's hands at a time."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ppdm_mpc.errors import InputError, LimitError


@contextmanager
def transaction(
    path: Path, what: str, version: int, tables: Iterable[str]
) -> Iterator[sqlite3.Connection]:
    """Take the file alone, making it if need be. Writes are on disk unless the block raises."""
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, 60, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = EXTRA")  # the folder is synced as well
            database.execute("PRAGMA fullfsync = ON")
            database.execute("BEGIN IMMEDIATE")
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found == 0:
                path.chmod(0o600)
                for table in tables:
                    database.execute(f"CREATE TABLE {table}")
                database.execute(f"PRAGMA user_version = {version}")
            elif found != version:
                raise InputError(
                    f"{path} has format version {found}, and this ppdm reads {version}. "
                    "Upgrade ppdm.",
                    public=f"The site's {what} was written by another version of ppdm.",
                )
            yield database
            database.execute("COMMIT")
    except (OSError, sqlite3.DatabaseError) as error:
        raise LimitError(
            f"Cannot use {path}: {error}. No job that needs it runs until it is restored.",
            public=f"The site cannot use its {what}.",
        ) from None
