"""What the ROS benchmarks share: nodes in processes of their own, and a listener, on loopback."""

import subprocess
import sys
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from placerec_ros.core.answer import State
from placerec_ros.core.settings import Geometry, Settings
from placerec_ros.core.views import View
from placerec_ros.io.model_file import ModelFile
from placerec_ros.nodes.base import BaseNode
from placerec_ros.nodes.process import Process, running
from placerec_ros.nodes.transport import stay_on_this_host
from placerec_ros.sim.building import EVENING, Building
from placerec_ros.sim.tours import first_tour, second_tour

PLACEREC = [sys.executable, "-m", "placerec_ros.cli.main"]
QUIET = ["--ros-args", "--log-level", "error", "-p", "camera_timeout:=60"]


class Rig(BaseNode):
    """Keeps each answer with the time at which it was published. That needs Jazzy or newer."""

    def __init__(self, process: Process, folder: Path) -> None:
        super().__init__("rig", process)
        self.folder = folder
        self.answers: list[tuple[DiagnosticArray, float]] = []
        self.create_subscription(DiagnosticArray, "confidences", self._on_answer, 1000)
        self.camera = self.create_publisher(Image, "image", 10)
        self._retrain = self.create_client(Trigger, "retrain")

    def _on_answer(self, message: DiagnosticArray, info: Any) -> None:
        if message.status[0].message != State.NO_CAMERA:
            self.answers.append((message, info["source_timestamp"] / 1e9))

    def connect(self, picture: Image) -> None:
        while not self.process.wait_until(lambda: self.answers, 0.5):
            self.camera.publish(picture)
        self.answers.clear()

    def start_retrain(self) -> Any:
        self.process.wait_until(self._retrain.service_is_ready)
        return self._retrain.call_async(Trigger.Request())


@contextmanager
def rig() -> Iterator[Rig]:
    stay_on_this_host()
    with tempfile.TemporaryDirectory() as folder, running() as process:
        yield process.add(Rig(process, Path(folder)))


@contextmanager
def program(*command: object) -> Iterator[psutil.Popen]:
    child = psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    try:
        yield child
    finally:
        if child.poll() is None:
            child.terminate()
        child.wait()


def pictures(width: int, height: int, count: int) -> list[Image]:
    """A stretch of the second tour, there and back, so that it can be played in a loop."""
    film = Building(light=EVENING).film(second_tour()[:count])
    messages = [
        Image(width=width, height=height, step=3 * width, encoding="bgr8", data=array("B", pixels))
        for pixels in (cv2.resize(each, (width, height)).tobytes() for each in film)
    ]
    return messages + messages[::-1]


def simulated_model(path: Path, count: int) -> Path:
    """A model of that many views, from tours through as many different buildings as it takes."""
    file, seed = ModelFile.create(path, Geometry(), Settings()), 0
    while count > 0:
        tour = file.new_tour()
        views = Building(seed=seed).views(first_tour()[:count])
        file.add_views([View(v.frame, f"{v.place} {seed}", v.stamp, v.pose, tour) for v in views])
        count, seed = count - len(views), seed + 1
    file.learn()
    return path
