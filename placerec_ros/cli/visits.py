"""A recording's answers as a short list of the places visited."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from placerec_ros.core.answer import Answer, State
from placerec_ros.io.words import counted

LEAST_UNKNOWN_FRAMES = 3  # Fewer between two known frames are not worth a line.


@dataclass
class Visit:
    place: str  # Empty for somewhere unknown.
    start: float
    end: float
    frames: int = 1


def print_visits(answers: Iterable[tuple[float, Answer]]) -> None:
    """Frames that are unsure or blind neither start nor end a visit."""
    visits: list[Visit] = []
    states: Counter[str] = Counter()
    first = math.nan
    for stamp, answer in answers:
        first = first if states else stamp
        states[answer.state.value] += 1
        if answer.state is State.UNKNOWN:
            _extend(visits, "", stamp - first)
        elif answer.state is State.KNOWN:
            if visits and not visits[-1].place and visits[-1].frames < LEAST_UNKNOWN_FRAMES:
                visits.pop()
            _extend(visits, answer.place, stamp - first)
    for visit in visits:
        print(f"{visit.start:8.1f} to {visit.end:8.1f} s  {visit.place or '(somewhere unknown)'}")
    counts = ", ".join(f"{count:,} {state}" for state, count in states.most_common())
    print(f"{counted(states.total(), 'frame')}: {counts}.")


def _extend(visits: list[Visit], place: str, time: float) -> None:
    if visits and visits[-1].place == place:
        visits[-1].end = time
        visits[-1].frames += 1
    else:
        visits.append(Visit(place, time, time))
