"""Follows a camera through the taught views: shortlist, align, filter, decide."""

import math
from dataclasses import replace

import numpy as np

from placerec_ros.core.answer import State
from placerec_ros.core.arrays import Array, top_indices
from placerec_ros.core.robust import motion
from placerec_ros.core.robust.alignment import align, best_shift, code_of, shifts_of
from placerec_ros.core.robust.certainty import Certainty, ranking_evidence, taught_evidence
from placerec_ros.core.robust.habit import Habit
from placerec_ros.core.robust.mount import Mount
from placerec_ros.core.robust.route_filter import RouteFilter
from placerec_ros.core.robust.view_map import ViewMap
from placerec_ros.core.robust.warps import Warp, unwarp
from placerec_ros.core.settings import Behaviour
from placerec_ros.core.stages import Belief

TRIAL_VIEWS = 6
PRESENT_FRAME_WEIGHT = 0.4
SURE_POSITION = 0.5  # Metres of sigma.
POSITION_ERROR, LEAST_POSITION_SIGMA = 0.9, 0.05  # Strides for each unit of unlikeness; metres.
YAW_ERROR, LEAST_YAW_SIGMA = 0.3, 0.02  # Radians, likewise.


class ViewTracker:
    def __init__(self, view_map: ViewMap, behaviour: Behaviour) -> None:
        self._map, self._behaviour = view_map, behaviour
        self._filter = RouteFilter(view_map.route)
        self._start()

    def _start(self) -> None:
        self._filter.reset()
        self._certainty, self._habit, self._mount = Certainty(self._behaviour), Habit(), Mount()
        self._belief = Belief(State.UNKNOWN, np.zeros(len(self._filter.place_mass)), 0)
        self._last_look: Array | None = None
        self._last_code = np.zeros_like(self._map.codes[:1])

    def update(self, coefficients: Array, blind: bool) -> Belief:
        if self._behaviour.single_frame:
            self._start()
        if blind:
            return self._lose_sight()
        look = motion.looks_of(coefficients[None])
        change = np.ones(1)
        if self._last_look is not None:
            change = motion.change_between(look, self._last_look)
        if change[0] > motion.STILL:  # Seeing the same again is no new evidence.
            self._last_look = look
            self._belief = self._observe(coefficients, change)
        return self._belief

    def _lose_sight(self) -> Belief:
        """The robot may be carried off unseen, so the next frame must stand on its own."""
        self._certainty, self._last_look = Certainty(self._behaviour), None
        self._last_code = np.zeros_like(self._last_code)
        self._belief = replace(self._belief, state=State.BLIND)
        return replace(self._belief, confidences=self._belief.confidences / 2)

    def _observe(self, coefficients: Array, change: Array) -> Belief:
        view_map = self._map
        seen = self._grid(coefficients, self._mount.warp)
        grid = self._habit.remove(seen)[None]
        views = np.union1d(view_map.shortlist(grid), self._filter.expected_views())
        codes = np.concatenate([view_map.codes[views], self._last_code])
        by_shift = align(grid, codes[None])[0]
        likeness = by_shift.max(axis=0)
        likeness, step = likeness[:-1], float(motion.step_length(change, likeness[-1])[0])

        commonness = view_map.commonness[views]
        ranking = ranking_evidence(likeness, commonness)
        prior = self._filter.predict(views, step)
        mass, fit = self._filter.correct(views, prior, step * ranking)
        rivals = likeness[view_map.route.are_rivals(views, views[likeness.argmax()])]
        evidence = taught_evidence(likeness, commonness, rivals, self._filter.length)
        self._certainty.update(prior.sum(axis=0), evidence, fit, step)

        self._habit.note(seen, step)
        self._last_code = code_of(seen[None])
        self._try_another_mount(coefficients, codes[top_indices(likeness, TRIAL_VIEWS)], likeness)

        best = self._best_view(views, mass, ranking)
        turn = best_shift(by_shift[:, best], shifts_of(grid)) * float(view_map.cell_angle)
        return self._decide(views, mass, best, float(likeness[best]), turn)

    def _grid(self, coefficients: Array, warp: Warp) -> Array:
        encoder = self._map.encoder
        grid: Array = encoder.grids(unwarp(coefficients, warp, encoder.warp_maps)[None])[0]
        return grid

    def _try_another_mount(self, coefficients: Array, codes: Array, likeness: Array) -> None:
        if self._map.is_panorama or self._behaviour.single_frame:
            return
        grid = self._habit.remove(self._grid(coefficients, self._mount.challenger))
        self._mount.report(float(align(grid[None], codes[None]).max() - likeness.max()))

    def _best_view(self, views: Array, mass: Array, ranking: Array) -> int:
        """In the best place, the view with much mass round it that also matches this frame."""
        route = self._map.route
        along = route.along[views]
        around = np.exp(-0.5 * np.minimum((along[:, None] - along) ** 2, 100)) @ mass
        merit = np.log(around) + PRESENT_FRAME_WEIGHT * ranking
        in_place = route.places[views] == self._filter.place_mass.argmax()
        return int(np.where(in_place, merit, -np.inf).argmax())

    def _decide(self, views: Array, mass: Array, best: int, likeness: float, turn: float) -> Belief:
        route, place_mass, view = self._map.route, self._filter.place_mass, int(views[best])
        place, last = route.places[view], self._belief
        # In a doorway either name is right, so the two sides do not compete.
        share = float(mass @ ((route.places[views] == place) | (route.next_door[views] == place)))
        stays = route.places[last.view] in (place, route.next_door[view])
        state, confidence = self._certainty.verdict(share, stays and last.state is State.KNOWN)

        metres = np.fmax(np.abs(route.positions[views] - route.positions[view]), 0)
        unlikeness = max(0.0, 1 - likeness)
        offset = LEAST_POSITION_SIGMA + POSITION_ERROR * unlikeness * float(route.stride)
        sigma = math.sqrt(offset**2 + float(mass @ metres**2) / 2)
        return Belief(
            state,
            place_mass * (confidence / place_mass[place]),
            view,
            turn,
            position_sigma=sigma,
            yaw_sigma=LEAST_YAW_SIGMA + YAW_ERROR * unlikeness,
            position_is_sure=state is State.KNOWN and sigma < SURE_POSITION,
        )
