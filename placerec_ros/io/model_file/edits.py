"""Forgetting, restoring and renaming. None of them deletes a view."""

import difflib
import sqlite3

from placerec_ros.core.errors import PlacerecError
from placerec_ros.core.names import name_key
from placerec_ros.io.model_file.view_store import TWIN, find_place, place_name

# A bit each, so that restoring a place does not bring back a bad tour through it.
FORGOTTEN_BY = {"place": 1, "tour": 2}


def forget(db: sqlite3.Connection, place: str | None, tour: int | None) -> int:
    column, key = _target(db, place, tour)
    before = _count_visible(db, column, key)
    bit = FORGOTTEN_BY[column]
    db.execute(f"UPDATE views SET forgotten = forgotten | {bit} WHERE {column} = ?", (key,))
    return before


def restore(db: sqlite3.Connection, place: str | None, tour: int | None) -> int:
    """Views that have been taught again meanwhile stay hidden, so that none is doubled."""
    column, key = _target(db, place, tour)
    before = _count_visible(db, column, key)
    twin = TWIN.format(digest="views.digest", place="views.place", stamp="views.stamp")
    db.execute(
        f"UPDATE views SET forgotten = forgotten & ~{FORGOTTEN_BY[column]} WHERE {column} = ? "
        f"AND NOT EXISTS (SELECT 1 FROM views AS twin WHERE {twin} AND NOT twin.forgotten)",
        (key,),
    )
    return _count_visible(db, column, key) - before


def rename(db: sqlite3.Connection, old: str, new: str) -> bool:
    place, name = _existing_place(db, old), place_name(new)
    other = find_place(db, name)
    if other in (None, place):
        update = "UPDATE places SET name = ?, key = ? WHERE id = ?"
        db.execute(update, (name, name_key(name), place))
        return False
    merges = db.execute("SELECT 1 FROM views WHERE place = ?", (other,)).fetchone()
    db.execute("UPDATE views SET place = ? WHERE place = ?", (other, place))
    db.execute("DELETE FROM places WHERE id = ?", (place,))
    return bool(merges)


def _target(db: sqlite3.Connection, place: str | None, tour: int | None) -> tuple[str, int]:
    if tour is None:
        return "place", _existing_place(db, place or "")
    if (tour,) not in db.execute("SELECT DISTINCT tour FROM views").fetchall():
        raise PlacerecError(f"the model has no tour {tour}; `placerec info` lists its tours")
    return "tour", tour


def _existing_place(db: sqlite3.Connection, text: str) -> int:
    name = place_name(text)
    place = find_place(db, name)
    if place is None:
        names = [row[0] for row in db.execute("SELECT name FROM places")]
        close = difflib.get_close_matches(name, names, 1)
        remedy = f"did you mean {close[0]!r}?" if close else "`placerec info` lists its places"
        raise PlacerecError(f"the model has no place {name!r}; {remedy}")
    return place


def _count_visible(db: sqlite3.Connection, column: str, key: int) -> int:
    query = f"SELECT count(*) FROM views WHERE {column} = ? AND NOT forgotten"
    return int(db.execute(query, (key,)).fetchone()[0])
