"""A quantile over seeds, for theorems that hold with high probability.

The sample quantile jumps when a seed is left out, which makes its jackknife wrong. Harrell and
Davis's (1982) is a smooth weighted mean of the sorted values, and does not.
"""

import math

import numpy as np

from rl_sweeps.core.arrays import Floats

_SEEDS_IN_THE_TAIL = 6


def _weights(count: int, quantile: float) -> Floats:
    from scipy.special import betainc  # `status` starts faster without it.

    shapes = (count + 1) * quantile, (count + 1) * (1 - quantile)
    return np.asarray(np.diff(betainc(*shapes, np.linspace(0, 1, count + 1))))


def smooth_quantile(values: Floats, quantile: float) -> tuple[float, Floats]:
    """The estimate, and the same without each value in turn."""
    order = values.argsort()
    ranked, others = values[order], np.zeros(len(values) if len(values) > 1 else 0)
    if len(others):
        weights = _weights(len(values) - 1, quantile)
        below = np.concatenate([[0], (weights * ranked[:-1]).cumsum()])
        above = np.concatenate([(weights * ranked[1:])[::-1].cumsum()[::-1], [0]])
        others[order] = below + above
    return float(_weights(len(values), quantile) @ ranked), others


def seeds_for(quantile: float) -> int:
    return math.ceil(round(_SEEDS_IN_THE_TAIL / (1 - quantile), 6))
