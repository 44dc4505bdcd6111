"""The interface of an agent that learns from its oracle one sample at a time, in compiled code."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rl_sweeps.agents.oracle.interface import OracleAgent, OracleTask
from rl_sweeps.agents.oracle.oracle import Oracle
from rl_sweeps.agents.stepwise import Stepper
from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import driving
from rl_sweeps.rng.sampling import AliasTables, load, next_word, outcome, save


@driving
def _samples(
    query: Any,
    update: Any,
    own: Any,
    rewards: Floats,
    tables: AliasTables,
    generator: Ints,
    last: Ints,
    count: int,
) -> None:
    """`last` has the latest state, action and next state."""
    words, (states, actions), reached = load(generator), rewards.shape, last[2]
    for _ in range(count):
        state, action = query(own, reached)
        if not (0 <= state < states and 0 <= action < actions):
            raise ValueError("query() returned a state or an action that the env does not have")
        word, words = next_word(words)
        reached = np.int64(outcome(tables.starts, tables.slots, state * actions + action, word))
        last[0], last[1], last[2] = state, action, reached
        update(own, np.int64(state), np.int64(action), rewards[state, action], reached)
    save(words, generator)


class OracleStepAgent(OracleAgent):
    """Each seed works on a copy, whose `q` [states, actions] starts at 0 and is its answer.

    `query` and `update` are compiled. They can use `self.gamma`, and draw from `self.rng`.
    """

    @property
    def keeps_state(self) -> bool:
        return True

    def reset(self, task: OracleTask, rng: np.random.Generator) -> None:
        """Set up any other arrays and constants on `self`. This one is plain Python."""

    def query(self: Any, reached: int) -> tuple[int, int]:
        """The next pair to sample. By default it goes on from the last next state, at random."""
        return reached, int(self.rng.random() * self.q.shape[1])

    @abstractmethod
    def update(self, state: int, action: int, reward: float, next_state: int) -> None:
        """Learn from a sample. `reward` is the pair's mean."""

    def learn(self, task: OracleTask, oracle: Oracle, q: Floats, rng: np.random.Generator) -> None:
        self.q, self.gamma, self.rng = q, task.facts.gamma, rng
        self.reset(task, rng)
        q[...], self.q = self.q, q
        stepper, last = Stepper(self, {"query": [0], "update": [0, 0, 0.0, 0]}), np.zeros(3, int)

        def again(player: Any) -> None:
            player.update(last[0], last[1], oracle.rewards[last[0], last[1]], last[2])
            player.query(last[2])

        for begin, end in oracle.spans(task.samples, 1):
            tables, generator = oracle.lend(end - begin)
            with stepper.traced(again):
                _samples(
                    stepper.choose,
                    stepper.update,
                    stepper.own,
                    oracle.rewards,
                    tables,
                    generator,
                    last,
                    end - begin,
                )
