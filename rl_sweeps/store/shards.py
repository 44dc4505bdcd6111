"""Shards: immutable files that each hold the runs of one job.

A shard is a NumPy .npz file with no pickle. Its name is

    shards/<cell id's first two digits>/<cell id>_<first seed>-<last seed>_<runs>_<checksum>.npz

| Array  | Holds |
| runs   | a record a run: seed, seconds and each measure |
| curves | a record a run: each curve, padded with NaN |
| about  | `About`, as JSON in UTF-8 |
"""

import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from rl_sweeps.core.files import replacing
from rl_sweeps.core.records import Record
from rl_sweeps.core.runs import Runs
from rl_sweeps.store.plan import Plan

_NAME = re.compile(r"(([0-9a-f]{20})_(\d+)-(\d+)_(\d+))_([0-9a-f]{16})\.npz")
_HEADER_START = 12
_dtypes: dict[bytes, np.dtype[Any]] = {}


class Setup(Record):
    """Where runs were computed. It is no part of their identity."""

    device: str
    versions: dict[str, str]


class About(Record):
    setup: Setup
    written: float
    """In seconds since 1970."""
    plan: Plan | None
    """With this one cell, so that a lost plan can be pieced together again."""
    files: dict[str, str] = Field(default_factory=dict)
    """A digest of each that the user's code had opened."""


def _checksum(stem: str, content: bytes) -> str:
    """It covers the name too, so a file renamed to other seeds does not pass."""
    digest = hashlib.sha256(stem.encode())
    digest.update(content)
    return digest.hexdigest()[:16]


def _records(columns: Mapping[str, NDArray[Any]], count: int) -> NDArray[Any]:
    table = np.zeros(count, [(name, c.dtype, c.shape[1:]) for name, c in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return table


def _columns(table: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {name: table[name] for name in table.dtype.names or ()}


def _arrays(path: str, *names: str) -> Iterator[NDArray[Any]]:
    """As `np.load` gives them. Most of its time goes to parsing headers, which shards share."""
    with ZipFile(path) as file:
        for content in (file.read(f"{name}.npy") for name in names):
            header = content[: content.index(b"\n", _HEADER_START) + 1]
            if header not in _dtypes:
                _dtypes[header] = np.load(io.BytesIO(content), allow_pickle=False).dtype
            dtype = _dtypes[header]
            yield (
                np.frombuffer(content, dtype, offset=len(header))
                if dtype.itemsize
                else np.zeros(0, dtype)
            )


@dataclass(frozen=True)
class Shard:
    path: str
    cell_id: str
    span: range
    count: int

    def is_sound(self) -> bool:
        stem, _, checksum = os.path.basename(self.path).removesuffix(".npz").rpartition("_")
        with open(self.path, "rb") as file:
            return _checksum(stem, file.read()) == checksum

    def seeds(self) -> Sequence[int]:
        return self.span if self.count == len(self.span) else self.runs().seeds.tolist()

    def runs(self) -> Runs:
        measures, curves = map(_columns, _arrays(self.path, "runs", "curves"))
        return Runs(measures.pop("seed"), measures.pop("seconds"), measures, curves)

    def _about(self) -> Any:
        (text,) = _arrays(self.path, "about")
        return json.loads(text.tobytes())

    def about(self) -> About:
        stored = self._about()
        return About(**stored | {"plan": stored["plan"] and Plan.of_any_format(stored["plan"])})

    def files_read(self) -> dict[str, str]:
        return dict(self._about().get("files", {}))

    def setup(self) -> Setup:
        return Setup(**self._about()["setup"])

    def copy_to(self, folder: Path) -> None:
        if not (copy := _path(folder, os.path.basename(self.path))).exists():
            with replacing(copy) as temporary:
                shutil.copyfile(self.path, temporary)


def _path(folder: Path, name: str) -> Path:
    return folder / "shards" / name[:2] / name


def write_shard(folder: Path, cell_id: str, runs: Runs, about: About) -> None:
    count, content = len(runs.seeds), io.BytesIO()
    np.savez_compressed(
        content,
        runs=_records({"seed": runs.seeds, "seconds": runs.seconds, **runs.measures}, count),
        curves=_records(runs.curves, count),
        about=np.frombuffer(about.model_dump_json().encode(), np.uint8),
    )
    stem = f"{cell_id}_{runs.seeds[0]}-{runs.seeds[-1]}_{count}"
    name = f"{stem}_{_checksum(stem, content.getvalue())}.npz"
    with replacing(_path(folder, name)) as temporary:
        temporary.write_bytes(content.getvalue())


def list_shards(folder: Path, cell_id: str = "") -> Iterator[Shard]:
    """Of one cell, or of all. Any other file, such as a sync tool's copy, is passed over."""
    root = folder / "shards"
    for part in [root / cell_id[:2]] if cell_id else sorted(root.glob("??")):
        with suppress(FileNotFoundError, NotADirectoryError):
            for name in sorted(os.listdir(part)):
                if name.startswith(cell_id) and (found := _NAME.fullmatch(name)):
                    first, last, count = map(int, found.group(3, 4, 5))
                    yield Shard(f"{part}/{name}", found[2], range(first, last + 1), count)


def stored_seeds(folder: Path, cell_id: str, among: Collection[int]) -> set[int]:
    shards = (s for s in list_shards(folder, cell_id) if not set(among).isdisjoint(s.span))
    return {seed for shard in shards if shard.is_sound() for seed in shard.seeds()}
