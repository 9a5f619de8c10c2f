"""Time each kind of source, small and ten times larger, and `recognize` against plain decoding.

    python benchmarks/sources.py [FOLDER] [--frames N]

FOLDER holds real pictures, which are scaled to 640x480. Without it the simulator draws some.
`recognize` decodes on a second thread, so its CPU time is given beside the time elapsed.
"""

import argparse
import itertools
import tempfile
import time
import tracemalloc
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from threadpoolctl import threadpool_limits

from placerec_ros.cli.main import main as placerec
from placerec_ros.core.arrays import Array
from placerec_ros.core.frames import shrink
from placerec_ros.core.settings import Geometry, Settings
from placerec_ros.core.views import View
from placerec_ros.io.kinds import is_picture
from placerec_ros.io.model_file import ModelFile
from placerec_ros.io.sources import SourceOptions, open_source
from placerec_ros.sim.building import Building
from placerec_ros.sim.cameras import Pinhole
from placerec_ros.sim.tours import first_tour

SIZE = (640, 480)
JPEG_QUALITY = 95  # OpenCV's default.
DISTINCT_PICTURES = 300
ROUNDS = 3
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
        ModelFile.create(path, Geometry(), Settings()).add_views(views)
        return path


def repeated(items: list[Array], count: int) -> Iterator[tuple[int, Array]]:
    return enumerate(itertools.islice(itertools.cycle(items), count))


def load_pictures(folder: Path | None) -> list[Array]:
    if not folder:
        return list(Building(Pinhole(*SIZE)).film(first_tour()[:DISTINCT_PICTURES]))
    paths = sorted(filter(is_picture, folder.iterdir()))[:DISTINCT_PICTURES]
    return [cv2.resize(cv2.imread(str(path)), SIZE) for path in paths]


def best_times(
    *jobs: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Seconds for each job, which take turns so that they share any noise."""
    times = np.empty((ROUNDS, len(jobs)))
    for round_number, job in np.ndindex(*times.shape):
        start = clock()
        jobs[job]()
        times[round_number, job] = clock() - start
    return times.min(axis=0).tolist()


def read(path: Path) -> None:
    deque(open_source(path, Geometry(), SourceOptions(), print), maxlen=0)


def peak_megabytes(path: Path) -> float:
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def time_sources(film: Film, frames: int) -> None:
    writers = {
        "MCAP bag, JPEG": partial(film.bag, form="MCAP"),
        "sqlite3 bag, JPEG": partial(film.bag, form="SQLITE3"),
        "ROS 1 bag, JPEG": partial(film.bag, form="ROS1"),
        "MCAP bag, bgr8": partial(film.bag, form="MCAP", raw=True),
        "MPEG-4 video": film.video,
        "folder, JPEG": film.folder,
        "table, JPEG": film.table,
        "model": film.model,
    }
    counts = (frames, 10 * frames)
    print("| source |", *(f"ms a frame, of {count:,} | peak heap, MB |" for count in counts))
    print("| --- " * 5 + "|")
    for name, write in writers.items():
        cells = []
        for count in counts:
            with tempfile.TemporaryDirectory() as scratch:
                path = write(Path(scratch, "source"), count)
                (seconds,) = best_times(partial(read, path))
                cells.append(f"{1000 * seconds / count:.2f} | {peak_megabytes(path):.1f} |")
        print(f"| {name} |", *cells, flush=True)


def decode_in_full(bag: Path) -> None:
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            cv2.imdecode(reader.deserialize(data, connection.msgtype).data, cv2.IMREAD_COLOR)


def run(*words: object) -> None:
    with redirect_stdout(StringIO()):
        if placerec([str(word) for word in words]):
            raise SystemExit(f"placerec {words[0]} failed")


def compare_recognize(film: Film, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bag = film.bag(Path(scratch, "bag"), count, "MCAP")
        model = film.model(Path(scratch, "model"), len(film.pictures))
        ModelFile.open(model).learn()
        recognize = partial(run, "recognize", model, bag, "-o", Path(scratch, "answers.csv"))
        jobs = (recognize, partial(decode_in_full, bag))
        clocks = {"elapsed": time.perf_counter, "CPU": time.process_time}
        times = {name: best_times(*jobs, clock=clock) for name, clock in clocks.items()}
    size = np.mean([len(jpeg) for jpeg in film.jpegs]) / 1000
    print(f"\nA bag of {count:,} JPEGs of {size:.0f} kB, a model of {len(film.pictures)} views:")
    print("\n| ms a frame | recognize | read and decode in full | ratio (target: at most 1) |")
    print("| --- " * 4 + "|")
    for name, seconds in times.items():
        ours, plain = (1000 * each / count for each in seconds)
        print(f"| {name} | {ours:.2f} | {plain:.2f} | {ours / plain:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", help="Real pictures to use.")
    parser.add_argument("--frames", type=int, default=200, help="The small size.")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    film = Film(load_pictures(arguments.folder))
    with threadpool_limits(1):
        time_sources(film, arguments.frames)
        compare_recognize(film, 10 * arguments.frames)


if __name__ == "__main__":
    main()
