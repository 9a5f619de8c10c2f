"""What to teach next, in plain words."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from placerec_ros.core.arrays import Array
from placerec_ros.core.model import Model
from placerec_ros.core.robust.classifier import AlignedViews
from placerec_ros.core.robust.route import Route

ENOUGH_VIEWS = 10
WIDEST_UNSEEN = np.radians(120)  # Between taught headings. A camera bridges about half of it.
MISTAKABLE = 0.48  # Views this alike are more often of one spot than not.
ALIKE_SHARE, ALIKE_VIEWS = 0.12, 3  # So many of a place's compared views make it a look-alike.
DOOR_STEPS = 8  # Near the door between two places, it is right that they look alike.


@dataclass(frozen=True)
class Advice:
    place: str
    text: str  # A whole sentence that names the place.


def advise(model: Model) -> list[Advice]:
    """The weak places of a model, and what would mend each."""
    labels = model.labels
    names, look_alikes = labels.place_names.tolist(), _look_alikes(model)
    advice = []
    for place, (name, count) in enumerate(labels.view_counts().items()):
        if count < ENOUGH_VIEWS:
            text = f"{name} has too few views ({count}): teach it again while driving round it."
            advice.append(Advice(name, text))
        elif _widest_gap(labels.poses[labels.places == place, 2]) > WIDEST_UNSEEN:
            text = f"{name} was not seen facing every way: turn round once here while teaching."
            advice.append(Advice(name, text))
        if place in look_alikes:
            text = (
                f"{name} looks like {names[look_alikes[place]]}: teach what tells them apart, "
                "or merge them with `placerec rename` if they are one."
            )
            advice.append(Advice(name, text))
    return advice


def _look_alikes(model: Model) -> dict[int, int]:
    """The place that each is most easily mistaken for, if any. Only aligned matching can tell."""
    classifier = model.classifier
    if not isinstance(classifier, AlignedViews):
        return {}
    route = classifier.view_map.route
    compared = np.bincount(route.places[classifier.twins[:, 0]])
    pairs = Counter(
        (int(route.places[view]), int(route.places[twin]))
        for view, twin in classifier.twins[classifier.twin_likeness > MISTAKABLE]
        if not _is_at_door(route, view, twin) and not _is_at_door(route, twin, view)
    )
    return {
        place: other
        for (place, other), count in reversed(pairs.most_common())
        if count >= max(ALIKE_VIEWS, ALIKE_SHARE * compared[place])
    }


def _is_at_door(route: Route, view: int, beyond: int) -> bool:
    first, last = np.searchsorted(route.along, route.along[view] + np.array([-1, 1]) * DOOR_STEPS)
    return bool(route.places[beyond] in route.places[first:last])


def _widest_gap(yaws: Array) -> float:
    """0 if no heading is known."""
    known = np.sort(yaws[np.isfinite(yaws)] % (2 * np.pi))
    return float(np.diff(known, append=known[0] + 2 * np.pi).max()) if len(known) else 0.0
