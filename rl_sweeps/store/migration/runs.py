"""Format 1 had a file a run. Here those answer as shards and failures do today.

runs/<cell>/<seed>.json      a finished run, with a checksum
failures/<cell>/<seed>.json  why a run failed
"""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from rl_sweeps.core.runs import Failure, Runs, padded
from rl_sweeps.store.shards import About, Setup, Shard, write_shard

log = logging.getLogger(__name__)

_ENVELOPE = '{{"sha256":"{}","run":{}}}'
_BODY_START = len(_ENVELOPE.format("0" * 64, "")) - 1
# Networks trained this many seeds at once by default, and a shard says which rounded together.
_SEEDS_A_SHARD = 8


def _seeds_by_cell(root: Path) -> Iterator[tuple[Path, list[int]]]:
    for cell in sorted(root.glob("[0-9a-f]" * 20 + "/")):
        found = (re.fullmatch(r"(\d+)\.json", name) for name in os.listdir(cell))
        yield cell, sorted(int(one[1]) for one in found if one)


@dataclass(frozen=True)
class _RunFiles(Shard):
    listed: Sequence[int]

    @cached_property
    def _sound(self) -> dict[int, Any]:
        found = {}
        for seed in self.listed:
            file = Path(self.path).with_name(f"{seed}.json")
            text = file.read_text(encoding="utf-8", errors="replace")
            body = text[_BODY_START:-1]
            checksum = hashlib.sha256(f"{self.cell_id}/{seed} {body}".encode()).hexdigest()
            if _ENVELOPE.format(checksum, body) == text:
                found[seed] = json.loads(body)
            else:
                log.warning("%s is damaged, so its run counts as missing", file)
        return found

    def is_sound(self) -> bool:
        return bool(self._sound)

    def seeds(self) -> Sequence[int]:
        return list(self._sound)

    def runs(self) -> Runs:
        runs = list(self._sound.values())
        return Runs(
            np.array(self.seeds()),
            np.array([run["seconds"] for run in runs]),
            {k: np.array([run["measures"][k] for run in runs], float) for k in runs[0]["measures"]},
            {k: padded([run["curve"][k] for run in runs]) for k in runs[0]["curve"]},
        )

    def setup(self) -> Setup:
        return Setup(device=next(iter(self._sound.values()))["device"], versions={})

    def about(self) -> About:
        return About(setup=self.setup(), written=0, plan=None)

    def copy_to(self, folder: Path) -> None:
        write_shard(folder, self.cell_id, self.runs(), self.about())


def earlier_shards(folder: Path) -> Iterator[Shard]:
    for cell, seeds in _seeds_by_cell(folder / "runs"):
        for first in range(0, len(seeds), _SEEDS_A_SHARD):
            own = seeds[first : first + _SEEDS_A_SHARD]
            span = range(own[0], own[-1] + 1)
            yield _RunFiles(f"{cell}/{own[0]}.json", cell.name, span, len(own), own)


def earlier_failures(folder: Path) -> Iterator[tuple[Path, str, int, Failure]]:
    """Each with its file, its cell's id and its seed."""
    for cell, seeds in _seeds_by_cell(folder / "failures"):
        for seed in seeds:
            file = cell / f"{seed}.json"
            with suppress(ValidationError, FileNotFoundError):
                yield file, cell.name, seed, Failure.model_validate_json(file.read_bytes())
