"""The samples needed: where the mean error over seeds crosses the accuracy for good."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.position import Position
from rl_sweeps.stats.remedies import Remedied, remedied
from rl_sweeps.stats.slopes import Estimate, Points
from rl_sweeps.stats.table import Block, by_seed, measuring_seeds

# An error that falls faster than this power of the samples is not following a power law.
_STEEP = 2.0
FINE_RATIO = 1.1


def _bracket(errors: Floats, accuracy: float) -> slice | None:
    """The last rung that misses the accuracy and the next one, if there are both."""
    missed = np.flatnonzero(errors > accuracy)
    if not len(missed) or missed[-1] == len(errors) - 1:
        return None
    return slice(missed[-1], missed[-1] + 2)


def crossing(budgets: Floats, errors: Floats, accuracy: float) -> float:
    """Interpolated on log scales after the last rung that misses; NaN if none brackets it."""
    if (rungs := _bracket(errors, accuracy)) is None:
        return math.nan
    (low, high), (above, below) = budgets[rungs], errors[rungs]
    share = math.log(above / accuracy) / math.log(above / below) if below > 0 else 1.0
    return float(low * (high / low) ** share)


@dataclass(frozen=True)
class Needed:
    """The crossing of one ladder, found again with each seed left out."""

    errors: Points
    accuracy: float

    @property
    def samples(self) -> float:
        return crossing(self.errors.x, self.errors.y, self.accuracy)

    @property
    def leave_one_out(self) -> Floats:
        rows = self.errors.leave_one_out
        return np.array([crossing(self.errors.x, row, self.accuracy) for row in rows])

    def estimate(self) -> Estimate:
        one = Points(
            np.ones(1), np.array([self.samples]), self.leave_one_out[:, None], self.errors.seeds
        )
        return one.estimates()[0]

    @property
    def is_steep(self) -> bool:
        """Whether the error drops so fast between two far rungs that it could cross anywhere."""
        if (rungs := _bracket(self.errors.y, self.accuracy)) is None:
            return False
        (low, high), (above, below) = self.errors.x[rungs], self.errors.y[rungs]
        # Rungs are whole sweeps, so their ratios are a little off the one asked for.
        return bool(high / low > FINE_RATIO**2 and above > below * (high / low) ** _STEEP)

    @property
    def met_at_once(self) -> bool:
        return bool((self.errors.y <= self.accuracy).all())

    @property
    def censored(self) -> Remedied | None:
        """Why there is no crossing, and the override that would find it."""
        if not math.isnan(self.samples):
            return None
        if not self.errors.seeds:
            return remedied("its runs are not finished")
        first, last = self.errors.x[[0, -1]]
        if self.errors.y[-1] > self.accuracy:
            cap = {"ladder.cap": f"{min(1e18, 16 * last):.2g}"}
            return remedied(f"not reached by {last:.3g} samples", "extend", cap)
        return remedied(
            f"already met at {first:.3g} samples, the first rung (lower accuracy or ladder.first)"
        )


@dataclass(frozen=True)
class Ladder:
    """The rungs that search for one number of samples needed."""

    rungs: Sequence[Block]
    needed: Needed

    @classmethod
    def read(cls, rungs: Sequence[Block], seeds: Ints | None = None) -> Self:
        first = rungs[0]
        assert first.position.accuracy
        name = first.claims.measures[0].stored_as
        seeds = measuring_seeds([rungs], name) if seeds is None else seeds
        budgets = np.array([float(rung.position.budget) for rung in rungs])
        errors = Points.from_seeds(budgets, by_seed(rungs, name, seeds))
        return cls(rungs, Needed(errors, first.position.accuracy))

    @property
    def position(self) -> Position:
        return self.rungs[0].position
