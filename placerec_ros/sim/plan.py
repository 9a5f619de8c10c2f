"""The floor plan, in metres: a corridor along x, with rooms on both sides."""

from dataclasses import dataclass

CEILING = 2.6
DOOR_WIDTH = 1.1
LENGTH, DEPTH = 15.0, 12.0


@dataclass(frozen=True)
class Room:
    name: str
    style: str  # Rooms of one style are furnished alike.
    left: float
    bottom: float
    right: float
    top: float
    door: float = 0.0  # The x of the doorway to the corridor.

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    @property
    def side(self) -> int:
        """1 north of the corridor, -1 south of it."""
        return 1 if self.bottom > DEPTH / 2 else -1

    @property
    def corners(self) -> list[tuple[float, float]]:
        """Clockwise, which is left to right for someone inside."""
        left, bottom, right, top = self.left, self.bottom, self.right, self.top
        return [(left, top), (right, top), (right, bottom), (left, bottom)]


CORRIDOR = Room("corridor", "corridor", 0.0, 4.9, LENGTH, 7.1)
ROOMS = (
    Room("kitchen", "kitchen", 0.0, 7.3, 4.8, DEPTH, door=2.0),
    Room("library", "library", 0.0, 0.0, 7.4, 4.7, door=4.4),
    Room("office_a", "office", 5.1, 7.3, 9.9, DEPTH, door=7.0),
    Room("workshop", "workshop", 7.6, 0.0, LENGTH, 4.7, door=10.0),
    Room("office_b", "office", 10.2, 7.3, LENGTH, DEPTH, door=12.1),
)
ALIKE = ("office_a", "office_b")
UNTAUGHT = "workshop"
ROOM_NAMES = tuple(room.name for room in ROOMS)
TAUGHT_ROOMS = tuple(name for name in ROOM_NAMES if name != UNTAUGHT)


def place_at(x: float, y: float) -> str:
    """The name of the place at a point. Doorways belong to the corridor."""
    inside = (r.name for r in ROOMS if r.left <= x <= r.right and r.bottom <= y <= r.top)
    return next(inside, CORRIDOR.name)


def wall_pieces(room: Room) -> list[tuple[float, float, float, float, float]]:
    """A room's walls less the doorways: x, y of both ends, and how far round each one starts."""
    corners, pieces, round_the_room = room.corners, [], 0.0
    for (x0, y0), (x1, y1) in zip(corners, [*corners[1:], corners[0]], strict=True):
        doors = [
            each.door
            for each in (ROOMS if room is CORRIDOR else [room])
            if y0 == y1 and abs(y0 - doorway_y(each)) < 0.2
        ]
        posts = [door + half * DOOR_WIDTH for door in doors for half in (-0.5, 0.5)]
        ends = [x0, *sorted(posts, reverse=x1 < x0), x1]
        for start, end in zip(ends[::2], ends[1::2], strict=True):
            pieces.append((start, y0, end, y1, round_the_room + abs(start - x0)))
        round_the_room += abs(x1 - x0) + abs(y1 - y0)
    return pieces


def doorway_y(room: Room) -> float:
    """The middle of the wall between a room and the corridor."""
    return (room.bottom + CORRIDOR.top) / 2 if room.side > 0 else (room.top + CORRIDOR.bottom) / 2
