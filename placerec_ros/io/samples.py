"""What every kind of source gives."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from placerec_ros.core.arrays import Array
from placerec_ros.core.breaks import Breaks
from placerec_ros.core.errors import PlacerecError
from placerec_ros.core.names import Spellings
from placerec_ros.core.views import Pose

Warn: TypeAlias = Callable[[str], None]

READ_AHEAD = 16
MOST_NAMED = 10
HOPELESS = 100  # Give up on a source when this many frames fail before any succeeds.


class Sample(NamedTuple):
    """One frame of a source."""

    frame: Array  # Already shrunk.
    stamp: float
    place: str = ""  # Empty if it has no label.
    pose: Pose | None = None
    tour: int = 0  # Numbers the source's unbroken runs from 0.
    origin: str = ""  # Where it came from, for messages.


@dataclass(frozen=True)
class SourceOptions:
    topic: str = ""
    pose_topic: str = ""
    labels: Path | None = None
    positions: bool = True  # False spares reading a bag's poses, for those who do not need them.


class Reader(Protocol):
    """Reads one kind of source."""

    count: int | None
    knows_tours: bool  # If not, a jump in time starts one.

    def __iter__(self) -> Iterator[Sample | PlacerecError]:
        """Yields the error in place of a frame that cannot be decoded."""


def without_failures(reader: Reader, path: Path, warn: Warn) -> Iterator[Sample]:
    """Skip and name the bad frames, or raise the first one's error if none is good."""
    unreported: list[PlacerecError] = []
    good = bad = 0
    for item in reader:
        if isinstance(item, Sample):
            good += 1
            while unreported:
                warn(f"skipped {unreported.pop(0)}")
            yield item
            continue
        bad += 1
        if bad <= MOST_NAMED:
            unreported.append(item)
        if bad == HOPELESS and not good:
            break
    if not good:
        raise unreported[0] if bad else PlacerecError(f"{path} holds no frame; record it again")
    for error in unreported:
        warn(f"skipped {error}")
    if bad > MOST_NAMED:
        warn(f"{path}: skipped {bad:,} of {good + bad:,} frames in all")


def read_ahead(samples: Iterator[Sample]) -> Iterator[Sample]:
    """Decode the next frames on another core while the caller works on these."""
    with ThreadPoolExecutor(1) as decoder:
        batch = list(islice(samples, 1))
        while batch:
            coming = decoder.submit(lambda: list(islice(samples, READ_AHEAD)))
            yield from batch
            batch = coming.result()


def tidied(samples: Iterable[Sample], knows_tours: bool) -> Iterator[Sample]:
    """Spell each place one way. Number the tours from 0."""
    spelling, breaks = Spellings(), Breaks()
    tour, previous = 0, None
    for sample in samples:
        if knows_tours:
            tour += previous not in (None, sample.tour)
            previous = sample.tour
        else:
            tour += breaks.is_break(sample.stamp)
        yield sample._replace(place=spelling(sample.place), tour=tour)
