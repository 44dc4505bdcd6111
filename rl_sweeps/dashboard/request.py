"""What the publishing process is asked to do. It loads fast, since that process starts anew."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

SUMMARY = "summary"
KEY, CONTENT = "upload_key", "upload_digest"
"""In a run's config and in its summary: what it stands for, and which version of that it holds."""


def digest(*parts: Any, length: int = 20) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:length]


@dataclass(frozen=True)
class Upload:
    """One W&B run."""

    key: tuple[Any, ...]
    """What it stands for within its sweep. W&B cannot rewrite a curve, so this fixes its rows."""
    job_type: str
    group: str
    name: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, float]] = field(default_factory=list)
    """The first key of each is the x axis."""
    summary: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, list[list[Any]]] = field(default_factory=dict)
    """Each with a header."""
    images: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The name of a file in figures/, and a digest of it."""
    tags: tuple[str, ...] = ()
    finals: list[tuple[str, str]] = field(default_factory=list)
    """Keys of its config, each with a key of its summary that the workspace plots against it."""

    @cached_property
    def content(self) -> str:
        return digest(vars(self))

    @property
    def is_summary(self) -> bool:
        return self.job_type == SUMMARY


@dataclass(frozen=True)
class Errand:
    folder: Path
    project: str
    entity: str | None
    """None stands for the default one of whoever is logged in."""
    patience: float
    """The seconds that the server may take over one step."""


@dataclass(frozen=True)
class WriteOffline(Errand):
    sweep: str
    uploads: dict[str, Upload]
    """By the id of their run."""


@dataclass(frozen=True)
class Publish(Errand):
    """All that the folder shows."""

    runs: list[Upload]
    summary: Upload


@dataclass(frozen=True)
class PublishProgress(Errand):
    """What there is so far, while a sweep goes on."""

    target: dict[str, Any]
    """The keys of `wandb`."""
