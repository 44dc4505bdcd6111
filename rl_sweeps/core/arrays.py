"""Names for array types. Shapes are given where the arrays are used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_sweeps.core.places import Array

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
# Indices [...] on a finite env, points [..., d] of the unit cube on a continuous one.
States = NDArray[Any]


def max_over_actions(values: Array) -> Array:
    """The maximum along the last axis, which NumPy computes slowly when that axis is short."""
    if isinstance(values, np.ndarray):
        return np.ascontiguousarray(values.T).max(axis=0).T
    return values.amax(dim=-1)
