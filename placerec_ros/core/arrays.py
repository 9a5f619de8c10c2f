"""Array types, and the array helpers that every stage needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def unit_length(vectors: Array) -> Array:
    """Scale each vector along the last axis to length 1. Zero vectors stay zero."""
    squares = np.einsum("...i,...i->...", vectors, vectors)[..., None]
    scaled: Array = vectors / np.sqrt(squares + np.float32(1e-12))
    return scaled


def spread_evenly(count: int, most: int) -> Array:
    """At most `most` indices below `count`, in order and evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
