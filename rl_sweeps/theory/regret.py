"""Exponents of T for value iteration with epsilon-greedy (Liu, Viano and Cevher, 2022).

Both theorems bound regret by (epsilon/A)^(-K/2) T^b0 + epsilon H T, where T^b0 sums the TD
errors and K is the myopia. Balancing the two terms gives epsilon ~ T^-e and regret ~ T^(1-e).
"""

import math
from dataclasses import replace

from rl_sweeps.theory.bound import Bound

BARRON_B0 = 3 / 4
BARRON_WIDTH_EXPONENT = 1 / 2
BESOV_LOG_POWER = 3


def besov_width_exponent(alpha: float, d: int) -> float:
    """w = d / (2 alpha + d), Eq. 7. It is 0 for an infinite alpha."""
    return d / (2 * alpha + d)


def besov_b0(alpha: float, d: int) -> float:
    """b0 = (alpha + d) / (2 alpha + d), Eq. 8, written so that alpha may be infinite."""
    return (1 + besov_width_exponent(alpha, d)) / 2


def besov_embeds_in_barron(alpha: float, d: int) -> bool:
    """Whether smoothness alone gives a finite Barron norm."""
    return alpha > d / 2 + 2


def epsilon_exponent(b0: float, myopia: int) -> float:
    """e = 2 (1 - b0) / (K + 2), Theorems 1 and 2."""
    return 2 * (1 - b0) / (myopia + 2)


def regret_exponent(b0: float, myopia: int) -> float:
    """b = 1 - e, Theorems 1 and 2."""
    return 1 - epsilon_exponent(b0, myopia)


def td_error_exponent(b0: float) -> float:
    """T errors of size T^(b0 - 1) sum to T^b0."""
    return b0 - 1


def greedy_exponent(b0: float, myopia: int, decay: float) -> float:
    """The bound's first term at epsilon ~ T^-decay. No regret is more than linear."""
    return min(1.0, b0 + myopia * decay / 2)


def episodes_stuck(escape: float, T: int) -> float:
    """(1 - (1-q)^T) / q: the mean wait, within T episodes, for something of chance q an episode."""
    return -math.expm1(T * math.log1p(-escape)) / escape if 0 < escape < 1 else 1 if escape else T


def regret_bounds(
    b0: float, myopia: int, decay: float | None, log_power: float, source: str
) -> tuple[Bound, ...]:
    """What a theorem says of each measure, at its own decay of epsilon or at a given one."""
    total = greedy = regret_exponent(b0, myopia)
    if decay is not None:
        greedy = greedy_exponent(b0, myopia, decay)
        total = max(greedy, 1 - decay)
    return (
        Bound("T", "regret", total, log_power, source),
        Bound("T", "regret_greedy", greedy, log_power, source),
        Bound("T", "td_error", td_error_exponent(b0), log_power, source),
    )


def product_bounds(source: str, log_power: float, **exponents: float) -> tuple[Bound, ...]:
    return tuple(Bound(x, "regret", power, log_power, source) for x, power in exponents.items())


def ucbvi_bounds(H: int, states: int, actions: int) -> tuple[Bound, ...]:
    """sqrt(H^3 S A T) L + H^2 S^2 A L^2, whose first term leads from T = H S^3 A L^2 on."""
    size = H * states**3 * actions
    leads_from = size * math.log(size * math.log(3 + size) ** 2) ** 2
    in_T, *first = product_bounds("Azar et al.", 1, T=1 / 2, H=3 / 2, states=1 / 2, actions=1 / 2)
    second = product_bounds("Azar et al., second term", 2, T=0, H=2, states=2, actions=1)
    return in_T, *(replace(bound, from_budget=leads_from) for bound in first), *second


# On a bandit, UCBVI is UCB.
UCB_IN_THE_GAP = Bound("env.gap", "regret", -1, source="Auer et al.", small_x=True)
# T counts episodes here, where these papers count steps.
PSRL_BOUNDS = product_bounds("Osband et al.", 1 / 2, T=1 / 2, H=3 / 2, states=1, actions=1 / 2)
Q_UCB_BOUNDS = product_bounds("Jin et al.", 1 / 2, T=1 / 2, H=5 / 2, states=1 / 2, actions=1 / 2)
LSVI_UCB_BOUNDS = product_bounds("Jin et al.", 1, T=1 / 2, H=2, d=3 / 2, actions=3 / 2)
