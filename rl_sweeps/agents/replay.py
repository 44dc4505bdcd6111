"""The replay memory of Algorithm 1: every finished episode of every seed."""

import numpy as np

from rl_sweeps.agents.online import Episodes
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import State
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.streams import Generators


class Replay:
    def __init__(self, facts: EpisodicFacts, seeds: int, capacity: int) -> None:
        shape = (facts.H, seeds, capacity)
        states = np.zeros(shape, np.int32) if facts.finite else np.zeros((*shape, facts.d), "f4")
        self.episodes = Episodes(states, np.zeros(shape, np.int32), np.zeros(shape, np.float32))
        self._size = np.array(0)

    def __len__(self) -> int:
        return int(self._size)

    def state(self) -> State:
        return self.episodes.states, self.episodes.actions, self.episodes.rewards, self._size

    @staticmethod
    def bytes_per_episode(facts: EpisodicFacts) -> int:
        return 4 * facts.H * (2 + (1 if facts.finite else facts.d))

    def add(self, episodes: Episodes) -> None:
        slots = slice(len(self), len(self) + episodes.actions.shape[2])
        self.episodes.states[:, :, slots] = episodes.states
        self.episodes.actions[:, :, slots] = episodes.actions
        self.episodes.rewards[:, :, slots] = episodes.rewards
        self._size[...] = slots.stop

    def sample(self, size: int, rngs: Generators) -> Ints:
        """`size` episode numbers for each seed, without replacement."""
        return np.stack([rng.choice(len(self), size, replace=False) for rng in rngs])

    def step(self, h: int, chosen: Ints) -> tuple[States, Ints, Floats]:
        """States, actions and rewards at step h of the `chosen` episodes."""
        index = h, np.arange(len(chosen))[:, None], chosen
        stored = self.episodes
        return stored.states[index], stored.actions[index], stored.rewards[index]
