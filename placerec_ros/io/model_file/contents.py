"""What a model file holds, counted by place and by tour."""

import sqlite3
from dataclasses import dataclass

from placerec_ros.io.model_file.learnt import saved_model

COUNTS = "sum(NOT forgotten), sum(forgotten > 0), sum(x IS NOT NULL AND NOT forgotten)"


@dataclass(frozen=True)
class Group:
    """The views of one place or tour."""

    name: str  # A tour's is where it came from.
    views: int
    forgotten: int
    positioned: int


@dataclass(frozen=True)
class Contents:
    places: list[Group]
    tours: dict[int, Group]
    tour_places: dict[int, list[str]]  # In the order they were first seen.
    learnt_views: int

    @property
    def views(self) -> int:
        return sum(place.views for place in self.places)


def read_contents(db: sqlite3.Connection) -> Contents:
    with_places = "views JOIN places ON places.id = place"
    places = db.execute(f"SELECT name, {COUNTS} FROM {with_places} GROUP BY place ORDER BY key")
    tours = db.execute(
        f"SELECT tour, coalesce(source, ''), {COUNTS} FROM views "
        "LEFT JOIN tours ON tours.id = tour GROUP BY tour ORDER BY tour"
    )
    tour_places: dict[int, list[str]] = {}
    visits = f"SELECT tour, name FROM {with_places} GROUP BY tour, place ORDER BY min(views.id)"
    for tour, name in db.execute(visits):
        tour_places.setdefault(tour, []).append(name)
    saved = saved_model(db)
    return Contents(
        [Group(*row) for row in places],
        {tour: Group(*row) for tour, *row in tours},
        tour_places,
        saved.views if saved else 0,
    )
