"""Draws small samples of seeds from laws whose slope is known, and runs the real analysis on each.

A case is a command's cells and a pool of seeds for them. The truth is the slope of the whole pool.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.core.runs import Runs
from rl_sweeps.planning.review import reviewing
from rl_sweeps.planning.stages import TUNING_OFFSET, first_round
from rl_sweeps.project.table import Table
from rl_sweeps.stats.caveats import share_covered
from rl_sweeps.stats.comparisons import contests
from rl_sweeps.workflow.proposers.sequence import PROPOSERS
from rl_sweeps.workflow.proposers.state import State
from support import plans

BUDGETS = "T=500,2000,8000"
WRONG_BY = 0.05
ALARMS = "above", "linear"


@dataclass(frozen=True)
class Drawn(State):
    """Seed i of every cell has the values of row `rows[i]` of its pool. Tuning takes the last."""

    pool: dict
    rows: np.ndarray

    @cached_property
    def table(self):
        runs = {}
        for cell in self.plan.cells:
            seeds = np.array(cell.seeds)
            rows = self.rows[np.where(seeds < TUNING_OFFSET, seeds, TUNING_OFFSET - 1 - seeds)]
            values = {name: pool[rows] for name, pool in self.pool[cell.id].items()}
            runs[cell.id] = Runs(seeds, np.zeros(len(rows)), values)
        return Table(runs)


@dataclass
class Case:
    plan: object
    pool: dict
    y: str
    holds: bool | None = None
    """Whether the claim is true in the long run, if the case is about that."""
    stuck: float = 0.0
    """The share of the pool's runs that a verdict on most runs says nothing about."""

    def first_plan(self, seeds):
        measures, cells = (PACKAGED_MEASURES[self.y],), []
        for cell in self.plan.cells:
            claims = cell.claims.but(measures=measures)
            cells.append(cell.but(seed_ranges=((0, seeds),), claims=claims))
        return self.plan.but(cells=first_round(cells)[0])

    def series(self, plan, rows):
        """Once the sweep has added all that it wants to."""
        state = Drawn(None, plan, self.pool, rows)
        while found := next(filter(None, (propose(state) for propose in PROPOSERS)), None):
            state = replace(state, plan=found.plan)
        return state.series

    def true_slope(self, series, finding):
        """On its range. What is said of a share of the runs is held to those runs."""
        levels, covers = [], share_covered(finding)
        for point, reading in zip(series.line.points, finding.readings, strict=True):
            tuned, labels = reading.position.chosen("best"), reading.position.labels
            own = (b for b in point if all(b.position.labels[key] == labels[key] for key in tuned))
            levels.append(max(self.level(b.id, finding.quantile, covers) for b in own))
        return np.log(levels) @ finding.points.slope_weights()

    def level(self, cell_id, quantile, covers):
        key, values = (cell_id, quantile, bool(covers)), self.pool[cell_id][self.y]
        if key not in (known := vars(self).setdefault("levels", {})):
            kept = values[values <= np.quantile(values, 1 - self.stuck if covers else 1)]
            known[key] = np.quantile(values, quantile) if quantile else kept.mean()
        return known[key]

    def outcome(self, plan, rows):
        """The estimate, the truth, and whether it got a verdict and one that the truth denies."""
        series = self.series(plan, rows)
        if len(series) == 1:
            finding = series[0].findings[-1]
            is_alarm = finding.verdict in ALARMS
            is_false = self.holds is not None and finding.is_decided and is_alarm == self.holds
            truth = self.true_slope(series[0], finding)
            return finding.slope, truth, finding.verdict != "inconclusive", is_false
        ((pair,),) = (contest.comparisons for contest in contests(series))
        first = pair.finding.points.first
        own, other = (
            self.true_slope(
                one, replace(f := one.findings[-1], points=replace(f.points, first=first))
            )
            for one in series
        )
        return pair.difference, own - other, pair.verdict != "inconclusive", False

    def rates(self, seeds, repeats):
        """The shares that are covered, inconclusive and confidently wrong."""
        size, counts = len(next(iter(self.pool.values()))[self.y]), Counter()
        rng, plan = np.random.default_rng(seeds), self.first_plan(seeds)
        for _ in range(repeats):
            slope, truth, is_said, is_false = self.outcome(plan, rng.integers(size, size=2048))
            counts["covered"] += not (truth < slope.low or truth > slope.high)
            counts["inconclusive"] += not is_said
            is_far = not slope.low - WRONG_BY <= truth <= slope.high + WRONG_BY
            counts["wrong"] += is_said and (is_far or is_false)
        return {name: count / repeats for name, count in counts.items()}


def invented(line, law, holds=None, size=100_000):
    """`law` maps T / 500, a draw that the seed shares between budgets, and `rng` to regrets."""
    plan, rng = plans.plan(f"{BUDGETS} {line}"), np.random.default_rng(0)
    shared = rng.normal(size=size)
    pool = {c.id: {"regret": law(c.position.budget / 500, shared, rng)} for c in plan.cells}
    return Case(plan, pool, "regret", holds, 0.011 if law is one_in_100_stuck else 0)


def played(line, y, size, holds=None, kept=lambda cell: True):
    plan, pool = plans.plan(f"{BUDGETS} {line}"), {}
    plan = plan.but(cells=list(filter(kept, plan.cells)))
    with reviewing(plan.import_paths) as reviewer:
        for cell in plan.cells:
            trial = reviewer.checked_trial(cell)
            runs = [
                r for first in range(0, size, 500) for r in trial.run(range(first, first + 500))
            ]
            names = [name for name in runs[0].measures if name == y or name.startswith("stuck_")]
            pool[cell.id] = {name: np.array([r.measures[name] for r in runs]) for name in names}
    return Case(plan, pool, y, holds)


def light_tails(x, shared, rng):
    return 40 * x**0.5 * np.exp(0.1 * shared + 0.1 * rng.normal(size=len(shared)))


def skewed(x, shared, rng):
    return 40 * x**0.5 * rng.exponential(size=len(shared))


def spread_slopes(x, shared, rng):
    return 40 * x ** (0.4 + 0.2 * shared) * np.exp(0.1 * rng.normal(size=len(shared)))


def one_in_100_stuck(x, shared, rng):
    return np.where(shared > 2.326, 250 * x, light_tails(x, shared, rng) * x**-0.2)


def noisy(law):
    """A law in T, with the noise of `light_tails`."""
    return lambda x, shared, rng: law(500 * x) * light_tails(1, shared, rng) / 40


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
