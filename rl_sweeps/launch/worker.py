"""Computes jobs from a frozen plan and stores their runs. Every launcher calls this."""

import logging
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numba.core import event

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.compiling import telling_of_compiling
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.runs import Failure, Failures, Runs, padded
from rl_sweeps.launch.jobs import Job, halves
from rl_sweeps.planning.identity.user_code import UserCode
from rl_sweeps.planning.provenance import library_versions
from rl_sweeps.planning.review import Reviewer
from rl_sweeps.store.beats import Heart
from rl_sweeps.store.checkpoints import Checkpoints, Stopped
from rl_sweeps.store.failures import save_failures
from rl_sweeps.store.folder import Store
from rl_sweeps.store.shards import About, Setup, stored_seeds, write_shard
from rl_sweeps.trials.base import BaseTrial
from rl_sweeps.trials.result import Result

log = logging.getLogger(__name__)

Batch = tuple[int, ...]


def _is_out_of_memory(error: BaseException) -> bool:
    """torch raises a RuntimeError on a CPU, and a class of its own on a GPU."""
    phrases = "out of memory", "can't allocate memory"
    return isinstance(error, MemoryError) or any(phrase in str(error) for phrase in phrases)


def _as_runs(finished: dict[int, tuple[Result, float]]) -> Runs:
    seeds = sorted(finished)
    results, seconds = zip(*map(finished.__getitem__, seeds), strict=True)
    measures = dict.fromkeys(name for result in results for name in result.measures)
    return Runs(
        np.array(seeds),
        np.array(seconds),
        {
            name: np.array([r.measures.get(name, np.nan) for r in results], float)
            for name in measures
        },
        {name: padded([result.curve[name] for result in results]) for name in results[0].curve},
    )


class Worker:
    """It serves the plans of one command, and reads each of the user's files once."""

    def __init__(
        self,
        folder: Path,
        plan_name: str,
        should_stop: Callable[[], bool] = lambda: False,
        device: str | None = None,
        log: str = "",
    ) -> None:
        self.folder, self.should_stop = folder.resolve(), should_stop
        self._plan_name = ""
        self.serve(plan_name)
        self._device, self._log = device or self.plan.device, log
        self._versions = library_versions()
        self._code = UserCode(self.plan.import_paths)
        self._code.install()
        self._reviewer = Reviewer(self._code)

    def serve(self, plan_name: str) -> None:
        if plan_name != self._plan_name:
            self.plan, self._plan_name = Store(self.folder).plan(plan_name), plan_name
            self._cells = {cell.id: cell for cell in self.plan.cells}

    def execute(self, job: Job, later_seconds: float = 0) -> Failures:
        """Raises `Stopped` if told to stop; any other trouble is returned as failures."""
        cells = [self._cells[cell_id] for cell_id in (job.cell_id, *job.shorter)]
        failures: Failures = {}
        with self._code.at_home():
            # Whatever the longest runs did not give is computed by itself afterwards.
            for index, cell in enumerate(cells):
                done = stored_seeds(self.folder, cell.id, job.seeds)
                if missing := tuple(seed for seed in job.seeds if seed not in done):
                    heart = Heart(self.folder, cell.id, missing, self._log, later_seconds)
                    try:
                        with telling_of_compiling(heart.compiles):
                            failures |= self._compute(cells[index:], missing, heart)
                    finally:
                        heart.stop()
        return failures

    def _compute(self, cells: Sequence[Cell], seeds: Batch, heart: Heart) -> Failures:
        try:
            trial = self._reviewer.checked_trial(cells[0])
            device = trial.device(self._device)
        except Exception as error:
            return self.record({(cells[0].id, seed): self.failure(error) for seed in seeds})
        return _Progress(self, cells, trial, device, heart).compute(seeds)

    def failure(self, error: BaseException) -> Failure:
        if isinstance(error, InputError):
            return Failure(cause=str(error), log=self._log)
        cause = f"{type(error).__name__}: {error}"
        return Failure(cause=cause, traceback=traceback.format_exc(), log=self._log)

    def record(self, failures: Failures) -> Failures:
        with suppress(OSError):  # On a full disk the launcher still reports them.
            save_failures(self.folder, failures)
        return failures

    def store(self, cell: Cell, trial: BaseTrial, device: str, runs: Runs) -> None:
        """Only if what ran is what the cell's id stands for."""
        self._reviewer.checked_trial(cell)
        identifier = self._reviewer.identifier
        about = About(
            setup=Setup(
                device=device, versions=self._versions | identifier.library_versions(trial)
            ),
            written=time.time(),
            plan=self.plan.of_cells([cell]),
            files=identifier.files(trial),
        )
        write_shard(self.folder, cell.id, runs, about)


