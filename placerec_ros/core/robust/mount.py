"""Finds out, while driving, how the camera differs from the one that the views were taught with."""

from itertools import cycle

from placerec_ros.core.robust.warps import MOST_STEPS, Warp

AXES = (Warp(roll=1), Warp(widen=1, heighten=1), Warp(tilt=1), Warp(widen=1), Warp(heighten=1))
MOVES = tuple(Warp(*(sign * steps for steps in axis)) for sign in (1, -1) for axis in AXES)
PROVEN_GAIN = 0.1  # The likeness that a challenger must gain in all,
ODDNESS_COST = 0.013  # less this much a frame for each step farther from the taught camera.
PROVEN_ZOOM_GAIN = 0.15  # For a few frames, being between two views looks like a zoom.
MOST_GAIN, MOST_DEBT = 0.03, 0.06  # Neither one frame nor the distant past decides.
LOSSES_PER_REST, MOST_REST = 12, 8  # The longer a warp has stood, the more frames go untried.


class Mount:
    """Climbs to the best warp: a challenger stays on trial for as long as it matches better."""

    def __init__(self) -> None:
        self.warp = Warp()
        self._turns = cycle(MOVES)
        self._move = next(self._turns)
        self._gains = dict.fromkeys(MOVES, 0.0)
        self._rest = self._losses = 0

    def is_due(self) -> bool:
        """Count a frame, and say whether to try the challenger on it."""
        self._rest -= 1
        return self._rest < 0

    @property
    def challenger(self) -> Warp:
        steps = (now + step for now, step in zip(self.warp, self._move, strict=True))
        return Warp(*(max(-MOST_STEPS, min(MOST_STEPS, each)) for each in steps))

    def report(self, gain: float) -> None:
        """Take in how much better the challenger matched this frame than the present warp."""
        challenger = self.challenger
        odder = _oddness(challenger) - _oddness(self.warp)
        is_new_zoom = odder >= 0 and (self._move.widen or self._move.heighten)
        gain -= ODDNESS_COST * odder
        total = max(-MOST_DEBT, self._gains[self._move] + min(gain, MOST_GAIN))
        self._gains[self._move] = total
        if total > (PROVEN_ZOOM_GAIN if is_new_zoom else PROVEN_GAIN):
            self.warp, self._gains = challenger, dict.fromkeys(MOVES, 0.0)
            self._losses = 0
        elif gain < 1e-3:
            self._move = next(self._turns)
            self._losses += 1
            self._rest = min(MOST_REST, self._losses // LOSSES_PER_REST)


def _oddness(warp: Warp) -> int:
    zoom = max(abs(warp.widen), abs(warp.heighten))
    return abs(warp.roll) + abs(warp.tilt) + zoom + (warp.widen != warp.heighten)
