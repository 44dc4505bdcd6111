"""The finished runs that a folder holds at one moment."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.runs import Failures, Runs, RunSet
from rl_sweeps.store.aliases import Aliases
from rl_sweeps.store.failures import read_failures
from rl_sweeps.store.migration.runs import earlier_shards
from rl_sweeps.store.shards import Shard, list_shards


def all_shards(folder: Path) -> Iterator[Shard]:
    return chain(earlier_shards(folder), list_shards(folder))


class Inventory:
    """It lists the files at once, and checks each when a cell first asks for it."""

    def __init__(self, folder: Path, aliases: Aliases) -> None:
        self._folder, self.aliases = folder, aliases
        self._failures = read_failures(folder)
        self.files: dict[str, list[Shard]] = {}
        for shard in all_shards(folder):
            self.files.setdefault(shard.cell_id, []).append(shard)
        self._is_sound: dict[str, bool] = {}

    def _files(self, cell_id: str, sound: bool) -> list[Shard]:
        found = [file for alias in self.aliases.of(cell_id) for file in self.files.get(alias, ())]
        for file in found:
            if file.path not in self._is_sound:
                self._is_sound[file.path] = file.is_sound()
        return [file for file in found if self._is_sound[file.path] == sound]

    def has_files(self, cell_id: str) -> bool:
        return any(alias in self.files for alias in self.aliases.of(cell_id))

    def sound_files(self, cell_id: str) -> list[Shard]:
        return self._files(cell_id, sound=True)

    def files_read(self, cell_id: str) -> list[dict[str, str]]:
        """The digests of what the user's code had opened, for each job and each acceptance."""
        own = (file.files_read() for file in self.sound_files(cell_id) if file.cell_id == cell_id)
        return [*own, *(link.files for link in self.aliases.links.get(cell_id, ()))]

    def accepted_runs(self, cell_id: str) -> int:
        """How many count for it though other code computed them."""
        if not (others := self.aliases.accepted(cell_id)):
            return 0
        files = (file for file in self.sound_files(cell_id) if file.cell_id in others)
        return len({seed for file in files for seed in file.seeds()})

    def done(self, wanted: RunSet) -> RunSet:
        return RunSet(
            (cell_id, seeds.intersection(file.seeds()))
            for cell_id, seeds in wanted.by_cell.items()
            for file in self.sound_files(cell_id)
        )

    def damaged(self, missing: RunSet) -> RunSet:
        return RunSet(
            (cell_id, seeds.intersection(file.span))
            for cell_id, seeds in missing.by_cell.items()
            for file in self._files(cell_id, sound=False)
        )

    def failed(self, missing: RunSet) -> Failures:
        by_alias = defaultdict(list)
        for cell_id in missing.by_cell:
            for alias in self.aliases.of(cell_id):
                by_alias[alias].append(cell_id)
        return {
            (cell_id, seed): failure
            for (alias, seed), failure in self._failures.items()
            for cell_id in by_alias[alias]
            if (cell_id, seed) in missing
        }

    def runs(self, cell_id: str, seeds: Iterable[int]) -> Runs:
        return Runs.joined([file.runs() for file in self.sound_files(cell_id)], seeds)

    def set_damaged_aside(self, cells: Sequence[Cell]) -> None:
        for path in {Path(file.path) for c in cells for file in self._files(c.id, sound=False)}:
            os.renames(path, self._folder / "damaged" / path.relative_to(self._folder))
