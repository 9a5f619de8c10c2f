"""How little a match with a view proves, because other places are built alike."""

import numpy as np

from placerec_ros.core.arrays import Array, top_indices
from placerec_ros.core.robust.alignment import Alignment
from placerec_ros.core.robust.search import SPARE_CANDIDATES, Sketcher, rough_likeness
from placerec_ros.core.robust.warps import Warper


class MirrorTest:
    """A mirror image is a place that was never taught, yet is built like the real one."""

    def __init__(self, sample: Array, sketcher: Sketcher, warper: Warper) -> None:
        """`sample` holds the codes of some views, so that the time for all stays linear."""
        self._sample, self._sketcher, self._warper = sample, sketcher.short(), warper
        self._sketches = self._sketcher.of_views(sample)

    def commonness(self, grids: Array, codes: Array) -> Array:
        """How well each view's mirror image matches the sample, or the view itself."""
        mirrored = self._warper.mirrored(grids)
        rough = rough_likeness(self._sketcher.of_frames(mirrored), self._sketches)
        rivals = np.hstack([self._sample[top_indices(rough, SPARE_CANDIDATES)], codes[:, None]])
        likeness: Array = Alignment(mirrored, rivals).likeness.max(axis=1)
        return likeness