class _Progress:
    """One job under way. Its runs make one shard, unless it is stopped or takes long."""

    def __init__(
        self, worker: Worker, cells: Sequence[Cell], trial: BaseTrial, device: str, heart: Heart
    ) -> None:
        self._worker, self._trial, self._device, self._heart = worker, trial, device, heart
        self._seeds: Batch = ()
        self._cell, *self._shorter = cells
        self._checkpoints = Checkpoints(
            worker.folder, cells[0].id, [c.position.budget for c in self._shorter]
        )
        self._interval, self._saved_at = 60 * worker.plan.checkpoint_minutes, time.monotonic()
        self._finished: dict[int, tuple[Sequence[Result], float]] = {}
        """By seed: its result for each cell that it covered, and its seconds."""
        self._batches: list[Batch] = []
        self._failures: Failures = {}

    def compute(self, seeds: Batch) -> Failures:
        size, self._seeds = self._cell.packing.seeds_per_batch, seeds
        try:
            for first in range(0, len(seeds), size):
                self._attempt(seeds[first : first + size])
        finally:
            self._store_finished()
            self._worker.record(self._failures)
        return self._failures

    def _fail(self, seeds: Batch, error: BaseException) -> None:
        keys = ((self._cell.id, seed) for seed in seeds)
        self._failures |= dict.fromkeys(keys, self._worker.failure(error))

    def _store_finished(self) -> None:
        finished, batches, self._finished, self._batches = self._finished, self._batches, {}, []
        try:
            for index, cell in enumerate([self._cell, *self._shorter]):
                share = cell.position.budget / self._cell.position.budget if index else 1
                own = {s: (r[index], t * share) for s, (r, t) in finished.items() if r[index:]}
                if own:
                    self._worker.store(cell, self._trial, self._device, _as_runs(own))
        except (OSError, InputError) as error:
            self._fail(tuple(finished), error)
        else:
            for batch in batches:
                self._checkpoints.discard(batch)

    def _run(self, seeds: Batch) -> list[list[Result]]:
        def at_safe_point(checkpoint: Checkpoint) -> None:
            if self._heart.is_due:
                done = self._seeds.index(seeds[0]) + len(seeds) * checkpoint.share()
                self._heart.beat(done / len(self._seeds))
            stop = self._worker.should_stop()
            if stop or time.monotonic() - self._saved_at > self._interval:
                self._store_finished()
                if checkpoint.complete:
                    self._checkpoints.save(seeds, checkpoint)
                self._saved_at = time.monotonic()
            if stop:
                raise Stopped

        if self._worker.should_stop():
            raise Stopped
        checkpoint, shorter = self._checkpoints.open(seeds, at_safe_point), self._shorter
        return self._trial.run_with_shorter(
            seeds, [c.position.budget for c in shorter], self._device, checkpoint
        )

    def _attempt(self, seeds: Batch, retried: bool = False) -> None:
        """Whatever goes wrong, the batch's checkpoint stays until all its runs are stored."""
        try:
            compiling: list[float] = []
            with event.install_timer("numba:compiler_lock", compiling.append):
                results = self._run(seeds)
            self._note(seeds, results, self._checkpoints.seconds - sum(compiling))
            return
        except (Exception, SystemExit) as error:
            if len(seeds) == 1:
                self._fail(seeds, error)
                return
            cause, too_large = f"{type(error).__name__}: {error}", _is_out_of_memory(error)
        # Out here the traceback is gone, and with it the batch's arrays.
        if self._checkpoints.has(seeds) and not (retried or too_large):
            log.warning("%s (%s): trying again from its checkpoint", self._cell.name, cause)
            self._attempt(seeds, retried=True)
            return
        if too_large:
            log.warning("%s: %d seeds at once ran out of memory", self._cell.name, len(seeds))
        for half in halves(seeds):  # One seed's exception must not cost the others their results.
            self._attempt(half)

    def _note(self, seeds: Batch, results: list[list[Result]], seconds: float) -> None:
        for seed, *own in zip(seeds, *results, strict=True):
            try:
                own[0].check_finite()
                self._finished[seed] = own, max(0, seconds) / len(seeds)
            except FloatingPointError as error:
                self._fail((seed,), error)
        self._batches.append(seeds)
        if self._cell.packing.rounds_by_batch:  # A shard then says which seeds rounded together.
            self._store_finished()
