"""DQN (Mnih et al., 2015): single gradient steps on replayed transitions, with a target network.

One network sees the state and the step h, one-hot. The gradient steps that an episode earns are
taken when it ends, so that its policy is fixed and its regret exact. No theorem covers DQN, so
epsilon is constant within a run and falls with T at a stated rate.
"""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.architecture import Growth, Shape
from rl_sweeps.agents.online.interface import Episodes, Learner, OnlineAgent, OnlineTask, greedy_in
from rl_sweeps.agents.online.replay import Replay
from rl_sweeps.core.arrays import max_over_actions, take_rows
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.measures import REGRET_AND_PARTS
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.places import Array, place_for
from rl_sweeps.core.settings import Count, Integer, Positive, Real
from rl_sweeps.networks.function_class import FunctionClass
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.rng.draws import Draws
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.schedules import anchored

WIDTH, DEPTH = 64, 3
_PREDICTION_ENTRIES = 2**14
_STEPS_AT_ONCE = 8


class DqnLearner(Learner):
    def __init__(self, agent: "Dqn", task: OnlineTask, rngs: Generators, device: str) -> None:
        from rl_sweeps.networks.mlp import Parameters  # Planning needs no torch.
        from rl_sweeps.networks.plain_network import PlainNetwork, Trainer

        self.epsilon, self.place = min(agent.unclipped_epsilon(task), 1.0), place_for(device)
        self._agent, self._facts, self._draws = agent, task.facts, Draws.seeded_by(rngs, self.place)
        weights = Parameters(len(rngs), agent.sizes(task), self.place)
        self._q, self._target = (
            PlainNetwork(weights, self._draws),
            PlainNetwork(weights.zeros_like()),
        )
        self._adam = Trainer(self._q, agent.learning_rate, agent.batch_size, _STEPS_AT_ONCE)
        self._replay = Replay(task.facts, len(rngs), task.T, self.place)
        self._steps = np.array(0)
        d, H = task.facts.d, task.facts.H
        self._one_hot_h = self.place.put(np.eye(H, d + H, d), "float32")

    def _loss(self, rows: int) -> SquaredError:
        """(Q(s, h, a) - r - max over a' of Q_target(s', h + 1, a'))^2 / 2, on replayed steps."""
        H, played = self._facts.H, len(self._replay)
        kept = min(played, self._agent.replay_episodes or played)
        transitions = self._draws.integers(kept * H, rows)
        episodes, h = played - 1 - transitions // H, transitions % H
        states, actions, rewards = self._replay.step(h, episodes)
        next_h = (h + 1).clip(max=H - 1)
        next_q = self._target.values(self._inputs(next_h, self._replay.states(next_h, episodes)))
        targets = rewards + (h + 1 < H) * max_over_actions(next_q).clip(0, H)
        return SquaredError(self._inputs(h, states), actions, targets)

    def update(self, checkpoint: Checkpoint) -> int:
        agent, played, H = self._agent, len(self._replay), self._facts.H
        while due := played * H // agent.train_every - (taken := int(self._steps)):
            if (age := taken % agent.target_period) == 0:
                self._target.copy_from(self._q)
            # Steps under one target network get their targets together.
            steps = min(due, agent.target_period - age, _STEPS_AT_ONCE)
            self._adam.run(range(taken, taken + steps), self._loss(steps * agent.batch_size))
            self._steps += steps
        return math.ceil((taken + 1) * agent.train_every / H) - played

    def _features(self, states: Array) -> Array:
        if self._facts.finite:
            return states[..., None] == self.place.arange(self._facts.d)
        return 2 * states - 1

    def _inputs(self, h: Array, states: Array) -> Array:
        inputs = take_rows(self._one_hot_h, h)
        inputs[..., : self._facts.d] = self._features(states)
        return inputs

    def _outputs(self, h: int, states: Array) -> Array:
        d = self._facts.d
        if states.shape[1] <= (rows := max(1, _PREDICTION_ENTRIES // d)):
            return self._q.values(self._features(states), hot=d + h)
        parts = (states[:, first : first + rows] for first in range(0, states.shape[1], rows))
        return self.place.xp.concatenate([self._outputs(h, part) for part in parts], axis=1)

    def q_values(self, h: int, states: Array) -> Array:
        return self._outputs(h, states).clip(0, self._facts.H)

    def greedy_policy(self, h: int, states: Array) -> Array:
        return greedy_in(self._outputs(h, states))

    def observe(self, episodes: Episodes) -> None:
        self._replay.add(episodes)

    def state(self) -> State:
        weights = self._q.parameters.flat, self._target.parameters.flat
        return self._draws.counters, *self._replay.state(), self._steps, *weights, *self._adam.state


class Dqn(OnlineAgent):
    numbers_version = 1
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
        ends = task.facts.d + task.facts.H, task.facts.actions
        return task.architecture.shape(task.T, Growth(0, 0, self.T0, WIDTH, DEPTH, ends))

    def sizes(self, task: OnlineTask) -> tuple[int, ...]:
        facts, shape = task.facts, self._shape(task)
        return facts.d + facts.H, *[shape.width] * (shape.depth - 1), facts.actions

    def resolved(self, task: OnlineTask) -> dict[str, Any]:
        epsilon = {"epsilon0": min(self.unclipped_epsilon(task), 1), "epsilon_decay": None}
        return super().resolved(task) | epsilon | {"T0": None, "sizes": self.sizes(task)}

    def outline(self, task: OnlineTask) -> Outline:
        facts, shape, epsilon = task.facts, self._shape(task), self.unclipped_epsilon(task)
        sizes = self.sizes(task)
        parameters = sum(FunctionClass(sizes).layer_parameters)
        step_seconds = (1e-5 + parameters * (2e-9 + 1e-10 * self.batch_size)) / self.train_every
        working = 32 * parameters + 12 * max(_STEPS_AT_ONCE * self.batch_size, 1024) * sum(sizes)
        return Outline(
            measures=(*REGRET_AND_PARTS, "td_error"),
            schedule={"epsilon": min(epsilon, 1.0), "width": shape.width, "depth": shape.depth},
            notes=(f"no theorem covers DQN: epsilon ~ T^-{self.epsilon_decay:.3g}", *shape.notes),
            flaws=("epsilon is clipped at 1",) if epsilon >= 1 else (),
            bytes_per_seed=working + task.T * Replay.bytes_per_episode(facts),
            seconds_per_seed=task.T * facts.H * (2e-5 + step_seconds),
        )

    def start(self, task: OnlineTask, rngs: Generators, device: str) -> Learner:
        return DqnLearner(self, task, rngs, device)
