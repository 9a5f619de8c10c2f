"""A bag's camera frames, with their places and positions."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from placerec_ros.core.arrays import Array
from placerec_ros.core.errors import PlacerecError
from placerec_ros.core.labelling import Labeller
from placerec_ros.core.settings import Geometry
from placerec_ros.io.bags import Bag, Record
from placerec_ros.io.images import frame_of
from placerec_ros.io.labels import LabelTable
from placerec_ros.io.messages import seconds
from placerec_ros.io.readers.positions import Positions, pose_topics
from placerec_ros.io.samples import Sample, SourceOptions, Warn


class Shot(NamedTuple):
    frame: Array
    time: float  # By the recorder's clock.
    stamp: float  # By the camera's.
    frame_id: str


class BagReader:
    knows_tours = False

    def __init__(self, path: Path, geometry: Geometry, options: SourceOptions, warn: Warn) -> None:
        self._geometry, self._warn = geometry, warn
        self._bag = bag = Bag(path, warn)
        self._camera = bag.camera_topic(options.topic)
        self._labels = LabelTable(options.labels, warn) if options.labels else None
        self._teach = "" if options.labels else bag.teach_topic()
        self._poses = pose_topics(bag, options)
        self._is_pose_asked_for = bool(options.pose_topic and self._poses)
        self.count: int | None = bag.topics[self._camera].count

    def __iter__(self) -> Iterator[Sample | PlacerecError]:
        positions = Positions(self._bag, self._poses)
        frames = labelled = placed = 0
        for item in self._labelled_shots():
            if isinstance(item, PlacerecError):
                yield item
                continue
            shot, place = item
            if self._labels:
                place = self._labels.place_at(shot.time - self._bag.start)
            pose = positions.at(shot.time, shot.stamp, shot.frame_id)
            frames, labelled, placed = frames + 1, labelled + bool(place), placed + bool(pose)
            yield Sample(shot.frame, shot.stamp, place, pose, origin=self._origin(shot.time))
        if frames:
            self._report(frames, labelled, placed)

    def _labelled_shots(self) -> Iterator[tuple[Shot, str] | PlacerecError]:
        labeller: Labeller[Shot] = Labeller()
        complaint = ""
        for record in self._bag.messages([self._camera, self._teach]):
            try:
                if record.topic == self._camera:
                    labeller.add(record.time, self._shot(record))
                else:
                    labeller.hear(record.time, self._bag.deserialize(record).data)
            except PlacerecError as error:
                text = f"{self._origin(record.time)}, {record.topic}: {error}"
                if record.topic == self._camera:
                    yield PlacerecError(text)
                elif complaint != (complaint := str(error)):
                    self._warn(f"skipped {text}")
            yield from labeller.take(record.time)
        labeller.stop()
        yield from labeller.take(0)

    def _shot(self, record: Record) -> Shot:
        message = self._bag.deserialize(record)
        stamp = seconds(message.header.stamp) or record.time
        return Shot(frame_of(message, self._geometry), record.time, stamp, message.header.frame_id)

    def _origin(self, time: float) -> str:
        return f"{self._bag.path} at {time - self._bag.start:.2f} s"

    def _report(self, frames: int, labelled: int, placed: int) -> None:
        path = self._bag.path
        if self._labels:
            self._labels.finish()
        if self._teach and not labelled:
            self._warn(
                f"{path}: {self._teach} labels no frame, since a name must repeat at least "
                "every 3 s; give the places with --labels"
            )
        if placed < frames * 0.9 and (placed or self._is_pose_asked_for):
            self._warn(
                f"{path}: {frames - placed:,} of {frames:,} frames have no position, "
                f"because {self._poses[0]} gives none at their time"
            )
