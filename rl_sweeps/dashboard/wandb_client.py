"""The publishing process, the only one that imports wandb.

Each line that it reads names a file with a request, and an empty one ends them. Each line that it
prints is a number of seconds within which it promises the next.
"""

import math
import os
import pickle
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import wandb

from rl_sweeps.dashboard.offline import OfflineRuns
from rl_sweeps.dashboard.online import Mirror, ServerError
from rl_sweeps.dashboard.process import promise
from rl_sweeps.dashboard.request import (
    CONTENT,
    KEY,
    Errand,
    Publish,
    PublishProgress,
    Upload,
    WriteOffline,
    digest,
)

_THREADS = 8
_SECONDS_PER_IMAGE, _SECONDS_PER_TABLE_ROW = 1, 0.02
_GREETING_SECONDS = _CLOSING_SECONDS = 12
# Without these, wandb records SLURM's variables, argv, the host, paths and the git remote.
_PRIVATE: dict[str, Any] = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "host": "rl-sweeps",
    "program": "rl-sweeps",
    "save_code": False,
    "silent": True,
    "symlink": False,
    "x_disable_machine_info": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}


def _fill(run: Any, upload: Upload, figures: Path) -> None:
    if upload.rows:
        run.define_metric("*", step_metric=next(iter(upload.rows[0])))
    for step in range(run.step, len(upload.rows)):  # One that was cut off has some already.
        run.log(upload.rows[step], step=step, commit=True)
    media: dict[str, Any] = {
        key: wandb.Image(str(figures / name)) for key, (name, _) in upload.images.items()
    }
    for name, (header, *rows) in upload.tables.items():
        wandb.Table.MAX_ROWS = max(wandb.Table.MAX_ROWS, len(rows))  # It cuts silently.
        media[name] = wandb.Table(header, rows, allow_mixed_types=True)
    if upload.summary and run.resumed:
        current = {*upload.summary, *media, *(name for row in upload.rows for name in row)}
        for key in set(run.summary.keys()) - current:
            if not key.startswith("_"):
                del run.summary[key]
    if media:
        run.log(media)
    if not run.offline:
        for name in upload.tables:
            # Each goes up as an artifact too, whose failure nothing else would report.
            media[name]._artifact_target.artifact.wait()
    # Last, so that a server which has the digest has taken the rows and the artifacts.
    run.summary.update(upload.summary | {CONTENT: upload.content})


def _send(request: Errand, sweep: str, identity: str, upload: Upload) -> None:
    """A server need not have taken all of it, even if this returns."""
    files = OfflineRuns(request.folder) if isinstance(request, WriteOffline) else None
    patience = request.patience + _SECONDS_PER_IMAGE * len(upload.images)
    patience += _SECONDS_PER_TABLE_ROW * sum(map(len, upload.tables.values()))
    limits = {"init_timeout": request.patience, "finish_timeout": patience}
    promise(request.patience)
    if files:
        files.start(identity)
    run = wandb.init(
        dir=request.folder if files else None,
        entity=request.entity,
        project=request.project,
        id=identity,
        name=f"{upload.name} {sweep}" if upload.is_summary else upload.name,
        group=upload.group,
        tags=upload.tags or None,
        job_type=upload.job_type,
        config={"sweep": sweep, KEY: digest(*upload.key)} | upload.config,
        allow_val_change=True,
        resume=None if files else "allow",
        reinit="create_new",
        settings=wandb.Settings(finish_timeout_raises=True, **limits),
    )
    promise(patience)
    _fill(run, upload, request.folder / "figures")
    promise(patience)
    run.finish()
    if files:
        files.finish(identity, upload)


def _send_all(request: Errand, sweep: str, uploads: Mapping[str, Upload]) -> None:
    pairs = list(uploads.items())
    for identity, upload in pairs[:1]:  # Alone, since it may have to make the project.
        _send(request, sweep, identity, upload)
    pool = ThreadPoolExecutor(_THREADS)  # No `with`: after a failure it would wait for the rest.
    list(pool.map(lambda pair: _send(request, sweep, *pair), pairs[1:]))


def _by_id(api: Any, path: str) -> Any:
    """None if the server has no such run."""
    try:
        return api.run(path)
    except Exception as error:
        if "Could not find run" in str(error):
            return None
        raise


def _mirror(request: Errand) -> Mirror:
    promise(min(request.patience, _GREETING_SECONDS))
    api = wandb.Api(timeout=math.ceil(request.patience))
    return Mirror(request, api, partial(_by_id, api), _send_all)


def _require_key() -> None:
    from wandb.sdk.lib import wbauth

    settings = wandb.Settings()
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    if not wbauth.authenticate_session(host=settings.base_url, source="rl-sweeps", prompt=False):
        raise ServerError("no API key was found")


def _publish_progress(request: PublishProgress) -> str:
    # Read here, since reading runs users' code, which a thread beside a sweep must not.
    from rl_sweeps.dashboard.uploads import run_uploads, summary_upload
    from rl_sweeps.report.results import Results
    from rl_sweeps.store.plan import Wandb

    results, target = Results.load(request.folder), Wandb(**request.target)
    runs = run_uploads(results, target)
    summary = replace(summary_upload(results, target), images={})  # Those are of earlier runs.
    (mirror := _mirror(request)).add(runs, summary)
    return f"{mirror.path}\n{mirror.save_workspace(runs, summary)}"


def _publish(request: Publish) -> str:
    (mirror := _mirror(request)).publish(request.runs, request.summary)
    return f"{mirror.path}\n{mirror.save_workspace(request.runs, request.summary)}"


def _serve() -> None:
    if os.environ["WANDB_MODE"] == "online":
        _require_key()
    answer = ""
    while name := sys.stdin.readline().strip():
        wandb.setup(wandb.Settings(**_PRIVATE))  # Here, as each run's own settings are slow.
        match request := pickle.loads(Path(name).read_bytes()):
            case WriteOffline():
                _send_all(request, request.sweep, request.uploads)
            case PublishProgress():
                answer = _publish_progress(request)
            case Publish():
                answer = _publish(request)
    Path("answer").write_text(answer, encoding="utf-8")
    promise(_CLOSING_SECONDS)
    wandb.teardown()


def main() -> None:
    try:
        _serve()
    except Exception as error:
        kind = "" if isinstance(error, ServerError) else f"{type(error).__name__}: "
        print(kind + " ".join(str(error).split()), file=sys.stderr, flush=True)
        os._exit(1)  # wandb's exit handlers would wait for the server.
    os._exit(0)  # Unloading wandb would take a tenth of this process's time.


if __name__ == "__main__":
    main()
