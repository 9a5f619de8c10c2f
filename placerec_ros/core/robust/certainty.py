"""Whether the filter's best place can be believed, or the camera is somewhere never taught.

The weights are the same for every model; docs/method.md says how they were chosen. What adapts
them to a building are the commonness of its views and the likeness that its places reach by chance.
"""

import math

import numpy as np

from placerec_ros.core.answer import State
from placerec_ros.core.arrays import Array
from placerec_ros.core.robust.route_filter import JUMP_ANYWHERE
from placerec_ros.core.settings import Behaviour

# The log-likelihood of a view rises with its likeness to the frame.
LOG_LIKENESS_WEIGHT, LIKENESS_WEIGHT = 6.1, 16.4
# Against "elsewhere", it falls with the view's commonness, with the likeness that other places
# reach, and with the map's thinness.
TAUGHT_BIAS, COMMONNESS_WEIGHT, CHANCE_WEIGHT = 16.0, 11.9, 20.0
FEW_PLACES_WEIGHT, FEW_VIEWS_WEIGHT, ENOUGH_VIEWS = 11.9, 3.0, 100
CHANCE_RIVALS, LEAST_CHANCE = 8, 0.1
# Among the taught views, commonness matters less.
RANKING_COMMONNESS_WEIGHT = 8.0

# For each step of the camera:
EVIDENCE_WEIGHT, WORST_EVIDENCE = 0.93, -5.4
LEAVE_CHANCE, RETURN_CHANCE = 0.026, 0.11
SEQUENCE_DISCOUNT, USUAL_FIT, JUMP_FIT = 0.55, 2.9, -1.0
# Log-odds of being on the taught map. The cap lets a few bad frames undo any number of good ones.
FIRST_ODDS, SUREST_ODDS, UNKNOWN_ODDS = 1.8, 6.5, -1.5
# Log-odds of the place being right.
SHARE_WEIGHT, ON_MAP_WEIGHT, CONFIDENCE_BIAS = 0.62, 0.61, -2.65
KNOWN_ODDS, CAUTION_RANGE, STAY_KNOWN = 3.7, 3.0, 0.4


def match_evidence(likeness: Array) -> Array:
    """Each view's log-likelihood from its likeness alone, up to a constant."""
    logs: Array = np.log(np.maximum(likeness, 0.03))
    return LOG_LIKENESS_WEIGHT * logs + LIKENESS_WEIGHT * likeness


def ranking_evidence(match: Array, commonness: Array) -> Array:
    """Each view's log-likelihood against the other views."""
    return match - RANKING_COMMONNESS_WEIGHT * commonness


def thinness(places: int, views: int) -> float:
    """What a match loses in a map too small to show how alike different places get."""
    few_views = max(0.0, math.log(ENOUGH_VIEWS / views))
    return FEW_PLACES_WEIGHT / max(2, places) + FEW_VIEWS_WEIGHT * few_views


def taught_evidence(match: Array, commonness: Array, rivals: Array, thin: float) -> Array:
    """Each view's log-likelihood against somewhere untaught. `rivals` are likenesses."""
    chance = max(LEAST_CHANCE, sum(sorted(rivals.tolist())[-CHANCE_RIVALS:]) / CHANCE_RIVALS)
    bias: float = TAUGHT_BIAS - CHANCE_WEIGHT * chance - thin
    return match - COMMONNESS_WEIGHT * commonness + bias


class Certainty:
    """A second Bayes filter, with two states: on the taught map, and elsewhere."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._known_odds = KNOWN_ODDS + CAUTION_RANGE * (behaviour.caution - 0.5)
        self._on_map: float | None = None
        self._is_strange = True

    def update(self, prior: Array, evidence: Array, fit: float, step: float) -> None:
        """Take in the `taught_evidence` for the views that were expected with chances `prior`."""
        if self._on_map is None:
            odds, weight = FIRST_ODDS, 1.0
        else:
            on_map = _chance(self._on_map)
            on_map += step * (RETURN_CHANCE * (1 - on_map) - LEAVE_CHANCE * on_map)
            # A look-alike corridor unrolls in the right order too.
            odds = _odds(on_map) - SEQUENCE_DISCOUNT * (fit - USUAL_FIT * step)
            weight = EVIDENCE_WEIGHT * step
        ratio, worst = float(prior @ np.exp(weight * evidence)), math.exp(WORST_EVIDENCE * step)
        self._on_map = min(SUREST_ODDS, odds + math.log(ratio + worst))
        self._is_strange = self._on_map < UNKNOWN_ODDS or (step == 1 and ratio < worst)
        if fit < JUMP_FIT:  # It was carried, so what went before proves nothing.
            self._on_map = min(self._on_map, FIRST_ODDS + math.log(ratio / JUMP_ANYWHERE + worst))

    def verdict(self, share: float, was_known: bool) -> tuple[State, float]:
        """The state and confidence for a place that holds this share of the filter's mass."""
        assert self._on_map is not None
        odds = SHARE_WEIGHT * _odds(share) + ON_MAP_WEIGHT * self._on_map + CONFIDENCE_BIAS
        odds = min(odds, _odds(share))
        if odds > self._known_odds - STAY_KNOWN * was_known:
            return State.KNOWN, _chance(odds)
        return State.UNKNOWN if self._is_strange else State.UNSURE, _chance(odds)


def _odds(chance: float) -> float:
    chance = min(max(chance, 1e-6), 0.999)
    return math.log(chance / (1 - chance))


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
