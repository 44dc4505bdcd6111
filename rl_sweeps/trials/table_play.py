"""The compiled loop that plays every table agent. It scores regret as `regret` does.

Each seed plays by its own clock until it is due to plan. Then all plan together, in NumPy.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.jit import compiled, inlined
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.rng.sampling import (
    alias_tables,
    generator_state,
    load,
    next_word,
    outcome,
    save,
    uniform_below,
)
from rl_sweeps.rng.streams import Purpose, stream, streams
from rl_sweeps.trials.gaps import IMPROPER, SLACK

SECONDS_PER_STEP = 1.2e-8
# A seed plans at least this often, so that a job can be stopped within seconds.
_MOST_STEPS_A_PLAN = 2**21
_U = np.uint64


class World(NamedTuple):
    """Each array starts with the axis [seeds]. A move is a pair with one of its next states."""

    starts: Ints  # [pairs + 1]: each pair's first move
    slots: Ints  # [moves, 3]: alias tables of the moves
    next_states: Ints  # [moves]
    first_slots: Ints  # [states, 3]: an alias table of the first state
    gaps: Floats  # [H, states, actions]: V* - Q*, in the env's own units
    rewards: Floats  # [states, actions]


class Tally(NamedTuple):
    """All that play changes."""

    visits: Ints  # [1 or H, seeds, states, actions]
    counts: Ints  # [1 or H, seeds, moves]
    episodes: Ints  # [seeds]
    totals: Floats  # [seeds, 2]: the greedy policy's gaps, and uniform play's
    noted: Floats  # [seeds, marks, 2]
    generators: Ints  # [seeds, 4]


class Policy(NamedTuple):
    table: Floats  # [H, seeds, states, actions]
    is_policy: bool
    """Whether it holds the actions' chances, and not their values."""
    epsilon: float


def _world(problem: FiniteProblem, H: int) -> World:
    """Of one seed."""
    mdp, table = problem.mdp, problem.mdp.transitions
    moves = alias_tables(table.indptr, np.arange(table.nnz), table.data)
    first = alias_tables(
        np.array([0, mdp.states]), np.arange(mdp.states), mdp.start / mdp.start.sum()
    )
    q_star = np.stack([problem.q_star(h, problem.nodes) for h in range(H)])
    gaps = problem.reward_unit * (q_star.max(axis=2, keepdims=True) - q_star)
    return World(*moves, table.indices.astype(_U), first.slots, gaps, mdp.rewards)


def _stacked(problems: Sequence[FiniteProblem], H: int) -> World:
    """Instances may differ in their number of moves, so the shorter end in unused ones."""
    worlds = {id(problem): _world(problem, H) for problem in {id(p): p for p in problems}.values()}
    parts = []
    for arrays in zip(*(worlds[id(problem)] for problem in problems), strict=True):
        parts.append(np.zeros((len(arrays), *max(a.shape for a in arrays)), arrays[0].dtype))
        for row, array in zip(parts[-1], arrays, strict=True):
            row[: len(array)] = array
    return World(*parts)


@inlined
def _read_policy(q: Floats, gaps: Floats, best: Ints, ties: Ints, costs: Floats) -> None:
    """For one step and state: the greedy actions, and the mean gap of those and of all."""
    top, count, greedy_gap, all_gaps = -np.inf, 0, 0.0, 0.0
    for action in range(len(q)):
        if q[action] > top:
            top, count, greedy_gap = q[action], 0, 0.0
        if q[action] == top:
            best[count] = action
            count += 1
            greedy_gap += gaps[action]
        all_gaps += gaps[action]
    ties[0], costs[0], costs[1] = count, greedy_gap / count, all_gaps / len(q)


@inlined
def _drawn(chances: Floats, word: np.uint64) -> np.uint64:
    left, action = (word >> _U(11)) * 2.0**-53, 0
    while action < len(chances) - 1 and left >= chances[action]:
        left -= chances[action]
        action += 1
    return _U(action)


