"""Brings a W&B project in step with a folder, going by what the server says that it holds.

W&B's client reports success even if the server has refused a run's rows or files, so each upload
is read back. And the server refuses the id of a deleted run, so a new run's id is always random.
"""

import secrets
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rl_sweeps.dashboard.identity import identity_of, new_identity
from rl_sweeps.dashboard.process import promise
from rl_sweeps.dashboard.request import CONTENT, KEY, SUMMARY, Errand, Upload, digest

_RUNS_PER_PAGE = 200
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

    def __init__(self, request: Errand, api: Any, send: Send) -> None:
        self._api, self._send = api, send
        promise(request.patience)
        entity = request.entity or self._api.settings["entity"] or self._api.default_entity
        if not entity:
            raise ServerError("this account has no default entity: give one with --entity")
        self._request, self.path = replace(request, entity=entity), f"{entity}/{request.project}"
        self._identity = identity_of(request.folder)
        self._runs = self._listed(self._identity.sweep)
        summaries = (run for run in self._runs if run.config.get(KEY) == digest(SUMMARY))
        sent_from_here = {None, *self._identity.summaries}
        if any(run.summary_metrics.get(CONTENT) not in sent_from_here for run in summaries):
            self._identity, self._runs = new_identity(request.folder), []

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

    def _place(self, *parts: Any) -> Path:
        server = self._api.settings["base_url"]
        return self._request.folder / "wandb" / "published" / digest(server, *parts)

    def _held(self, uploads: Mapping[str, Upload]) -> dict[str, str]:
        """By key, the id of a run that holds the whole upload."""
        found = {}
        for run in self._runs:
            if (key := run.config.get(KEY)) in uploads and key not in found:
                promise(self._request.patience)
                if _holds(run, uploads[key]):
                    found[key] = run.id
        return found

    def _read_back(self, uploads: Mapping[str, Upload], gone: Collection[str] = ()) -> set[str]:
        """The ids of the runs that hold them. A server takes a moment to show what it was sent."""
        deadline, pause = time.monotonic() + self._request.patience, _FIRST_PAUSE_SECONDS
        while True:
            self._runs = self._listed(self._identity.sweep)
            held = self._held(uploads)
            if not (wrong := len(uploads) - len(held) + sum(run.id in gone for run in self._runs)):
                return set(held.values())
            if time.monotonic() + pause > deadline:
                raise ServerError(f"the server has not taken all of {wrong} run(s)")
            promise(pause)
            time.sleep(pause)
            pause *= 2

    def add(self, uploads: Iterable[Upload]) -> None:
        """Send those that the server lacks, each to its run if it has one."""
        wanted = _by_key(uploads)
        held = self._held(wanted)
        ids, due = {run.config.get(KEY): run.id for run in self._runs}, {}
        for key, upload in wanted.items():
            if key not in held:
                due[ids.get(key) or secrets.token_hex(10)] = upload
        self._send(self._request, self._identity.sweep, due)

    def publish(self, runs: Sequence[Upload], summary: Upload) -> None:
        """Returns only once the server is seen to hold these, and no others of this folder."""
        self.add(runs)
        self._identity = self._identity.with_summary(summary.content)
        self.add([summary])
        uploads = _by_key([*runs, summary])
        shown = self._read_back(uploads)
        ours = {run.id for run in self._runs if KEY in run.config}
        if others := ours - shown:
            sweep = self._identity.sweep
            aside = Upload((), _SUPERSEDED, _SUPERSEDED, config={"sweep": f"{sweep} {_SUPERSEDED}"})
            self._send(self._request, sweep, dict.fromkeys(others, aside))
            self._read_back(uploads, gone=others)

    def save_workspace(self, runs: Sequence[Upload], summary: Upload) -> None:
        from rl_sweeps.dashboard import workspace  # It takes a second to load.

        promise(2 * self._request.patience)
        sweep = self._identity.sweep
        receipt = self._place(self.path, sweep).with_suffix(".workspace")
        built = workspace.build(self._request, sweep, runs, summary)
        workspace.save(
            built, digest(summary.content, [run.content for run in runs]), receipt, sweep
        )
