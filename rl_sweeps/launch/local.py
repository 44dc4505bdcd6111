"""Runs jobs on this machine, in a bounded pool of processes."""

import os
import signal
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rl_sweeps.core.machine import cores, memory_bytes, process_pool
from rl_sweeps.core.runs import Failure, Failures
from rl_sweeps.launch import pool_process
from rl_sweeps.launch.jobs import Job, Watcher
from rl_sweeps.launch.signals import STOP_SIGNALS, noting_signals
from rl_sweeps.planning.config import LocalLauncher, thread_limits
from rl_sweeps.store.beats import clear_beats, read_beats
from rl_sweeps.store.checkpoints import Stopped
from rl_sweeps.store.failures import save_failures
from rl_sweeps.store.folder import Store

PROCESS_BYTES = 2**29
_LOOK_SECONDS = 1


def worker_count(launcher: LocalLauncher, jobs: Sequence[Job]) -> int:
    """Unless it is set: as many as the cores allow and the largest jobs leave memory for."""
    if launcher.workers:
        return min(launcher.workers, len(jobs))
    free, count = memory_bytes(), 0
    for size in sorted((job.bytes for job in jobs), reverse=True):
        free -= int(size) + PROCESS_BYTES
        count += free > 0
    return max(1, min(count, cores() // launcher.threads))


class _Slot:
    """One worker process with a pool of its own, so that its death breaks no other job."""

    def __init__(self, folder: Path, variables: dict[str, str]) -> None:
        self._folder, self._variables = folder, variables
        self._pool: Any = None
        self._pid: Future[int] = Future()

    def submit(self, plan_name: str, job: Job) -> "Future[Failures | None]":
        if self._pool is None:
            # loky would take torch's import for a leak, and swap the process unannounced.
            env = self._variables | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
            start = partial(pool_process.start, self._folder, plan_name, os.getpid())
            self._pool = process_pool(1, env, start)
            self._pid = self._pool.submit(os.getpid)
        future: Future[Failures | None] = self._pool.submit(pool_process.execute, plan_name, job)
        return future

    def ask_to_stop(self) -> None:
        if self._pool and self._pid.done() and not self._pid.exception():
            with suppress(ProcessLookupError):
                os.kill(self._pid.result(), signal.SIGTERM)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None


class Pool:
    """Its processes serve all the rounds of a command, since each takes seconds to start."""

    def __init__(self, store: Store, launcher: LocalLauncher, gpus: Sequence[str] = ()) -> None:
        self.store, self._launcher, self._slots = store, launcher, list[_Slot]()
        self._gpus = gpus

    def variables(self, slot: int) -> dict[str, str]:
        """Each process sees one GPU, and they are dealt out in turn."""
        own = {"CUDA_VISIBLE_DEVICES": self._gpus[slot % len(self._gpus)]} if self._gpus else {}
        return thread_limits(self._launcher.threads) | own

    def slots_for(self, jobs: Sequence[Job]) -> list[_Slot]:
        count, folder = worker_count(self._launcher, jobs), self.store.folder.resolve()
        self._slots += [_Slot(folder, self.variables(i)) for i in range(len(self._slots), count)]
        self.close(count)
        return self._slots[:count]

    def close(self, kept: int = 0) -> None:
        for slot in self._slots[kept:]:
            slot.close()


def run_locally(pool: Pool, plan_name: str, jobs: Sequence[Job], watcher: Watcher) -> Failures:
    """Raises `Stopped` after a signal, once the running jobs have saved their checkpoints."""
    store, slots = pool.store, pool.slots_for(jobs)
    clear_beats(store.folder)
    idle, waiting, died_once = list(slots), deque(jobs), set()
    running: dict[Future[Failures | None], tuple[_Slot, Job]] = {}
    deadline, looked_at = float("inf"), time.monotonic()
    all_failures: Failures = {}
    with noting_signals(*STOP_SIGNALS) as signals:
        try:
            while running or (waiting and not signals):
                while idle and waiting and not signals:
                    slot, job = idle.pop(), waiting.popleft()
                    running[slot.submit(plan_name, job)] = slot, job
                if time.monotonic() > looked_at + _LOOK_SECONDS:
                    looked_at = time.monotonic()
                    if any(beat.is_compiling for beat in read_beats(store.folder)):
                        watcher.compiling()
                watcher.running([job for _, job in running.values()])
                if signals:
                    deadline = min(deadline, time.monotonic() + pool_process.STOP_GRACE_SECONDS)
                    if signals.count(signal.SIGINT) > 1 or time.monotonic() > deadline:
                        break
                    for slot in slots:
                        slot.ask_to_stop()
                for future in wait(running, 0.5, FIRST_COMPLETED).done:
                    slot, job = running.pop(future)
                    idle.append(slot)
                    error = future.exception()
                    if error is None and (failures := future.result()) is not None:
                        watcher.finished(job, failures)
                        all_failures |= failures
                        continue
                    # Its process was killed or told to stop: go on from the checkpoint, once.
                    slot.close()
                    if signals or job not in died_once:
                        died_once.add(job)
                        waiting.appendleft(job)
                    elif len(job.seeds) > 1:
                        died_once.update(job.halves())
                        waiting.extendleft(job.halves())
                    else:
                        watcher.finished(job, failures := _record_death(store, job, error))
                        all_failures |= failures
        finally:
            if waiting or running or signals:
                pool.close()
    if waiting or running:
        raise Stopped
    return all_failures


def _record_death(store: Store, job: Job, error: BaseException | None) -> Failures:
    reason = " ".join(str(error or "it was told to stop").split())
    failure = Failure(cause=f"the worker process died twice on this run: {reason}")
    with suppress(OSError):
        save_failures(store.folder, job.failed(failure))
    return job.failed(failure)
