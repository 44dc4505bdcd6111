"""Names for array types. Shapes are given where the arrays are used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
# Indices [...] on a finite env, points [..., d] of the unit cube on a continuous one.
States = NDArray[Any]


def max_over_actions(values: Floats) -> Floats:
    """`values.max(axis=-1)`, which NumPy computes slowly when that axis is short."""
    return np.asarray(np.ascontiguousarray(values.T).max(axis=0).T)
