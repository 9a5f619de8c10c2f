"""Whether the filter's best place can be believed, or the camera is somewhere never taught."""

import math

import numpy as np

from placerec_ros.core.answer import State
from placerec_ros.core.arrays import Array
from placerec_ros.core.settings import Behaviour

# The log-odds that a view is the right one rise with its likeness. They fall with its commonness,
# and with the likeness that other places reach by chance. All are measured from a typical match.
TYPICAL_LIKENESS, TYPICAL_COMMONNESS, TYPICAL_CHANCE, TYPICAL_LENGTH = 0.3, 0.25, 0.17, 200
TYPICAL_ODDS = 5.6
LOG_LIKENESS_WEIGHT, LIKENESS_WEIGHT = 5.1, 13.2
COMMONNESS_WEIGHT, CHANCE_WEIGHT, LENGTH_WEIGHT = 14.8, 13.7, 0.14
CHANCE_RIVALS, LEAST_CHANCE = 8, 0.14
# Among the taught views commonness matters less than against "elsewhere".
RANKING_COMMONNESS_WEIGHT, RANKING_SHARPNESS = 8.0, 1.2

EVIDENCE_PER_STEP = 0.82  # Successive frames repeat each other's luck.
WORST_EVIDENCE = -3.8
SEQUENCE_DISCOUNT, USUAL_FIT = 0.6, 2.4
LEAVE_CHANCE, RETURN_CHANCE = 0.033, 0.18
SUREST = 6.6  # Log-odds. The cap lets a few bad frames undo any number of good ones.
FIRST_ODDS = 0.9

SHARE_WEIGHT, ON_MAP_WEIGHT, CONFIDENCE_BIAS = 0.73, 0.46, -3.07
KNOWN_ODDS, CAUTION_RANGE, STAY_KNOWN = 2.73, 4.0, 0.4
UNKNOWN_ODDS = -1.5


def ranking_evidence(likeness: Array, commonness: Array) -> Array:
    """Each view's log-likelihood, up to a constant."""
    return RANKING_SHARPNESS * (_match_odds(likeness) - RANKING_COMMONNESS_WEIGHT * commonness)


def taught_evidence(likeness: Array, commonness: Array, rivals: Array, length: float) -> Array:
    """Each view's log-likelihood against that of somewhere untaught."""
    best_rivals = np.sort(rivals)[-CHANCE_RIVALS:]
    chance = max(LEAST_CHANCE, float(best_rivals.sum()) / CHANCE_RIVALS)
    base = (
        TYPICAL_ODDS
        + COMMONNESS_WEIGHT * TYPICAL_COMMONNESS
        - CHANCE_WEIGHT * (chance - TYPICAL_CHANCE)
        + LENGTH_WEIGHT * math.log(length / TYPICAL_LENGTH)
    )
    return _match_odds(likeness) - COMMONNESS_WEIGHT * commonness + base


class Certainty:
    """A second Bayes filter, with two states: on the taught map, and elsewhere."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._known_odds = KNOWN_ODDS + CAUTION_RANGE * (behaviour.caution - 0.5)
        self._on_map: float | None = None  # Log-odds.

    def update(self, prior: Array, evidence: Array, fit: float, step: float) -> None:
        """Take in the `taught_evidence` for the views that were expected with chances `prior`."""
        if self._on_map is None:
            odds, weight = FIRST_ODDS, 1.0
        else:
            on_map = _chance(self._on_map)
            on_map += step * (RETURN_CHANCE * (1 - on_map) - LEAVE_CHANCE * on_map)
            odds, weight = _odds(on_map), EVIDENCE_PER_STEP * step
            # A look-alike corridor unrolls in the right order too.
            odds -= SEQUENCE_DISCOUNT * (fit - USUAL_FIT * step)
        ratio = float(prior @ np.exp(weight * evidence)) + math.exp(WORST_EVIDENCE * step)
        self._on_map = min(SUREST, odds + math.log(ratio))

    def verdict(self, share: float, was_known: bool) -> tuple[State, float]:
        """The state and confidence for a place that holds this share of the filter's mass."""
        assert self._on_map is not None
        odds = SHARE_WEIGHT * _odds(share) + ON_MAP_WEIGHT * self._on_map + CONFIDENCE_BIAS
        odds = min(odds, _odds(share))
        if odds > self._known_odds - STAY_KNOWN * was_known:
            return State.KNOWN, _chance(odds)
        return State.UNKNOWN if self._on_map < UNKNOWN_ODDS else State.UNSURE, _chance(odds)


def _match_odds(likeness: Array) -> Array:
    ratio = np.maximum(likeness, 0.03) / TYPICAL_LIKENESS
    odds: Array = LOG_LIKENESS_WEIGHT * np.log(ratio) + LIKENESS_WEIGHT * (
        likeness - TYPICAL_LIKENESS
    )
    return odds


def _odds(chance: float) -> float:
    chance = min(max(chance, 1e-6), 0.999)
    return math.log(chance / (1 - chance))


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
