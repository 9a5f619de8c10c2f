"""How alike a frame and a view are, at the shift that suits them best.

A frame is a *grid* of whitened unit patches. A view's *code* keeps every second patch of its grid.
"""

from functools import lru_cache

import numpy as np

from placerec_ros.core.arrays import Array
from placerec_ros.core.robust.patches import CELL_COLUMNS, PATCH_ROWS

CODE_ROWS, CODE_COLUMNS = (PATCH_ROWS + 1) // 2, CELL_COLUMNS // 2
STRIPS = 4
REACH = 7  # Cells to either side.
SLIP_COST = 0.014  # For each cell that a strip lies off the shift of the whole.
CODE_SCALE = 127
PERFECT_SCORE = CODE_SCALE * CODE_ROWS * CODE_COLUMNS


def code_of(grids: Array) -> Array:
    """Grids (n, rows, columns, k) to int8 codes (n, size), column by column."""
    kept = grids[:, ::2, ::2].transpose(0, 2, 1, 3).reshape(len(grids), -1)
    codes: Array = (kept * CODE_SCALE).round().clip(-127, 127).astype(np.int8)
    return codes


def shifts_of(grids: Array) -> range:
    """The shifts across that are tried. A panorama is tried all the way round."""
    wraps = grids.shape[2] == CELL_COLUMNS
    return range(-CELL_COLUMNS // 2, CELL_COLUMNS // 2) if wraps else range(-REACH, REACH + 1)


def shifted(grids: Array, down: range, across: range) -> Array:
    """Each grid laid out as a code at each shift: (n, shifts, size), with zeros off the edge."""
    count, _, columns, depth = grids.shape
    patches = np.zeros((count, PATCH_ROWS * columns + 1, depth), np.float32)
    patches[:, :-1] = grids.reshape(count, -1, depth)
    lookup = _patch_lookup(columns, down, across)
    return patches.take(lookup, axis=1).reshape(count, len(down) * len(across), -1)


class Alignment:
    """Compares n grids with their codes (n or 1, m, size).

    Upright strips may slip against each other, as near and far things do when the camera moves.
    """

    def __init__(self, grids: Array, codes: Array) -> None:
        self._across = across = shifts_of(grids)
        frames = shifted(grids, range(-1, 2), across)
        frames = frames.reshape(*frames.shape[:2], STRIPS, -1).transpose(2, 0, 1, 3)
        views = codes.astype(np.float32).reshape(*codes.shape[:2], STRIPS, -1).transpose(2, 0, 3, 1)
        self._scores = (frames @ views).reshape(STRIPS, len(grids), 3, len(across), -1)
        # Each axis in turn is made the first, along which numpy's slices are fastest.
        slipped = _let_slip(self._scores.transpose(3, 2, 0, 1, 4), 2)
        slipped = _let_slip(slipped.transpose(1, 2, 3, 0, 4), 1)
        self.likeness: Array = slipped.sum(axis=1).max(axis=(0, 2)) / PERFECT_SCORE  # (n, m)

    def shift(self, grid: int, code: int) -> float:
        """How far right of the view the frame's content lies, to a fraction of a cell."""
        scores = self._scores[:, grid, :, :, code].max(axis=1).sum(axis=0)
        peak = int(scores.argmax())
        if len(scores) < CELL_COLUMNS and peak in (0, len(scores) - 1):
            return self._across[peak]
        left, top, right = scores.take([peak - 1, peak, peak + 1], mode="wrap").tolist()
        return float(self._across[peak] + 0.5 * (right - left) / (2 * top - left - right + 1e-9))


def _let_slip(scores: Array, cells: int) -> Array:
    """Raise each score to that of its neighbours along the first axis, less the cost."""
    scores = scores.copy()
    for _ in range(cells):
        slipped = scores - SLIP_COST * PERFECT_SCORE
        np.maximum(scores[1:], slipped[:-1], out=scores[1:])
        np.maximum(scores[:-1], slipped[1:], out=scores[:-1])
    return scores


@lru_cache
def _patch_lookup(columns: int, down: range, across: range) -> Array:
    dy, dx, x, y = np.ix_(down, across, range(0, columns, 2), range(0, PATCH_ROWS, 2))
    row, column = y + dy, (x + dx) % columns if columns == CELL_COLUMNS else x + dx
    inside = (row >= 0) & (row < PATCH_ROWS) & (column >= 0) & (column < columns)
    return np.where(inside, row * columns + column, -1).ravel()
