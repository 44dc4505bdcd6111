"""Runs in this process, stored nowhere."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rl_sweeps.agents.online.parts.exploration import Exploration
from rl_sweeps.core.claims import CLAIMS, carried_text, placed
from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import AGENT_GROUPS, EPISODES, SAMPLES, TARGET, TRIAL
from rl_sweeps.core.position import Position
from rl_sweeps.planning.components import packaged_files, settings_class
from rl_sweeps.planning.config import Call
from rl_sweeps.trials.base import BaseTrial, Brief, Mismatch
from rl_sweeps.trials.kinds import kinds

Budgets = float | Iterable[float]


def make(group: str, name: str, /, **settings: Any) -> Any:
    """A packaged agent, env or architecture, as in `make("env", "besov", alpha=2)`."""
    from omegaconf import OmegaConf

    if group not in AGENT_GROUPS:
        raise unknown("group", group, AGENT_GROUPS)
    files = packaged_files(group)
    if name not in files:
        raise unknown(group, name, files)
    config: Any = OmegaConf.to_container(OmegaConf.load(files[name]))
    # A key that the file ties to another is left for the class to work out.
    untied = {key: value for key, value in config.items() if "${" not in str(value)}
    values = {key: value for key, value in (untied | settings).items() if key != TARGET}
    return settings_class(group, config).parse(values, group)


def built(group: str, given: Any) -> Any:
    """Of a packaged name, a class or an instance."""
    if isinstance(given, list | tuple):
        raise InputError(f"give one {group} at a time, not {given!r}: api.sweep takes several")
    if isinstance(given, str):
        return make(group, given)
    return given() if isinstance(given, type) else given


def as_subject(given: Any) -> Any:
    """An agent, env or trial. A part is put into an agent."""
    kind = given if isinstance(given, type) else type(given)
    if isinstance(given, str):
        return make("env" if given in packaged_files("env") else "agent", given)
    if issubclass(kind, Exploration):
        return make("agent", "dnn_vi", exploration=given)
    if inspect.isfunction(given) or hasattr(kind, "forward") or hasattr(kind, "predict"):
        return make("agent", "dnn_vi", regressor=given)
    return built("agent", given)


def as_call(T: Budgets, samples: Budgets, seeds: int | Iterable[int], device: str) -> Call:
    given: dict[str, Any] = {EPISODES: T, SAMPLES: samples}
    budgets = {k: np.ravel(b if np.isscalar(b) else list(b)).tolist() for k, b in given.items()}
    chosen = list(range(seeds) if isinstance(seeds, int) else seeds)
    return Call.parse(budgets | {"seeds": chosen, "device": device})


def trials(subject: Any, env: Any, call: Call, architecture: Any) -> Sequence[BaseTrial]:
    """One for each budget. `subject` is an agent, or a user's own trial."""
    subject = built("agent", subject)
    kind = next((kind for kind in kinds() if isinstance(subject, kind.subject)), None)
    budgets = {key: values for key in (EPISODES, SAMPLES) if (values := getattr(call, key))}
    advice = (
        "give an online agent an episodic env and T, an oracle agent a finite env and samples, "
        "and a trial none of those"
    )
    if kind is None or {*budgets} != {kind.budget_key} - {""} or (env is None) != (not budgets):
        raise InputError(advice)
    parts = {"env": built("env", env), "architecture": built("architecture", architecture)}
    briefs = [Brief(**{key: value}) for key, values in budgets.items() for value in values]
    try:
        return [kind.planned(parts | {kind.group: subject}, one)[0] for one in briefs or [Brief()]]
    except Mismatch as reason:
        raise InputError(f"{name_of(subject)} cannot use this env ({reason}): {advice}") from None


def name_of(given: Any) -> str:
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)


def run_rows(
    given: Mapping[str, Any], planned: Sequence[BaseTrial], call: Call
) -> list[dict[str, Any]]:
    """With every setting, and the claims. `given` has the agent or trial, and the env."""
    rows = []
    for trial, claims in [(trial, trial.claims(trial.outline())) for trial in planned]:
        names = {TRIAL: given["agent"]} if trial.group == TRIAL else given
        results = trial.run(call.seeds, trial.device(call.device))
        known = trial.budget() | claims.schedule
        known |= {"stuck_regret": claims.stuck_regret} if claims.stuck_regret else {}
        stored = dict.fromkeys(name for result in results for name in result.measures)
        text = carried_text(
            claims.with_stored(stored), [placed(trial.position(claims, Position()))]
        )
        first = {key: name_of(value) for key, value in names.items()}
        for seed, result in zip(call.seeds, results, strict=True):
            result.check_finite()
            rows.append(
                first | {"seed": seed} | known | result.measures | trial.settings | {CLAIMS: text}
            )
    return rows
