"""UCBVI (Azar, Osband and Munos, 2017): value iteration on the empirical model, plus a bonus.

    Q_h(s, a) = min(the last plan's Q_h(s, a), H, r(s, a) + Phat V_{h+1}(s, a) + b_h(s, a))
    b_h(s, a) = bonus (H - h) sqrt(ln T / 2n(s, a))

A pair that was never tried is worth H. The bonus is Hoeffding's radius for r + V, which lies in
[0, H - h], so it covers random rewards too. The proof's is some tens of times larger, and would
keep every Q at H for any T that can be run. All steps share one model.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Floats, max_over_actions
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import NonNegative
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.regret import UCB_IN_THE_GAP, ucbvi_bounds
from rl_sweeps.theory.schedules import hoeffding_bonus


class Ucbvi(TableAgent):
    numbers_version = 2
    may_ignore_T = False

    bonus: NonNegative = 1.0

    def plan(self, task: OnlineTask, seen: Experience, q: Floats, rngs: Generators) -> None:
        H, tried = task.facts.H, seen.visits > 0
        if not tried.any():
            q[...] = H
        radius = self.bonus / np.sqrt(np.maximum(seen.visits, 1))
        values = np.zeros(q.shape[1:3])
        for h in reversed(range(H)):
            hoped = seen.rewards + seen.expected(values) + hoeffding_bonus(H - h, task.T) * radius
            q[h] = np.where(tried, np.minimum(q[h], hoped), H)
            values = max_over_actions(q[h])

    def claims(self, facts: EpisodicFacts) -> Sequence[Bound]:
        bounds = ucbvi_bounds(facts.H, facts.d, facts.actions)
        return (*bounds, UCB_IN_THE_GAP) if facts.H == facts.d == 1 else bounds

    def outline(self, task: OnlineTask) -> Outline:
        note = f"the bonus is {self.bonus:g} times Hoeffding's radius, under the proof's"
        if not self.bonus:
            note = "it has no bonus, so it stops exploring once it has tried each action"
        return replace(super().outline(task), notes=(note,))
