"""Where a bag says that the robot was, from a pose topic or from its transforms."""

import math
from collections import defaultdict
from contextlib import suppress

from placerec_ros.core.errors import PlacerecError
from placerec_ros.core.pose_track import STEP_TIME
from placerec_ros.core.views import Pose
from placerec_ros.io.bags import Bag, Record
from placerec_ros.io.messages import TRANSFORMS_TYPE, StampedTrack, floor_pose, pose_of
from placerec_ros.io.samples import SourceOptions

BASES = ("base_link", "base_footprint")  # REP 105 and REP 120.
WORLDS = ("map", "odom", "world")


def pose_topics(bag: Bag, options: SourceOptions) -> list[str]:
    """One topic of poses, or one of transforms followed by its static twin."""
    topic = bag.pose_topic(options.pose_topic)
    trees = [name for name in bag.topics_of(TRANSFORMS_TYPE) if name.split("/")[-1] == "tf"]
    topic = topic or ("/tf" if "/tf" in trees else trees[0] if len(trees) == 1 else "")
    if not (topic and options.positions):
        return []
    return [topic, *{f"{topic}_static"}.intersection(bag.topics_of(TRANSFORMS_TYPE))]


class Positions:
    """Reads the pose topics a little ahead of the frames that are asked about, in order."""

    def __init__(self, bag: Bag, topics: list[str]) -> None:
        self._bag = bag
        self._records = bag.messages(topics) if topics else iter(())
        self._next = next(self._records, None)
        self._topic: StampedTrack | None = None
        # The tree of transforms, by child frame.
        self._moving: dict[str, StampedTrack] = defaultdict(StampedTrack)
        self._fixed: dict[str, Pose] = {}
        self._parents: dict[str, str] = {}

    def at(self, time: float, stamp: float, camera_frame: str) -> Pose | None:
        while self._next and self._next.time <= time + STEP_TIME:
            with suppress(PlacerecError):  # Its neighbours stand in for a damaged pose.
                self._add(self._next)
            self._next = next(self._records, None)
        if self._topic:
            return self._topic.at(time, stamp)
        return self._from_tree(time, stamp, camera_frame) if self._moving else None

    def _from_tree(self, time: float, stamp: float, camera_frame: str) -> Pose | None:
        chain = self._chain(self._base(camera_frame.lstrip("/")))
        if not any(child in self._moving for child in chain[:-1]):
            return None
        pose = Pose(0, 0, 0)
        for child in chain[:-1]:
            moving = self._moving.get(child)
            step = moving.at(time, stamp) if moving else self._fixed[child]
            if not step:
                return None
            pose = _compose(step, pose)
        return pose

    def _add(self, record: Record) -> None:
        message = self._bag.deserialize(record)
        if self._bag.topics[record.topic].type != TRANSFORMS_TYPE:
            self._topic = self._topic or StampedTrack()
            self._topic.add(record.time, message.header, pose_of(message))
            return
        for each in message.transforms:
            child, move = each.child_frame_id.lstrip("/"), each.transform
            pose = floor_pose(move.translation, move.rotation, each.header.frame_id)
            self._parents[child] = pose.frame_id
            if record.topic.endswith("_static"):
                self._fixed[child] = pose
            else:
                self._moving[child].add(record.time, each.header, pose)

    def _base(self, camera_frame: str) -> str:
        """The frame of the robot that carries the camera, or else of the only robot."""
        above = self._chain(camera_frame)
        for frames in (above, self._parents):
            for base in BASES:
                found = [frame for frame in frames if frame.split("/")[-1] == base]
                if len(found) == 1:
                    return found[0]
        # A hand-held camera: take what moves in the world.
        in_world = (each for each in above[:-1] if self._parents[each].split("/")[-1] in WORLDS)
        return next(in_world, "")

    def _chain(self, frame: str) -> list[str]:
        """A frame and those above it, up to `map` or the root."""
        chain = [frame]
        while chain[-1] != "map" and (parent := self._parents.get(chain[-1])):
            if parent in chain:
                break
            chain.append(parent)
        return chain


def _compose(outer: Pose, inner: Pose) -> Pose:
    cos, sin = math.cos(outer.yaw), math.sin(outer.yaw)
    return Pose(
        outer.x + cos * inner.x - sin * inner.y,
        outer.y + sin * inner.x + cos * inner.y,
        math.remainder(outer.yaw + inner.yaw, math.tau),
        outer.frame_id,
    )
