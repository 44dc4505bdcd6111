"""Plays an online agent for a batch of seeds, on whichever engine takes its kind."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rl_sweeps.agents.online.interface import EpisodicAgent, OnlineAgent, OnlineTask
from rl_sweeps.agents.online.simple import SideBySide
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.measures import TD_ERROR
from rl_sweeps.core.places import to_host
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.own_measures import agents_measures
from rl_sweeps.trials.regret import measure_regret
from rl_sweeps.trials.tables.play import play_tables


class Played(NamedTuple):
    regrets: Floats
    """Greedy and forced, [seeds, marks, 2]."""
    others: list[dict[str, float]]
    """Each seed's measures that only the end of a run gives."""
    q_values: Callable[[int, States], Floats | None]
    """Of the first seed, at a step and some states."""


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
        own: list[dict[str, float]] = [{} for _ in seeds]
        player = agent.for_a_run()

        def ask(ended: Ints, seen: Experience, q: Floats) -> None:
            found = agents_measures(agent, player, task, len(seeds), seen=seen, q=q)
            for index in ended:
                own[index] = found[index]

        checkpoint.complete &= not agent.keeps_state
        on_end = ask if agent.has_own_measures else None
        regrets, q = play_tables(player, task, problems, seeds, marks, checkpoint, on_end)
        return Played(regrets, own, lambda h, states: q[h, 0])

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
