"""Where a run's cumulative regret is noted, and the result that follows from those notes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.measures import EPISODES_TO_SOLVE, FORCED_REGRET, GREEDY_REGRET, REGRET, SOLVED
from rl_sweeps.trials.result import Result

CURVE_POINTS = 48


@lru_cache(maxsize=64)
def _marks(T: int) -> Ints:
    return np.unique(np.geomspace(1, T, CURVE_POINTS).round().astype(np.int64))


def marks_for(budgets: Sequence[int]) -> Ints:
    """Log-spaced episodes up to each budget."""
    return np.unique(np.concatenate([_marks(T) for T in budgets]))


def episodes_to_solve(episodes: Ints, regret: Floats, mark: float) -> float | None:
    """Where the mean regret an episode falls under `mark` for good, interpolated between notes."""
    excess = regret - mark * episodes
    if not len(over := np.flatnonzero(excess >= 0)):
        return 1.0
    if (last := over[-1]) == len(episodes) - 1:
        return None
    share = excess[last] / (excess[last] - excess[last + 1])
    return float(episodes[last] + share * (episodes[last + 1] - episodes[last]))


def results_at(T: int, marks: Ints, regrets: Floats, solved_under: float | None) -> list[Result]:
    """Of the first T episodes. `regrets` [seeds, marks, 2] has the greedy and the forced part."""
    own, results = _marks(T), []
    for greedy, explore in regrets[:, marks.searchsorted(own)].transpose(0, 2, 1):
        parts = {
            REGRET.name: greedy + explore,
            GREEDY_REGRET.name: greedy,
            FORCED_REGRET.name: explore,
        }
        curve = {name: values.tolist() for name, values in parts.items()}
        measures = {name: values[-1] for name, values in curve.items()}
        if solved_under is not None:
            needed = episodes_to_solve(own, greedy + explore, solved_under)
            measures[EPISODES_TO_SOLVE.name] = needed or float(T)
            measures[SOLVED.name] = float(needed is not None)
        results.append(Result(measures, {"episode": own.tolist(), **curve}))
    return results
