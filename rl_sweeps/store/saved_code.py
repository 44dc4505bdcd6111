"""The classes that a notebook defined: the latest of each name, and every one that made a run."""

import hashlib
from pathlib import Path

from rl_sweeps.core.files import write_text
from rl_sweeps.core.keys import SAVED_CODE

_ALL = "versions"


def _archive(file: Path, folder: Path) -> None:
    text = file.read_text(encoding="utf-8")
    name = f"{file.stem}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.py"
    write_text(folder / SAVED_CODE / _ALL / name, text)


def keep_code(source: Path, folder: Path) -> None:
    """The modules in `source` become the latest of the sweep's `folder`."""
    for file in source.glob(f"{_ALL}/*.py"):
        write_text(folder / SAVED_CODE / _ALL / file.name, file.read_text(encoding="utf-8"))
    for file in source.glob("*.py"):
        if (latest := folder / SAVED_CODE / file.name).exists():
            _archive(latest, folder)
        _archive(file, folder)
        write_text(latest, file.read_text(encoding="utf-8"))
