"""Finds out, while driving, how the camera differs from the one that the views were taught with."""

from itertools import cycle

from placerec_ros.core.robust.warps import MOST_STEPS, Warp

MOVES = (
    Warp(roll=1),
    Warp(widen=1, heighten=1),
    Warp(tilt=2),
    Warp(roll=-1),
    Warp(widen=-1, heighten=-1),
    Warp(tilt=-2),
    Warp(widen=1),
    Warp(widen=-1),
    Warp(heighten=1),
    Warp(heighten=-1),
)
PROVEN_GAIN = 0.12  # The likeness that a challenger must gain in all,
TRIAL_COST = 0.005  # beyond this much a frame.
MOST_GAIN = 0.04  # One frame proves nothing.


class Mount:
    """Climbs to the best warp: a challenger stays on trial for as long as it matches better."""

    def __init__(self) -> None:
        self.warp = Warp()
        self._moves = cycle(MOVES)
        self._start_trial(next(self._moves))

    def report(self, gain: float) -> None:
        """Take in how much better the challenger matched this frame than the present warp."""
        self._gain += min(gain, MOST_GAIN) - TRIAL_COST
        if self._gain > PROVEN_GAIN:
            self.warp = self.challenger
            self._start_trial(self._move)
        elif self._gain < 0:
            self._start_trial(next(self._moves))

    def _start_trial(self, move: Warp) -> None:
        steps = (now + step for now, step in zip(self.warp, move, strict=True))
        self.challenger = Warp(*(max(-MOST_STEPS, min(MOST_STEPS, each)) for each in steps))
        self._move, self._gain = move, 0.0
