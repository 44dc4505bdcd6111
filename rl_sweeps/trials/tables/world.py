"""What the engines know of the envs of a batch, and what they keep count of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.rng.sampling import alias_tables


class World(NamedTuple):
    """Each array starts with the axis [seeds]. For a move, see `Moves`."""

    starts: Ints  # [pairs + 1]: each pair's first move
    slots: Ints  # [moves, 3]: alias tables of the moves
    next_states: Ints  # [moves]
    chances: Floats  # [moves]
    first_slots: Ints  # [states, 3]: an alias table of the first state
    first_chances: Floats  # [states]
    gaps: Floats  # [H, states, actions]: V* - Q*, in the env's own units
    rewards: Floats  # [states, actions]: their means
    payoffs: Floats  # [moves]


class Tally(NamedTuple):
    """All that play changes."""

    visits: Ints  # [1 or H, seeds, states, actions]
    counts: Ints  # [1 or H, seeds, moves]
    episodes: Ints  # [seeds]
    totals: Floats  # [seeds, 2]: the greedy policy's gaps, and uniform play's
    noted: Floats  # [seeds, marks, 2]
    generators: Ints  # [seeds, 4]


class Hold(NamedTuple):
    """What is played between two plans, and for how long."""

    table: Floats  # [H, seeds, states, actions]
    is_policy: bool
    """Whether the table holds the actions' chances, and not their values."""
    epsilon: float
    limits: Ints  # as `Tally.visits`: a seed plans again once a pair has that many
    ends: Ints  # [seeds]: or at this episode. An engine lowers it to where a limit was reached.


def world_of(problem: FiniteProblem, H: int, tie: float, chances: Floats | None = None) -> World:
    """For one seed. A gap up to `tie` is rounding in Q*. `chances` replace those of its moves."""
    mdp, table = problem.mdp, problem.mdp.moves
    chances = table.chances if chances is None else chances
    moves, start = alias_tables(table.starts, np.arange(len(chances)), chances), mdp.start
    first = alias_tables(np.array([0, mdp.states]), np.arange(mdp.states), start / start.sum())
    q_star = np.stack([problem.q_star(h, problem.nodes) for h in range(H)])
    gaps = q_star.max(axis=2, keepdims=True) - q_star
    gaps = problem.reward_unit * np.where(gaps > tie, gaps, 0)
    known = table.next_states.astype(np.uint64), chances, first.slots, start / start.sum()
    return World(*moves, *known, gaps, mdp.rewards, table.rewards)


def stacked(worlds: Sequence[World]) -> World:
    """Instances with fewer moves end in unused ones."""
    parts = []
    for arrays in zip(*worlds, strict=True):
        parts.append(np.zeros((len(arrays), *max(a.shape for a in arrays)), arrays[0].dtype))
        for row, array in zip(parts[-1], arrays, strict=True):
            row[: len(array)] = array
    return World(*parts)
