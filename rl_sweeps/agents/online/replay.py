"""The replay memory of Algorithm 1: every finished episode of every seed."""

import numpy as np

from rl_sweeps.agents.online.interface import Episodes
from rl_sweeps.core.arrays import take_rows
from rl_sweeps.core.checkpoint import State
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.places import HOST, Array, Place
from rl_sweeps.rng.draws import Draws


class Replay:
    def __init__(
        self, facts: EpisodicFacts, seeds: int, capacity: int, place: Place = HOST
    ) -> None:
        shape = (facts.H, seeds, capacity)
        self.episodes = Episodes(
            place.zeros(shape, "int32")
            if facts.finite
            else place.zeros((*shape, facts.d), "float32"),
            place.zeros(shape, "int32"),
            place.zeros(shape, "float32"),
        )
        self._seeds = place.arange(seeds)[:, None]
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

    def sample(self, size: int, among: int, draws: Draws) -> Array:
        """For each seed, `size` of its first episodes: without replacement, in a random order."""
        return draws.permutations(1, among)[:, 0, :size]

    def _take(self, h: Array | int, chosen: Array, *parts: Array) -> list[Array]:
        """By one index, which NumPy follows several times faster than three."""
        _, seeds, capacity = self.episodes.actions.shape
        index = (h * seeds + self._seeds) * capacity + chosen
        return [take_rows(part.reshape(-1, *part.shape[3:]), index) for part in parts]

    def states(self, h: Array | int, chosen: Array) -> Array:
        return self._take(h, chosen, self.episodes.states)[0]

    def step(self, h: Array | int, chosen: Array) -> list[Array]:
        """States, actions and rewards at step h of the `chosen` episodes [seeds, n]."""
        stored = self.episodes
        return self._take(h, chosen, stored.states, stored.actions, stored.rewards)
