"""The MDPs that a hunt tries: packaged families, random ones, and changes to one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations, product
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.files import replacing
from rl_sweeps.envs.finite.arrays import mdp_from_arrays
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.finite.chain import Chain
from rl_sweeps.envs.finite.deep_sea import DeepSea
from rl_sweeps.envs.finite.lock import Lock
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.finite.needle import Needle
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.envs.finite.river_swim import RiverSwim

_GAPS = 2.0 ** -np.array([2, 3, 5, 8, 11, 14])
_ABSORBING = 0.4


class _Held(EpisodicFiniteEnv):
    """It declares what `env=file` would."""

    table: Any = Field(exclude=True)

    def mdp(self) -> FiniteMDP:
        table: FiniteMDP = self.table
        return table


@dataclass(frozen=True, eq=False)
class Candidate:
    P: Floats  # [states, actions, states]
    R: Floats  # the same: a reward can follow the next state
    start: Floats
    H: int
    origin: str

    @classmethod
    def of(cls, env: EpisodicFiniteEnv) -> Self:
        mdp = env.episodic().mdp
        P = mdp.transitions.toarray().reshape(mdp.states, mdp.actions, mdp.states)
        return cls(P, mdp.rewards[..., None] * (P > 0), mdp.start, env.H, "families")

    @cached_property
    def env(self) -> EpisodicFiniteEnv:
        return _Held(H=self.H, table=mdp_from_arrays(self.P, self.R, self.start, "SAS"))

    @cached_property
    def problem(self) -> FiniteProblem:
        return FiniteProblem(self.env.mdp(), self.H)

    @property
    def size(self) -> tuple[int, int, int]:
        """States, actions and steps."""
        return len(self.P), self.P.shape[1], self.H

    def moves(self) -> Iterator[tuple[int, int, int, float, float]]:
        """Each state, action, next state, chance and reward that an episode can meet."""
        is_met = self.start > 0
        for _ in range(min(self.H - 1, len(self.P))):
            is_met = is_met | self.P[is_met].any(axis=(0, 1))
        for s, a, reached in np.argwhere(self.P * is_met[:, None, None]).tolist():
            yield s, a, reached, float(self.P[s, a, reached]), float(self.R[s, a, reached])

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            np.savez(temporary, P=self.P, R=self.R * (self.P > 0), start=self.start)


def _bandit(wins: Floats, sure: float | None) -> Candidate:
    """A second state lets a reward follow the next state. With `sure`, the first arm pays that."""
    P = np.tile(np.stack([1 - wins, wins], axis=1), (2, 1, 1))
    R = np.zeros_like(P) + np.array([0, 1])
    R[:, 0] = R[:, 0] if sure is None else sure
    return Candidate(P, R, np.array([1.0, 0]), 1, "families")


def families() -> Iterator[list[Candidate]]:
    """In groups that can be played together, the cheapest first."""
    yield [_bandit(np.array([0.5, 0.5 + g]), sure) for g in _GAPS for sure in (None, 0.5)]
    for myopia in (1, 2):
        yield [Candidate.of(Lock(myopia=myopia, gap=s * g)) for g in _GAPS for s in (1, -1)]
    for states, actions, H in ((1, 2, 16), (2, 4, 4)):
        sizes = {"states": states, "actions": actions, "H": H, "instance": 0}
        yield [Candidate.of(Needle.parse(sizes | {"gap": gap})) for gap in _GAPS]
    for env in (Chain(), RiverSwim(states=4, H=12), DeepSea(size=3)):
        yield [Candidate.of(env)]


def _number(rng: np.random.Generator) -> float:
    """A round one, so that a find is easy to read and no gap is tiny by chance."""
    rare = 2.0 ** -int(rng.integers(1, 7))
    return [int(rng.integers(1, 16)) / 16, rare, 1 - rare][rng.choice(3, p=[0.6, 0.2, 0.2])]


def _reward(rng: np.random.Generator) -> float:
    return [0.0, 1.0, _number(rng)][rng.choice(3, p=[0.35, 0.25, 0.4])]


def _redraw(P: Floats, R: Floats, is_noisy: bool, rng: np.random.Generator) -> None:
    """One pair's rows, in place."""
    chance = 1.0 if rng.random() < 1 / 3 else _number(rng)
    P[:], R[:], targets = 0, _reward(rng), rng.permutation(len(P))[:2]
    P[targets] = (chance, 1 - chance) if len(P) > 1 else 1
    R[targets[0]] = _reward(rng) if is_noisy else R[0]


def at_random(size: tuple[int, int, int], is_noisy: bool, rng: np.random.Generator) -> Candidate:
    states, actions, H = size
    P, R = np.zeros((2, states, actions, states))
    for state in range(states):
        if state and rng.random() < _ABSORBING:
            P[state, :, state], R[state] = 1, _reward(rng)
        for action in range(0 if P[state].any() else actions):
            _redraw(P[state, action], R[state, action], is_noisy, rng)
    return Candidate(P, R, np.eye(states)[0], H, "random")


def changed(parent: Candidate, rng: np.random.Generator) -> Candidate:
    """In one or two pairs. Each is drawn anew, or a chance or a reward of it moves a little."""
    P, R, (states, actions, _) = parent.P.copy(), parent.R.copy(), parent.size
    is_noisy = bool(parent.env.random_rewards())
    for _ in range(rng.integers(1, 3)):
        pair, kind = (rng.integers(states), rng.integers(actions)), rng.integers(3)
        step, reached = 2.0 ** -int(rng.integers(1, 8)), np.flatnonzero(P[pair])
        if kind == 0:
            _redraw(P[pair], R[pair], is_noisy, rng)
        elif kind == 1 and len(reached) > 1:
            giver, taker = rng.permutation(reached)[:2]
            moved = min(step, P[pair][giver] / 2)
            P[pair][[giver, taker]] += -moved, moved
        else:
            R[pair] = (R[pair] + rng.choice([-step, step])).clip(0, 1)
    return Candidate(P, R, parent.start, parent.H, "changed")


def _merged(whole: Candidate, gone: int, heir: int) -> Candidate:
    """What led to the state `gone` leads to `heir`."""
    P, paid, start = whole.P.copy(), whole.P * whole.R, whole.start.copy()
    for array in (P, paid, start):
        array[..., heir] += array[..., gone]
    kept = np.delete(np.arange(len(P)), gone)
    P, paid = P[kept][..., kept], paid[kept][..., kept]
    return replace(whole, P=P, R=(paid / np.where(P > 0, P, 1)).round(12), start=start[kept])


def smaller(whole: Candidate) -> Iterator[list[Candidate]]:
    """Groups with fewer steps, states or actions, the largest gain first."""
    states, actions, H = whole.size
    for steps in sorted({1, 2, H // 2, 3 * H // 4, H - 1} & {*range(1, H)}):
        yield [replace(whole, H=steps)]
    yield [_merged(whole, *pair) for pair in permutations(range(states), 2)]
    if actions > 2:
        kept = (np.delete(np.arange(actions), action) for action in range(actions))
        yield [replace(whole, P=whole.P[:, own], R=whole.R[:, own]) for own in kept]


def sizes() -> list[tuple[tuple[int, int, int], bool]]:
    """Of random ones, with whether their rewards are random."""
    shapes = (2, 2, 1), (3, 2, 2), (4, 2, 8), (3, 3, 3), (3, 2, 16), (5, 2, 4)
    return [(size, noisy) for size, noisy in product(shapes, (True, False)) if noisy or size[2] > 1]
