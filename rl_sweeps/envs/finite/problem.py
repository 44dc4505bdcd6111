"""A transition table, as online agents play it."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from scipy.sparse import block_diag, csr_array

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.places import Array, Constants, Place, place_of, to_host
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.finite.solvers import finite_horizon_values
from rl_sweeps.envs.interface import EpisodicProblem, Playable, shares

_STACKED_ENTRIES = 2**16


class FiniteProblem(EpisodicProblem):
    """H steps of a finite MDP. Rewards outside [0, 1] are mapped into it, a sink's included.

    Every episode has H rewards, so the map changes no policy's rank, and it scales every gap by
    1 / `reward_unit`.
    """

    noise_size = 1

    def __init__(self, mdp: FiniteMDP, H: int, tosses_to_resolve: float | None = None) -> None:
        self.tosses_to_resolve = tosses_to_resolve
        paid = mdp.random_moves.rewards if mdp.random_moves else mdp.rewards
        self.reward_offset = lowest = min(0.0, float(paid.min()))
        self.reward_unit = max(1.0, float(paid.max())) - lowest
        self.mdp = mdp.rescaled(lowest, self.reward_unit)
        self._values = finite_horizon_values(self.mdp, H)
        moves = self.mdp.moves
        self._starts = Constants(np.cumsum(mdp.start))
        self._moves = Constants(
            moves.rewards,
            np.asarray(moves.starts, np.int64),
            np.asarray(moves.next_states, np.int64),
            np.concatenate([[0.0], np.cumsum(moves.chances)]),
        )
        self._q_star: Array | None = None
        self.nodes = np.arange(mdp.states)

    @classmethod
    def side_by_side(cls, problems: Sequence[EpisodicProblem]) -> Playable:
        tables = [p for p in problems if type(p) is FiniteProblem and not p.mdp.random_moves]
        if (
            tables == problems
            and tables[0]._values.size * tables[0].mdp.actions <= _STACKED_ENTRIES
        ):
            return _Tables(tables)
        return super().side_by_side(problems)

    def _all_q_star(self) -> Floats:
        states = np.arange(self.mdp.states)
        return np.stack([self.backup(states, later) for later in self._values[1:]])

    def moved_to(self, place: Place) -> Self:
        """A device gets all of Q*, since its sparse products sum in no fixed order."""
        moved = copy(self)
        moved.nodes, moved._q_star = place.put(self.nodes), place.put(self._all_q_star())
        return moved

    def start(self, noise: Array) -> Array:
        place = place_of(noise)
        (cumulative,) = self._starts.at(place)
        return place.xp.searchsorted(cumulative, noise[:, 0] * cumulative[-1], side="right")

    def step(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array]:
        place = place_of(noise)
        rewards, row_starts, next_states, cumulative = self._moves.at(place)
        pairs = states * self.mdp.actions + actions
        first, end = row_starts[pairs], row_starts[pairs + 1]
        after = place.xp.searchsorted(cumulative, cumulative[first] + noise[:, 0], side="right")
        move = place.xp.minimum(after, end) - 1
        return rewards[move], next_states[move]

    def backup(self, states: Array, values: Array) -> Array:
        image = self.mdp.rewards + self.mdp.expected(to_host(values))
        return place_of(states).put(image)[states]

    def q_star(self, h: int, states: Array) -> Array:
        if self._q_star is None:
            return self.backup(states, self._values[h + 1])
        return self._q_star[h][states]


class _Tables(Playable):
    """Instances side by side, as one table in which each has a block of its own."""

    noise_size = 1

    def __init__(self, problems: Sequence[FiniteProblem]) -> None:
        mdps, place = [problem.mdp for problem in problems], place_of(problems[0].nodes)
        table = csr_array(block_diag([mdp.transitions for mdp in mdps]))
        whole = FiniteMDP(table, np.vstack([mdp.rewards for mdp in mdps]), np.zeros(table.shape[1]))
        self._whole, self._count = FiniteProblem(whole, 0), len(mdps)
        self._whole._moves.at(place)
        self._firsts = place.arange(len(mdps))[:, None] * mdps[0].states
        self._starts = place.put(np.cumsum([mdp.start / mdp.start.sum() for mdp in mdps]))
        self._q_star = place.put(np.hstack([problem._all_q_star() for problem in problems]))

    def _shifted(self, states: Array, sign: int) -> Array:
        return (shares(states, self._count) + sign * self._firsts).reshape(-1)

    def start(self, noise: Array) -> Array:
        place, size = place_of(noise), len(self._starts) // self._count
        at = shares(noise[:, 0], self._count) + place.arange(self._count)[:, None]
        found = place.xp.searchsorted(self._starts, at.reshape(-1), side="right")
        return self._shifted(found, -1).clip(0, size - 1)

    def step(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array]:
        rewards, next_states = self._whole.step(self._shifted(states, 1), actions, noise)
        return rewards, self._shifted(next_states, -1)

    def q_star(self, h: int, states: Array) -> Array:
        return self._q_star[h][self._shifted(states, 1)]
