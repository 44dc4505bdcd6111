"""rl-sweeps from Python: the bases of your own classes, and functions for notebooks.

Jobs import this module through users' files, so pandas and Matplotlib load only when needed.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rl_sweeps.agents.online.architecture import Theory
from rl_sweeps.agents.online.dnn_vi import DnnVI
from rl_sweeps.agents.online.interface import (
    Episodes,
    Learner,
    OnlineAgent,
    OnlineTask,
)
from rl_sweeps.agents.online.parts.exploration import Boltzmann, Exploration, Situation
from rl_sweeps.agents.online.simple import SimpleAgent
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.agents.online.step import StepAgent
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.agents.online.tables.interface import TableAgent
from rl_sweeps.agents.oracle.interface import OracleAgent, OracleTask
from rl_sweeps.agents.oracle.oracle import Oracle
from rl_sweeps.agents.oracle.step import OracleStepAgent
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import EpisodicFacts, OracleFacts
from rl_sweeps.core.measures import Measure
from rl_sweeps.core.outline import Outline
from rl_sweeps.envs.finite.arrays import mdp_from_arrays
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv, FiniteEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP
from rl_sweeps.envs.interface import Env, EpisodicEnv, EpisodicProblem
from rl_sweeps.notebook.sweep import Sweep, run_sweep
from rl_sweeps.notebook.trials import (
    Budgets,
    as_call,
    as_subject,
    built,
    make,
    name_of,
    run_rows,
    trials,
)
from rl_sweeps.stats.finding import Finding
from rl_sweeps.theory.bound import Bound
from rl_sweeps.trials.own import Trial
from rl_sweeps.trials.values import Values

if TYPE_CHECKING:
    import gymnasium
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from rl_sweeps.hunt.find import Hunt

__all__ = [
    "Boltzmann",
    "Bound",
    "DnnVI",
    "Episodes",
    "EpisodicEnv",
    "EpisodicFacts",
    "EpisodicFiniteEnv",
    "EpisodicProblem",
    "Experience",
    "Exploration",
    "Finding",
    "FiniteEnv",
    "FiniteMDP",
    "InputError",
    "Learner",
    "Measure",
    "OnlineAgent",
    "OnlineTask",
    "Oracle",
    "OracleAgent",
    "OracleFacts",
    "OracleStepAgent",
    "OracleTask",
    "Outline",
    "SimpleAgent",
    "Situation",
    "SnnVI",
    "StepAgent",
    "Sweep",
    "TableAgent",
    "Trial",
    "Values",
    "as_gymnasium",
    "check",
    "draw",
    "fit",
    "hunt",
    "learn",
    "load",
    "load_slopes",
    "make",
    "mdp_from_arrays",
    "run",
    "sweep",
]


def run(
    agent: Any,
    env: Any = None,
    *,
    T: Budgets = (),
    samples: Budgets = (),
    seeds: int | Iterable[int] = 8,
    architecture: Any = Theory,
    device: str = "cpu",
) -> "DataFrame":
    """A row for each budget and seed, computed in this process and stored nowhere.

    The agent, env and architecture are each a packaged name, a class or an instance. A `Trial`
    takes the agent's place, with no env and no budget.
    """
    from pandas import DataFrame

    call = as_call(T, samples, seeds, device)
    planned = trials(agent, env, call, architecture)
    return DataFrame(run_rows({"agent": agent, "env": env}, planned, call))


def learn(
    agent: Any,
    env: Any,
    *,
    T: float | None = None,
    samples: float | None = None,
    seed: int = 0,
    architecture: Any = Theory,
    device: str = "cpu",
) -> Values:
    """The Q that one run ends with, beside Q*."""
    call = as_call([] if T is None else [T], [] if samples is None else [samples], [seed], device)
    (trial,) = trials(agent, env, call, architecture)
    trial.outline()
    return trial.learned(seed, trial.device(call.device))


def sweep(
    *overrides: str | Mapping[str, Any],
    config_dir: str | Path | None = None,
    progress: bool = True,
    **keys: Any,
) -> Sweep:
    """What the command does. Keys are keywords, mappings for those with a dot, or its own text.

    A list is swept. `seeds` is a count or a range, and `workers` is `launcher.workers`. A run that
    fails is logged, and has the status `failed`.
    """
    return run_sweep([*overrides, keys], Path(config_dir) if config_dir else None, progress)


def hunt(
    agent: Any, *, architecture: Any = Theory, out: str | Path | None = None, **keys: Any
) -> "Hunt":
    """Searches small MDPs for one that breaks the agent's claim in T. It is true if it finds one.

    `keys` are those of the command: `minutes`, `quantile` and `seed`.
    """
    from rl_sweeps.hunt import hunting

    settings = hunting.HuntSettings.parse(keys | {"out": out and str(out)})
    parts, words = (built("agent", agent), built("architecture", architecture)), []
    if isinstance(agent, str) and architecture is Theory:
        words.append(f"agent={agent}")
    return hunting.hunt(*parts, settings, name_of(agent), words)


def load(folder: str | Path | Sweep, last: bool = False) -> "DataFrame":
    return (folder if isinstance(folder, Sweep) else Sweep(folder, last)).runs


def load_slopes(folder: str | Path | Sweep, last: bool = False) -> list[Finding]:
    """A sweep's findings. Each one's `record()` is its row of slopes.csv."""
    return (folder if isinstance(folder, Sweep) else Sweep(folder, last)).findings


def fit(
    table: "DataFrame", x: str, y: str, *, by: str | Sequence[str] = (), **options: Any
) -> list[Finding]:
    """A finding for each group. `options` are those of `rl-sweeps fit`, as in `Query`.

    The rows of `run` and `load` carry their claims, and get the findings that a sweep gives them.
    """
    from rl_sweeps.curves.fitting import fit_sheets
    from rl_sweeps.curves.query import Query
    from rl_sweeps.curves.runs_table import sheet_of_frame

    query = Query(x, y, by=by, **options)
    return fit_sheets([sheet_of_frame(table, query)], query)[0]


def draw(
    finding: Finding | Iterable[Finding] | Sweep | Values,
    ax: "Axes | None" = None,
    *,
    labels: Sequence[str] | None = None,
    h: int = 0,
) -> "Figure":
    """Findings on log-log axes, a sweep's main ones, or learned values at step `h`."""
    from rl_sweeps.report.figures.own_axes import draw_findings, draw_values

    if isinstance(finding, Values):
        return draw_values(finding, h, ax)
    several = finding.select() if isinstance(finding, Sweep) else finding
    return draw_findings([several] if isinstance(several, Finding) else list(several), ax, labels)


def as_gymnasium(env: str | type[Env] | Env, instance: int = 0) -> "gymnasium.Env[Any, Any]":
    """Its `info` has each step's exact regret. A random env plays the instance of that number."""
    from rl_sweeps.envs.as_gymnasium import GymnasiumView

    return GymnasiumView(built("env", env).for_seed(int(instance)))


def check(subject: Any, env: str | type[Env] | Env | None = None) -> None:
    """Try an agent, env, part or trial, or its class. Raises `InputError` with its faults."""
    from rl_sweeps.trials.contract import problems

    if missing := sorted(getattr(subject, "__abstractmethods__", ())):
        raise InputError(f"{subject.__name__} must define {', '.join(missing)}")
    if found := problems(as_subject(subject), built("env", env)):
        raise InputError("\n".join(found))
