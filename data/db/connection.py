"""The SQLite database: opening it, and transactions."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from sqlite_utils import Database

from data.db import schema
from data.db.integrity import check_sqlite, has_database
from data.home import Home

Row = dict[str, Any]


def open_database(home: Home) -> Database:
    """A connection for this thread, to a database that is up to date."""
    check_sqlite()
    home.create()
    has_database(home)  # raises if it is lost
    db = Database(home.database)
    try:
        schema.check_version(db, home.database)
    except Exception:
        db.close()
        raise
    db.enable_wal()
    db.execute("PRAGMA synchronous = FULL")  # a commit survives a power cut
    db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA secure_delete = ON")  # erased updates may hold names and locations
    if schema.migrations.pending(db):
        with transaction(db):
            schema.upgrade(db)
    return db


@contextlib.contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Takes the write lock first, so what is read inside stays true. Never `await` in one."""
    if db.conn.in_transaction:
        with db.atomic():
            yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


@contextlib.contextmanager
def unsynced(db: Database) -> Iterator[None]:
    """Commits in here do not wait for the disk. They survive a kill, but maybe not a power cut."""
    db.execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        db.execute("PRAGMA synchronous = FULL")


def select(db: Database, sql: str, *values: object) -> list[Row]:
    if not sql.startswith("SELECT"):  # it may write, and `query` commits that
        return list(db.query(sql, values))
    cursor = db.conn.execute(sql, values)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def scalar(db: Database, sql: str, *values: object) -> Any:
    """The first column of the first row, or None."""
    row = db.execute(sql, values).fetchone()
    return row[0] if row else None


def insert(db: Database, table: str, **row: object) -> int:
    """The new row's id. Unlike sqlite-utils's own insert, this never creates a table."""
    sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return db.execute(sql, tuple(row.values())).lastrowid or 0


def update(db: Database, table: str, row_id: int, **values: object) -> None:
    columns = ", ".join(f"{column} = ?" for column in values)
    db.execute(f"UPDATE {table} SET {columns} WHERE id = ?", (*values.values(), row_id))


def get_state(db: Database, key: str, default: Any) -> Any:
    """A small value that `set_state` stored."""
    stored = scalar(db, "SELECT value FROM state WHERE key = ?", key)
    return default if stored is None else json.loads(stored)


def set_state(db: Database, key: str, value: Any) -> None:
    db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))
