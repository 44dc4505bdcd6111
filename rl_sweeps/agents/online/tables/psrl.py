"""PSRL (Osband, Russo and Van Roy, 2013): draw an MDP from the posterior, and play its best policy.

A pair's next state has a Dirichlet prior, with the weight of `prior` visits spread evenly over the
states. Its reward has a uniform prior on [0, 1], and one visit reveals it. Where rewards are
random, that prior is on the mean, and each reward counts as that share of a win.

A draw is kept by the clock, and not by visits. A policy that tries a rare action would otherwise be
dropped sooner than the others, and get less than its share of the episodes.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import RefitGrowth, TableAgent
from rl_sweeps.core.arrays import Floats, max_over_actions
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import NonNegative, Real
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.regret import PSRL_BOUNDS


class Psrl(TableAgent):
    numbers_version = 1

    prior: Annotated[Real, Field(ge=0.05)] = 1.0
    hold: NonNegative = 1.0
    refit_growth: RefitGrowth = 100.0

    def _drawn_rewards(self, task: OnlineTask, seen: Experience, rngs: Generators) -> Floats:
        if task.facts.random_rewards:
            won, lost = 1 + seen.visits * seen.rewards, 1 + seen.visits * (1 - seen.rewards)
            return np.array([rng.beta(*own) for rng, *own in zip(rngs, won, lost, strict=True)])
        guesses = np.array([rng.random(seen.visits.shape[1:]) for rng in rngs])
        return np.where(seen.visits > 0, seen.rewards, guesses)

    def plan(self, task: OnlineTask, seen: Experience, q: Floats, rngs: Generators) -> None:
        shapes = seen.counts + self.prior / task.facts.d
        moves = np.array([rng.standard_gamma(own) for rng, own in zip(rngs, shapes, strict=True)])
        moves /= moves.sum(axis=3, keepdims=True)
        rewards = self._drawn_rewards(task, seen, rngs)
        values = np.zeros(q.shape[1:3])
        for h in reversed(range(task.facts.H)):
            q[h] = rewards + np.einsum("isan,in->isa", moves, values)
            values = max_over_actions(q[h])

    def longest_hold(self, episodes: Floats) -> Floats:
        return 1 + np.floor(self.hold * np.sqrt(episodes))

    def claims(self, facts: EpisodicFacts) -> Sequence[Bound]:
        return PSRL_BOUNDS

    def outside_claim(self, mdp: Any, H: int) -> str:
        return "its bound is on the mean over its prior, which no single MDP can break"

    def outline(self, task: OnlineTask) -> Outline:
        facts, own = task.facts, super().outline(task)
        entries = facts.d * facts.actions * facts.d
        return replace(
            own,
            notes=("the bound is on the mean over the prior, and not on every env",),
            bytes_per_seed=own.bytes_per_seed + 32 * entries,
            seconds_per_seed=self.plans(task) * (1.5e-5 + entries * (3e-8 + 1e-9 * facts.H)),
        )
