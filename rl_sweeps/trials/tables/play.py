"""Plays a table agent: all seeds plan together in NumPy, and each then plays by its own clock.

A short run goes step by step. In a long one, each seed chooses anew after every plan between steps
and jumps, by how long its last plan held. Both have the same law.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.jit import compiled
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.rng.sampling import generator_state
from rl_sweeps.rng.streams import Purpose, stream, streams
from rl_sweeps.trials.base import ROUNDING
from rl_sweeps.trials.gaps import IMPROPER, SLACK
from rl_sweeps.trials.tables.jumps import jump
from rl_sweeps.trials.tables.steps import step_through
from rl_sweeps.trials.tables.tapes import tapes_for
from rl_sweeps.trials.tables.world import Hold, Tally, stacked

JUMPS_VERSION = 1
"""Of the numbers of long runs. See `Component.numbers_version`."""
MOST_SHORT_STEPS = 2**17
_SECONDS_PER_STEP = 1.2e-8
# A jump to the next plan costs about as much as this many episodes for each pair and move.
_EPISODES_AN_EDGE = 4
_MANY_PLANS = 10_000

Shape = tuple[int, int, int]
"""States, actions and moves."""


def is_long(T: int, H: int) -> bool:
    return T * H > MOST_SHORT_STEPS


def _break_even(pairs: int, moves: Any) -> Any:
    return _EPISODES_AN_EDGE * (pairs + moves)


def plans_too_often(agent: TableAgent, task: OnlineTask) -> bool:
    """Whether its plans multiply with T, where those by visits only add up."""
    plans, fewer = agent.plans(task), agent.plans(replace(task, T=max(1, task.T // 100)))
    return is_long(task.T, task.facts.H) and plans > max(4 * fewer, _MANY_PLANS)


def costs_per_seed(agent: TableAgent, task: OnlineTask, shape: Shape) -> tuple[float, float]:
    """Bytes and rough seconds, beside the agent's own."""
    (states, actions, moves), H, episodes = shape, task.facts.H, float(task.T)
    layers = H if agent.keeps_steps_apart else 1
    if is_long(task.T, H):
        episodes = min(episodes, agent.plans(task) * _break_even(states * actions, moves))
    memory = 8.0 * ((6 + layers) * moves + (4 + 2 * layers + 2 * H) * states * actions)
    return memory, _SECONDS_PER_STEP * H * episodes


def _table(q: Floats, policy: Floats | None) -> Floats:
    if np.isnan(q).any():
        raise FloatingPointError("plan() left NaN in q")
    if policy is None:
        return q
    if np.shape(policy) != q.shape:
        raise ValueError(f"policy() returned shape {np.shape(policy)}, not {q.shape}")
    if not ((policy >= 0).all() and (np.abs(policy.sum(axis=3) - 1) <= SLACK).all()):
        raise ValueError(IMPROPER)
    return np.array(policy, float, order="C")


@compiled
def _limits(visits: Ints, growth: float) -> Ints:
    grown = np.ceil(np.minimum(visits * growth, 2.0**62)).astype(np.int64)
    return np.maximum(visits + 1, grown)  # type: ignore[no-any-return]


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
    H, T, epsilon = task.facts.H, int(marks[-1]), float(agent.epsilon(task))
    if not 0 <= epsilon <= 1:
        raise ValueError(f"epsilon() returned {epsilon}: it must lie in [0, 1]")
    jumps = is_long(T, H)
    # Over 1e15 episodes, even the rounding in a tie would add up.
    world, rngs = stacked(problems, H, ROUNDING * H if jumps else 0), streams(seeds, Purpose.AGENT)
    tapes = tapes_for(world, seeds, T, problems[0].tosses_to_resolve) if jumps else None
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
    last_holds, most_steps = np.zeros(len(seeds), np.int64), np.zeros(len(seeds), np.int64)
    if tapes:  # Steps read no tape.
        even = _break_even(world.rewards[0].size, known[0][:, -1])
        most_steps = np.where((tapes.numbers >= 0).any(axis=1), 0, even)
    steps = not jumps or most_steps.any()
    for _ in checkpoint.loop(T, q, *tally, *rngs, *((last_holds, tapes.read) if tapes else ())):
        seen = Experience(before := tally.episodes.copy(), tally.visits, tally.counts, *known)
        if (returned := agent.plan(task, seen, q, rngs)) is not None:
            q[...] = returned
        policy, longest = agent.policy(task, seen, q), agent.longest_hold(before)
        ends = before + np.minimum(np.maximum(longest, 1), T - before).astype(np.int64)
        limits = _limits(tally.visits, float(agent.refit_growth))
        hold = Hold(_table(q, policy), policy is not None, epsilon, limits, ends)
        if steps:
            stops = before + np.where(last_holds < most_steps, 2 * most_steps, 0) if jumps else ends
            step_through(world, tally, hold, np.minimum(ends, stops), marks)
        if tapes:
            jump(world, tally, hold, tapes, marks)
            last_holds[:] = tally.episodes - before
        if on_end and len(ended := np.flatnonzero((tally.episodes == T) & (before < T))):
            on_end(ended, Experience(tally.episodes.copy(), tally.visits, tally.counts, *known), q)
        if tally.episodes.min() == T:
            break
    return np.asarray(tally.noted * [1 - epsilon, epsilon]), q
