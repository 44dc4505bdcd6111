"""DQN (Mnih et al., 2015): single gradient steps on replayed transitions, with a target network.

One network sees the state and the step h, one-hot. The gradient steps that an episode earns are
taken when it ends, so that its policy is fixed and its regret exact. No theorem covers DQN, so
epsilon is constant within a run and falls with T at a stated rate.
"""

import math
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from pydantic import Field

from rl_sweeps.agents.architecture import Growth, Shape
from rl_sweeps.agents.function_class import FunctionClass
from rl_sweeps.agents.online import Episodes, Learner, OnlineAgent, OnlineTask, greedy_in
from rl_sweeps.agents.replay import Replay
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Count, Integer, Positive, Real
from rl_sweeps.core.streams import Generators
from rl_sweeps.theory.schedules import anchored

if TYPE_CHECKING:
    from rl_sweeps.agents.networks.deep_q import DeepQ

WIDTH, DEPTH = 64, 3
_PREDICTION_ENTRIES = 2**20


class DqnLearner(Learner):
    def __init__(self, agent: "Dqn", task: OnlineTask, network: "DeepQ", rngs: Generators) -> None:
        self._agent, self._facts, self._network, self._rngs = agent, task.facts, network, rngs
        self.epsilon = min(agent.unclipped_epsilon(task), 1.0)
        self._replay = Replay(task.facts, len(rngs), task.T)
        self._steps = np.array(0)

    def _inputs(self, h: Ints | int, states: States) -> Floats:
        d = self._facts.d
        inputs = np.zeros((*states.shape[:2], d + self._facts.H), np.float32)
        rows = np.indices(states.shape[:2], sparse=True)
        inputs[*rows, d + h] = 1
        if self._facts.finite:
            inputs[*rows, states] = 1
        else:
            inputs[..., :d] = 2 * states - 1
        return inputs

    def _gradient_step(self, episodes: Ints, h: Ints) -> None:
        stored, seeds, H = self._replay.episodes, np.arange(len(h))[:, None], self._facts.H
        if self._steps % self._agent.target_period == 0:
            self._network.update_target()
        after = np.minimum(h + 1, H - 1)
        later = self._network.target_values(
            self._inputs(after, stored.states[after, seeds, episodes])
        )
        # Actions first: NumPy is slow to reduce a short last axis.
        values = np.moveaxis(later, 2, 0).copy().max(axis=0).clip(0, H)
        targets = stored.rewards[h, seeds, episodes] + (h + 1 < H) * values
        inputs = self._inputs(h, stored.states[h, seeds, episodes])
        self._network.step(int(self._steps), inputs, stored.actions[h, seeds, episodes], targets)
        self._steps += 1

    def update(self, checkpoint: Checkpoint) -> int:
        agent, played, H = self._agent, len(self._replay), self._facts.H
        if steps := played * H // agent.train_every - int(self._steps):
            kept = min(played, agent.replay_episodes or played)
            draws = np.stack([rng.random((steps, agent.batch_size)) for rng in self._rngs], axis=1)
            ages, hs = np.divmod((draws * (kept * H)).astype(np.int64), H)
            for age, h in zip(ages, hs, strict=True):
                self._gradient_step(played - 1 - age, h)
        return math.ceil((int(self._steps) + 1) * agent.train_every / H) - played

    def q_values(self, h: int, states: States) -> Floats:
        rows = max(1, _PREDICTION_ENTRIES // (self._facts.d + self._facts.H))
        parts = (states[:, first : first + rows] for first in range(0, states.shape[1], rows))
        return np.concatenate([self._network.values(self._inputs(h, p)) for p in parts], axis=1)

    def greedy_policy(self, h: int, states: States) -> Floats:
        return greedy_in(self.q_values(h, states))

    def observe(self, episodes: Episodes) -> None:
        self._replay.add(episodes)

    def state(self) -> State:
        return *self._rngs, *self._replay.state(), self._steps, *self._network.state


class Dqn(OnlineAgent):
    uses_network: ClassVar[bool] = True

    target_period: Count = 100
    train_every: Count = 4
    batch_size: Count = 32
    learning_rate: Positive = 0.001
    replay_episodes: Count | None = None
    T0: Annotated[Integer, Field(ge=2)] = 500
    epsilon0: Annotated[Real, Field(ge=0, le=1)] = 0.2
    epsilon_decay: Annotated[Real, Field(ge=0, le=2)] = 0.25

    def unclipped_epsilon(self, task: OnlineTask) -> float:
        return anchored(self.epsilon0, task.T, self.T0, -self.epsilon_decay)

    def _shape(self, task: OnlineTask) -> Shape:
        return task.architecture.shape(task.T, Growth(0, 0, self.T0, WIDTH, DEPTH))

    def _sizes(self, task: OnlineTask) -> tuple[int, ...]:
        facts, shape = task.facts, self._shape(task)
        return facts.d + facts.H, *[shape.width] * (shape.depth - 1), facts.actions

    def outline(self, task: OnlineTask) -> Outline:
        facts, shape, epsilon = task.facts, self._shape(task), self.unclipped_epsilon(task)
        sizes = self._sizes(task)
        parameters = sum(FunctionClass(sizes).layer_parameters)
        step_seconds = (1e-5 + parameters * (2e-9 + 1e-10 * self.batch_size)) / self.train_every
        working = 32 * parameters + 12 * max(self.batch_size, 1024) * sum(sizes)
        return Outline(
            measures=("regret", "regret_greedy", "regret_explore", "td_error"),
            schedule={"epsilon": min(epsilon, 1.0), "width": shape.width, "depth": shape.depth},
            notes=(f"no theorem covers DQN: epsilon ~ T^-{self.epsilon_decay:.3g}", *shape.notes),
            flaws=("epsilon is clipped at 1",) if epsilon >= 1 else (),
            bytes_per_seed=working + task.T * Replay.bytes_per_episode(facts),
            seconds_per_seed=task.T * facts.H * (2e-5 + step_seconds),
        )

    def start(self, task: OnlineTask, rngs: Generators, device: str) -> Learner:
        from rl_sweeps.agents.networks.deep_q import DeepQ  # Planning needs no torch.

        network = DeepQ(self._sizes(task), self.learning_rate, self.batch_size, rngs, device)
        return DqnLearner(self, task, network, rngs)
