"""What decides the worst-case exponent on `lock`: ties, refits and the mini-batch."""

import math

import numpy as np

from rl_sweeps.agents.online.tables.eps_greedy import EpsGreedy
from rl_sweeps.api import make
from rl_sweeps.stats.slopes import Points
from rl_sweeps.trials.online import OnlineTrial
from timing import row

RANGES = {1: [500, 2000, 8000, 32000], 2: [8000, 32000, 128000, 512000]}


class ExitsOnTies(EpsGreedy):
    def plan(self, task, seen, q, rngs):
        super().plan(task, seen, q, rngs)
        q[..., 0] += 1e-12


class KnowsTheRest(ExitsOnTies):
    """It has only the chance of the last move to learn."""

    def plan(self, task, seen, q, rngs):
        last = task.facts.myopia - 1
        won = np.arange(task.facts.d) == last + 1
        value = seen.at(last).expected(np.tile(1.0 * won, (q.shape[1], 1)))[:, last, 1]
        for h in reversed(range(last + 1)):
            q[h, :, h, 0], q[h, :, h, 1] = seen._rewards[:, h, 0] + 1e-12, value
            value = q[h, :, h].max(axis=1)


def near_the_worst(K, T, count=3):
    """The gaps of the family's grid around 1 / (2 sqrt(T q)), the derived worst."""
    power = math.log2(2 * math.sqrt(T * (0.1 * (T / 500) ** (-1 / (K + 2))) ** K))
    return [2.0 ** -(round(power - (count - 1) / 2) + step) for step in range(count)]


def envelope(agent, K, budgets, seeds, batch=256, gaps=near_the_worst, y="regret_greedy"):
    """The worst member's runs, [seeds, budgets]."""
    columns = []
    for T in budgets:
        members = [
            [
                result.measures[y]
                for first in range(0, seeds, batch)
                for result in OnlineTrial(agent, make("env", "lock", myopia=K, gap=gap), T).run(
                    range(first, first + batch)
                )
            ]
            for gap in gaps(K, T)
        ]
        columns.append(max(members, key=np.mean))
    return np.array(columns).T


def show(name, budgets, by_seed):
    points = Points.from_seeds(np.array(budgets), by_seed)
    slope, levels = (
        points.slope(),
        ", ".join(f"{y:,.3g}" if y < 100 else f"{y:,.0f}" for y in points.y),
    )
    row(name, f"{slope.value:.3f} ± {slope.half_width:.3f}", levels)


def designs():
    for K, seeds in ((1, 4096), (2, 1024)):
        for name, agent in {
            "as packaged": EpsGreedy(),
            "ties go to the exit": ExitsOnTies(),
            "that, with `refit_growth=1.3`": ExitsOnTies(refit_growth=1.3),
            "ties to the exit, and all but the last move known": KnowsTheRest(),
        }.items():
            show(f"K={K}, {name}", RANGES[K], by_seed := envelope(agent, K, RANGES[K], seeds))
            blocks = (
                Points.from_seeds(np.array(RANGES[K]), b) for b in np.split(by_seed, seeds // 256)
            )
            slopes = [block.slope().value for block in blocks]
            row("its blocks of 256 seeds", f"{min(slopes):.3f} to {max(slopes):.3f}")


def optimists():
    """Their default spacing, against a plan every episode."""
    budgets = [500, 2000, 8000]
    for name, gaps, seeds in (
        ("ucbvi", (0.5, -0.25, -0.125), 256),
        ("psrl", (1 / 16, 1 / 32), 512),
    ):
        for settings in ({}, {"hold": 0} if name == "psrl" else {"refit_growth": 1}):
            agent = make("agent", name, **settings)
            by_seed = envelope(agent, 1, budgets, seeds, gaps=lambda *_: gaps, y="regret")  # noqa: B023
            show(f"`{name}` {settings or 'as packaged'}", budgets, by_seed)
