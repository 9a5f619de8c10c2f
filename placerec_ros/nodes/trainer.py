"""The trainer node: keeps the frames that `teach` labels, and retrains on request."""

import math
from collections import Counter
from time import monotonic

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.callback_groups import ReentrantCallbackGroup
from sensor_msgs.msg import Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from placerec_ros.core.errors import PlacerecError
from placerec_ros.core.keeper import Keeper, Verdict
from placerec_ros.core.labelling import SILENCE, Labeller
from placerec_ros.core.settings import Geometry, Settings
from placerec_ros.core.views import View
from placerec_ros.io.messages import seconds
from placerec_ros.nodes.base import BaseNode, Health
from placerec_ros.nodes.messages import pixels_of, status_message
from placerec_ros.nodes.options import TrainerOptions
from placerec_ros.nodes.own_pose import OwnPose
from placerec_ros.nodes.process import Process
from placerec_ros.nodes.retrainer import Retrainer
from placerec_ros.nodes.writer import Writer

READ_ONLY = "the trainer is read-only; start it with read_only:=false"


class TrainerNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__("trainer", process, Geometry, Settings, TrainerOptions)
        self._is_read_only = self.options["read_only"]
        self._labeller: Labeller[tuple[float, float, Image]] = Labeller()
        self._keeper, self._tour, self._last_labelled = Keeper(), 0, -math.inf
        self._verdicts: Counter[Verdict] = Counter()
        self._heard = 0
        self._writer = Writer(self, self.starting_geometry(), lambda: self._retrainer.request())
        self._retrainer = Retrainer(self, self._writer.save)
        if not self._is_read_only:
            self._writer.start()

        self._teaching = self.create_publisher(DiagnosticArray, "teaching", 100)
        # After a stall only the newest name may count, and it must be heard before the frames.
        self.create_subscription(String, "teach", self._on_teach, 1)
        self.create_subscription(String, "forget", self._on_forget, 100)
        self.listen(Image, "frame", self._on_frame, 100)
        self._own_pose = OwnPose(self, self._acknowledge)
        # A handler that waits in the default group would block the whole node.
        group = ReentrantCallbackGroup()
        self.create_service(Trigger, "retrain", self._on_retrain, callback_group=group)
        self.every(0.5, self._beat)
        self.report_health(self._health)

    def _now(self) -> float:
        """A replayed bag teaches by its own clock. The wall clock may jump, so is not used."""
        return self.ros_seconds() if self.options["use_sim_time"] else monotonic()

    def _on_teach(self, message: String) -> None:
        try:
            if self._is_read_only and message.data:
                raise PlacerecError(READ_ONLY)
            self._labeller.hear(self._now(), message.data)
        except PlacerecError as error:
            self.complain("teach", f"not teaching: {error}")
        self._keep_labelled()
        self._acknowledge()

    def _on_frame(self, message: Image) -> None:
        if self._labeller.place:
            now = self._now()
            self._labeller.add(now, (now, self.ros_seconds(), message))
            self._keep_labelled()
        self._report_progress(message.header.stamp)

    def _keep_labelled(self) -> None:
        for (time, ros_time, message), place in self._labeller.take(self._now()):
            if not place:
                continue
            if abs(time - self._last_labelled) > SILENCE:
                self._keeper, self._tour = Keeper(), self._tour + 1
            self._last_labelled = time
            try:
                self._keep(message, place, ros_time)
            except PlacerecError as error:
                self.complain("frame", error)

    def _keep(self, message: Image, place: str, ros_time: float) -> None:
        geometry = self._writer.geometry
        frame = pixels_of(message, "mono8", (geometry.height, geometry.width))
        verdict = self._keeper.judge(frame, place)
        self._verdicts[verdict] += 1
        self._retrainer.taught.add(place)
        if verdict is Verdict.KEPT:
            stamp = seconds(message.header.stamp) or ros_time
            pose = self._own_pose.at(ros_time, stamp)
            self._writer.add(View(frame, place, stamp, pose, self._tour))

    def _on_forget(self, message: String) -> None:
        if self._is_read_only:
            self.complain("forget", f"not forgetting: {READ_ONLY}")
        else:
            self._writer.forget(message.data)

    async def _on_retrain(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        if self._is_read_only:
            return Trigger.Response(success=False, message=READ_ONLY)
        self._labeller.stop()
        self._keep_labelled()
        return await self._retrainer.request()

    def _beat(self) -> None:
        self._keep_labelled()
        self._report_progress(Time())

    def _acknowledge(self) -> None:
        """A replay at full speed waits for this, so that no frame overtakes its name or pose."""
        self._heard += 1
        self._report_progress(Time())

    def _report_progress(self, stamp: Time) -> None:
        if self._teaching.get_subscription_count():
            message, values, level = self._progress()
            self._teaching.publish(status_message(stamp, "placerec", level, message, values))

    def _progress(self) -> Health:
        writer, place = self._writer, self._labeller.place
        values: dict[str, object] = {"place": place, "heard": self._heard}
        values |= {verdict.value: self._verdicts[verdict] for verdict in Verdict}
        values |= {"stored": writer.stored, "unsaved": len(writer.unsaved)}
        if refusal := READ_ONLY if self._is_read_only else writer.problem:
            return Health(refusal, values, DiagnosticStatus.ERROR)
        activity = "retraining" if self._retrainer.is_busy else "idle"
        return Health("teaching" if place else activity, values)

    def _health(self) -> Health:
        health = Health("read-only", {}) if self._is_read_only else self._progress()
        kidnap = self._own_pose.kidnap
        is_kidnapped = kidnap.is_kidnapped(self.ros_seconds())
        health.values["kidnapped"] = is_kidnapped
        if is_kidnapped:
            apart = f"the camera puts the robot {kidnap.distance:.1f} m from its own pose"
            self.complain("kidnap", f"{apart}; if it was moved, call relocalize")
        return health
