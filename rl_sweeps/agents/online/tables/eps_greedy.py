"""Algorithm 1 of Liu, Viano and Cevher (2022) with an exact table in place of the network.

The argmin of line 8 is then each pair's mean target. A pair that the mini-batch lacks is worth 0.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.epsilon import EpsilonGreedy, Theorem
from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.parts.exploration import Situation
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import RefitGrowth, TableAgent
from rl_sweeps.core.arrays import Floats, max_over_actions
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Real
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.schedules import replay_size


class EpsGreedy(EpsilonGreedy, TableAgent):
    numbers_version = 1
    may_ignore_T = False
    keeps_steps_apart = True

    refit_growth: RefitGrowth = 1.1
    rho: Annotated[Real, Field(gt=0, le=1)] = 1.0

    def plan(self, task: OnlineTask, seen: Experience, q: Floats, rngs: Generators) -> None:
        values = np.zeros(q.shape[1:3])  # line 5
        for h in reversed(range(task.facts.H)):  # line 7
            batch = seen.at(h)
            if self.rho < 1:  # line 6
                sizes = [replay_size(int(played) + 1, self.rho) for played in seen.episodes]
                batch = batch.sample(np.array(sizes), rngs)
            q[h] = batch.rewards + batch.expected(values)  # line 8
            values = max_over_actions(q[h])  # line 9

    def policy(self, task: OnlineTask, seen: Experience, q: Floats) -> Floats | None:
        if self.is_epsilon_greedy:
            return None
        states, episodes = np.indices(q.shape[1:3])[1], seen.episodes[:, None, None]
        steps = (Situation(task.facts, task.T, h, states, episodes) for h in range(len(q)))
        return np.stack([self.rule.chances(q[at.h], at) for at in steps])

    def theorem(self, facts: EpisodicFacts) -> Theorem:
        """A table is the limit of infinite smoothness. The logarithms are a network's alone."""
        return Theorem("Theorem 1", 1 / 2, 0)

    def claims(self, facts: EpisodicFacts) -> Sequence[Bound]:
        return [bound for bound in super().claims(facts) if bound.y != "td_error"]

    def outline(self, task: OnlineTask) -> Outline:
        return self.with_epsilon(task, replace(super().outline(task), measures=self.regrets))
