"""The `relocalize` service: a pose for Nav2, or the reason why not."""

import math
from collections.abc import Callable

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseWithCovarianceStamped
from std_srvs.srv import Trigger

from placerec_ros.core.answer import Answer, State
from placerec_ros.nodes.base import BaseNode
from placerec_ros.nodes.messages import recognised_pose_message


class Relocalizer:
    def __init__(self, node: BaseNode, current: Callable[[], tuple[Answer, Time]]) -> None:
        self._current = current
        self._map_frame = node.options["map_frame"].lstrip("/")  # As the taught poses are.
        # Not latched, or an AMCL that starts later would take an old pose.
        topic = node.beside("initialpose")
        self._publisher = node.create_publisher(PoseWithCovarianceStamped, topic, 1)
        node.create_service(Trigger, "relocalize", self._on_call)

    def _on_call(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        answer, stamp = self._current()
        if cause := refusal(answer, self._map_frame):
            return Trigger.Response(success=False, message=cause)
        self._publisher.publish(recognised_pose_message(stamp, answer))
        unheard = f"{self._publisher.topic_name}, where nothing listens; is AMCL in this namespace?"
        receiver = "Nav2" if self._publisher.get_subscription_count() else unheard
        text = f"sent a pose in {answer.place} to {receiver}"
        return Trigger.Response(success=True, message=text)


def refusal(answer: Answer, map_frame: str) -> str:
    """Why this answer must not be given to Nav2, or an empty string."""
    pose = answer.pose
    if answer.state is not State.KNOWN:
        return f"the state is {answer.state.value}; call again when the place is known"
    if not pose or math.isnan(pose.yaw):
        return f"{answer.place} was taught without poses; teach it again with teach_pose"
    if pose.frame_id != map_frame:
        return (
            f"{answer.place} was taught in the frame {pose.frame_id!r}, not {map_frame!r}; "
            "teach it again with a pose on the map, such as AMCL's"
        )
    if not answer.position_is_sure:
        return f"{answer.place} is known, but not where in it; drive on a little and call again"
    return ""
