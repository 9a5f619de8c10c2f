"""Whole-frame features. Each is one row that reshapes to a picture of the frame's size."""

import cv2
import numpy as np

from placerec_ros.core.arrays import Array
from placerec_ros.core.contrast import frame_contrast


def grey_levels(frame: Array) -> tuple[Array, Array]:
    return _one_row(frame), frame_contrast(frame)


def power_spectrum(frame: Array) -> tuple[Array, Array]:
    """The log of the power, with frequency zero in the middle. A shift leaves it as it is."""
    power = np.abs(np.fft.fft2(frame - frame.mean(), norm="ortho")) ** 2
    # Without the log, the few lowest frequencies would be all that PCA sees.
    return _one_row(np.fft.fftshift(np.log1p(power))), frame_contrast(frame)


def edge_map(frame: Array) -> tuple[Array, Array]:
    """The strength of the gradient, blurred so that an edge one pixel off still overlaps."""
    across, down = (cv2.Sobel(frame, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    return _one_row(cv2.GaussianBlur(np.hypot(across, down), (0, 0), 1)), frame_contrast(frame)


def _one_row(picture: Array) -> Array:
    return picture.astype(np.float32).reshape(1, -1)
