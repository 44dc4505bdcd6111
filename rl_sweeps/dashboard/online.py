"""Brings a W&B project in step with a folder, going by what the server says that it holds.

W&B's client reports success even if the server has refused a run's rows or files, so each upload
is read back. Its listing of runs can be minutes late, so ids are written down before they are sent,
and asked for one by one. It refuses the id of a deleted run, so a new run's id is always random.
"""

import json
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from rl_sweeps.core.files import write_text
from rl_sweeps.dashboard.identity import identity_of, new_identity
from rl_sweeps.dashboard.process import promise
from rl_sweeps.dashboard.request import CONTENT, KEY, SUMMARY, Errand, Upload, digest

_RUNS_PER_PAGE, _THREADS = 200, 8
_FIRST_PAUSE_SECONDS = 0.25
_SUPERSEDED = "superseded"

Send = Callable[[Errand, str, Mapping[str, Upload]], None]
"""Takes the sweep's id, and uploads by the id of their run."""


class ServerError(Exception):
    pass


def _by_key(uploads: Iterable[Upload]) -> dict[str, Upload]:
    return {digest(*upload.key): upload for upload in uploads}


def _holds(run: Any, upload: Upload) -> bool:
    summary = run.summary_metrics
    if summary.get(CONTENT) != upload.content or run.history_line_count < len(upload.rows):
        return False
    paths = {summary.get(key, {}).get("path") for key in (*upload.tables, *upload.images)}
    return not paths or paths <= {file.name for file in run.files(per_page=500) if file.size}


class Mirror:
    """One folder's runs in one project."""

    def __init__(self, request: Errand, api: Any, by_id: Callable[[str], Any], send: Send) -> None:
        self._api, self._by_id, self._send = api, by_id, send
        promise(request.patience)
        entity = request.entity or self._api.settings["entity"] or self._api.default_entity
        if not entity:
            raise ServerError("this account has no default entity: give one with --entity")
        self._request, self.path = replace(request, entity=entity), f"{entity}/{request.project}"
        self._identity = identity_of(request.folder)
        self._runs = {run.id: run for run in self._listed(self._identity.sweep)}
        self._fresh: set[str] = set()
        """The ids whose run was read by itself, and not from the listing."""
        sent = json.loads(self._ids.read_bytes()) if self._ids.exists() else []
        self._read([identity for identity in sent if identity not in self._runs])
        summaries = (run for run in self._runs.values() if run.config.get(KEY) == digest(SUMMARY))
        sent_from_here = {None, *self._identity.summaries}
        if any(run.summary_metrics.get(CONTENT) not in sent_from_here for run in summaries):
            self._identity, self._runs = new_identity(request.folder), {}

    def _read(self, ids: Collection[str]) -> None:
        """What the server has for these now, whatever its listing says."""
        self._api.flush()
        self._fresh.update(ids)
        promise(self._request.patience)
        # No `with`: after a failure it would wait for the rest.
        pool = ThreadPoolExecutor(_THREADS)
        found = pool.map(self._by_id, [f"{self.path}/{identity}" for identity in ids])
        for identity, run in zip(ids, found, strict=True):
            promise(self._request.patience)
            self._runs.pop(identity, None)
            if run and run.config.get("sweep") in (None, self._identity.sweep):
                self._runs[identity] = run

    def _listed(self, sweep: str) -> list[Any]:
        promise(self._request.patience)
        self._api.flush()
        runs = []
        try:
            filters = {"config.sweep": sweep}
            for run in self._api.runs(self.path, filters, per_page=_RUNS_PER_PAGE, lazy=False):
                promise(self._request.patience)
                runs.append(run)
        except ValueError as error:
            if "Could not find project" not in str(error):  # Its first run will make it.
                raise
        return runs

    def _place(self, suffix: str) -> Path:
        name = digest(self._api.settings["base_url"], self.path, self._identity.sweep)
        return self._request.folder / "wandb" / "published" / f"{name}.{suffix}"

    @property
    def _ids(self) -> Path:
        return self._place("ids")

    def _held(self, uploads: Mapping[str, Upload]) -> dict[str, str]:
        """By key, the id of a run that holds the whole upload."""
        found = {}
        for run in self._runs.values():
            if (key := run.config.get(KEY)) in uploads and key not in found:
                promise(self._request.patience)
                if _holds(run, uploads[key]):
                    found[key] = run.id
        return found

    def _read_back(self, ids: Collection[str], is_right: Callable[[str], bool]) -> None:
        """A server takes a moment to show what it was sent."""
        deadline, pause = time.monotonic() + self._request.patience, _FIRST_PAUSE_SECONDS
        while ids:
            self._read(ids)
            if ids := [identity for identity in ids if not is_right(identity)]:
                if time.monotonic() + pause > deadline:
                    raise ServerError(f"the server has not taken all of {len(ids)} run(s)")
                promise(pause)
                time.sleep(pause)
                pause *= 2

    def _add(self, uploads: Iterable[Upload]) -> set[str]:
        """Send those that the server lacks, each to its run if it has one. Returns all the ids."""
        wanted = _by_key(uploads)
        # The listing may still have a run that was deleted or set aside, or an older summary.
        few = len(wanted) <= _RUNS_PER_PAGE
        doubtful = wanted.keys() - ({} if few else self._held(wanted))
        listed = (run for run in self._runs.values() if run.id not in self._fresh)
        self._read([run.id for run in listed if run.config.get(KEY) in doubtful])
        held, ids = self._held(wanted), {r.config.get(KEY): r.id for r in self._runs.values()}
        due = {
            ids.get(k) or secrets.token_hex(10): one for k, one in wanted.items() if k not in held
        }
        write_text(self._ids, json.dumps([*{*self._runs, *due}]))
        self._send(self._request, self._identity.sweep, due)
        self._read_back(due, lambda i: i in self._runs and _holds(self._runs[i], due[i]))
        return {*held.values(), *due}

    def add(self, runs: Sequence[Upload], summary: Upload) -> set[str]:
        """Returns their ids, once the server is seen to hold them."""
        shown = self._add(runs)
        self._identity = self._identity.with_summary(summary.content)
        return shown | self._add([summary])

    def publish(self, runs: Sequence[Upload], summary: Upload) -> None:
        """Then the server shows these, and no others of this folder."""
        shown, sweep = self.add(runs, summary), self._identity.sweep
        self._read(self._runs.keys() - shown)
        others = {identity for identity, run in self._runs.items() if KEY in run.config} - shown
        aside = Upload((), _SUPERSEDED, _SUPERSEDED, config={"sweep": f"{sweep} {_SUPERSEDED}"})
        self._send(self._request, sweep, dict.fromkeys(others, aside))
        self._read_back(others, lambda identity: identity not in self._runs)

    def save_workspace(self, runs: Sequence[Upload], summary: Upload) -> str:
        """Returns its address."""
        from rl_sweeps.dashboard import workspace  # It takes a second to load.

        promise(2 * self._request.patience)
        built = workspace.build(self._request, self._identity.sweep, runs, summary)
        return workspace.save(built, self._place("workspace"), self._identity.sweep)
