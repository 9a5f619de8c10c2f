"""The camera node: any picture in, a small grey frame out."""

import math
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from placerec_ros.core.errors import PlacerecError
from placerec_ros.core.settings import Geometry
from placerec_ros.io.images import frame_of
from placerec_ros.io.messages import seconds
from placerec_ros.io.model_file.options import from_json
from placerec_ros.nodes.base import LATCHED, BaseNode, Health
from placerec_ros.nodes.follower import BEST_EFFORT, IMAGES, RELIABLE, Follower, Offer, offer_on
from placerec_ros.nodes.messages import image_message
from placerec_ros.nodes.meter import Meter
from placerec_ros.nodes.options import CameraOptions
from placerec_ros.nodes.process import Process

QUEUE = 5  # Rides out a short stall. Under overload the oldest frames are dropped.
PATIENCE = 3.0  # Seconds without a frame before the log says what to check.
LOSS_REMEDY = "publish reliably, or run `sudo sysctl net.core.rmem_max=33554432` and restart"


class CameraNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__("camera", process, Geometry, CameraOptions)
        self._geometry = self.starting_geometry()
        self._topic = self.resolve_topic_name("image")
        self._meter = Meter()
        self._bad = self._skipped = 0
        self._held: Any = None
        self._slot = -math.inf
        self._frames = self.wire(Image, "frame")
        self.create_subscription(String, "geometry", self._on_geometry, LATCHED)
        kind = CompressedImage if self._topic.endswith("/compressed") else Image
        self._override = ReliabilityPolicy.__members__.get(self.options["reliability"].upper())
        reliabilities = [self._override] if self._override else [RELIABLE, BEST_EFFORT]
        guesses = [Offer(self._topic, kind, each) for each in reliabilities]
        self._follower = Follower(self, self._find_camera, self._on_image, QUEUE, guesses)
        self.every(0.5, self._look_round)
        self.report_health(self._health)

    def _on_image(self, message: Any) -> None:
        self._meter.note(seconds(message.header.stamp))
        self._skipped += self._held is not None
        self._held = message
        self._pass_on()

    def _pass_on(self) -> None:
        """Under `max_rate` the newest picture waits its turn, so that a last one is not lost."""
        now, rate = monotonic(), self.options["max_rate"]
        period = 1 / rate if rate else 0
        if self._held is None or now < self._slot + period:
            return
        message, self._held = self._held, None
        self._slot = max(self._slot + period, now - period / 2)  # Late frames do not slow the rate.
        try:
            frame = frame_of(message, self._geometry)
        except PlacerecError as error:
            self._bad += 1
            self.complain("bad frame", f"skipped a frame ({self._bad:,} so far): {error}")
        else:
            self._frames.publish(image_message(message.header, frame, "mono8"))

    def _on_geometry(self, message: String) -> None:
        """The model's geometry, which a camera node on another host cannot read from the file."""
        try:
            self._geometry = from_json(Geometry, message.data)
            problem = self.conflict_with(self._geometry)
        except (PlacerecError, ValueError, TypeError) as error:
            problem = f"ignored a geometry: {error}"
        if problem:
            self.complain("geometry", problem)

    def _find_camera(self) -> Offer | None:
        """image_transport's compressed twin serves when nobody publishes the topic itself."""
        for topic in (self._topic, f"{self._topic}/compressed"):
            if offer := offer_on(self, topic, IMAGES):
                # A latched picture is an old one.
                return Offer(topic, offer.kind, self._override or offer.reliability)
        return None

    def _look_round(self) -> None:
        self._follower.update()
        self._pass_on()
        if monotonic() - self._meter.last_time > PATIENCE:
            self.complain("silence", f"no frames on {self._topic}; {self._remedy()}", every=30)

    def _remedy(self) -> str:
        if offer := self._find_camera():
            if self._override:
                return "it has a publisher, so try reliability:=auto"
            loses = f", and if its frames are large, {LOSS_REMEDY}"
            return f"check its driver{loses if offer.reliability == BEST_EFFORT else ''}"
        ours = self.get_namespace() + "/"
        names = [
            name
            for name, kinds in self.get_topic_names_and_types()
            if IMAGES.keys() & kinds and not name.startswith(ours) and self.count_publishers(name)
        ]
        if not names:
            return "no image topic is published: start the camera, and check ROS_DOMAIN_ID"
        return "use " + " or ".join(f"image:={name}" for name in sorted(names))

    def _health(self) -> Health:
        meter = self._meter
        values: dict[str, object] = {
            "topic": self._topic,
            "rate": meter.rate(),
            "frames": meter.frames,
            "dropped": meter.missing + self._skipped,
            "bad": self._bad,
        }
        if monotonic() - meter.last_time > PATIENCE:
            return Health(f"no frames; {self._remedy()}", values, DiagnosticStatus.ERROR)
        return Health("receiving" if meter.frames else "waiting for the camera", values)
