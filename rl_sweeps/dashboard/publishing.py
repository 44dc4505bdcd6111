"""Publishes a sweep to W&B from its store. Whatever W&B does, no result is lost."""

import logging
import os
import shlex
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import Timeout

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.locks import file_lock
from rl_sweeps.dashboard.identity import identity_of
from rl_sweeps.dashboard.offline import OfflineRuns
from rl_sweeps.dashboard.process import Client, NotPublishedError, client
from rl_sweeps.dashboard.request import (
    SUMMARY,
    Publish,
    PublishProgress,
    Upload,
    WriteOffline,
    digest,
)
from rl_sweeps.dashboard.uploads import run_uploads, summary_upload
from rl_sweeps.report.results import Results
from rl_sweeps.store.plan import Wandb, check_project

log = logging.getLogger(__name__)

# A sweep is soon done with a slow server. `publish` has nothing else to do, and waits out a 429.
SWEEP_PATIENCE_SECONDS, PUBLISH_PATIENCE_SECONDS = 12.0, 75.0
# Each update stores new tables on the server, so they thin out as a sweep goes on.
_FIRST_PAUSE_SECONDS, _LAST_PAUSE_SECONDS, _PAUSE_SHARE = 5, 300, 0.1
_DEFAULT_PROJECT = "rl-sweeps"
_PROBLEMS = (NotPublishedError, InputError, OSError)


def _destination(target: Wandb) -> dict[str, Any]:
    """Read at each upload, as W&B's own client does."""
    project = target.project or os.environ.get("WANDB_PROJECT") or _DEFAULT_PROJECT
    check_project(project, "WANDB_PROJECT")
    return {"project": project, "entity": target.entity or os.environ.get("WANDB_ENTITY") or None}


def _locked(folder: Path, wait: bool = True) -> AbstractContextManager[Any]:
    (folder / "wandb").mkdir(exist_ok=True)
    return file_lock(folder / "wandb" / ".lock", wait)


def _warn(folder: Path, target: Wandb, problem: Exception) -> None:
    given = [f"--{key}={value}" for key in ("project", "entity") if (value := getattr(target, key))]
    command = shlex.join(["rl-sweeps", "publish", str(folder), *given])
    log.warning("W&B is not up to date (%s). No result is lost. Later, run: %s", problem, command)


def check_key() -> None:
    """Asks no server."""
    try:
        with client("online") as process:  # It looks for a key before any request.
            process.wait()
    except NotPublishedError as error:
        raise InputError(
            f"cannot log in to W&B ({error}). Run `wandb login` or set WANDB_API_KEY; a sweep with "
            "wandb=offline needs no key, and can be published later"
        ) from None


class _OfflineWriter:
    """No process starts unless a run is due."""

    def __init__(self, folder: Path, target: Wandb, stack: ExitStack) -> None:
        self._folder, self._place, self._stack = folder, _destination(target), stack
        self._files = OfflineRuns(folder)
        self._process: Client | None = None
        stack.enter_context(_locked(folder))
        self._identity = identity_of(folder)

    def _run_id(self, key: tuple[Any, ...]) -> str:
        return digest(self._identity.sweep, self._place, *key)

    def _write(self, due: dict[str, Upload]) -> None:
        if not self._process:
            self._stack.callback(self._files.drop_logs)
            self._process = self._stack.enter_context(client("offline", self._files.staged))
        patience, sweep = PUBLISH_PATIENCE_SECONDS, self._identity.sweep
        self._process.ask(
            WriteOffline(self._folder, **self._place, patience=patience, sweep=sweep, uploads=due)
        )

    def begin(self, uploads: list[Upload]) -> None:
        runs = {self._run_id(upload.key): upload for upload in uploads}
        due = self._files.lacking(runs)
        stale = self._files.ids() - (runs.keys() - due.keys()) - {self._run_id((SUMMARY,))}
        self._files.drop(stale)
        if due:
            self._write(due)

    def end(self, summary: Upload) -> None:
        if due := self._files.lacking({self._run_id(summary.key): summary}):
            self._files.drop(due)
            shutil.rmtree(self._files.staged, ignore_errors=True)
            self._identity.with_summary(summary.content)
            self._write(due)
        if self._process:
            self._process.wait()


@contextmanager
def writing_offline(results: Results, target: Wandb) -> Iterator[None]:
    """The runs are written while the block draws the report, and the summary after it."""
    with ExitStack() as stack:
        writer = None
        try:
            writer = _OfflineWriter(results.folder.resolve(), target, stack)
            writer.begin(run_uploads(results, target))
        except _PROBLEMS as problem:
            writer = None
            _warn(results.folder, target, problem)
        yield
        try:
            if writer:
                writer.end(summary_upload(results, target))
        except _PROBLEMS as problem:
            _warn(results.folder, target, problem)


class Published(NamedTuple):
    project: str
    """As entity/project."""
    workspace: str
    """Its address."""


def publish(results: Results, target: Wandb, patient: bool = False) -> Published | None:
    """Upload what the server lacks. Returns None unless it has been seen to hold all."""
    folder = results.folder.resolve()
    try:
        with _locked(folder), client("online") as process:
            request = Publish(
                folder,
                **_destination(target),
                patience=PUBLISH_PATIENCE_SECONDS if patient else SWEEP_PATIENCE_SECONDS,
                runs=run_uploads(results, target),
                summary=summary_upload(results, target),
            )
            process.ask(request)
            return Published(*process.wait().splitlines())
    except _PROBLEMS as problem:
        _warn(results.folder, target, problem)
        return None


def publish_progress(folder: Path, target: Wandb) -> Published | Exception:
    """It gives way if another process is publishing."""
    folder, patience = folder.resolve(), SWEEP_PATIENCE_SECONDS
    try:
        with _locked(folder, wait=False), client("online") as process:
            place, keys = _destination(target), target.model_dump()
            process.ask(PublishProgress(folder, **place, patience=patience, target=keys))
            return Published(*process.wait().splitlines())
    except _PROBLEMS as problem:
        return problem


@contextmanager
def publishing_meanwhile(folder: Path, target: Wandb, say: Callable[[str], None]) -> Iterator[None]:
    """Online, show the sweep as its runs finish. A failure only makes the pauses longer."""
    over, start = threading.Event(), time.monotonic()

    def follow() -> None:
        seen, said, pause = None, "", float(_FIRST_PAUSE_SECONDS)
        while not over.wait(min(pause, _LAST_PAUSE_SECONDS)):
            pause = max(pause, _PAUSE_SHARE * (time.monotonic() - start))
            stored = [part.stat().st_mtime_ns for part in sorted(folder.glob("shards/*"))]
            if stored == seen or isinstance(done := publish_progress(folder, target), Timeout):
                continue
            if isinstance(done, Published):
                seen, news = stored, f"Watch it at {done.workspace}"
            else:
                pause, news = min(4 * pause, _LAST_PAUSE_SECONDS), f"W&B is behind ({done})"
            if news != said and not over.is_set():
                say(said := news)

    if target.mode == "online":
        threading.Thread(target=follow, daemon=True).start()
    try:
        yield
    finally:
        over.set()
