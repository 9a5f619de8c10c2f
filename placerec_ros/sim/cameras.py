"""Simulated cameras. Each one says in which direction each of its pixels looks."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from placerec_ros.core.arrays import Array

HALF_HEIGHT = math.radians(35)  # How far above and below the horizon an all-round camera sees.


class Camera(Protocol):
    def rays(self) -> tuple[Array, Array]:
        """Each pixel's bearing, anticlockwise from ahead, and its rise per metre (nan: black)."""


@dataclass(frozen=True)
class Pinhole:
    """An ordinary camera. Angles are in degrees."""

    width: int = 160
    height: int = 120
    field_of_view: float = 75.0  # Across, at zoom 1.
    roll: float = 0.0  # Clockwise, seen from behind the camera.
    tilt: float = 0.0  # Upwards.
    zoom: float = 1.0

    def rays(self) -> tuple[Array, Array]:
        focal = self.zoom * self.width / 2 / math.tan(math.radians(self.field_of_view) / 2)
        row, column = np.indices((self.height, self.width))
        left, up = (self.width - 1) / 2 - column, (self.height - 1) / 2 - row
        left, up = _rotate(left, up, self.roll)
        ahead, up = _rotate(np.full_like(up, focal), up, self.tilt)
        return np.arctan2(left, ahead), up / np.hypot(ahead, left)


@dataclass(frozen=True)
class Panorama:
    """A ready panorama. Its middle looks ahead, and its columns run clockwise."""

    width: int = 384
    height: int = 96

    def rays(self) -> tuple[Array, Array]:
        row, column = np.indices((self.height, self.width)) + 0.5
        return _all_round(column / self.width, row / self.height)


@dataclass(frozen=True)
class Mirror:
    """A camera under a convex mirror: a ring, with ahead at its top and the ceiling outermost."""

    size: int = 240

    @property
    def ring(self) -> str:
        """The value of `Geometry.ring` that unwraps it."""
        centre, outer, inner = self._circle()
        return f"{centre:g},{centre:g},{outer:g},{inner:g}"

    def rays(self) -> tuple[Array, Array]:
        centre, outer, inner = self._circle()
        down, right = np.indices((self.size, self.size)) - centre
        radius = np.hypot(right, down)
        radius[(radius < inner - 2) | (radius > outer + 2)] = np.nan
        across = np.arctan2(-right, down) / math.tau % 1
        return _all_round(across, (outer - radius) / (outer - inner))

    def _circle(self) -> tuple[float, float, float]:
        return (self.size - 1) / 2, 0.48 * self.size, 0.16 * self.size


def _all_round(across: Array, down: Array) -> tuple[Array, Array]:
    """The rays at these shares of a panorama's width and height."""
    return math.tau * (0.5 - across), np.tan(HALF_HEIGHT * (1 - 2 * down))


def _rotate(first: Array, second: Array, degrees: float) -> tuple[Array, Array]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return cos * first - sin * second, sin * first + cos * second
