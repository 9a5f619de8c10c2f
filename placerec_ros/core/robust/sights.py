"""The last few things that the camera saw, so that seeing one again counts for nothing."""

import numpy as np

from placerec_ros.core.answer import State
from placerec_ros.core.arrays import Array
from placerec_ros.core.robust.motion import change_between
from placerec_ros.core.stages import Belief

REMEMBERED, SETTLED = 8, 3
SAME, MOST_NOISE = 0.035, 0.2  # Of change.


class Sights:
    def __init__(self) -> None:
        self._looks: Array = np.zeros(0)  # Newest first.
        self._beliefs: list[Belief] = []

    def recall(self, look: Array) -> tuple[Belief | None, float]:
        """What was believed at a look like this one, if any; and the change since the last."""
        if not self._beliefs:
            return None, 1.0
        changes = change_between(look, self._looks).tolist()
        latest, change = self._beliefs[0], changes[0]
        if change < SAME:
            return latest, change
        # Driving takes the picture ever farther from the old ones. Noise does not.
        if change < MOST_NOISE and min(changes[SETTLED:], default=1) < 1.1 * change:
            return latest, change
        earlier = self._beliefs[changes.index(min(changes))]
        has_learnt_more = latest.state is State.KNOWN and earlier.state is not State.KNOWN
        return (earlier if min(changes) < SAME and not has_learnt_more else None), change

    def note(self, look: Array, belief: Belief) -> None:
        self._looks = (
            np.concatenate([look, self._looks[: REMEMBERED - 1]]) if self._beliefs else look
        )
        self._beliefs = [belief, *self._beliefs[: REMEMBERED - 1]]
