"""Draws small samples of seeds from laws whose slope is known, and runs the real analysis on each.

A case is a command's cells and a pool of seeds for them. The truth is the slope of the whole pool.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.planning.review import reviewing
from rl_sweeps.stats.comparisons import contests
from rl_sweeps.workflow.proposers import more_seeds
from support import plans

BUDGETS = "T=500,2000,8000"
WRONG_BY = 0.05


@dataclass
class Case:
    cells: list
    pool: dict
    y: str

    def estimate(self, rows, first=None):
        """And whether it got a verdict. With `first`, seeds are added from that many."""
        ranges, measures = ((0, first or len(rows)),), (PACKAGED_MEASURES[self.y],)
        cells = [
            c.but(seed_ranges=ranges, claims=c.claims.but(measures=measures)) for c in self.cells
        ]
        runs = {key: (np.arange(len(rows)), {self.y: v[rows]}) for key, v in self.pool.items()}
        series = plans.judged(cells, runs)
        while first and (cells := more_seeds(cells, series)):
            series = plans.judged(cells, runs)
        if len(series) == 1:
            finding = series[0].findings[-1]
            return finding.slope, finding.verdict != "inconclusive"
        ((pair,),) = (contest.comparisons for contest in contests(series))
        return pair.difference, pair.verdict != "inconclusive"

    def rates(self, seeds, repeats, first=None):
        """The shares that are covered, inconclusive and confidently wrong."""
        size, rng, counts = (
            len(next(iter(self.pool.values()))),
            np.random.default_rng(seeds),
            Counter(),
        )
        truth = self.estimate(np.arange(size))[0].value
        for _ in range(repeats):
            slope, is_decided = self.estimate(rng.integers(size, size=seeds), first)
            counts["covered"] += not (truth < slope.low or truth > slope.high)
            counts["inconclusive"] += not is_decided
            counts["wrong"] += (
                is_decided and not slope.low - WRONG_BY <= truth <= slope.high + WRONG_BY
            )
        return {name: count / repeats for name, count in counts.items()}


def invented(line, law, size=100_000):
    """`law` maps T / 500, a draw that the seed shares between budgets, and `rng` to regrets."""
    cells, rng = plans.plan(f"{line} {BUDGETS}").cells, np.random.default_rng(0)
    shared = rng.normal(size=size)
    return Case(
        cells, {cell.id: law(cell.position.budget / 500, shared, rng) for cell in cells}, "regret"
    )


def played(line, y, size):
    plan, pool = plans.plan(f"{BUDGETS} {line}"), {}
    with reviewing(plan.import_paths) as reviewer:
        for cell in plan.cells:
            trial = reviewer.checked_trial(cell)
            batches = (trial.run(range(first, first + 250)) for first in range(0, size, 250))
            pool[cell.id] = np.array([r.measures[y] for batch in batches for r in batch])
    return Case(plan.cells, pool, y)


def light_tails(x, shared, rng):
    return 40 * x**0.5 * np.exp(0.1 * shared + 0.1 * rng.normal(size=len(shared)))


def skewed(x, shared, rng):
    return 40 * x**0.5 * rng.exponential(size=len(shared))


def spread_slopes(x, shared, rng):
    return 40 * x ** (0.4 + 0.2 * shared) * np.exp(0.1 * rng.normal(size=len(shared)))


def one_in_100_stuck(x, shared, rng):
    return np.where(shared > 2.326, 250 * x, light_tails(x, shared, rng) * x**-0.2)


WITHOUT_EPSILON, LITTLE_EPSILON = (
    "agent=ucbvi env=chain",
    "agent=eps_greedy env=chain agent.epsilon_decay=1",
)
INVENTED = {
    "light tails": lambda: invented(WITHOUT_EPSILON, light_tails),
    "exponential tails": lambda: invented(WITHOUT_EPSILON, skewed),
    "instances whose slopes spread by 0.2": lambda: invented(WITHOUT_EPSILON, spread_slopes),
    "1 seed in 100 stuck, with little exploration": lambda: invented(
        LITTLE_EPSILON, one_in_100_stuck
    ),
}
