"""Plays an online agent for a batch of seeds, on whichever engine takes its kind."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rl_sweeps.agents.online.interface import EpisodicAgent, OnlineAgent, OnlineTask
from rl_sweeps.agents.online.simple import SideBySide
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.measures import TD_ERROR
from rl_sweeps.core.places import to_host
from rl_sweeps.envs.finite.problem import FiniteProblem
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.own_measures import agents_measures
from rl_sweeps.trials.regret import measure_regret
from rl_sweeps.trials.tables.play import Play, tie_of
from rl_sweeps.trials.tables.world import stacked, world_of


class Played(NamedTuple):
    regrets: Floats
    """Greedy and forced, [seeds, marks, 2]."""
    others: list[dict[str, float]]
    """Each seed's measures that only the end of a run gives."""
    q_values: Callable[[int, States], Floats | None]
    """Of the first seed, at a step and some states."""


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
    checkpoint.complete &= not agent.keeps_state
    for before in batch.rounds(checkpoint, problems[0].tosses_to_resolve):
        # A seed that has just ended is asked at once, before the others' next plan changes its Q.
        if agent.has_own_measures and (ended := (batch.tally.episodes == T) & (before < T)).any():
            found = agents_measures(agent, player, task, len(seeds), seen=batch.seen(), q=batch.q)
            own = [new if now else old for new, old, now in zip(found, own, ended, strict=True)]
    return Played(batch.regrets, own, lambda h, states: batch.q[h, 0])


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

    assert isinstance(agent, OnlineAgent)
    learner = agent.start(task, streams(seeds, Purpose.AGENT), device)
    regrets, errors = measure_regret(learner, problems, task.facts, seeds, marks, checkpoint)
    if isinstance(learner, SideBySide):
        own = [agents_measures(agent, one, task, 1)[0] for one in learner.players]
    else:
        own = agents_measures(agent, agent, task, len(seeds), learner=learner)
    if errors is not None:
        own = [{TD_ERROR.name: float(e)} | found for e, found in zip(errors, own, strict=True)]

    def q_values(h: int, states: States) -> Floats | None:
        found = learner.q_values(h, learner.place.put(states[None]))
        return None if found is None else to_host(found)[0]

    return Played(regrets, own, q_values)
