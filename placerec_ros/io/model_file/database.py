"""The tables of a model file, and short transactions on them."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from placerec_ros.core.errors import PlacerecError

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"PLRC", "big")
BUSY_SECONDS = 60
IDLE_SHARE = 0.25  # Of a write, left free after it: waiters poll, and might never get in.

SCHEMA = f"""
PRAGMA page_size = 16384;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE file (geometry TEXT NOT NULL, settings TEXT NOT NULL);
CREATE TABLE places (id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE);
CREATE TABLE tours (id INTEGER PRIMARY KEY, source TEXT NOT NULL);
CREATE TABLE views (
    id INTEGER PRIMARY KEY,
    tour INTEGER NOT NULL,
    place INTEGER NOT NULL,
    stamp REAL NOT NULL,
    x REAL, y REAL, yaw REAL, frame_id TEXT,
    digest BLOB NOT NULL,
    forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX views_by_digest ON views (digest);
CREATE INDEX views_by_moment ON views (place, forgotten, stamp);
CREATE TABLE frames (view INTEGER PRIMARY KEY, pixels BLOB NOT NULL);
CREATE TABLE models (
    id TEXT PRIMARY KEY, state TEXT NOT NULL, recipe INTEGER NOT NULL, views INTEGER, arrays TEXT
);
CREATE TABLE chunks (
    model TEXT NOT NULL, array TEXT NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL,
    PRIMARY KEY (model, array, start)
);
COMMIT;
"""


class CannotWriteError(PlacerecError):
    """The disk is full or read-only. The file is as it was, and can still be read."""


def create_tables(path: Path, geometry: str, settings: str) -> None:
    with _explained(path, writing=True), closing(_connect(path, "rwc")) as db:
        db.executescript(SCHEMA)
        db.execute("INSERT INTO file VALUES (?, ?)", (geometry, settings))


@contextmanager
def transaction(path: Path, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing. Each has its own connection, so any thread or process may start one."""
    if not path.exists():
        raise PlacerecError(f"there is no model file {path}; make one with `placerec train`")
    if not path.is_file():
        raise _foreign(path)
    with _explained(path, writing), closing(_connect(path)) as db:
        db.execute("PRAGMA synchronous = EXTRA")  # A commit survives a power cut right after it.
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        _check(db, path)
        began = time.monotonic()
        yield db
        db.execute("COMMIT")
    if writing:
        time.sleep(IDLE_SHARE * (time.monotonic() - began))


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """SQLite has no checksums, so a damaged value shows only when it makes no sense."""
    try:
        yield
    except (LookupError, TypeError, ValueError, SyntaxError) as error:  # numpy parses a dtype.
        raise damaged(path) from error


def damaged(path: Path) -> PlacerecError:
    return PlacerecError(f"{path} is truncated or damaged; copy it again, or use another path")


def _foreign(path: Path) -> PlacerecError:
    return PlacerecError(
        f"{path} is not a placerec model; check the path and the order of the arguments"
    )


def _connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(address, timeout=BUSY_SECONDS, isolation_level=None, uri=True)


def _check(db: sqlite3.Connection, path: Path) -> None:
    application, version, pages, page_size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "page_count", "page_size")
    )
    if application != APPLICATION_ID:
        raise _foreign(path)
    if version > FORMAT:
        raise PlacerecError(
            f"{path} has format {version}, newer than this release's {FORMAT}; upgrade placerec"
        )
    if path.stat().st_size < pages * page_size:  # SQLite overlooks a cut in the last page.
        raise damaged(path)


@contextmanager
def _explained(path: Path, writing: bool) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if "locked" in str(error):
            raise PlacerecError(f"another program keeps {path} locked; close it") from error
        if writing:
            raise cannot_write(path, error) from error
        raise PlacerecError(f"cannot read {path} ({error}); check its permissions") from error
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise (_foreign if "not a database" in str(error) else damaged)(path) from error


def cannot_write(path: Path, cause: object) -> CannotWriteError:
    return CannotWriteError(
        f"cannot write {path} ({cause}); free some disk space, or make it and its folder writable"
    )
