"""Records small runs of a user's code, and repeats them. Whatever changes their numbers is seen."""

import io
import logging
import math
import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache
from multiprocessing import get_context
from typing import Any

import loky.backend.context  # noqa: F401  It adds its way to start a process.
from numba.core import event

from rl_sweeps.agents.oracle.interface import BudgetTooSmall
from rl_sweeps.core.cell import Probe
from rl_sweeps.core.compiling import telling_of_compiling
from rl_sweeps.core.jit import processor
from rl_sweeps.planning.components import Builder
from rl_sweeps.planning.identity.opened import WouldWrite
from rl_sweeps.planning.identity.origin import Identifier
from rl_sweeps.planning.identity.user_code import UserCode
from rl_sweeps.trials.base import BaseTrial

_FIRST_BUDGET, _FIRST_NETWORK_BUDGET, _GROWTH, _MOST_RUNS, _FEWEST_RUNS = 32, 6, 8, 7, 3
_ENOUGH_SECONDS, _MOST_SECONDS, _SECONDS_PER_IMPORT = 0.04, 1.5, 0.02
log = logging.getLogger(__name__)

_COMPILING = "Compiling kernels for a first small run."
_START_METHOD = "fork" if sys.platform == "linux" else "loky"
_TOLERANCE, _ACROSS_PROCESSORS, _FLOOR = 1e-5, 1e-3, 1e-12


@contextmanager
def unasked(code: UserCode) -> Iterator[None]:
    """Meanwhile the user's code prints nothing, and is stopped before it changes a file."""
    code.opened.may_write = False
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        code.opened.may_write = True


def may_probe(trial: BaseTrial) -> bool:
    return all(part.may_probe for part in trial.parts().values()) and not trial.asks_for_gpu


def _run(whole: BaseTrial, budget: int, seed: int) -> dict[str, float]:
    trial = whole.stored(whole.parts(), whole.spec | {whole.budget_key: budget})
    trial.outline()  # It refuses a budget that is too small.
    return {k: float(v) for k, v in trial.run([seed])[0].measures.items() if math.isfinite(v)}


class _Alarm(event.Listener):  # type: ignore[misc]
    """The kernel ends the process, whatever it is doing. Compiling and importing do not count."""

    def __init__(self) -> None:
        self._left: list[float] = []
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, _MOST_SECONDS)
        event.register("numba:compiler_lock", self)
        sys.addaudithook(self._on_import)

    def _on_import(self, name: str, _: object) -> None:
        if name == "import" and not self._left:
            left, _ = signal.getitimer(signal.ITIMER_REAL)
            signal.setitimer(signal.ITIMER_REAL, left + _SECONDS_PER_IMPORT)

    def on_start(self, _: object) -> None:
        self._left.append(signal.setitimer(signal.ITIMER_REAL, 0)[0])

    def on_end(self, _: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, self._left.pop())


def _record(import_paths: Sequence[str], spec: dict[str, Any], most: int, pipe: Any) -> None:
    """It sends each run, made twice, with the files that have been read."""
    code = UserCode(import_paths)
    tell = telling_of_compiling(cache(lambda starts: log.warning(_COMPILING) if starts else None))
    with suppress(BaseException), tell, code.installed(), unasked(code):
        whole, identifier, made = Builder(code).trial(spec), Identifier(code), 0
        whole.device("cpu")
        if torch := sys.modules.get("torch"):  # A forked process has lost its threads.
            torch.set_num_threads(1)
        budget = min(most, _FIRST_NETWORK_BUDGET if whole.uses_network else _FIRST_BUDGET)
        _Alarm()
        while made < _MOST_RUNS:
            with suppress(BudgetTooSmall):
                first, start = _run(whole, budget, made), time.perf_counter()
                pipe.send((budget, first, _run(whole, budget, made), identifier.files(whole)))
                made += 1
                is_long = time.perf_counter() - start > _ENOUGH_SECONDS
                if is_long or (budget == most and made >= _FEWEST_RUNS):
                    return
            budget = min(budget * _GROWTH, most)


def record(code: UserCode, trial: BaseTrial, most: int) -> tuple[Probe, dict[str, str]]:
    """On growing budgets up to `most`, while they are quick. Also the files that it read."""
    found = []
    if may_probe(trial):
        context: Any = get_context(_START_METHOD)
        ours, theirs = context.Pipe(duplex=False)
        child = context.Process(target=_record, args=(code.import_paths, trial.spec, most, theirs))
        child.start()
        theirs.close()
        try:
            with suppress(EOFError, OSError):
                while True:
                    found.append(ours.recv())
        finally:
            os.kill(child.pid, signal.SIGKILL)
            child.join()
    # A measure such as a time says nothing of the code.
    loose = {k for _, first, second, _ in found for k in first if first[k] != second.get(k)}
    runs = tuple(
        (budget, seed, kept)
        for seed, (budget, first, *_) in enumerate(found)
        if (kept := {name: value for name, value in first.items() if name not in loose})
    )
    return Probe(spec=trial.spec, runs=runs, processor=processor()), found[-1][3] if found else {}


def _gap(then: Mapping[str, float], now: Mapping[str, float], tolerance: float) -> str:
    for name, value in then.items():
        if not math.isclose(value, now.get(name, math.nan), rel_tol=tolerance, abs_tol=_FLOOR):
            return f"{name} {now.get(name, math.nan):.6g} where it gave {value:.6g}"
    return ""


def difference(builder: Builder, probe: Probe) -> str:
    """What a repeat shows, if anything.

    Other rounding can turn one choice, and with it a whole run. So on another processor, and for a
    network, only a difference in every run counts.
    """
    gaps = []
    try:
        with unasked(builder.code):
            trial = builder.trial(probe.spec)
            is_exact = probe.processor in ("", processor()) and not trial.uses_network
            for budget, seed, then in probe.runs:
                now = _run(trial, budget, seed)
                gaps.append(_gap(then, now, _TOLERANCE if is_exact else _ACROSS_PROCESSORS))
                if bool(gaps[-1]) == is_exact:
                    break
    except WouldWrite:
        return ""
    except (Exception, SystemExit) as error:
        return f"a small run now fails ({type(error).__name__}: {error})"
    return f"a small run gives {gaps[-1]}" if gaps and gaps[-1] else ""
