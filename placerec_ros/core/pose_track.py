"""Where the robot was at a frame's stamp, from pose messages that come at other times."""

import math
from bisect import bisect_right
from itertools import pairwise
from statistics import median

from placerec_ros.core.views import Pose

MOST_POSES = 8192  # Several seconds of the fastest odometry.
NEAR = 0.25  # Seconds for which any pose holds.
STEP_TIME = 1.0  # A pose after a longer silence was reached in about this many seconds.
LONGEST_STEP = 1.0  # Metres. What happened between poses farther apart is unknown.
TOP_SPEED = 5.0  # Metres a second.
STREAM_PERIOD = 0.15  # Seconds. Nothing that reports only motion does it as often as this,
STREAM_STEP = 0.03  # or for as few metres and radians.


class PoseTrack:
    """The recent poses of one topic, dense like odometry or sparse and latched like AMCL's.

    A sparse topic is silent while the robot stands, so its last pose holds. A silent dense one
    has died, and gives no pose. Asking a little later than the stamp lets `at` interpolate.
    """

    def __init__(self) -> None:
        self._stamps: list[float] = []
        self._poses: list[Pose] = []

    def add(self, stamp: float, pose: Pose) -> None:
        if not math.isfinite(pose.x + pose.y):
            return
        if self._stamps and stamp < self._stamps[-1] - STEP_TIME:  # As when a bag loops.
            self._stamps, self._poses = [], []
        index = bisect_right(self._stamps, stamp)
        self._stamps.insert(index, stamp)
        self._poses.insert(index, pose)
        if len(self._stamps) > MOST_POSES:
            del self._stamps[: MOST_POSES // 4], self._poses[: MOST_POSES // 4]

    def at(self, stamp: float) -> Pose | None:
        """The pose at that stamp, in the frame it was given in, or None if it is not known."""
        stamps, poses = self._stamps, self._poses
        after = bisect_right(stamps, stamp)
        if 0 < after < len(stamps) and self._is_one_step(after):
            duration = min(stamps[after] - stamps[after - 1], STEP_TIME)
            share = max(0.0, 1 - (stamps[after] - stamp) / duration)
            return _between(poses[after - 1], poses[after], share)
        if stamps and after == len(stamps) and not self._is_stream(after):
            return poses[-1]
        neighbours = range(max(after - 1, 0), min(after + 1, len(stamps)))
        nearest = min(neighbours, key=lambda index: abs(stamps[index] - stamp), default=None)
        return None if nearest is None or abs(stamps[nearest] - stamp) > NEAR else poses[nearest]

    def _is_one_step(self, after: int) -> bool:
        first, second = self._poses[after - 1], self._poses[after]
        duration = self._stamps[after] - self._stamps[after - 1]
        reach = max(LONGEST_STEP, TOP_SPEED * duration if duration <= STEP_TIME else 0)
        return first.frame_id == second.frame_id and _distance(first, second) <= reach

    def _is_stream(self, end: int) -> bool:
        recent = slice(max(end - 8, 0), end)
        periods = [later - earlier for earlier, later in pairwise(self._stamps[recent])]
        steps = [max(_distance(*pair), abs(_turn(*pair))) for pair in pairwise(self._poses[recent])]
        return len(periods) > 2 and (median(periods) < STREAM_PERIOD or median(steps) < STREAM_STEP)


def _distance(first: Pose, second: Pose) -> float:
    return math.hypot(second.x - first.x, second.y - first.y)


def _turn(first: Pose, second: Pose) -> float:
    return math.remainder(second.yaw - first.yaw, math.tau)


def _between(first: Pose, second: Pose, share: float) -> Pose:
    return Pose(
        first.x + share * (second.x - first.x),
        first.y + share * (second.y - first.y),
        math.remainder(first.yaw + share * _turn(first, second), math.tau),
        first.frame_id,
    )
