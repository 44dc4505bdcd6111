"""Publishes a sweep to W&B from its store. Whatever W&B does, no result is lost."""

import logging
import os
import shlex
import shutil
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.locks import file_lock
from rl_sweeps.dashboard.identity import identity_of
from rl_sweeps.dashboard.offline import OfflineRuns
from rl_sweeps.dashboard.process import Client, NotPublishedError, client
from rl_sweeps.dashboard.request import (
    SUMMARY,
    Publish,
    PublishFinished,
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
_MEANWHILE_SECONDS = 5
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
            writer.begin(run_uploads(results, target.runs))
        except _PROBLEMS as problem:
            writer = None
            _warn(results.folder, target, problem)
        yield
        try:
            if writer:
                writer.end(summary_upload(results))
        except _PROBLEMS as problem:
            _warn(results.folder, target, problem)


def publish(results: Results, target: Wandb, workspace: bool = False) -> str | None:
    """Upload what the server lacks. Returns 'entity/project' once it has been seen to hold all."""
    folder = results.folder.resolve()
    try:
        with _locked(folder), client("online") as process:
            request = Publish(
                folder,
                **_destination(target),
                patience=PUBLISH_PATIENCE_SECONDS if workspace else SWEEP_PATIENCE_SECONDS,
                runs=run_uploads(results, target.runs),
                summary=summary_upload(results),
                workspace=workspace,
            )
            process.ask(request)
            return process.wait()
    except _PROBLEMS as problem:
        _warn(results.folder, target, problem)
        return None


def publish_finished_runs(folder: Path, target: Wandb) -> bool:
    """Returns whether it is worth trying again as more finish."""
    if target.mode != "online":
        return False
    folder, patience = folder.resolve(), SWEEP_PATIENCE_SECONDS
    try:
        # Whoever holds the lock, or the summary after it, takes these runs along.
        with suppress(Timeout), _locked(folder, wait=False), client("online") as process:
            place = _destination(target)
            process.ask(PublishFinished(folder, **place, patience=patience, runs=target.runs))
            process.wait()
    except _PROBLEMS:
        return False
    return True


@contextmanager
def publishing_meanwhile(folder: Path, target: Wandb) -> Iterator[None]:
    """Online, publish runs as they finish. After one failure the rest wait for the summary."""
    over = threading.Event()

    def stored() -> list[int]:
        return [part.stat().st_mtime_ns for part in folder.glob("shards/*")]

    def follow() -> None:
        seen = stored()
        while not over.wait(_MEANWHILE_SECONDS):
            before, seen = seen, stored()
            if seen != before and not publish_finished_runs(folder, target):
                return

    if target.mode == "online":
        threading.Thread(target=follow, daemon=True).start()
    try:
        yield
    finally:
        over.set()
