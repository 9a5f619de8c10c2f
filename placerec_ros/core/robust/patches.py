"""Gradient-orientation patches, and the one GHA basis that they share."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from placerec_ros.core.arrays import Array, unit_length
from placerec_ros.core.contrast import frame_contrast
from placerec_ros.core.gha import GHA
from placerec_ros.core.settings import Settings
from placerec_ros.core.stages import Basis


def describe(frame: Array) -> tuple[Array, Array]:
    light = np.log(frame.astype(np.float32) + 8)
    dx, dy = (cv2.Sobel(light, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    size, angle = cv2.cartToPolar(dx, dy)
    size /= cv2.GaussianBlur(size, (0, 0), 4) + 0.02
    bins = np.arange(8, dtype=np.float32)
    unsigned = np.maximum(0, 1 - np.abs((angle[..., None] * (8 / np.pi) - bins + 4) % 8 - 4))
    signed = np.maximum(0, 1 - np.abs((angle[..., None] * (4 / np.pi) - bins + 4) % 8 - 4))
    votes = np.concatenate([unsigned, 0.16 * signed], axis=2) * size[..., None]
    cells = np.sqrt(votes.reshape(12, 4, 16, 4, 16).sum(axis=(1, 3)))
    rows = unit_length(sliding_window_view(cells, (4, 4), (0, 1)).reshape(117, 256))
    return rows, frame_contrast(frame).repeat(117)


def learn_basis(rows: Array, components: int, settings: Settings, start: Basis | None) -> Basis:
    net = GHA(components, batch_size=512, passes=max(1, 60_000 // len(rows)), seed=settings.seed)
    return (net.resume(start) if start else net).fit(rows).basis(rows)
