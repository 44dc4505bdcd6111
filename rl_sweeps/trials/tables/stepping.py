"""Plays a `StepAgent`, one seed at a time. Each step adds the gap of the action that it took."""

from typing import Any

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.step import StepAgent
from rl_sweeps.agents.stepwise import Stepper
from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.jit import driving
from rl_sweeps.rng.sampling import generator_state, load, next_word, outcome, save
from rl_sweeps.rng.streams import Purpose, stream
from rl_sweeps.trials.tables.world import World

KERNELS = {__name__: 3.0}
# Between two safe points.
_STEPS_AT_ONCE = 2**22


@driving
def _episodes(
    act: Any, update: Any, own: Any, world: World, generator: Ints, last: Ints, count: int
) -> float:
    """Their regret. `last` gets the latest step, state and action, and its move."""
    (H, states, actions), words, regret = world.gaps.shape, load(generator), 0.0
    first_starts: Any = np.uint64(0), np.uint64(states)
    for _ in range(count):
        word, words = next_word(words)
        state = np.int64(outcome(first_starts, world.first_slots, 0, word))
        for h in range(H):
            last[0], last[1] = h, state
            action = np.int64(act(own, h, state))
            if not 0 <= action < actions:
                raise ValueError("act() returned an action that the env does not have")
            word, words = next_word(words)
            move = outcome(world.starts, world.slots, state * actions + action, word)
            last[2], last[3], reached = action, move, np.int64(world.next_states[move])
            regret += world.gaps[np.uint64(h), np.uint64(state), np.uint64(action)]
            update(own, h, state, action, world.payoffs[move], reached)
            state = reached
    save(words, generator)
    return regret


def play_steps(
    agent: StepAgent, task: OnlineTask, world: World, seed: int, marks: Ints, checkpoint: Checkpoint
) -> tuple[Floats, StepAgent]:
    """Its regret at the episodes `marks`, and the copy that has played."""
    player: Any = agent.for_a_run()
    player.rng = stream(seed, Purpose.AGENT)
    player.reset(task, player.rng)
    stepper = Stepper(player, {"act": [0, 0], "update": [0, 0, 0, 0.0, 0]})
    generator, last = generator_state(stream(seed, Purpose.TRANSITIONS)), np.zeros(4, np.int64)
    ends = np.union1d(np.arange(0, marks[-1], 1 + _STEPS_AT_ONCE // len(world.gaps)), marks)
    regrets = np.zeros(len(ends))

    def again(player: StepAgent) -> None:
        h, state, action, move = last.tolist()
        player.act(h, state)
        player.update(h, state, action, world.payoffs[move], int(world.next_states[move]))

    checkpoint.share = lambda: checkpoint.index / len(ends)
    for index in checkpoint.loop(len(ends) - 1, regrets, generator, *stepper.state):
        with stepper.traced(again):
            count = ends[index + 1] - ends[index]
            lost = _episodes(
                stepper.choose, stepper.update, stepper.own, world, generator, last, count
            )
        regrets[index + 1] = regrets[index] + lost
    if any(np.isnan(one).any() for one in stepper.state if isinstance(one, np.ndarray)):
        raise FloatingPointError("update() left NaN in one of the agent's arrays")
    return regrets[ends.searchsorted(marks)], player
