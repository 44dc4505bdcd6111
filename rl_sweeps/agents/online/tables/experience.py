"""What a table agent has seen: how often each pair was tried, and where it led."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.checkpoint import State
from rl_sweeps.core.jit import compiled
from rl_sweeps.rng.hypergeometric import subset_counts
from rl_sweeps.rng.sampling import generator_state
from rl_sweeps.rng.streams import Generators

_MOST_FOR_NUMPY = 10**9


@compiled
def _mean_over_moves(starts: Ints, next_states: Ints, counts: Ints, values: Floats) -> Floats:
    means = np.zeros((len(counts), starts.shape[1] - 1))
    for seed in range(len(counts)):
        for pair in range(means.shape[1]):
            total, visits = 0.0, 0
            for move in range(starts[seed, pair], starts[seed, pair + 1]):
                total += counts[seed, move] * values[seed, next_states[seed, move]]
                visits += counts[seed, move]
            means[seed, pair] = total / max(visits, 1)
    return means


@compiled
def _moments(starts: Ints, counts: Ints, payoffs: Floats) -> Floats:
    """Means and variances. They start from a pair's lowest reward, so a sure one stays exact."""
    found = np.zeros((2, len(counts), starts.shape[1] - 1))
    for seed in range(len(counts)):
        for pair in range(found.shape[2]):
            lowest, total, squares, visits = payoffs[seed, starts[seed, pair]], 0.0, 0.0, 0
            for move in range(starts[seed, pair], starts[seed, pair + 1]):
                excess, count = payoffs[seed, move] - lowest, counts[seed, move]
                total, squares, visits = (
                    total + count * excess,
                    squares + count * excess**2,
                    visits + count,
                )
            if visits:
                found[0, seed, pair] = lowest + total / visits
                found[1, seed, pair] = max(0.0, squares / visits - (total / visits) ** 2)
    return found


def _over_steps(counts: Ints) -> Ints:
    """It may be a view of what play goes on to change."""
    return np.asarray(counts[0] if len(counts) == 1 else counts.sum(axis=0))


@dataclass(frozen=True)
class Experience:
    """Every array starts with the axis [seeds]. The private ones tell of the true env."""

    episodes: Floats
    """How many each seed has played. Counts are floats, since a square would overflow an int."""
    _visits: Ints  # [1 or H, seeds, states, actions]
    _counts: Ints  # [1 or H, seeds, moves]; a pair's moves run from its start to the next one's
    _starts: Ints  # [seeds, pairs + 1]
    _next_states: Ints  # [seeds, moves]
    _rewards: Floats  # [seeds, states, actions]
    _payoffs: Floats | None = None  # [seeds, moves], if some reward is random

    def at(self, h: int) -> "Experience":
        """Step h alone, for an agent that keeps its steps apart."""
        if len(self._counts) == 1:
            return self
        known = self._starts, self._next_states, self._rewards, self._payoffs
        return Experience(self.episodes, self._visits[h : h + 1], self._counts[h : h + 1], *known)

    @cached_property
    def visits(self) -> Floats:
        """[seeds, states, actions]."""
        return _over_steps(self._visits).astype(float)

    @cached_property
    def _moves(self) -> Ints:
        return _over_steps(self._counts).copy()

    @cached_property
    def rewards(self) -> Floats:
        """[seeds, states, actions]: the mean of those that a pair has paid, or 0 if untried."""
        return (
            np.where(self.visits > 0, self._rewards, 0.0)
            if self._payoffs is None
            else self._paid[0]
        )

    @cached_property
    def reward_variances(self) -> Floats:
        """Of the same, divided by the visits and not by one less."""
        return np.zeros_like(self._rewards) if self._payoffs is None else self._paid[1]

    @cached_property
    def _paid(self) -> Floats:
        assert self._payoffs is not None
        return _moments(self._starts, self._moves, self._payoffs).reshape(2, *self._rewards.shape)

    def _pairs(self) -> Ints:
        """The pair of each move, numbered over all seeds."""
        lengths = np.diff(self._starts, axis=1)
        lengths[:, -1] += self._counts.shape[2] - self._starts[:, -1]
        return np.repeat(np.arange(lengths.size), lengths.ravel())

    @cached_property
    def counts(self) -> Floats:
        """[seeds, states, actions, next states]. It is dense, so `expected` is far faster."""
        states = self._rewards.shape[1]
        index = self._pairs() * states + self._next_states.ravel()
        dense = np.bincount(index, self._moves.ravel(), self._rewards.size * states)
        return np.asarray(dense, float).reshape(*self._rewards.shape, states)

    def expected(self, values: Floats) -> Floats:
        """The mean of `values` [seeds, states] over each pair's next states; 0 if it has none."""
        values = np.ascontiguousarray(values, np.float64)
        if values.shape != self._rewards.shape[:2]:
            raise ValueError(f"expected() takes shape {self._rewards.shape[:2]}: {values.shape}")
        means = _mean_over_moves(self._starts, self._next_states, self._moves, values)
        return means.reshape(self._rewards.shape)

    def blank(self) -> "Experience":
        """One of the same shape, with nothing seen."""
        episodes, visits, counts = map(np.zeros_like, self.state())
        return replace(self, episodes=episodes, _visits=visits, _counts=counts)

    def state(self) -> State:
        return self.episodes, self._visits, self._counts

    def draw_from(self, whole: "Experience", seeds: Ints, sizes: Ints, rngs: Generators) -> None:
        """For `seeds`, it becomes that many of each step's visits, drawn without replacement."""
        self.episodes[seeds] = whole.episodes[seeds]
        for seed, size in zip(seeds.tolist(), sizes.tolist(), strict=True):
            rng, end = rngs[seed], self._starts[seed, -1]
            for drawn, own in zip(
                self._counts[:, seed, :end], whole._counts[:, seed, :end], strict=True
            ):
                if own.sum() < _MOST_FOR_NUMPY:
                    drawn[:] = rng.multivariate_hypergeometric(own, size)
                else:
                    drawn[:] = subset_counts(own.copy(), size, generator_state(rng))
        pairs = self._pairs()
        for visits, counts in zip(self._visits, self._counts, strict=True):
            visits.flat = np.bincount(pairs, counts.ravel(), visits.size)

    def sample(self, sizes: Ints, rngs: Generators) -> "Experience":
        """That many of each seed's visits, drawn without replacement."""
        whole = replace(self, _visits=_over_steps(self._visits)[None], _counts=self._moves[None])
        (drawn := whole.blank()).draw_from(whole, np.arange(len(sizes)), sizes, rngs)
        return drawn
