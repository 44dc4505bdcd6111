"""Multinomial counts as a chain of binomials, each at a cost that ignores its size.

Large means use BTRS, the transformed rejection of Hörmann (1993), whose symbols these are. With the
generator of `sampling` inlined, it takes about two thirds of the time of NumPy's sampler.
"""

import math

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import compiled, helper, inlined
from rl_sweeps.rng.sampling import Words, load, next_uniform, save

_LEAST_MEAN_FOR_BTRS = 10
# Under that mean, the chance of a larger count is less than 1e-50.
_MOST_BY_INVERSION = 100


@inlined
def _stirling_error(k: int) -> float:
    """log k! less (k + 1/2) log(k + 1) - (k + 1) + log(2 pi) / 2."""
    x = k + 1.0
    if k < 30:
        return math.lgamma(x) - (x - 0.5) * math.log(x) + x - 0.5 * math.log(2 * math.pi)
    return (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x


@inlined
def log_ratio(n: int, p: float, k: int, m: int) -> float:
    """log P(k) / P(m). Its terms are of size k - m, where log factorials would lose every digit."""
    shift = k - m
    return (
        shift * math.log((n - m + 1) * p / ((m + 1) * (1 - p)))
        - (k + 0.5) * math.log1p(shift / (m + 1))
        - (n - k + 0.5) * math.log1p(-shift / (n - m + 1))
        + (_stirling_error(m) - _stirling_error(k))
        + (_stirling_error(n - m) - _stirling_error(n - k))
    )


@inlined
def normal_bounds(distance: float, variance: float) -> tuple[float, float]:
    """Bounds on `log_ratio`, `distance` from the mode (Kachitvichyanukul and Schmeiser, 1988)."""
    if not 20 < distance < variance / 2 - 1:
        return -math.inf, math.inf
    share = distance / variance
    slack = share * (((distance / 3 + 0.625) * distance + 1 / 6) / variance + 0.5)
    return -share * distance / 2 - slack, -share * distance / 2 + slack


@inlined
def _is_under(level: float, n: int, p: float, k: int, m: int) -> bool:
    low, high = normal_bounds(float(abs(k - m)), n * p * (1 - p))
    return level < low or (level <= high and level <= log_ratio(n, p, k, m))


@inlined
def _by_rejection(n: int, p: float, words: Words) -> tuple[int, Words]:
    spread = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    m = int((n + 1) * p)
    while True:
        u, words = next_uniform(words)
        v, words = next_uniform(words)
        u_s = 0.5 - abs(u - 0.5)
        # Counted from the mode, since a double cannot hold every count past 2^53.
        shift = np.floor((2 * a / u_s + b) * (u - 0.5) + (n * p - m + 0.5))
        if -m <= shift <= n - m:
            k = m + int(shift)
            if u_s >= 0.07 and v * b <= 0.92 * b - 4.2:
                return k, words
            height = v * (2.83 + 5.1 / b) * spread / (a / (u_s * u_s) + b)
            if _is_under(math.log(height), n, p, k, m):
                return k, words


@inlined
def _by_inversion(n: int, p: float, words: Words) -> tuple[int, Words]:
    odds = p / (1 - p)
    while True:  # Rounding can leave a little of the draw over.
        left, words = next_uniform(words)
        mass = math.exp(n * math.log1p(-p))
        for k in range(min(n, _MOST_BY_INVERSION) + 1):
            if left < mass:
                return k, words
            left -= mass
            mass *= odds * (n - k) / (k + 1)


@inlined
def _binomial(n: int, own: float, others: float, words: Words) -> tuple[int, Words]:
    """How many of n draws fall on the mass `own` and not on `others`."""
    p = min(own, others) / (own + others)
    if n == 0 or not p > 0:
        k = 0
    elif n * p < _LEAST_MEAN_FOR_BTRS:
        k, words = _by_inversion(n, p, words)
    else:
        k, words = _by_rejection(n, p, words)
    return k if own <= others else n - k, words


@helper
def binomial(n: int, own: float, others: float, words: Words) -> tuple[int, Words]:
    """For kernels that draw in several places, and would each inline all of this."""
    return _binomial(n, own, others, words)


@compiled
def multinomial(starts: Ints, probabilities: Floats, draws: Ints, state: Ints) -> Ints:
    """[rounds, outcomes]: round k spreads `draws[k]` over each row starts[i] <= j < starts[i+1]."""
    words = load(state)
    counts = np.empty((len(draws), len(probabilities)), np.int64)
    # Summed from the end of each row, so that a rare last outcome keeps its digits.
    later = np.zeros(len(probabilities))
    for row in range(len(starts) - 1):
        for j in range(starts[row + 1] - 1, starts[row], -1):
            later[j - 1] = later[j] + probabilities[j]
    left = draws.copy()
    for row in range(len(starts) - 1):
        for k in range(len(draws)):
            left[k] = draws[k]
        for j in range(starts[row], starts[row + 1]):
            # Rounds do not wait for each other, so the processor overlaps them.
            for k in range(len(draws)):
                counts[k, j], words = _binomial(left[k], probabilities[j], later[j], words)
                left[k] -= counts[k, j]
    save(words, state)
    return counts
