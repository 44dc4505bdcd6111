"""Publishing in this process, and what must never be published."""

import socket
from pathlib import Path

from rl_sweeps.dashboard import publishing
from rl_sweeps.report.results import Results
from rl_sweeps.store.plan import Wandb
from support.mock_wandb import KEY


def upload(folder="out", **keys):
    """As at the end of an online sweep. Returns the project that is said to be up to date."""
    published = publishing.publish(Results.load(Path(folder)), Wandb(mode="online", **keys))
    return published and published.project


def kinds(runs):
    return sorted(run.kind for run in runs)


def assert_no_secret(blobs, *more):
    for secret in (KEY, "planted-", f'"{socket.gethostname()}"', *more):
        assert not any(secret.encode() in blob for blob in blobs)
