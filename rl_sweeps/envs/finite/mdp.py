"""A finite MDP as sparse arrays."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from rl_sweeps.core.arrays import Floats, Ints


class Moves(NamedTuple):
    """A move is one thing that can happen after a pair: a next state, with its reward."""

    starts: Ints  # [pairs + 1]: each pair's first move
    next_states: Ints
    chances: Floats
    rewards: Floats

    @property
    def pairs(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def digest_of(*arrays: ArrayLike) -> str:
    """Of the first 11 digits, since the last ones can differ from machine to machine."""
    digest = hashlib.sha256()
    for array in arrays:
        mantissas, powers = np.frexp(np.asarray(array, dtype=np.float64))
        digest.update(np.ldexp(np.rint(mantissas * 2**36), powers - 36).astype("<f8").tobytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class FiniteMDP:
    """Pair (s, a) is row s * actions + a of `transitions`. Memory follows its non-zeros."""

    transitions: csr_array  # [states * actions, states]
    rewards: Floats  # [states, actions]: means, in the env's own units
    start: Floats  # [states]
    added_states: int = 0
    """How many states at the end are not the user's own, such as a sink."""
    random_moves: Moves | None = None
    """If some pair's reward is random. Within a pair they are in order of reward."""

    @classmethod
    def from_entries(
        cls,
        pairs: ArrayLike,
        next_states: ArrayLike,
        probabilities: ArrayLike,
        rewards: Floats,
        start: Floats,
        added_states: int = 0,
    ) -> Self:
        """Repeated entries add up, and rounding in the row sums is divided out."""
        transitions = csr_array(
            (np.asarray(probabilities, dtype=np.float64), (pairs, next_states)),
            shape=(rewards.size, len(rewards)),
        )
        transitions.sum_duplicates()
        transitions.eliminate_zeros()
        transitions.data /= np.repeat(transitions.sum(axis=1), np.diff(transitions.indptr))
        return cls(transitions, rewards, start, added_states)

    @classmethod
    def from_outcomes(
        cls,
        pairs: ArrayLike,
        next_states: ArrayLike,
        probabilities: ArrayLike,
        rewards: ArrayLike,
        start: Floats,
        added_states: int = 0,
    ) -> Self:
        """Each entry has a reward of its own. Two may lead from one pair to the same state."""
        columns = [np.asarray(one) for one in (next_states, rewards, pairs, probabilities)]
        order = np.lexsort(columns[:3])
        order = order[columns[3][order] > 0]
        state, reward, pair, chances = (one[order] for one in columns)
        is_new = np.r_[True, (np.diff(state) != 0) | (np.diff(reward) != 0) | (np.diff(pair) != 0)]
        chances = np.add.reduceat(chances.astype(float), np.flatnonzero(is_new))
        state, reward, pair = state[is_new], reward[is_new].astype(float), pair[is_new]
        chances /= np.bincount(pair, chances)[pair]
        starts = np.searchsorted(pair, np.arange(pair[-1] + 2))
        lowest = reward[starts[:-1]]
        means = lowest + np.bincount(pair, chances * (reward - lowest[pair]))
        mdp = cls.from_entries(
            pair, state, chances, means.reshape(len(start), -1), start, added_states
        )
        is_random = (reward != lowest[pair]).any()
        return (
            replace(mdp, random_moves=Moves(starts, state, chances, reward)) if is_random else mdp
        )

    @classmethod
    def from_moves(
        cls, moves: Iterable[tuple[int, int, int, float]], rewards: Floats, start: Floats
    ) -> Self:
        """Each move is a state, an action, a next state and its probability."""
        states, actions, next_states, probabilities = map(np.array, zip(*moves, strict=True))
        pairs = states * rewards.shape[1] + actions
        return cls.from_entries(pairs, next_states, probabilities, rewards, start)

    @property
    def states(self) -> int:
        return int(self.rewards.shape[0])

    @property
    def actions(self) -> int:
        return int(self.rewards.shape[1])

    @cached_property
    def moves(self) -> Moves:
        if self.random_moves is not None:
            return self.random_moves
        table = self.transitions
        rewards = np.repeat(self.rewards.ravel(), np.diff(table.indptr))
        return Moves(table.indptr, table.indices, table.data, rewards)

    def rescaled(self, lowest: float, unit: float) -> Self:
        """Each reward r becomes (r - lowest) / unit."""
        moves = self.random_moves
        moves = moves and moves._replace(rewards=(moves.rewards - lowest) / unit)
        return replace(self, rewards=(self.rewards - lowest) / unit, random_moves=moves)

    def expected(self, values: Floats) -> Floats:
        """(P V)(s, a), [states, actions]."""
        return np.asarray(self.transitions @ values).reshape(self.rewards.shape)

    def digest(self) -> str:
        """Of all that an oracle can tell."""
        table = self.transitions
        return digest_of(table.indptr, table.indices, table.data, self.rewards, self.start)

    def rewards_digest(self) -> str:
        """Of what only an online agent sees. It is empty unless some reward is random."""
        return digest_of(*self.random_moves)[:16] if self.random_moves else ""


def starting_in(state: int, states: int) -> Floats:
    """The start distribution that always gives `state`."""
    return np.where(np.arange(states) == state, 1.0, 0.0)
