"""From sources to stored views: which frames are kept, and why the others are not."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from placerec_ros.core.arrays import Array
from placerec_ros.core.keeper import Keeper, Verdict
from placerec_ros.core.settings import Geometry
from placerec_ros.core.stages import Progress
from placerec_ros.core.views import Pose, View
from placerec_ros.io.model_file import ModelFile
from placerec_ros.io.model_file.database import cannot_write
from placerec_ros.io.model_file.view_store import VIEWS_AT_ONCE, check_view_count
from placerec_ros.io.samples import Sample

UNLABELLED, STORED_BEFORE = "without a label", "already in the model"
REASONS = {Verdict.REPEAT: "too like a view just kept", Verdict.BLIND: "dark or featureless"}


class Candidate(NamedTuple):
    slot: int  # Where its frame lies in the spool.
    place: str
    stamp: float
    tour: int
    pose: Pose | None


@dataclass
class Recording:
    """What became of one source's frames."""

    name: str
    holds_views: bool  # Another model's, which were chosen when that was taught.
    frames: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return self.frames - sum(self.left_out.values())

    @property
    def is_labelled(self) -> bool:
        return bool(self.candidates and self.candidates[-1].place)


class Intake:
    """Holds frames on disk until every source has been read, so a bad one changes no model."""

    def __init__(self, spool: IO[bytes], geometry: Geometry) -> None:
        self._spool, self._shape = spool, (geometry.height, geometry.width)
        self._slots = 0
        self.recordings: list[Recording] = []

    @classmethod
    @contextmanager
    def beside(cls, model: Path, geometry: Geometry) -> Iterator["Intake"]:
        """On the model's own disk, since /tmp is often memory."""
        try:
            with TemporaryFile(dir=model.resolve().parent) as spool:
                yield cls(spool, geometry)
        except OSError as error:
            raise cannot_write(model, error.strerror) from error

    def read(self, name: str, samples: Iterable[Sample], holds_views: bool) -> None:
        """Unlabelled frames are kept only from a source that has no label at all."""
        recording = Recording(name, holds_views)
        keeper, tour, has_labels = Keeper(), 0, False
        for sample in samples:
            if sample.place and not has_labels:
                has_labels, recording.candidates = True, []
                recording.left_out = Counter({UNLABELLED: recording.frames})
            recording.frames += 1
            if sample.tour != tour:
                keeper, tour = Keeper(), sample.tour
            if has_labels and not sample.place:
                recording.left_out[UNLABELLED] += 1
            elif (
                holds_views or (verdict := keeper.judge(sample.frame, sample.place)) is Verdict.KEPT
            ):
                recording.candidates.append(self._hold(sample))
            else:
                recording.left_out[REASONS[verdict]] += 1
        self.recordings.append(recording)

    def __getitem__(self, slots: Array, /) -> Array:
        frames = np.empty((len(slots), *self._shape), np.uint8)
        for frame, slot in zip(frames, slots.tolist(), strict=True):
            self._spool.seek(slot * frame.size)
            frame[:] = np.frombuffer(self._spool.read(frame.size), np.uint8).reshape(self._shape)
        return frames

    def store(self, file: ModelFile, progress: Progress) -> None:
        done, total = 0, sum(len(each.candidates) for each in self.recordings)
        for recording in self.recordings:
            candidates = recording.candidates
            runs = dict.fromkeys(each.tour for each in candidates)
            tours = {run: file.new_tour(recording.name) for run in runs}
            for first in range(0, len(candidates), VIEWS_AT_ONCE):
                batch = candidates[first : first + VIEWS_AT_ONCE]
                frames = self[np.array([each.slot for each in batch])]
                views = [
                    View(frame, each.place, each.stamp, each.pose, tours[each.tour])
                    for frame, each in zip(frames, batch, strict=True)
                ]
                added = file.add_views(views, merging=recording.holds_views)
                recording.left_out[STORED_BEFORE] += len(views) - added
                done += len(views)
                progress("storing views", done, total)

    def _hold(self, sample: Sample) -> Candidate:
        self._slots += 1
        check_view_count(self._slots)
        self._spool.write(sample.frame.tobytes())
        return Candidate(self._slots - 1, sample.place, sample.stamp, sample.tour, sample.pose)
