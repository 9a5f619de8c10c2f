"""Whether a frame shows anything."""

import cv2
import numpy as np

from placerec_ros.core.arrays import Array

BLIND_CONTRAST = 1.5  # Grey levels from pixel to pixel; a covered lens leaves less.
FAINT_CONTRAST = 4.0  # Too little to tell that a place is new, as on a bare wall.


def frame_contrast(frame: Array) -> Array:
    """The mean step in grey levels from pixel to pixel, as an array of one value."""
    across = cv2.norm(frame[:, 2:], frame[:, :-2], cv2.NORM_L1)
    down = cv2.norm(frame[2:], frame[:-2], cv2.NORM_L1)
    return np.array([(across + down) / (2 * frame.size)], np.float32)
