"""Algorithm 1 of Liu, Viano and Cevher (2022): value iteration under epsilon-greedy exploration.

DNN-VI, SNN-VI and `histogram_vi` are this algorithm on three function classes, and a user can give
another class or another exploration rule. Line numbers are the paper's. Lines 4 and 13 to 16, which
play an episode, are in `rl_sweeps.trials.regret`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.epsilon import EpsilonGreedy
from rl_sweeps.agents.online.interface import Episodes, Learner, OnlineAgent, OnlineTask
from rl_sweeps.agents.online.parts.exploration import Situation
from rl_sweeps.agents.online.replay import Replay
from rl_sweeps.core.arrays import max_over_actions
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.places import Array
from rl_sweeps.core.settings import Real
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.rng.draws import Draws
from rl_sweeps.theory.schedules import Refits, refit_growth_at, replay_size

# Past it the refits grow nearly as fast as T, and an agent that explores so little learns nothing.
MOST_REFIT_DECAY = 3 / 4


class Regressor(Protocol):
    """A function of (state, action) for each seed. Arrays start with the axes [seeds, n]."""

    def fit(self, loss: SquaredError, share: float, checkpoint: Checkpoint) -> None:
        """An optimiser may spend that `share` of its usual effort."""

    def predict(self, states: Array) -> Array: ...

    def state(self) -> State: ...


class ValueIteration(Learner):
    def __init__(
        self, agent: "FittedVI", task: OnlineTask, q_functions: Sequence[Regressor], draws: Draws
    ) -> None:
        self.q_functions, self.epsilon, self.place = q_functions, agent.epsilon(task), draws.place
        self._task, self._H, self._draws = task, task.facts.H, draws
        self._rho, self._rule = agent.rho, agent.rule
        self._refits = Refits(task.T, agent.growth(task))
        self._replay = Replay(task.facts, draws.seeds, task.T, draws.place)  # line 2
        self._fitted_on = np.zeros((draws.seeds, 1, 1), int)
        self._batch_draws = draws.counters + 0
        """Where the draws stood before the last mini-batch."""

    def _fit(self, played: int, share: float, checkpoint: Checkpoint, *kept: Array) -> None:
        self._batch_draws[...] = self._draws.counters
        batch = self._replay.sample(
            replay_size(played + 1, self._rho), played, self._draws
        )  # 6, 19
        for fitted in checkpoint.loop(self._H, batch, *kept):
            h = self._H - 1 - fitted  # line 7
            states, actions, targets = self._replay.step(h, batch)
            if h + 1 < self._H:  # line 5
                next_states = self._replay.states(h + 1, batch)
                targets += max_over_actions(self.q_values(h + 1, next_states))  # line 9
            # Line 8: Q_h = argmin over Q of the sum of (Q(s, a) - r - V_{h+1}(s'))^2.
            self.q_functions[h].fit(SquaredError(states, actions, targets), share, checkpoint)

    def update(self, checkpoint: Checkpoint) -> int:
        self._fitted_on[...] = played = len(self._replay)
        if played:
            self._fit(played, self._refits.share(played), checkpoint)
        return self._refits.episodes_until_next(played)

    @contextmanager
    def fitted_longer(self, checkpoint: Checkpoint) -> Iterator[None]:
        state = [item for q in self.q_functions for item in q.state()]
        kept = [item.clone() for item in state]
        if played := int(self._fitted_on.flat[0]):
            self._draws.counters[...] = self._batch_draws  # So it draws the same mini-batch.
            self._fit(played, self.effort_check, checkpoint, *kept)
        yield
        for item, as_played in zip(state, kept, strict=True):
            item.copy_(as_played)

    def q_values(self, h: int, states: Array) -> Array:
        # Clipped here and not in the loss, where it would leave no gradient.
        return self.q_functions[h].predict(states).clip(0, self._H)

    def greedy_policy(self, h: int, states: Array) -> Array:  # line 12
        """A fresh network is zero, so the first play is uniform."""
        at = Situation(self._task.facts, self._task.T, h, states, self._fitted_on.copy())
        return self._rule.chances(self.q_values(h, states), at)

    def observe(self, episodes: Episodes) -> None:  # line 18
        self._replay.add(episodes)

    def state(self) -> State:
        networks = (item for q in self.q_functions for item in q.state())
        own = self._draws.counters, self._batch_draws, self._fitted_on
        return *own, *self._replay.state(), *networks


class FittedVI(EpsilonGreedy, OnlineAgent):
    """The settings of Algorithm 1 with a regressor, whose seeds all refit at the same episodes."""

    rho: Annotated[Real, Field(gt=0, le=1)] = 0.9
    refit_growth: Annotated[Real, Field(ge=1)] = 1.3
    refit_decay: Annotated[Real, Field(ge=0, le=1)] | None = None

    def growth(self, task: OnlineTask) -> float:
        """An unknown K is taken as 1 here: with H, a long episode would refit all the time."""
        facts, decay = task.facts, self.refit_decay
        if decay is None:
            myopia = self.myopia or (facts.myopia if facts.myopia_known else 1)
            decay = min(myopia * self.decay(facts), MOST_REFIT_DECAY)
        return refit_growth_at(self.refit_growth, task.T, self.T0, decay)

    def resolved(self, task: OnlineTask) -> dict[str, Any]:
        return super().resolved(task) | {"refit_growth": self.growth(task), "refit_decay": None}

    def replay_bytes(self, task: OnlineTask) -> float:
        """With a mini-batch and its targets."""
        facts = task.facts
        per_episode = 2 * Replay.bytes_per_episode(facts) + 64 + 8 * facts.actions
        return task.T * (per_episode + (0 if facts.finite else 8 * facts.d))
