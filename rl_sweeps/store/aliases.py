"""Cell ids that are known to give the same numbers, so that the runs of one count for the other."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import Field

from rl_sweeps.core.cell import Recipe
from rl_sweeps.core.files import write_text
from rl_sweeps.core.records import Record


class Link(Record):
    today: Recipe
    """No plan need have it, and its evidence must be known."""
    earlier: str
    is_accepted: bool
    """False if the text is the same, and only its id is of an earlier format."""
    files: dict[str, str] = Field(default_factory=dict)
    """Those that the reruns read."""


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:16]}.json"


class Aliases:
    """Each file under aliases/ is a list of links. In format 2 each was a bare pair of ids."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "aliases"
        self._classes: dict[str, list[str]] = {}
        self._read: set[str] = set()
        self._unsaved: list[Link] = []
        self.links: dict[str, list[Link]] = defaultdict(list)
        """By today's id."""
        self.read()

    def _files(self) -> Iterable[Path]:
        found = sorted(self._folder.glob("*.json"))
        return [file for file in found if _name(file.read_bytes()) == file.name]

    def read(self) -> None:
        for file in self._files():
            for entry in [] if file.name in self._read else json.loads(file.read_bytes()):
                if isinstance(entry, list):
                    self._join(*entry)
                else:
                    self._take(Link.model_validate(entry))
            self._read.add(file.name)

    def of(self, cell_id: str) -> list[str]:
        """Itself among them."""
        return self._classes.get(cell_id, [cell_id])

    def accepted(self, cell_id: str) -> set[str]:
        """Those of other code."""
        same = (link.earlier for link in self.links.get(cell_id, ()) if not link.is_accepted)
        return {*self.of(cell_id)} - {cell_id, *same}

    def _join(self, first: str, second: str) -> None:
        joined = sorted({*self.of(first), *self.of(second)})
        self._classes |= dict.fromkeys(joined, joined)

    def _take(self, link: Link) -> None:
        self._join(link.today.id, link.earlier)
        self.links[link.today.id].append(link)

    def add(
        self, today: Recipe, earlier: str, is_accepted: bool, files: Mapping[str, str] = {}
    ) -> None:
        link = Link(today=today, earlier=earlier, is_accepted=is_accepted, files=dict(files))
        self._take(link)
        self._unsaved.append(link)

    def save(self) -> None:
        if self._unsaved:
            text = json.dumps([link.model_dump(mode="json") for link in self._unsaved])
            write_text(self._folder / (name := _name(text.encode())), text)
            self._read.add(name)
            self._unsaved.clear()

    def copy_to(self, folder: Path) -> None:
        for file in self._files():
            write_text(folder / "aliases" / file.name, file.read_text())

    def undo(self) -> bool:
        """Returns whether there was anything to undo."""
        return bool([file.rename(file.with_suffix(".undone")) for file in self._files()])
