"""Tries an agent, env or trial on small problems, and says what is wrong with it."""

import copy
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from rl_sweeps.core.checkpoint import Checkpoint, Snapshot
from rl_sweeps.core.errors import InputError
from rl_sweeps.envs.finite.base import FiniteEnv
from rl_sweeps.envs.interface import Env, EpisodicEnv
from rl_sweeps.trials.base import BaseTrial, Mismatch
from rl_sweeps.trials.kinds import kinds
from rl_sweeps.trials.online import SMALL_T

_DRAWS, _STATES, _STANDARD_ERRORS = 4000, 4, 5


def _trial_problems(make: Callable[[], BaseTrial]) -> Iterator[str]:
    trial = make()
    claims = trial.claims(trial.outline())
    snapshots: list[Snapshot] = []

    def keep_latest(point: Checkpoint) -> None:
        snapshots[:] = [copy.deepcopy(point.snapshot())] if point.complete else []

    (alone,) = trial.run([1], checkpoint=Checkpoint(None, keep_latest))
    alone.check_finite()
    if absent := [m.name for m in claims.measures if m.stored_as not in alone.measures]:
        yield f"it names a measure '{absent[0]}', and a run has only {', '.join(alone.measures)}"
    if trial.run([1]) != [alone]:
        yield (
            "one seed gives two results. Draw only from the `rng` that it is given, and keep no "
            "state in the class or the module"
        )
        return
    # Batched networks round differently in company.
    in_company = alone if trial.uses_network else trial.run([0, 1])[1]
    if not np.allclose(list(alone.measures.values()), list(in_company.measures.values())):
        yield "a seed's result depends on the seeds beside it, so they share some state"
    if snapshots and trial.run([1], checkpoint=Checkpoint(snapshots[0])) != [alone]:
        yield "a resumed run ends differently, so its checkpoints leave some state out"


def _table_problems(env: FiniteEnv) -> Iterator[str]:
    mdp = env.mdp()
    if mdp.digest() != type(env)(**env.model_dump()).mdp().digest():
        yield "mdp() gives another table each time: seed its draws from one of its settings"
    sums = mdp.transitions.sum(axis=1)
    if not np.allclose(sums, 1) or (mdp.transitions.data < 0).any():
        yield "some pair's next states have no distribution: build the table with mdp_from_arrays"
    if not (np.isfinite(mdp.rewards).all() and np.isclose(mdp.start.sum(), 1)):
        yield "its rewards must be finite, and its start must sum to 1"


def _episode_problems(env: EpisodicEnv) -> Iterator[str]:
    problem, facts, rng = env.episodic(), env.episodic_facts(), np.random.default_rng(0)
    for state in problem.nodes[rng.integers(len(problem.nodes), size=_STATES)]:
        states = np.repeat(state[None], _DRAWS, axis=0)
        for action in range(facts.actions):
            noise = rng.random((_DRAWS, problem.noise_size))
            rewards, after = problem.step(states, np.full(_DRAWS, action), noise)
            is_sure = rewards.min() == rewards.max()
            if not (
                rewards.min() >= 0 and rewards.max() <= 1 and (is_sure or facts.random_rewards)
            ):
                yield "rewards must lie in [0, 1], and be random only if the facts say so"
                return
            later = problem.q_star(1, after).max(axis=1) if env.H > 1 else 0
            errors = problem.q_star(0, states[:1])[0, action] - rewards - later
            last = problem.q_star(env.H - 1, states[:1])[0, action] - rewards
            # A rare next state may not come up at all, so the sample's spread is not enough.
            noises = [one.std() / np.sqrt(_DRAWS) + env.H / _DRAWS for one in (errors, last)]
            last_limit = _STANDARD_ERRORS * noises[1] if facts.random_rewards else 1e-6
            if abs(errors.mean()) > _STANDARD_ERRORS * noises[0] or abs(last.mean()) > last_limit:
                yield f"q_star breaks the Bellman equation against step(), for action {action}"
                return


def _guarded(check: Callable[[], Iterator[str]], prefix: str = "") -> Iterator[str]:
    try:
        yield from (prefix + problem for problem in check())
    except Mismatch:
        raise
    except InputError as error:
        yield f"{prefix}{error}"
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{frame.name}, {frame.filename}:{frame.lineno}"
        yield f"{prefix}{type(error).__name__}: {error} (in {where})"


def _member(env: Env) -> Env:
    """One from the middle of a family's grid."""
    grid = env.hard_grid(SMALL_T)
    return type(env).parse(env.model_dump() | grid[len(grid) // 2]) if grid else env


def _env_problems(env: Env) -> list[str]:
    if not isinstance(env, FiniteEnv | EpisodicEnv):
        return ["it has no mdp() or episodic()"]
    found = list(_guarded(partial(_table_problems, env))) if isinstance(env, FiniteEnv) else []
    if isinstance(env, EpisodicEnv) and not found:
        found += _guarded(partial(_episode_problems, env))
    return found


def problems(subject: Any, env: Env | None = None) -> list[str]:
    """An agent is tried on `env`, or else on small ones of each sort that it can play."""
    if isinstance(subject, Env):
        return _env_problems(_member(subject).for_seed(0))
    if not (kind := next((kind for kind in kinds() if isinstance(subject, kind.subject)), None)):
        return ["it must be a subclass of Trial, or of an agent's or env's base, like SimpleAgent"]
    found, refusals = list[str](), []
    for name, make in (makers := kind.small(subject, env and _member(env))).items():
        try:
            found += _guarded(partial(_trial_problems, make), f"on {name}: " if name else "")
        except Mismatch as refusal:
            refusals.append(str(refusal))
    if len(refusals) == len(makers):
        return [f"it can use no env that was tried ({refusals[0]}): name one that it can play"]
    return found
