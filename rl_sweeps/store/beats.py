"""How far each running job has come. It says so every few seconds, in a file under running/."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rl_sweeps.core.files import write_text
from rl_sweeps.core.records import Record

_EVERY_SECONDS = 10
_NAME = re.compile(r"[0-9a-f]{20}_\d+\.json")


class Beat(Record):
    cell_id: str
    seeds: tuple[int, ...]
    log: str
    started: float
    """In seconds since 1970, as `heard` is."""
    heard: float
    share: float = 0.0
    share_at_start: float = 0.0
    """More than 0 if it went on from a checkpoint."""
    is_compiling: bool = False
    later_seconds: float = 0.0
    """An estimate for the jobs that follow it in its SLURM task."""

    @property
    def seconds_left(self) -> float | None:
        gained = self.share - self.share_at_start
        return (1 - self.share) * (self.heard - self.started) / gained if gained > 0 else None


class Heart:
    def __init__(
        self, folder: Path, cell_id: str, seeds: Sequence[int], log: str, later_seconds: float
    ) -> None:
        self._file = folder / "running" / f"{cell_id}_{seeds[0]}.json"
        times = {"started": (now := time.time()), "heard": now, "later_seconds": later_seconds}
        self._write(Beat(cell_id=cell_id, seeds=(*seeds,), log=log, **times))
        self._is_under_way = False

    def _write(self, beat: Beat) -> None:
        self._last = beat
        with suppress(OSError):
            write_text(self._file, beat.model_dump_json())

    @property
    def is_due(self) -> bool:
        return not self._is_under_way or time.time() - self._last.heard > _EVERY_SECONDS

    def beat(self, share: float) -> None:
        if self._is_under_way:
            self._write(self._last.but(heard=time.time(), share=share))
        else:
            self._last, self._is_under_way = self._last.but(share_at_start=share), True

    def compiles(self, is_compiling: bool) -> None:
        self._write(self._last.but(is_compiling=is_compiling))

    def stop(self) -> None:
        with suppress(OSError):
            self._file.unlink()


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("running/*") if _NAME.fullmatch(file.name))


def read_beats(folder: Path) -> list[Beat]:
    """A job that was killed leaves its last one behind."""
    found = []
    for file in _files(folder):
        with suppress(OSError, ValueError):
            found.append(Beat.model_validate_json(file.read_bytes()))
    return found


def clear_beats(folder: Path) -> None:
    for file in _files(folder):
        file.unlink(missing_ok=True)
