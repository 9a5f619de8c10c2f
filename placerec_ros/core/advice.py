"""What to teach next, in plain words."""

from dataclasses import dataclass

import numpy as np

from placerec_ros.core.arrays import Array
from placerec_ros.core.model import Model

ENOUGH_VIEWS = 10
WIDEST_UNSEEN = np.radians(120)  # Between taught headings. A camera bridges about half of it.


@dataclass(frozen=True)
class Advice:
    place: str
    text: str  # A whole sentence that names the place.


def advise(model: Model) -> list[Advice]:
    """The weak places of a model, and what would mend each."""
    labels = model.labels
    advice = []
    for place, (name, count) in enumerate(labels.view_counts().items()):
        if count < ENOUGH_VIEWS:
            text = f"{name} has too few views ({count}): teach it again while driving round it."
            advice.append(Advice(name, text))
        elif _widest_gap(labels.poses[labels.places == place, 2]) > WIDEST_UNSEEN:
            text = f"{name} was not seen facing every way: turn round once here while teaching."
            advice.append(Advice(name, text))
    return advice


def _widest_gap(yaws: Array) -> float:
    """0 if no heading is known."""
    known = np.sort(yaws[np.isfinite(yaws)] % (2 * np.pi))
    return float(np.diff(known, append=known[0] + 2 * np.pi).max()) if len(known) else 0.0
