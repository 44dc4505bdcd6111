"""Plays a table agent: all seeds plan together in NumPy, and each then plays by its own clock.

A short run goes step by step. In a long one, each seed chooses anew after every plan between steps
and jumps, by how long its last plan held. Both have the same law.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.rng.sampling import generator_state
from rl_sweeps.rng.streams import Generators, Purpose, stream, streams
from rl_sweeps.trials.base import ROUNDING
from rl_sweeps.trials.gaps import IMPROPER, SLACK
from rl_sweeps.trials.tables.jumps import jump
from rl_sweeps.trials.tables.steps import step_through
from rl_sweeps.trials.tables.tapes import tapes_for
from rl_sweeps.trials.tables.world import Hold, Tally, World

JUMPS_VERSION = 1
"""Of the numbers of long runs. See `Component.numbers_version`."""
MOST_SHORT_STEPS = 2**17
_SECONDS_PER_STEP, _SECONDS_PER_BACKUP = 1.2e-8, 3e-5
# A jump to the next plan costs about as much as this many episodes for each pair and move.
_EPISODES_AN_EDGE = 4
# Of the edges, by a typical policy.
_SHARE_REACHED = 0.6
_MANY_PLANS = 10_000
SHORT_KERNELS = {step_through.__module__: 3.0}
KERNELS = SHORT_KERNELS | {jump.__module__: 10.0}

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


def seconds_per_batch(agent: TableAgent, task: OnlineTask) -> float:
    return agent.plans(task) * _SECONDS_PER_BACKUP * (1 + task.facts.H)


def costs_per_seed(agent: TableAgent, task: OnlineTask, shape: Shape) -> tuple[float, float]:
    """Bytes and rough seconds, beside the agent's own."""
    (states, actions, moves), H, episodes = shape, task.facts.H, float(task.T)
    layers = H if agent.keeps_steps_apart else 1
    if is_long(task.T, H):
        episodes = min(
            episodes, _SHARE_REACHED * agent.plans(task) * _break_even(states * actions, moves)
        )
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


def _limits(visits: Ints, growth: float) -> Ints:
    grown = np.ceil(np.minimum(visits * growth, 2.0**62)).astype(np.int64)
    return np.maximum(visits + 1, grown)  # type: ignore[no-any-return]


def tie_of(T: int, H: int) -> float:
    """Over 1e15 episodes, even the rounding in a tie would add up."""
    return ROUNDING * H if is_long(T, H) else 0


class Play:
    """A batch of seeds, each in its own row of `world`. Regret is noted at the episodes `marks`."""

    def __init__(
        self, agent: TableAgent, task: OnlineTask, world: World, seeds: Sequence[int], marks: Ints
    ) -> None:
        self.epsilon = float(agent.epsilon(task))
        if not 0 <= self.epsilon <= 1:
            raise ValueError(f"epsilon() returned {self.epsilon}: it must lie in [0, 1]")
        self._agent, self._task, self._world = agent, task, world
        self._seeds, self._marks = seeds, marks
        self._T = int(marks[-1])  # Reading the task's would count as the agent's doing.
        self.last = np.full(len(seeds), self._T)
        """Each seed's last episode. Lowering it ends that seed early."""
        layers = task.facts.H if agent.keeps_steps_apart else 1
        self.q = np.zeros((task.facts.H, *world.rewards.shape))
        self.tally = Tally(
            np.zeros((layers, *world.rewards.shape), np.int64),
            np.zeros((layers, *world.next_states.shape), np.int64),
            np.zeros(len(seeds), np.int64),
            np.zeros((len(seeds), 2)),
            np.zeros((len(seeds), len(marks), 2)),
            np.array([generator_state(stream(seed, Purpose.TRANSITIONS)) for seed in seeds]),
        )
        self._moves = world.starts.astype(np.int64), world.next_states.astype(np.int64)

    def seen(self) -> Experience:
        visits, counts, episodes = self.tally[:3]
        payoffs = self._world.payoffs if self._task.facts.random_rewards else None
        known = *self._moves, self._world.rewards, payoffs
        return Experience(episodes.astype(float), visits, counts, *known)

    @property
    def regrets(self) -> Floats:
        """Greedy and forced, [seeds, marks, 2]."""
        return np.asarray(self.tally.noted * [1 - self.epsilon, self.epsilon])

    def _plan(self, rngs: Generators) -> Hold:
        agent, task, q, seen = self._agent, self._task, self.q, self.seen()
        if (returned := agent.plan(task, seen, q, rngs)) is not None:
            q[...] = returned
        policy, played = agent.policy(task, seen, q), self.tally.episodes
        longest = np.minimum(
            np.maximum(agent.longest_hold(played.astype(float)), 1), self.last - played
        )
        limits = _limits(self.tally.visits, float(agent.refit_growth))
        ends = played + longest.astype(np.int64)
        return Hold(_table(q, policy), policy is not None, self.epsilon, limits, ends)

    def rounds(self, checkpoint: Checkpoint, tosses: float | None = None) -> Iterator[Ints]:
        """After each plan has been played, it gives how many episodes each seed had before.

        `tosses` is the env's `tosses_to_resolve`.
        """
        world, tally, marks, T = self._world, self.tally, self._marks, self._T
        rngs, last_holds = streams(self._seeds, Purpose.AGENT), np.zeros_like(tally.episodes)
        tapes = tapes_for(world, self._seeds, T, tosses) if is_long(T, len(self.q)) else None
        if tapes:  # Steps read no tape.
            even = _break_even(world.rewards[0].size, self._moves[0][:, -1])
            most_steps = np.where((tapes.numbers >= 0).any(axis=1), 0, even)
        own = self._agent.state_of_a_run(self._task, self.seen(), rngs)
        checkpoint.complete &= own is not None
        kept = *((last_holds, tapes.read) if tapes else ()), *(own or ())
        pace = np.log1p if tapes else float  # Jumps take as long for each doubling.
        checkpoint.share = lambda: float(pace(tally.episodes.mean()) / pace(T))
        for _ in checkpoint.loop(T, self.q, *tally, *rngs, *kept):
            before, hold = tally.episodes.copy(), self._plan(rngs)
            if not tapes:
                step_through(world, tally, hold, hold.ends.copy(), marks)
            else:
                if (is_brief := last_holds < most_steps).any():
                    stops = np.minimum(hold.ends, before + 2 * most_steps * is_brief)
                    step_through(world, tally, hold, stops, marks)
                jump(world, tally, hold, tapes, marks)
                last_holds[:] = tally.episodes - before
            yield before
            if (tally.episodes >= self.last).all():
                break
