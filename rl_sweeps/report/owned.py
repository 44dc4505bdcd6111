"""Writes derived files so that nothing of the user's is lost.

A hidden file lists the digests of what we wrote. A table that the user has edited is kept under
another name, and a file that was never ours is left as it is.
"""

import hashlib
import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.files import replacing, write_text
from rl_sweeps.store.folder import Store

log = logging.getLogger(__name__)

_MANIFEST = ".rl-sweeps-written.json"
# What each has near its start. It serves where a folder has no list, as a copy may have lost it.
_OPENINGS = {
    "runs.csv": b",seed,status,",
    "slopes.csv": b",slope,low,high,seeds,theory,verdict,note,points,first_half,",
    "joint.csv": b",slope,low,high,seeds,theory,verdict,note,points,first_half,",
    "scaling.csv": b",slope,low,high,seeds,theory,verdict,note,points,first_half,",
    "means.csv": b",mean,low,high,seeds,over,chosen,cross_fitted",
    "comparisons.csv": b",difference,low,high,at,ratio,ratio_low,ratio_high,seeds,pairs,",
    "samples_needed.csv": b",horizon,size,samples_needed,low,high,seeds,note",
    "optima.csv": b",y,best,as_good,theory_choice,seeds",
    "slopes.tex": b"% Needs \\usepackage{booktabs}\n\\begin{tabular}{llrrrll}",
    "slopes.md": b"| Series | Seeds | Measure |",
    "report.html": b": measured exponents</title>",
}


def refuse_strangers(store: Store) -> None:
    """Before a first sweep goes into a folder that holds other things."""
    taken = [name for name in _OPENINGS if (store.folder / name).exists()]
    if taken and not (store.is_sweep() or (store.folder / _MANIFEST).exists()):
        raise InputError(
            f"out={store.given} is no sweep's folder, and a sweep needs the name of its "
            f"{taken[0]}: choose another folder, or rename that file"
        )


def file_digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _looks_ours(path: Path) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return _OPENINGS[path.name] in file.read(1000)
    return False


def keep_edited(path: Path) -> None:
    names = (path.with_suffix(f".edited-{n}{path.suffix}") for n in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    log.warning("%s was edited, so that version is kept as %s", path, kept.name)


class OwnedFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._digests: dict[str, list[str]]
        try:
            self._digests = dict(json.loads((folder / _MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            ours = (name for name in _OPENINGS if _looks_ours(folder / name))
            self._digests = {name: [file_digest(folder / name)] for name in ours}

    def _save(self) -> None:
        write_text(self._folder / _MANIFEST, json.dumps(self._digests))

    def _keep_if_edited(self, path: Path) -> None:
        if path.exists() and file_digest(path) not in self._digests[path.name]:
            keep_edited(path)

    def path(self, name: str) -> Path:
        """Where ours goes."""
        path = self._folder / name
        if path.exists() and name not in self._digests:
            return self.path(path.with_suffix(f".rl-sweeps{path.suffix}").name)
        return path

    def write(self, name: str, chunks: Iterable[str]) -> None:
        path = self.path(name)
        if path.name != name:
            log.warning("%s is not ours and stays: see %s", self._folder / name, path.name)
        with replacing(path) as temporary:
            with open(temporary, "w", encoding="utf-8", newline="") as file:
                file.writelines(chunks)
            self._keep_if_edited(path)
            # Both count until the next write, so that a kill here makes no file look edited.
            before = [file_digest(path)] if path.exists() else []
            self._digests[path.name] = [*before, file_digest(temporary)]
            self._save()

    def remove(self, name: str) -> None:
        if (path := self.path(name)).name in self._digests:
            self._keep_if_edited(path)
            path.unlink(missing_ok=True)
            del self._digests[path.name]
            self._save()
