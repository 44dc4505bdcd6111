"""Table 1 and the schedules of Li, Xu and Yu (2022), for a generative oracle.

D = |S||A| is the size, h = 1/(1-gamma) the horizon, and R the range of the rewards. The paper's
K, T and epsilon are `outer_iterations`, `inner_iterations` and `accuracy` here.
"""

import math
from dataclasses import dataclass

from rl_sweeps.theory.bound import Bound


@dataclass(frozen=True)
class Complexity:
    """Samples needed ~ D^size h^horizon accuracy^-precision, times logarithms of each."""

    source: str
    size: float
    horizon: float
    precision: float
    log_powers: tuple[float, float, float] = (1, 1, 1)
    """In the same order. One each where the table gives only a tilde."""

    def bounds(self) -> tuple[Bound, ...]:
        """Error against samples is the inverse rate, and a policy loses at most 2h times it."""
        exponents = {"size": self.size, "horizon": self.horizon, "precision": self.precision}
        rate, rate_logs = -1 / self.precision, self.log_powers[2] / self.precision
        return (
            *(
                Bound(axis, "samples_needed", exponent, logs, self.source)
                for (axis, exponent), logs in zip(exponents.items(), self.log_powers, strict=True)
            ),
            *(
                Bound("samples", y, rate, rate_logs, self.source)
                for y in ("error", "policy_gap", "policy_loss")
            ),
        )


STO_TQ = Complexity("Theorem 1", 2, 5, 2, (0, 1, 1))
PHASED_Q = Complexity("Kearns and Singh", 1, 5, 2)
VR_Q = Complexity("Wainwright", 1, 3, 2)
VR_TQ = Complexity("Remark 2's conjecture", 1, 3, 2)
LOWER_BOUND = Complexity("Azar et al.", 1, 3, 2, (0, 0, 0))


def seq_tq_complexity(gamma: float) -> Complexity:
    if gamma > 1 / 2:
        return Complexity("Theorem 3", 1, 4, 2, (1, 3, 1))
    return Complexity("Theorem 2", 1, 5, 2)


def q_learning_complexity(gamma: float) -> Complexity:
    return Complexity("Li et al.", 1, 4, 2) if gamma > 1 / 2 else Complexity("Wainwright", 1, 5, 2)


def outer_iterations(horizon: float, reward_range: float, accuracy: float) -> int:
    """K = ceil(h ln(4hR / accuracy)), which leaves a bias gamma^K h R under accuracy / 4."""
    return max(1, math.ceil(horizon * math.log(4 * horizon * reward_range / accuracy)))


def noise_floor(reward_range: float, sweeps: int) -> float:
    """R / sqrt(n): the accuracy to aim at with n samples a pair, so that bias stays under noise."""
    return reward_range / math.sqrt(sweeps)


def sto_tq_offset(gamma: float) -> float:
    """lambda / D. Theorem 1's 6.5 gamma^2 alone would make a step exceed 1 for gamma < 0.555."""
    return max(6.5 * gamma**2, 2.0)


def recentring_sweeps(horizon: float, epoch: int, horizon_power: int) -> int:
    """h^power 4^m in epoch m = 1, 2, ...: its noise halves with each epoch."""
    return math.ceil(horizon**horizon_power * 4.0**epoch)
