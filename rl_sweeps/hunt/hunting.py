"""A whole hunt: search, shrink, confirm on fresh seeds, and write what was found."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pandas import DataFrame
from pydantic import Field

from rl_sweeps.agents.online.architecture import Architecture
from rl_sweeps.agents.online.interface import EpisodicAgent
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.files import write_text
from rl_sweeps.core.keys import EPISODES
from rl_sweeps.core.measures import REGRET
from rl_sweeps.core.settings import Integer, Positive, Real, Settings
from rl_sweeps.curves.fitting import fit_sheets
from rl_sweeps.curves.query import Query
from rl_sweeps.curves.runs_table import sheet_of_frame
from rl_sweeps.envs.finite.file import File
from rl_sweeps.hunt.find import COUNTEREXAMPLE, PAGE, REPLAY, Find, Hunt
from rl_sweeps.hunt.quarry import Quarry
from rl_sweeps.hunt.search import Lead, Search
from rl_sweeps.notebook.trials import as_call, run_rows
from rl_sweeps.stats.quantiles import seeds_for
from rl_sweeps.trials.online import OnlineTrial

# Shares of the search's time: for one run, and for shrinking a lead.
_FOR_A_RUN, _FOR_SHRINKING = 1 / 80, 1 / 4
_RUNS_OVER_THE_BAR, _FEWEST_SEEDS, _MOST_SEEDS = 16, 16, 320
_BROKEN = ("above", "linear")


class HuntSettings(Settings):
    minutes: Positive = 1.0
    out: str | None = None
    quantile: Annotated[Real, Field(ge=0.5, le=0.99)] | None = None
    seed: Annotated[Integer, Field(ge=0, le=1000)] = 0


class _TimeIsUp(Exception):
    pass


@contextmanager
def _until(quarry: Quarry, deadline: float) -> Iterator[None]:
    """The clock is this process's own, so a busy machine searches as much as an idle one."""

    def check(_: Checkpoint) -> None:
        if time.process_time() > deadline:
            raise _TimeIsUp

    before, quarry.checkpoint = quarry.checkpoint, Checkpoint(None, check)
    try:
        with suppress(_TimeIsUp):
            yield
    finally:
        quarry.checkpoint = before


def _confirmed(quarry: Quarry, lead: Lead, first_seed: int, name: str) -> Find | None:
    """By the runs and the judge that its replay has."""
    candidate, quantile = lead.candidate, quarry.quantile
    count = min(_MOST_SEEDS, max(_FEWEST_SEEDS, math.ceil(_RUNS_OVER_THE_BAR / lead.share)))
    seeds = range(first_seed, first_seed + max(count, seeds_for(quantile) if quantile else 0))
    budgets, call = quarry.budgets(candidate), as_call((), (), seeds, "cpu")
    with TemporaryDirectory() as folder:
        candidate.save(path := Path(folder, COUNTEREXAMPLE))
        env = File(path=str(path), layout="SAS", H=candidate.H)
        trials = [OnlineTrial(quarry.agent, env, T, quarry.shape) for T in budgets]
        runs = DataFrame(run_rows({"agent": name, "env": "file"}, trials, call))
    query = Query(EPISODES, REGRET.name, quantile=quantile)
    findings = fit_sheets([sheet_of_frame(runs, query)], query)[0]
    finding = next(one for one in findings if one.quantile == quantile)
    bars = [quarry.bar(candidate, T) for T in budgets]
    if finding.verdict not in _BROKEN or not finding.points.estimates()[-1].low > bars[-1]:
        return None
    last = runs[runs[EPISODES] == budgets[-1]].set_index("seed")[REGRET.name]
    over = last[last > bars[-1]].sort_values()
    seed, values = int(over.index[len(over) // 2]), None
    with suppress(InputError):  # Not every agent has a Q.
        values = trials[-1].learned(seed, "cpu")
    return Find(candidate, finding, bars, seeds, len(over), seed, values)


def _search(quarry: Quarry, search: Search, seconds: float, name: str) -> Find | None:
    first_seeds = count(0, 1000)
    with _until(quarry, time.process_time() + seconds):
        for lead in search.leads():
            leads = [lead]
            with _until(quarry, time.process_time() + _FOR_SHRINKING * seconds):
                leads.extend(search.shrunk(lead))
            for one in dict.fromkeys([leads[-1], lead]):
                if find := _confirmed(quarry, one, next(first_seeds), name):
                    return find
    return None


def _folder(out: str | None, name: str) -> Path:
    """An earlier find is never written over."""
    stem = "".join(letter if letter.isalnum() else "_" for letter in name)
    numbered = (Path("outputs", f"hunt_{stem}_{number}") for number in count(1))
    folder = Path(out).expanduser() if out else next(one for one in numbered if not one.exists())
    if folder.exists() and not folder.is_dir():
        raise InputError(f"out={out} is a file: name a folder")
    if taken := [own for own in (COUNTEREXAMPLE, PAGE, REPLAY) if (folder / own).exists()]:
        raise InputError(f"out={out} has a {taken[0]} already: move it, or name another folder")
    return folder


def hunt(
    agent: Any, shape: Architecture, settings: HuntSettings, name: str, words: Sequence[str]
) -> Hunt:
    """`words` are those by which the command names the agent and its settings."""
    if not isinstance(agent, EpisodicAgent):
        raise InputError(f"{name} plays no episodes, and a hunt is for online agents")
    folder, seconds = _folder(settings.out, name), 60 * settings.minutes
    quarry = Quarry(agent, shape, _FOR_A_RUN * seconds, settings.quantile, settings.seed)
    search = Search(quarry, settings.seed)
    quarry.warm_up()
    find = _search(quarry, search, seconds, name)
    result = Hunt(
        name, dict(search.tried), sorted(search.sizes), sorted(search.budgets), find, folder, words
    )
    if find:
        from rl_sweeps.hunt.page import render  # Matplotlib takes a second to load.

        find.candidate.save(folder / COUNTEREXAMPLE)
        write_text(folder / REPLAY, f"{result.command}\n")
        write_text(folder / PAGE, render(result, find))
    return result
