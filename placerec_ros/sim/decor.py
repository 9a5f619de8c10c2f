"""Paints the rooms' walls, floors and ceilings."""

import zlib
from collections.abc import Callable, Sequence
from typing import TypeAlias

import cv2
import numpy as np

from placerec_ros.core.arrays import Array
from placerec_ros.sim.plan import CEILING, CORRIDOR, DEPTH, LENGTH, ROOMS, Room, wall_pieces

PIXELS_PER_METRE = 40
DARK, WHITE, WOOD, SKY = (45, 42, 40), (238, 240, 240), (70, 110, 155), (250, 228, 195)

Colour: TypeAlias = Sequence[float]  # Blue, green, red.


class Canvas:
    """A surface to paint in metres. Its first row is at height, or y, zero."""

    def __init__(self, width: float, height: float, colour: Colour) -> None:
        self.pixels: Array = np.full((_pixel(height), _pixel(width), 3), colour, np.uint8)
        self.random = np.random.default_rng(0)

    def box(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        self.pixels[_pixel(y) : _pixel(y + height), _pixel(x) : _pixel(x + width)] = colour

    def framed(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        self.box(x, y, width, height, DARK)
        self.box(x + 0.04, y + 0.04, width - 0.08, height - 0.08, colour)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        centre = _pixel(x), _pixel(y)
        cv2.circle(self.pixels, centre, _pixel(radius), colour, cv2.FILLED, cv2.LINE_AA)

    def stroke(self, x: Array, y: Array, thickness: float, colour: Colour) -> None:
        points = (np.column_stack([x, y]) * PIXELS_PER_METRE).astype(np.int32)
        cv2.polylines(self.pixels, [points], False, colour, _pixel(thickness), cv2.LINE_AA)

    def any_colour(self) -> Colour:
        colour: Colour = (self.random.uniform(20, 175) + self.random.uniform(0, 80, 3)).tolist()
        return colour


def _pixel(metres: float) -> int:
    return max(0, round(metres * PIXELS_PER_METRE))


def _poster(wall: Canvas, x: float, width: float) -> None:
    y, height = wall.random.uniform(0.7, 1.2), wall.random.uniform(0.7, 1.1)
    wall.framed(x, y, width, height, wall.any_colour())
    for _ in range(3):
        across, up = wall.random.uniform(0.25, 0.75, (2, 4))
        wall.disc(x + across[0] * width, y + up[0] * height, 0.15, wall.any_colour())
        wall.stroke(x + across[1:] * width, y + up[1:] * height, 0.05, wall.any_colour())


def _shelves(wall: Canvas, x: float, width: float) -> None:
    rows = int(wall.random.integers(3, 6))
    wall.box(x, 0, width, 0.42 * rows + 0.08, WOOD)
    for y in 0.08 + 0.42 * np.arange(rows):
        wall.box(x + 0.05, y, width - 0.1, 0.35, DARK)
        edges = np.sort(wall.random.uniform(x + 0.05, x + width - 0.05, 9))
        for left, thickness in zip(edges, np.diff(edges), strict=False):
            wall.box(left, y, thickness, wall.random.uniform(0.15, 0.33), wall.any_colour())


def _door(wall: Canvas, x: float, width: float) -> None:
    wall.framed(x, 0, 0.85, 2.05, wall.any_colour())
    wall.framed(x + 0.2, wall.random.uniform(1, 1.5), 0.45, 0.45, WHITE)
    wall.disc(x + 0.72, 0.95, 0.04, DARK)


def _window(wall: Canvas, x: float, width: float) -> None:
    wall.framed(x, 0.9, width, 1.3, SKY)
    for across, radius in wall.random.uniform((0.3, 0.1), (0.7, 0.24), (3, 2)):
        wall.disc(x + across * width, 0.95 + radius, radius, (80, 150, 90))
    wall.box(x + width / 2, 0.9, 0.05, 1.3, DARK)
    wall.framed(x + 0.1, 0.2, width - 0.2, 0.5, WHITE)


def _cupboards(wall: Canvas, x: float, width: float) -> None:
    colour = wall.any_colour()
    for left in (x, x + width / 2):
        wall.framed(left, 0.05, width / 2, 0.85, colour)
        wall.framed(left, 1.5, width / 2, wall.random.uniform(0.4, 0.8), WHITE)
        wall.disc(left + wall.random.uniform(0.1, 0.4), 1.02, 0.12, wall.any_colour())


def _desk(wall: Canvas, x: float, width: float) -> None:
    wall.box(x, 0.7, width, 0.07, WOOD)
    wall.box(x, 0, 0.06, 0.7, DARK)
    for y in (0, 0.23, 0.46):
        wall.framed(x + width - 0.4, y, 0.4, 0.25, WOOD)
    screen = x + wall.random.uniform(0, width - 0.6)
    wall.box(screen + 0.26, 0.77, 0.08, 0.15, DARK)
    wall.framed(screen, 0.9, 0.6, 0.42, wall.any_colour())
    wall.framed(x + wall.random.uniform(0, width - 0.4), 1.55, 0.4, 0.5, wall.any_colour())


def _plant(wall: Canvas, x: float, width: float) -> None:
    middle = x + width / 2
    for across, up in wall.random.uniform((-0.4, 0.8), (0.4, 1.8), (9, 2)):
        leaf = middle + across * np.array([0, 0.4, 1]), np.array([0.4, 0.8 * up, up])
        wall.stroke(*leaf, 0.07, (45, wall.random.uniform(80, 150), 50))
    wall.framed(middle - 0.2, 0, 0.4, 0.42, wall.any_colour())


def _tools(wall: Canvas, x: float, width: float) -> None:
    wall.framed(x, 0.8, width, 1.2, (120, 160, 185))
    for across, up, lean in wall.random.uniform((0.2, 1.1, -0.1), (0.8, 1.7, 0.1), (8, 3)):
        ends = np.array([-1, 1])
        wall.stroke(x + across * width + lean * ends, up + 0.17 * ends, 0.05, wall.any_colour())
    wall.disc(x + width / 2, 0.33, 0.33, DARK)
    wall.disc(x + width / 2, 0.33, 0.17, wall.any_colour())


Furnishing: TypeAlias = Callable[[Canvas, float, float], None]
# Each style's wall colour, floor colour, floor tile in metres, and what stands along its walls.
STYLES: dict[str, tuple[Colour, Colour, float, tuple[Furnishing, ...]]] = {
    "corridor": ((205, 212, 215), (135, 128, 122), 1.1, (_door, _poster, _plant, _poster)),
    "kitchen": ((175, 222, 235), (185, 195, 200), 0.4, (_cupboards, _window, _cupboards, _poster)),
    "library": ((165, 195, 170), (70, 80, 135), 2.5, (_shelves, _shelves, _window, _plant)),
    "office": ((225, 208, 195), (135, 105, 90), 0.8, (_desk, _shelves, _window, _poster, _plant)),
    "workshop": ((170, 172, 175), (110, 120, 120), 1.5, (_tools, _door, _tools, _cupboards)),
}
SHARED_FURNITURE = 0.5  # The share that rooms of one style have in common.


def paint_walls(room: Room, seed: int) -> Array:
    """A room's four walls as one strip, clockwise from the left end of the north wall."""
    colour, _, _, furnishings = STYLES[room.style]
    perimeter = 2 * (room.right - room.left + room.top - room.bottom)
    wall = Canvas(perimeter, CEILING, colour)
    wall.box(0, 0, perimeter, 0.1, np.multiply(colour, 0.5).tolist())
    shared, own = (
        np.random.default_rng([seed, zlib.crc32(key.encode())])
        for key in (f"style {room.style}", room.name)
    )
    for x0, y0, x1, y1, start in wall_pieces(room):
        length = abs(x1 - x0) + abs(y1 - y0)
        wall.box(start, 0, 0.05, CEILING, np.multiply(colour, 0.7).tolist())
        bays = int(length / 1.3)
        for bay in range(bays):
            seeds = shared.integers(2**32), own.integers(2**32)
            wall.random = np.random.default_rng(seeds[shared.random() > SHARED_FURNITURE])
            width = wall.random.uniform(0.85, length / bays - 0.2)
            x = start + bay * length / bays + wall.random.uniform(0.1, length / bays - width - 0.1)
            furnishings[wall.random.integers(len(furnishings))](wall, x, width)
    return wall.pixels


def paint_floor_and_ceiling() -> tuple[Array, Array]:
    """Both as plans of the whole building."""
    floor, ceiling = Canvas(LENGTH, DEPTH, WOOD), Canvas(LENGTH, DEPTH, (200, 204, 205))
    for room in (CORRIDOR, *ROOMS):
        _, colour, tile, _ = STYLES[room.style]
        width, depth = room.right - room.left, room.top - room.bottom
        tiles = np.indices((_pixel(depth), _pixel(width))) // _pixel(tile)
        shade = 1 - 0.14 * (tiles.sum(axis=0) % 2)
        corner = floor.pixels[_pixel(room.bottom) :, _pixel(room.left) :]
        corner[: len(shade), : shade.shape[1]] = shade[..., None] * colour
        for x in np.arange(room.left + 0.9, room.right - 1, 2.2):
            for y in np.arange(room.bottom + 0.9, room.top - 1, 2.4):
                ceiling.framed(x, y, 0.9, 0.4, (255, 255, 255))
    return floor.pixels, ceiling.pixels