@compiled
def _play(world: World, tally: Tally, plan: Policy, growth: float, ends: Ints, marks: Ints) -> None:
    """Each seed plays until a pair's visits have grown by `growth`, or to its entry of `ends`."""
    q, is_policy, epsilon = plan
    H, seeds, states, actions = q.shape
    layers, first_starts = len(tally.visits), np.array([0, states], _U)
    best, ties = np.empty((H, states, actions), _U), np.empty((H, states, 1), _U)
    costs, limits = np.empty((H, states, 2)), np.empty((layers, states, actions), np.int64)
    explores_under = _U(epsilon * 2.0**53)
    for seed in range(seeds):
        episode, words = tally.episodes[seed], load(tally.generators[seed])
        if episode >= ends[seed]:
            continue
        for h in range(H):
            for s in range(states):
                _read_policy(
                    q[h, seed, s], world.gaps[seed, h, s], best[h, s], ties[h, s], costs[h, s]
                )
                if is_policy:
                    ties[h, s, 0], costs[h, s, 0] = 0, 0
                    for a in range(actions):
                        costs[h, s, 0] += q[h, seed, s, a] * world.gaps[seed, h, s, a]
        visits, counts = tally.visits[:, seed], tally.counts[:, seed]
        for index in np.ndindex(limits.shape):
            limits[index] = max(int(visits[index]) + 1, math.ceil(visits[index] * growth))
        starts, slots, next_states = world.starts[seed], world.slots[seed], world.next_states[seed]
        first_slots, mark = world.first_slots[seed], np.searchsorted(marks, episode, "right")
        greedy, uniform, due = tally.totals[seed, 0], tally.totals[seed, 1], False
        while episode < ends[seed] and not due:
            word, words = next_word(words)
            state = outcome(first_starts, first_slots, 0, word)
            for step in range(H):
                at, layer = _U(step), _U(min(step, layers - 1))
                greedy += costs[at, state, 0]
                uniform += costs[at, state, 1]
                action = best[at, state, 0]
                coin, words = next_word(words)
                if coin >> _U(11) < explores_under:
                    word, words = next_word(words)
                    action = uniform_below(actions, word)
                elif ties[at, state, 0] != 1:
                    word, words = next_word(words)
                    if is_policy:
                        action = _drawn(q[at, seed, state], word)
                    else:
                        action = best[at, state, uniform_below(ties[at, state, 0], word)]
                word, words = next_word(words)
                move = outcome(starts, slots, state * _U(actions) + action, word)
                counts[layer, move] += 1
                visits[layer, state, action] += 1
                due |= visits[layer, state, action] >= limits[layer, state, action]
                state = next_states[move]
            episode += 1
            if episode == marks[mark]:
                tally.noted[seed, mark, 0], tally.noted[seed, mark, 1] = greedy, uniform
                mark += 1
        tally.episodes[seed], tally.totals[seed, 0], tally.totals[seed, 1] = (
            episode,
            greedy,
            uniform,
        )
        save(words, tally.generators[seed])


def bytes_per_seed(agent: TableAgent, H: int, shape: tuple[int, int, int]) -> float:
    states, actions, moves = shape
    layers = H if agent.keeps_steps_apart else 1
    return 8.0 * ((5 + layers) * moves + (4 + layers + 2 * H) * states * actions)


def _as_plan(q: Floats, policy: Floats | None, epsilon: float) -> Policy:
    if np.isnan(q).any():
        raise FloatingPointError("plan() left NaN in q")
    if policy is None:
        return Policy(q, False, epsilon)
    if np.shape(policy) != q.shape:
        raise ValueError(f"policy() returned shape {np.shape(policy)}, not {q.shape}")
    if not ((policy >= 0).all() and np.allclose(policy.sum(axis=3), 1, rtol=0, atol=SLACK)):
        raise ValueError(IMPROPER)
    return Policy(np.array(policy, float, order="C"), True, epsilon)


def play_tables(
    agent: TableAgent,
    task: OnlineTask,
    problems: Sequence[FiniteProblem],
    seeds: Sequence[int],
    marks: Ints,
    checkpoint: Checkpoint,
    on_end: Callable[[Ints, Experience, Floats], None] | None = None,
) -> tuple[Floats, Floats]:
    """Greedy and forced regret at `marks`, [seeds, marks, 2], and the last Q.

    Each seed has its own problem. `on_end` is told which seeds have just played their last episode,
    before the others' next plan changes `q`.
    """
    H, T, epsilon = task.facts.H, marks[-1], float(agent.epsilon(task))
    if not 0 <= epsilon <= 1:
        raise ValueError(f"epsilon() returned {epsilon}: it must lie in [0, 1]")
    world, rngs = _stacked(problems, H), streams(seeds, Purpose.AGENT)
    layers, q = H if agent.keeps_steps_apart else 1, np.zeros((H, *world.rewards.shape))
    tally = Tally(
        np.zeros((layers, *world.rewards.shape), np.int64),
        np.zeros((layers, *world.next_states.shape), np.int64),
        np.zeros(len(seeds), np.int64),
        np.zeros((len(seeds), 2)),
        np.zeros((len(seeds), len(marks), 2)),
        np.array([generator_state(stream(seed, Purpose.TRANSITIONS)) for seed in seeds]),
    )
    known = world.starts.astype(np.int64), world.next_states.astype(np.int64), world.rewards
    for _ in checkpoint.loop(T, q, *tally, *rngs):
        seen = Experience(tally.episodes.copy(), tally.visits, tally.counts, *known)
        if (returned := agent.plan(task, seen, q, rngs)) is not None:
            q[...] = returned
        plan = _as_plan(q, agent.policy(task, seen, q), epsilon)
        holds = np.clip(agent.longest_hold(seen.episodes), 1, max(1, _MOST_STEPS_A_PLAN // H))
        ends = np.minimum(tally.episodes + holds.astype(np.int64), T)
        _play(world, tally, plan, float(agent.refit_growth), ends, marks)
        if on_end and len(ended := np.flatnonzero((tally.episodes == T) & (seen.episodes < T))):
            on_end(ended, Experience(tally.episodes.copy(), tally.visits, tally.counts, *known), q)
        if tally.episodes.min() == T:
            break
    return np.asarray(tally.noted * [1 - epsilon, epsilon]), q
