"""What playing and scoring take on each engine, beside the agent's own work."""

from rl_sweeps.agents.online.interface import EpisodicAgent, OnlineTask
from rl_sweeps.agents.online.step import StepAgent
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.core.cell import Cost
from rl_sweeps.core.errors import InputError
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.interface import EpisodicEnv
from rl_sweeps.trials.regret import scoring_bytes
from rl_sweeps.trials.tables import play as tables
from rl_sweeps.trials.tables import stepping

_SECONDS_PER_STEP, _SECONDS_PER_RUN, _SECONDS_TO_SOLVE = 2e-6, 2e-4, 0.02
NETWORK_KERNELS = {"rl_sweeps.networks.compiled.descent": 15.0}


def seed_costs(player: EpisodicAgent, task: OnlineTask, env: EpisodicEnv) -> tuple[float, float]:
    """Bytes and seconds for one seed."""
    if not isinstance(player, TableAgent | StepAgent):
        setup = _SECONDS_PER_RUN if task.facts.finite else _SECONDS_TO_SOLVE
        return scoring_bytes(task.facts, task.T), setup + _SECONDS_PER_STEP * task.T * env.H
    if not isinstance(env, EpisodicFiniteEnv):
        raise InputError("a table agent needs an env that subclasses EpisodicFiniteEnv")
    if isinstance(player, StepAgent):
        return 48.0 * env.shape()[2], 5 * _SECONDS_PER_RUN
    memory, seconds = tables.costs_per_seed(player, task, env.shape())
    return memory, _SECONDS_PER_RUN + seconds


def with_engine(cost: Cost, player: EpisodicAgent, task: OnlineTask) -> Cost:
    """Its kernels, and what a batch takes whatever its size."""
    if isinstance(player, StepAgent):
        return cost.but(kernels=stepping.KERNELS)
    if not isinstance(player, TableAgent):
        return cost
    own = tables.KERNELS if tables.is_long(task.T, task.facts.H) else tables.SHORT_KERNELS
    if tables.plans_too_often(player, task):
        why = "it plans too often to gain much from jumps, so its time grows as a power of T"
        cost = cost.but(warning=why)
    seconds = tables.seconds_per_batch(player, task)
    return cost.but(kernels=cost.kernels | own, seconds_per_batch=seconds)
