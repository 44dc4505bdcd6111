"""Plays an online agent for a batch of seeds, on whichever engine takes its kind."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rl_sweeps.agents.online.interface import EpisodicAgent, OnlineAgent, OnlineTask
from rl_sweeps.agents.online.simple import SideBySide
from rl_sweeps.agents.online.step import StepAgent
from rl_sweeps.agents.online.tables.fitted_table import FittedTable
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Floats, Ints, States, rows_by_seed
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.measures import TD_ERROR, TD_ERROR_LONGER
from rl_sweeps.core.places import to_host
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.own_measures import agents_measures
from rl_sweeps.trials.regret import measure_regret
from rl_sweeps.trials.tables.play import Play, tie_of
from rl_sweeps.trials.tables.stepping import play_steps
from rl_sweeps.trials.tables.world import stacked, world_of
from rl_sweeps.trials.td_error import Visits, td_errors


class Played(NamedTuple):
    regrets: Floats
    """Greedy and forced, [seeds, marks, 2]."""
    others: list[dict[str, float]]
    """Each seed's measures that only the end of a run gives."""
    q_values: Callable[[int, States], Floats | None]
    """Of the first seed, at a step and some states."""


def _by_seed(found: dict[str, Floats], own: list[dict[str, float]]) -> list[dict[str, float]]:
    return [{k: float(v[seed]) for k, v in found.items()} | one for seed, one in enumerate(own)]


def _td_errors(
    player: FittedTable, task: OnlineTask, problems: Sequence[FiniteProblem], batch: Play
) -> dict[str, Any]:
    H, seeds, *pairs = (counts := batch.tally.visits).shape
    states, actions = (np.tile(one.ravel(), (H, seeds, 1)) for one in np.indices(pairs))
    visits = Visits(states, actions, counts.reshape(H, seeds, -1) / task.T)

    tables: dict[str, Floats] = {TD_ERROR.name: batch.q}
    if factor := player.agent.effort_check:
        tables[TD_ERROR_LONGER.name] = player.fitted_longer(batch.q, factor)
    return {name: td_errors(problems, partial(_rows_of, q), visits) for name, q in tables.items()}


def _rows_of(table: Floats, h: int, states: States) -> Floats:
    return np.asarray(rows_by_seed(table[h], states))


def _play_tables(
    agent: TableAgent,
    task: OnlineTask,
    problems: Sequence[FiniteProblem],
    seeds: Sequence[int],
    marks: Ints,
    checkpoint: Checkpoint,
) -> Played:
    T, H, player = int(marks[-1]), task.facts.H, agent.for_a_run()
    worlds = {one: world_of(one, H, tie_of(T, H)) for one in dict.fromkeys(problems)}
    batch = Play(player, task, stacked([worlds[one] for one in problems]), seeds, marks)
    own: list[dict[str, float]] = [{} for _ in seeds]
    for before in batch.rounds(checkpoint, problems[0].tosses_to_resolve):
        # A seed that has just ended is asked at once, before the others' next plan changes its Q.
        if agent.has_own_measures and (ended := (batch.tally.episodes == T) & (before < T)).any():
            found = agents_measures(agent, player, task, len(seeds), seen=batch.seen(), q=batch.q)
            own = [new if now else old for new, old, now in zip(found, own, ended, strict=True)]
    if isinstance(player, FittedTable):
        own = _by_seed(_td_errors(player, task, problems, batch), own)
    return Played(batch.regrets, own, lambda h, states: batch.q[h, 0])


def _play_steps(
    agent: StepAgent,
    task: OnlineTask,
    problems: Sequence[FiniteProblem],
    seeds: Sequence[int],
    marks: Ints,
    checkpoint: Checkpoint,
) -> Played:
    regrets, own, first = np.zeros((len(seeds), len(marks), 2)), [], None
    worlds = {one: world_of(one, task.facts.H, 0) for one in dict.fromkeys(problems)}
    checkpoint.complete &= len(seeds) == 1
    for row, problem, seed in zip(regrets, problems, seeds, strict=True):
        row[:, 0], player = play_steps(agent, task, worlds[problem], seed, marks, checkpoint)
        own += agents_measures(agent, player, task, 1)
        first = first or player
    q = np.asarray(getattr(first, "q", None))
    is_table = q.shape[1:] == (task.facts.d, task.facts.actions)
    return Played(regrets, own, lambda h, states: q[h] if is_table else None)


def play(
    agent: EpisodicAgent,
    task: OnlineTask,
    problems: Sequence[Any],
    seeds: Sequence[int],
    marks: Ints,
    device: str,
    checkpoint: Checkpoint,
) -> Played:
    """Each seed has its own problem. Regret is noted at the episodes `marks`."""
    if isinstance(agent, TableAgent):
        return _play_tables(agent, task, problems, seeds, marks, checkpoint)

    if isinstance(agent, StepAgent):
        return _play_steps(agent, task, problems, seeds, marks, checkpoint)

    assert isinstance(agent, OnlineAgent)
    learner = agent.start(task, streams(seeds, Purpose.AGENT), device)
    regrets, found = measure_regret(learner, problems, task.facts, seeds, marks, checkpoint)
    if isinstance(learner, SideBySide):
        own = [agents_measures(agent, one, task, 1)[0] for one in learner.players]
    else:
        own = agents_measures(agent, agent, task, len(seeds), learner=learner)

    def q_values(h: int, states: States) -> Floats | None:
        values = learner.q_values(h, learner.place.put(states[None]))
        return None if values is None else to_host(values)[0]

    return Played(regrets, _by_seed(found, own), q_values)
