"""Stamps and poses of ROS messages, whether they come from rclpy or from a bag."""

import math
from typing import Any

from placerec_ros.core.pose_track import PoseTrack
from placerec_ros.core.views import Pose

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
POSE_TYPES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
)
TEXT_TYPE = "std_msgs/msg/String"
TRANSFORMS_TYPE = "tf2_msgs/msg/TFMessage"
SAME_CLOCK = 2.0  # Seconds by which two topics' stamps may trail the recorder's clock differently.


class StampedTrack:
    """Poses whose stamps may be by another clock than the camera's. `time` is that of arrival."""

    def __init__(self) -> None:
        self._poses = PoseTrack()
        self._lag = 0.0

    def add(self, time: float, header: Any, pose: Pose) -> None:
        stamp = seconds(header.stamp) or time
        self._lag = time - stamp
        self._poses.add(stamp, pose)

    def at(self, time: float, stamp: float) -> Pose | None:
        on_own_clock = time - self._lag
        return self._poses.at(stamp if abs(stamp - on_own_clock) < SAME_CLOCK else on_own_clock)


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def pose_of(message: Any) -> Pose:
    """The pose on the floor in a message of one of the POSE_TYPES."""
    pose = getattr(message.pose, "pose", message.pose)
    return floor_pose(pose.position, pose.orientation, message.header.frame_id)


def floor_pose(position: Any, rotation: Any, frame_id: str) -> Pose:
    """Drop height, roll and pitch. A quaternion that was never filled in gives no heading."""
    x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
    across, ahead = 2 * (w * z + x * y), w * w + x * x - y * y - z * z
    yaw = math.atan2(across, ahead) if across or ahead else math.nan
    return Pose(position.x, position.y, yaw, frame_id.lstrip("/"))  # ROS 1 wrote `/map`.
