"""Array types, and the array helpers that every stage needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

TINY = np.float32(1e-12)


def dots(vectors: Array, others: Array) -> Array:
    """Dot products along the last axis."""
    products: Array = (vectors[..., None, :] @ others[..., None])[..., 0, 0]
    return products


def unit_length(vectors: Array, times: Array | float = 1.0) -> Array:
    """Scale each vector along the last axis to length 1, or `times`. Zero vectors stay zero."""
    scaled: Array = vectors * (times / np.sqrt(dots(vectors, vectors) + TINY))[..., None]
    return scaled


def spread_evenly(count: int, most: int) -> Array:
    """At most `most` indices below `count`, in order and evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def top_indices(scores: Array, most: int) -> Array:
    """The indices of the `most` highest scores along the last axis, in no order."""
    skipped = max(0, scores.shape[-1] - most)
    return scores.argpartition(skipped)[..., skipped:]
