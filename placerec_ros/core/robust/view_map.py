"""The taught views, made ready for matching."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from placerec_ros.core.arrays import Array, spread_evenly, top_indices
from placerec_ros.core.robust import motion
from placerec_ros.core.robust.alignment import Alignment, code_of
from placerec_ros.core.robust.certainty import CHANCE_RIVALS
from placerec_ros.core.robust.encoder import Encoder
from placerec_ros.core.robust.patches import CELL_COLUMNS
from placerec_ros.core.robust.route import Route
from placerec_ros.core.stages import Training

SAMPLE_VIEWS = 1024  # Every view is compared with a sample, so that training time stays linear.
SPARE_CANDIDATES = 4
SMALL_MAP, SHORT_SKETCH, LONG_SKETCH = 2500, 64, 128
SEARCHED_VIEWS = 25_000
USUAL_FIELD_OF_VIEW = np.radians(65)
CLEAR_LIKENESS, FEWEST_TURNS = 0.5, 10


@dataclass(frozen=True)
class ViewMap:
    encoder: Encoder
    route: Route
    codes: Array  # (n, size) int8
    sketches: Array  # (n, sketch size)
    commonness: Array  # (n,) how well each view's mirror image matches the taught views
    cell_angle: Array  # () radians that the camera turns for the picture to move by a cell

    @classmethod
    def learn(cls, training: Training) -> "ViewMap":
        labels, count = training.views.labels, len(training.views)
        frames = training.views.frames[spread_evenly(count, SAMPLE_VIEWS)]
        sketch_size = SHORT_SKETCH if count <= SMALL_MAP else LONG_SKETCH
        encoder, sample = Encoder.learn(frames, training.projector, sketch_size)
        sample_sketches = encoder.sketches(sample)
        codes = np.empty((count, sample.shape[1]), np.int8)
        sketches = np.empty((count, sample_sketches.shape[1]), np.float32)
        commonness = np.empty(count, np.float32)
        moves: list[Array] = []
        last_look = None

        for views, coefficients in training.batches(np.arange(count), "projecting views"):
            grids, looks = encoder.grids(coefficients), motion.looks_of(coefficients)
            codes[views] = code_of(grids)
            sketches[views] = encoder.sketches(codes[views])

            # A mirror image is a place that was never taught, yet is built like this one.
            mirrored = encoder.mirrored(grids)
            rough = encoder.rough_likeness(mirrored, sample_sketches)
            rivals = np.hstack([sample[top_indices(rough, SPARE_CANDIDATES)], codes[views, None]])
            commonness[views] = Alignment(mirrored, rivals).likeness.max(axis=1)

            earlier = np.concatenate([looks[:1] if last_look is None else last_look, looks[:-1]])
            last_look = looks[-1:]
            aligned = Alignment(grids, codes[(views - 1).clip(0), None])
            shifts = [aligned.shift(view, 0) for view in range(len(views))]
            change = motion.change_between(looks, earlier)
            moves.append(np.array([change, aligned.likeness[:, 0], shifts]))

        change, likeness, shift = np.hstack(moves)
        route = Route.of(labels, motion.step_length(change, likeness), likeness)
        angle = _field_of_view(labels.poses[:, 2], shift, likeness)
        if encoder.is_panorama:
            angle = math.copysign(math.tau, angle)  # Some lenses and mirrors run the other way.
        return cls(encoder, route, codes, sketches, commonness, np.array(angle / CELL_COLUMNS))

    def shortlist(self, grid: Array, likeliest: int, turn: int) -> Array:
        """The views worth aligning with a grid (1, ...): the likeliest, and their best rivals.

        After turn 0, each turn searches every nth view of a large map, and the next turn the next.
        """
        stride = math.ceil(len(self.sketches) / SEARCHED_VIEWS) if turn else 1
        searched = slice(turn % stride, None, stride)
        rough = self.encoder.rough_likeness(grid, self.sketches[searched])[0]
        is_rival = self.route.are_rivals(searched, searched.start + stride * rough.argmax())
        rivals = top_indices(np.where(is_rival, rough, -np.inf), CHANCE_RIVALS)
        views: Array = searched.start + stride * np.append(top_indices(rough, likeliest), rivals)
        return views

    def matches(
        self, training: Training, views: Array, allowed: Callable[[Array, Array], Array], count: int
    ) -> tuple[Array, Array]:
        """For each of these views, the `count` likest views `allowed`, and their likeness."""
        found, scores, everyone = [], [], np.arange(len(self.codes))
        for batch, coefficients in training.batches(views, "comparing views"):
            grids = self.encoder.grids(coefficients)
            rough = self.encoder.rough_likeness(grids, self.sketches)
            rough[~allowed(batch[:, None], everyone)] = -np.inf
            candidates = top_indices(rough, count + SPARE_CANDIDATES)
            likeness = Alignment(grids, self.codes[candidates]).likeness
            likeness *= allowed(batch[:, None], candidates)
            best = (-likeness).argsort()[:, :count]
            found.append(np.take_along_axis(candidates, best, 1))
            scores.append(np.take_along_axis(likeness, best, 1))
        return np.concatenate(found), np.concatenate(scores)


def _field_of_view(yaws: Array, shifts: Array, likeness: Array) -> float:
    """From how far the picture moved when the robot turned, if it was taught with headings."""
    turns = np.angle(np.exp(1j * np.diff(yaws, prepend=np.nan)))
    clear = np.isfinite(turns) & (np.abs(shifts) > 1) & (likeness > CLEAR_LIKENESS)
    if clear.sum() < FEWEST_TURNS:
        return float(USUAL_FIELD_OF_VIEW)
    return float(CELL_COLUMNS * np.median(turns[clear] / shifts[clear]))
