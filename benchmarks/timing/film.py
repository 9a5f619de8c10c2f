"""Pictures written as each kind of source."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from tasks import store

from placerec_ros.core.arrays import Array
from placerec_ros.core.frames import shrink
from placerec_ros.core.settings import Geometry
from placerec_ros.core.views import View
from timing.workload import SIZE

JPEG_QUALITY = 95  # OpenCV's default.
TYPES = get_typestore(Stores.ROS2_HUMBLE)


class Film:
    """Writes the same pictures, over and over, as each kind of source."""

    def __init__(self, pictures: list[Array]) -> None:
        self.pictures = pictures
        quality = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
        self.jpegs = [cv2.imencode(".jpg", picture, quality)[1].ravel() for picture in pictures]

    def bag(self, path: Path, count: int, form: str, raw: bool = False) -> Path:
        kind = f"sensor_msgs/msg/{'Image' if raw else 'CompressedImage'}"
        types = TYPES.types
        if form == "ROS1":
            writer = rosbag1.Writer(path)
        else:
            writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[form])
        with writer:
            camera = writer.add_connection("/camera", kind, typestore=TYPES)
            for number, picture in repeated(self.pictures if raw else self.jpegs, count):
                stamp = types["builtin_interfaces/msg/Time"](*divmod((number + 1) * 10**8, 10**9))
                header = types["std_msgs/msg/Header"](stamp, "camera")
                layout = (*SIZE[::-1], "bgr8", 0, 3 * SIZE[0]) if raw else ("jpeg",)
                data = TYPES.serialize_cdr(types[kind](header, *layout, picture.ravel()), kind)
                data = TYPES.cdr_to_ros1(data, kind) if form == "ROS1" else data
                writer.write(camera, (number + 1) * 10**8, data)
        return path

    def video(self, path: Path, count: int) -> Path:
        path = path.with_suffix(".mp4")
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, SIZE)
        for _, picture in repeated(self.pictures, count):
            video.write(picture)
        video.release()
        return path

    def folder(self, path: Path, count: int) -> Path:
        path.mkdir()
        for number, jpeg in repeated(self.jpegs, count):
            jpeg.tofile(path / f"{number}.jpg")
        return path

    def table(self, path: Path, count: int) -> Path:
        rows = [f"{number}.jpg,{number / 10},hall,{number},0,0" for number in range(count)]
        table = self.folder(path, count) / "table.csv"
        table.write_text("\n".join(["file,stamp,place,x,y,yaw", *rows]))
        return table

    def model(self, path: Path, count: int) -> Path:
        random = np.random.default_rng(0)
        frames = [shrink(picture, Geometry()) for picture in self.pictures]
        views = [  # A model stores no frame twice, so each gets a little noise.
            View(frame ^ random.integers(0, 2, frame.shape, np.uint8), f"p{n // 50}", n / 10)
            for n, frame in repeated(frames, count)
        ]
        return store(path, views).path


def repeated(items: list[Array], count: int) -> Iterator[tuple[int, Array]]:
    return enumerate(itertools.islice(itertools.cycle(items), count))
