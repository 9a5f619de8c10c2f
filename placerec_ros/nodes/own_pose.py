"""Where the robot itself believes it is, from `teach_pose`, and whether the camera disagrees."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped

from placerec_ros.core.kidnap import KidnapWatch
from placerec_ros.core.views import Pose
from placerec_ros.io.messages import StampedTrack, pose_of, seconds
from placerec_ros.nodes.base import BaseNode
from placerec_ros.nodes.follower import LOOK_SECONDS, POSES, Follower, offer_on


class OwnPose:
    def __init__(self, node: BaseNode, on_heard: Callable[[], None]) -> None:
        self._node, self._on_heard = node, on_heard
        self.kidnap = KidnapWatch()
        self._track = StampedTrack()
        topic = node.resolve_topic_name("teach_pose")
        self._follower = Follower(node, lambda: offer_on(node, topic, POSES), self._on_pose, 100)
        node.listen(PoseWithCovarianceStamped, "pose", self._on_recognised_pose, 10)
        node.every(LOOK_SECONDS, self._drop_if_dead)

    def at(self, time: float, stamp: float) -> Pose | None:
        """The pose for a message with that stamp, which came at that ROS time."""
        return self._track.at(time, stamp)

    def _drop_if_dead(self) -> None:
        if not self._follower.subscriptions:  # The last pose of a dead AMCL must not hold.
            self._track = StampedTrack()

    def _on_pose(self, message: Any) -> None:
        self._track.add(self._node.ros_seconds(), message.header, pose_of(message))
        self._on_heard()

    def _on_recognised_pose(self, message: PoseWithCovarianceStamped) -> None:
        if self._follower.subscriptions:
            now = self._node.ros_seconds()
            own = self.at(now, seconds(message.header.stamp) or now)
            self.kidnap.compare(now, pose_of(message), own, self._node.options["kidnap_distance"])
