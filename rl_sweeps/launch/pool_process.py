"""What runs inside a process of the local pool."""

import os
import signal
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from rl_sweeps.core.runs import Failures
from rl_sweeps.launch.jobs import Job
from rl_sweeps.launch.signals import STOP_SIGNALS, note_signals
from rl_sweeps.store.checkpoints import Stopped

if TYPE_CHECKING:
    from rl_sweeps.launch.worker import Worker

STOP_GRACE_SECONDS = 30

_worker: "Worker"
_busy = threading.Lock()


def _follow_parent(parent: int, signals: list[int]) -> None:
    """If the command is killed, save a checkpoint and leave no orphan behind."""
    while os.getppid() == parent:
        time.sleep(0.5)
    signals.append(signal.SIGTERM)
    _busy.acquire(timeout=STOP_GRACE_SECONDS)
    os._exit(1)


def start(folder: Path, plan_name: str, parent: int) -> None:
    global _worker
    signals = note_signals(*STOP_SIGNALS)
    threading.Thread(target=_follow_parent, args=(parent, signals), daemon=True).start()
    from rl_sweeps.launch.worker import Worker  # Slow, so it comes after the signal handlers.

    _worker = Worker(folder, plan_name, lambda: bool(signals))


def execute(plan_name: str, job: Job) -> Failures | None:
    """None if the job was stopped."""
    with _busy:
        try:
            _worker.serve(plan_name)
            return _worker.execute(job)
        except Stopped:
            return None
