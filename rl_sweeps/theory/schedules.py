"""How epsilon and the network's size follow T (Liu, Viano and Cevher, 2022).

The paper's constants give epsilon > 1 and widths in the thousands at any T that can be run, so
each schedule keeps the paper's exponents and is anchored: it takes a chosen value at T0.
"""

import math
from bisect import bisect_right


def anchored(at_T0: float, T: int, T0: int, exponent: float, log_power: float = 0) -> float:
    """at_T0 (T/T0)^exponent (ln T / ln T0)^log_power."""
    return float(at_T0 * (T / T0) ** exponent * (math.log(T) / math.log(T0)) ** log_power)


def budget_width(parameters: int, T: int, w: float) -> float:
    """m = N^(1/3) T^(w/3), Section 5."""
    return float(parameters ** (1 / 3) * T ** (w / 3))


def budget_depth(parameters: int, T: int, w: float) -> float:
    """L = N^(1/3) T^(-2w/3), Section 5."""
    return float(parameters ** (1 / 3) * T ** (-2 * w / 3))


def refit_growth_at(at_T0: float, T: int, T0: int, decay: float) -> float:
    """1 + (at_T0 - 1) (T/T0)^-decay, past T0.

    A lucky estimate is played until the next refit, which gives its action (growth - 1) t samples
    where exploration gave it t epsilon^K. Their ratio must not grow with T, or those bursts lower
    the worst case's exponent. So the decay is that of epsilon^K.
    """
    return 1 + anchored(at_T0 - 1, T, T0, -decay) if decay and T > T0 else at_T0


def refit_points(T: int, growth: float) -> list[int]:
    """The numbers of finished episodes at which to refit; every one if `growth` is 1.

    They are counted down from T, so the last fit sees the same share of the data at every T.
    Counted up from 1, that share would swing by the factor `growth` and bend the slope.
    """
    points = []
    point = T
    while (point := min(point - 1, math.ceil(point / growth))) >= 1:
        points.append(point)
    return points[::-1]


class Refits:
    def __init__(self, T: int, growth: float) -> None:
        self._points = range(1, T + 1) if growth == 1 else [*refit_points(T, growth), T]

    def episodes_until_next(self, played: int) -> int:
        return self._points[bisect_right(self._points, played)] - played

    def share(self, played: int) -> float:
        """Of a full fit's effort: 1 at each doubling of the data, counted down from the last fit.

        A refit in between starts close to its minimum, and gets the share of the data that is new.
        """
        after = bisect_right(self._points, played)
        if after < 2 or after + 1 >= len(self._points):
            return 1.0
        before, now, following = self._points[after - 2 : after + 1]
        halvings, fewer = ((self._points[-2] // n).bit_length() for n in (now, following))
        return 1.0 if halvings > fewer else 1 - before / now


def hoeffding_bonus(steps_left: int, T: int) -> float:
    """Over sqrt(n), it bounds the error of a mean of n values in [0, steps_left], but once in T."""
    return steps_left * math.sqrt(math.log(max(T, 2)) / 2)


def replay_size(t: int, rho: float) -> int:
    """Episodes in the mini-batch at episode t: Algorithm 1, line 6, but only t - 1 exist."""
    return min(math.ceil(round(rho * t, 9)), t - 1)


def refit_count(T: int, growth: float) -> float:
    """About how many `refit_points` there are, without listing them."""
    every_episode = min(T, 1 / max(growth - 1, 1e-12))
    return every_episode + (math.log(T / every_episode) / math.log(growth) if growth > 1 else 0)
