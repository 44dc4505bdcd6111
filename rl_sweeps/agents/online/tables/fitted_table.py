"""Algorithm 1 with the paper's networks on a finite env, where they need only counts.

It refits when some pair's visits have grown by `refit_growth`, but no more often than it would on a
continuous env. So it can be played in jumps.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.tables.eps_greedy import EpsGreedy
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.core.arrays import Floats, max_over_actions
from rl_sweeps.core.checkpoint import State
from rl_sweeps.core.places import HOST, Array
from rl_sweeps.rng.draws import Draws
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.schedules import replay_size


class FittedTable(EpsGreedy):
    agent: Any
    """The `NeuralVI` that it plays for."""

    @property
    def keeps_state(self) -> bool:
        return True

    def epsilon(self, task: OnlineTask) -> float:
        return float(self.agent.epsilon(task))

    def state_of_a_run(self, task: OnlineTask, seen: Experience, rngs: Generators) -> State:
        draws = Draws.seeded_by(rngs, HOST)
        self.networks = [self.agent.table_network(task, draws) for _ in range(task.facts.H)]
        self.batch = seen.blank()
        """The mini-batch of each seed's last refit."""
        own = (item for network in self.networks for item in network.state())
        return draws.counters, *self.batch.state(), *own

    def _fit(self, q: Floats, is_due: Array, least_share: float = 0) -> None:
        values = np.zeros(q.shape[1:3])  # line 5
        for h in reversed(range(len(q))):  # line 7
            batch = replace(self.batch).at(h)  # A copy has no sums cached.
            means, counts = (
                batch.rewards + batch.expected(values),
                batch.visits * is_due[:, None, None],
            )
            self.networks[h].fit(q[h], means, counts, batch.episodes, least_share)  # line 8
            values = max_over_actions(q[h].clip(0, len(q), out=q[h]))  # line 9

    def plan(self, task: OnlineTask, seen: Experience, q: Floats, rngs: Generators) -> None:
        played, last = seen.episodes, self.batch.episodes
        is_due = (played > last) & (played >= last * self.agent.growth(task)) & (played < task.T)
        if is_due.any():
            seeds = np.flatnonzero(is_due)
            sizes = [replay_size(int(t) + 1, self.rho) for t in played[seeds]]
            self.batch.draw_from(seen, seeds, np.array(sizes), rngs)  # line 6
            self._fit(q, is_due)

    def fitted_longer(self, q: Floats, factor: float) -> Floats:
        """What its last refit gives with that many times the effort."""
        self._fit(longer := q.copy(), self.batch.episodes > 0, factor)
        return longer
