"""From a frame's coefficients to the grid that is matched."""

from dataclasses import dataclass

from placerec_ros.core.arrays import Array, spread_evenly, unit_length
from placerec_ros.core.robust.alignment import code_of
from placerec_ros.core.robust.patches import CELL_COLUMNS, PATCH_ROWS
from placerec_ros.core.robust.warps import fit_mirror_map, fit_warp_maps
from placerec_ros.core.stages import COMPONENTS, CONTRAST, Projector

PANORAMA_PATCHES = PATCH_ROWS * CELL_COLUMNS
WHITENING = 0.4  # 0.5 would whiten fully, and amplify the noise in the last components.
USUAL_SHARE, FEW_VIEWS = 0.6, 5
FAINT_SHARE = 0.3  # A patch with this share of the frame's contrast counts half.
NOISE_CONTRAST = 0.75
WARP_VIEWS = 24


@dataclass(frozen=True)
class Encoder:
    whitening: Array  # (k,)
    usual: Array  # (patches, k) what is always in view, such as the floor or a part of the robot
    mirror_map: Array
    warp_maps: Array

    @classmethod
    def learn(cls, frames: Array, projector: Projector) -> tuple["Encoder", Array]:
        """The encoder for a sample of the taught frames, and the codes of that sample."""
        sample = projector.project_all(frames)
        variances = projector.basis.variances
        whitening = (variances + 1e-3 * variances.max() + 1e-12) ** -WHITENING
        # The mean of a few views is more their content than what they have in common.
        usual = USUAL_SHARE * sample[..., COMPONENTS].sum(axis=0) / (len(sample) + FEW_VIEWS)
        if len(usual) == PANORAMA_PATCHES:  # A panorama's must not depend on the heading.
            by_row = usual.reshape(PATCH_ROWS, CELL_COLUMNS, -1).mean(axis=1)
            usual = by_row.repeat(CELL_COLUMNS, axis=0)
        few = frames[spread_evenly(len(frames), WARP_VIEWS)]

        def encode(frames: Array) -> Array:
            return _grids(projector.project_all(frames), 0 * usual, whitening)

        maps = fit_mirror_map(few, encode), fit_warp_maps(few, encode)
        return cls(whitening, usual, *maps), code_of(_grids(sample, usual, whitening))

    @property
    def is_panorama(self) -> bool:
        return len(self.usual) == PANORAMA_PATCHES

    def grids(self, coefficients: Array) -> Array:
        """Coefficients (n, patches, k + 2) to grids (n, rows, columns, k)."""
        return _grids(coefficients, self.usual, self.whitening)

    def mirrored(self, grids: Array) -> Array:
        """The grids of the same frames with left and right swapped."""
        patches: Array = grids.reshape(-1, grids.shape[-1]) @ self.mirror_map
        return patches.reshape(grids.shape)[:, :, ::-1]


def _grids(coefficients: Array, usual: Array, whitening: Array) -> Array:
    count, patches, _ = coefficients.shape
    contrast = coefficients[..., CONTRAST]
    faint = contrast.sum(axis=1, keepdims=True) * (FAINT_SHARE / patches) + NOISE_CONTRAST
    weights = unit_length(contrast / (contrast + faint)) * patches**0.5
    grids = unit_length((coefficients[..., COMPONENTS] - usual) * whitening, weights)
    return grids.reshape(count, PATCH_ROWS, -1, len(whitening))
