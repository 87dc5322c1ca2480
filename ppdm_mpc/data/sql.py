"""The rows of a query that the site's operator wrote, in a transaction that cannot write."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ppdm_mpc.data.content import fault
from ppdm_mpc.data.frames import column_of
from ppdm_mpc.data.heading import column_names

_BATCH = 200_000


def run_query(database: str, query: str) -> pl.DataFrame:
    """`database` is an SQLite file, or a URL such as `postgresql://user@host/shop`."""
    if "://" in database and not database.startswith("sqlite:///"):
        return _from_server(database, query)
    path = Path(database.removeprefix("sqlite:///")).expanduser()
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            cursor = connection.execute(query)
            return _fetch(cursor, [column[0] for column in cursor.description or ()])
    except sqlite3.Error as error:
        raise fault(f"The query on {path} failed: {error}.") from None


def _from_server(url: str, query: str) -> pl.DataFrame:
    try:
        import sqlalchemy

        engine = sqlalchemy.create_engine(
            url.replace("postgres://", "postgresql://", 1), poolclass=sqlalchemy.NullPool
        )
    except ImportError as error:
        raise fault(
            f"A database server needs {error.name}: pip install sqlalchemy 'psycopg[binary]'"
        ) from None
    except (sqlalchemy.exc.ArgumentError, ValueError):  # their text may repeat the password
        raise fault("The database's URL should read postgresql://user@host/name.") from None
    try:
        with engine.connect() as connection:
            if engine.name == "postgresql":
                connection.execution_options(postgresql_readonly=True)
            connection.execution_options(stream_results=True, no_parameters=True)
            result = connection.exec_driver_sql(query)
            return _fetch(result, list(result.keys()))
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).strip()
        raise fault(f"The query on database {engine.url.database!r} failed: {cause}") from None


def _fetch(cursor: Any, header: list[str]) -> pl.DataFrame:
    if not header:
        raise fault("The --query gives no columns. It must be a SELECT.")
    names, batches = column_names("The query", header), []
    while rows := cursor.fetchmany(_BATCH):
        cells = (np.fromiter(column, object, len(rows)) for column in zip(*rows, strict=True))
        batches.append(pl.DataFrame(dict(zip(names, map(column_of, cells), strict=True))))
    if not batches:
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    return pl.concat(batches, how="vertical_relaxed")
