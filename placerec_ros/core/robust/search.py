"""Finds the views that are worth aligning, by a short vector for each: its *sketch*."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from placerec_ros.core.arrays import Array, spread_evenly, unit_length
from placerec_ros.core.robust.alignment import columns_of, facing_columns
from placerec_ros.core.robust.patches import CELL_COLUMNS

SMALL_MAP = 2500  # Views. A larger map gets longer sketches.
SHORT_SKETCH, LONG_SKETCH, VIEWS_PER_AXIS = 64, 128, 8
CLUSTER_VIEWS, MOST_CLUSTERS, CLUSTER_ROUNDS = 16, 8192, 3
SEARCHED_VIEWS = 4000
SPARE_CANDIDATES = 4  # Aligned beyond those that are wanted, since sketches rank only roughly.
AT_ONCE = 512


@dataclass(frozen=True)
class Sketcher:
    axes: Array  # (code size, sketch size) the principal axes of whole views, the main one last

    @classmethod
    def learn(cls, codes: Array, views: int) -> "Sketcher":
        """From a sample of the codes of a map of so many views."""
        size = SHORT_SKETCH if views <= SMALL_MAP else LONG_SKETCH
        some = codes[spread_evenly(len(codes), VIEWS_PER_AXIS * size)].astype(np.float32)
        _, mixtures = np.linalg.eigh(some @ some.T)
        return cls(np.ascontiguousarray(unit_length(mixtures[:, -size:].T @ some).T))

    def short(self) -> "Sketcher":
        """With only as many axes as a small map needs."""
        return Sketcher(np.ascontiguousarray(self.axes[:, -SHORT_SKETCH:]))

    def of_views(self, codes: Array) -> Array:
        return unit_length(codes.astype(np.float32) @ self.axes)

    def of_frames(self, grids: Array) -> Array:
        """(n, shifts, sketch size). Smeared sideways, a grid needs only every second shift."""
        codes = _smearing(grids.shape[2]) @ columns_of(grids)
        sketches: Array = codes.reshape(-1, len(self.axes)) @ self.axes
        return sketches.reshape(len(grids), -1, self.axes.shape[1])


def rough_likeness(frames: Array, views: Array) -> Array:
    """(n, m) scores for the sketches of n frames and m views, good for a shortlist alone."""
    scores = frames.reshape(-1, frames.shape[-1]) @ views.T
    best: Array = scores.reshape(*frames.shape[:2], -1).max(axis=1)
    return best


@dataclass(frozen=True)
class Clusters:
    """Groups of alike sketches, so that the time for a search hardly grows with the map."""

    centres: Array  # (clusters, sketch size)
    members: Array  # (n,) each view's cluster
    sizes: Array  # (clusters,)

    @classmethod
    def learn(cls, sketches: Array) -> "Clusters":
        """Spherical k-means."""
        count = 1 + len(sketches) // CLUSTER_VIEWS
        centres = sketches[spread_evenly(len(sketches), min(count, MOST_CLUSTERS))]
        for _ in range(CLUSTER_ROUNDS):
            members, sums = _nearest(sketches, centres), np.zeros_like(centres)
            np.add.at(sums, members, sketches)
            centres = unit_length(sums)
        return cls(centres, members, np.bincount(members, minlength=len(centres)))

    def near(self, frame: Array) -> Array | slice:
        """The views in the clusters that are likest a frame's sketches (1, shifts, size)."""
        if len(self.members) <= SEARCHED_VIEWS:
            return slice(None)
        order = (-rough_likeness(frame, self.centres)[0]).argsort()
        is_near = np.zeros(len(order), bool)
        is_near[order[: self.sizes[order].cumsum().searchsorted(SEARCHED_VIEWS) + 1]] = True
        return np.flatnonzero(is_near[self.members])


def _nearest(sketches: Array, centres: Array) -> Array:
    batches = np.array_split(sketches, 1 + len(sketches) // AT_ONCE)
    return np.concatenate([(batch @ centres.T).argmax(axis=1) for batch in batches])


@lru_cache
def _smearing(columns: int) -> Array:
    """Mixes a grid's columns into those of a code, for one shift after another."""
    shifts = np.arange(-CELL_COLUMNS // 2, CELL_COLUMNS // 2, 2)
    left, middle, right = (
        facing_columns(columns, shifts + aside).reshape(-1, 1) == np.arange(columns)
        for aside in (-1, 0, 1)
    )
    mixing: Array = 2 * middle + left + right
    return mixing.astype(np.float32)
