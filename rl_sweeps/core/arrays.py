"""Names for array types. Shapes are given where the arrays are used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
# Indices [...] on a finite env, points [..., d] of the unit cube on a continuous one.
States = NDArray[Any]
