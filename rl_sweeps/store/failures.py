"""Why runs failed, until they are tried again: a file for each cell, job and cause."""

import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from rl_sweeps.core.files import write_text
from rl_sweeps.core.records import Record, grouped
from rl_sweeps.core.runs import Failure, Failures, RunSet
from rl_sweeps.store.migration.runs import earlier_failures

_NAME = re.compile(r"[0-9a-f]{20}_[0-9a-f]{12}\.json")


class _Entry(Record):
    cell_id: str
    seeds: list[int]
    failure: Failure


def _entries(folder: Path) -> Iterator[tuple[Path, _Entry]]:
    for file, cell_id, seed, failure in earlier_failures(folder):
        yield file, _Entry(cell_id=cell_id, seeds=[seed], failure=failure)
    for file in sorted(folder.glob("failures/*.json")):
        with suppress(ValidationError, FileNotFoundError):
            if _NAME.fullmatch(file.name):
                yield file, _Entry.model_validate_json(file.read_bytes())


def read_failures(folder: Path) -> Failures:
    return {(e.cell_id, seed): e.failure for _, e in _entries(folder) for seed in e.seeds}


def save_failures(folder: Path, failures: Failures) -> None:
    for keys in grouped(failures, lambda key: (key[0], failures[key])):
        entry = _Entry(cell_id=keys[0][0], seeds=[s for _, s in keys], failure=failures[keys[0]])
        name = f"{entry.cell_id}_{uuid.uuid4().hex[:12]}.json"
        write_text(folder / "failures" / name, entry.model_dump_json())


def clear_failures(folder: Path, retried: RunSet) -> None:
    for file, entry in list(_entries(folder)):
        if not (gone := retried.seeds(entry.cell_id)).isdisjoint(entry.seeds):
            left = {(entry.cell_id, s): entry.failure for s in entry.seeds if s not in gone}
            save_failures(folder, left)
            file.unlink(missing_ok=True)
