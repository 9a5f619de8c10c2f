"""Whether the recognised pose keeps disagreeing with the robot's own."""

import math

from placerec_ros.core.views import Pose

LASTING = 2.0  # Seconds for which the two must disagree.
FORGOTTEN = 5.0  # Seconds without a comparison after which the verdict lapses.


class KidnapWatch:
    def __init__(self) -> None:
        self.distance = math.nan
        self._since = math.inf
        self._last = -math.inf

    def compare(self, now: float, seen: Pose, own: Pose | None, tolerance: float) -> None:
        if own is None or own.frame_id != seen.frame_id:
            return
        self.distance = math.hypot(seen.x - own.x, seen.y - own.y)
        if self.distance <= tolerance:
            self._since = math.inf
        elif self._since > now or not self._is_recent(now):
            self._since = now
        self._last = now

    def is_kidnapped(self, now: float) -> bool:
        return self._is_recent(now) and self._last - self._since >= LASTING

    def _is_recent(self, now: float) -> bool:
        return 0 <= now - self._last < FORGOTTEN
