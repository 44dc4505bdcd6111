"""Cell ids that are known to give the same numbers, so that the runs of one count for the other.

Each file under aliases/ holds pairs of them, which `rl-sweeps accept` found.
"""

import hashlib
import json
from pathlib import Path

from rl_sweeps.core.files import write_text


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:16]}.json"


class Aliases:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "aliases"
        self._classes: dict[str, list[str]] = {}
        self._unsaved: list[tuple[str, str]] = []
        self.read()

    def read(self) -> None:
        unsaved = len(self._unsaved)
        for file in sorted(self._folder.glob("*.json")):
            if _name(content := file.read_bytes()) == file.name:
                for first, second in json.loads(content):
                    self.add(first, second)
        del self._unsaved[unsaved:]

    def of(self, cell_id: str) -> list[str]:
        """Itself among them."""
        return self._classes.get(cell_id, [cell_id])

    def add(self, first: str, second: str) -> None:
        if second not in self.of(first):
            joined = sorted(self.of(first) + self.of(second))
            self._classes |= dict.fromkeys(joined, joined)
            self._unsaved.append((first, second))

    def save(self) -> None:
        if self._unsaved:
            text = json.dumps(self._unsaved)
            write_text(self._folder / _name(text.encode()), text)
            self._unsaved.clear()
