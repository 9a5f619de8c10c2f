"""Aligned matching of a frame against the taught views."""

from dataclasses import dataclass

import numpy as np

from placerec_ros.core.answer import State
from placerec_ros.core.arrays import Array, unit_length
from placerec_ros.core.settings import Behaviour
from placerec_ros.core.stages import COMPONENTS, Belief, Classifier, Tracker, Training


@dataclass(frozen=True)
class ViewMap(Classifier):
    whitening: Array
    codes: Array
    places: Array

    @classmethod
    def learn(cls, training: Training) -> "ViewMap":
        whitening = 1 / np.sqrt(training.projector.basis.variances + 1e-6)
        batches = [unit_length(c[..., COMPONENTS] * whitening) for c in training.coefficients()]
        codes = np.concatenate(batches).reshape(len(training.views), 9, 13, -1)[:, ::2, ::2]
        return cls(whitening, codes.reshape(len(codes), -1), training.views.labels.places)

    def tracker(self, behaviour: Behaviour) -> Tracker:
        return self

    def update(self, coefficients: Array, blind: bool) -> Belief:
        grid = unit_length(coefficients[:, COMPONENTS] * self.whitening).reshape(9, 13, -1)
        padded = np.pad(grid, ((0, 0), (3, 3), (0, 0)))
        shifted = np.stack([padded[::2, s : s + 13 : 2].ravel() for s in range(7)], axis=1)
        scores = (self.codes @ shifted).max(axis=1) / 35
        odds = np.bincount(self.places, np.exp(40 * (scores - 0.35)))
        confidences = odds / (odds.sum() + 1)
        place = confidences.argmax()
        view = int(np.where(self.places == place, scores, -1).argmax())
        state = State.KNOWN if confidences[place] > 0.9 else State.UNSURE
        return Belief(State.UNKNOWN if odds.sum() < 1 else state, confidences, view, 0, 0.3, 0.1)
