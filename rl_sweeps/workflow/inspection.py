"""Looks at the agent or env that a command names, without running a sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rl_sweeps.core.errors import InputError
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv, FiniteEnv
from rl_sweeps.envs.finite.solvers import finite_horizon_values, optimal_q
from rl_sweeps.envs.interface import EpisodicEnv, EpisodicProblem
from rl_sweeps.planning.cells import check_keys, component
from rl_sweeps.planning.compose import Composer
from rl_sweeps.planning.config import Root
from rl_sweeps.planning.packing import check_env_memory
from rl_sweeps.planning.review import reviewing
from rl_sweeps.trials.contract import problems

_LOG2_STARTS, _STATES_SHOWN = 16, 16


def _finite(env: FiniteEnv, over_H_steps: bool) -> dict[str, Any]:
    mdp = env.mdp()
    setting: dict[str, float]
    if over_H_steps and isinstance(env, EpisodicFiniteEnv):
        setting, values = {"H": env.H}, finite_horizon_values(mdp, env.H)[0]
    else:
        setting, values = {"gamma": env.gamma}, optimal_q(mdp, env.gamma).max(axis=1)
    own = values[: mdp.states - mdp.added_states]
    return {**setting, "start_value": float(mdp.start @ values), "values": own.tolist()}


def _continuous(env: EpisodicEnv) -> dict[str, Any]:
    from scipy.stats import qmc

    if not isinstance(problem := env.episodic(), EpisodicProblem):
        raise InputError(
            f"episodic() must return an EpisodicProblem, not a {type(problem).__name__}"
        )
    states = problem.start(qmc.Sobol(problem.noise_size, seed=0).random_base2(_LOG2_STARTS))
    values = problem.reward_unit * problem.q_star(0, states).max(axis=1)
    return {
        "H": env.H,
        "start_value": float(np.mean(values)),
        "states": states[:_STATES_SHOWN].tolist(),
        "values": values[:_STATES_SHOWN].tolist(),
    }


def solve(overrides: Sequence[str], config_dir: Path | None) -> dict[str, Any]:
    """An env's exact optimal values. A finite one is discounted, unless env.H is given."""
    composer = Composer(config_dir)
    given, *others = composer.combinations(overrides)
    if others:
        raise InputError("solve takes one env: give each key a single value")
    with reviewing(composer.import_paths) as reviewer:
        check_keys(reviewer.builder, [given])
        env, over_H_steps = (
            component(reviewer.builder, given, "env").for_seed(0),
            "env.H" in given.overrides,
        )
        needed = env.episodic_memory() if over_H_steps else env.memory()
        check_env_memory(needed, Root.parse(given.config))
        if over_H_steps and "env.gamma" in given.overrides:
            raise InputError(
                "solve takes env.gamma for discounted values or env.H for H steps, not both"
            )
        return _finite(env, over_H_steps) if isinstance(env, FiniteEnv) else _continuous(env)


def check_contract(
    overrides: Sequence[str], config_dir: Path | None
) -> Iterator[tuple[str, list[str]]]:
    """Each agent, env and trial that is named, with what is wrong with it."""
    composer = Composer(config_dir)
    combinations = composer.combinations(overrides)
    with reviewing(composer.import_paths) as reviewer:
        check_keys(reviewer.builder, combinations)
        for given in combinations:
            groups = [group for group in ("env", "agent", "trial") if group in given.overrides]
            if not groups:
                raise InputError("name what to check, as agent=NAME, env=NAME, both, or trial=NAME")
            named = {group: component(reviewer.builder, given, group) for group in groups}
            for group, subject in named.items():
                yield f"{group}={given.choices[group]}", problems(subject, named.get("env"))
