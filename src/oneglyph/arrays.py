"""Short names for the array types that are passed around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs do not keep element types, so pictures state theirs in docstrings.
Pixels: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = (1 + np.tanh(logits / 2)) / 2
    return probabilities


def side_by_side(*columns: Floats | Indices | Flags | float) -> Floats:
    """Broadcast, and stacked along a new last axis."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32, casting="unsafe")
