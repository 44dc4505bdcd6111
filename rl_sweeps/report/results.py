"""All that a sweep's folder says."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from rl_sweeps.core.cell import Cell, Recipe
from rl_sweeps.core.records import grouped
from rl_sweeps.core.runs import Failures, RunSet
from rl_sweeps.launch.status import Status
from rl_sweeps.project.overview import Project
from rl_sweeps.project.table import Table
from rl_sweeps.report.wording import file_stem
from rl_sweeps.stats.comparisons import Comparison, Contest, contests
from rl_sweeps.stats.finding import Finding
from rl_sweeps.stats.ladders import Ladder
from rl_sweeps.stats.optimum import Profile, profiles
from rl_sweeps.stats.scaling import scaling_of
from rl_sweeps.stats.series import Series, series_of
from rl_sweeps.stats.table import Block
from rl_sweeps.store.folder import Store


def _failures(project: Project, table: Table) -> Failures:
    missing = RunSet(
        (key, wanted.difference(table.runs[key].seeds.tolist()))
        for key, wanted in project.runs.by_cell.items()
        if len(table.runs[key].seeds) < len(wanted)
    )
    if not missing:  # A finished sweep opens without a word to SLURM.
        return {}
    status = Status.read(project.store, [cell for cell in project.cells if missing.seeds(cell.id)])
    return {key: why for key, why in (status.failed | status.deaths).items() if key in missing}


def _by_stem(series: Sequence[Series]) -> dict[str, Series]:
    stems: dict[str, Series] = {}
    for one in series:
        detail = "" if one.line.key == one.x else one.line.key
        while (stem := file_stem(one.name, one.x, detail)) in stems:
            detail += "+"
        stems[stem] = one
    return stems


@dataclass(frozen=True)
class Results:
    project: Project
    table: Table
    cells: list[Cell]
    by_plan: dict[str, list[Series]]
    failed: Failures

    @classmethod
    def load(cls, folder: Path, last: bool = False) -> Self:
        """The runs open even if the code that made them is gone."""
        project = Project.open(Store(folder), last)
        table = Table.read(project.inventory, project.cells)
        failed = _failures(project, table)
        table = replace(table, failed=RunSet.of_keys(failed))
        by_plan = {}
        for name, lines in project.lines.items():
            # A trial with no claim has no known measure until one of its runs has finished.
            series = (series_of(line.mapped(table.block)) for line in lines)
            by_plan[name] = [one for one in series if one.findings]
        return cls(project, table, project.cells, by_plan, failed)

    def of_plan(self, name: str) -> Self:
        """The part that one command made, or all if the folder shows none of it."""
        if name not in self.by_plan:
            return self
        cells = self.project.plans[name].cells
        own = RunSet.of_cells(cells) if self.failed else RunSet()
        failed = {key: failure for key, failure in self.failed.items() if key in own}
        return replace(self, cells=cells, by_plan={name: self.by_plan[name]}, failed=failed)

    @property
    def folder(self) -> Path:
        return self.project.store.given

    @cached_property
    def blocks(self) -> list[Block]:
        return list(map(self.table.block, self.cells))

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        return {cell.id: cell.recipe for cell in self.cells}

    @cached_property
    def all_series(self) -> list[Series]:
        return [series for own in self.by_plan.values() for series in own]

    @cached_property
    def series(self) -> list[Series]:
        return [series for series in self.all_series if not series.line.is_single]

    @cached_property
    def singles(self) -> list[Series]:
        """The points that lie on no line. They have means, and no slope."""
        return [series for series in self.all_series if series.line.is_single]

    @property
    def findings(self) -> list[Finding]:
        """The rows of slopes.csv."""
        return [f for series in self.series if not series.line.across for f in series.findings]

    @property
    def joint_findings(self) -> list[Finding]:
        return [f for series in self.series if series.line.across for f in series.findings]

    @cached_property
    def contests(self) -> dict[str, Contest]:
        """By file stem."""
        return {
            file_stem(
                one.name[0].lower() + one.name[1:], one.series[0].x, one.series[0].line.key
            ): one
            for one in contests(self.series)
        }

    @property
    def comparisons(self) -> list[Comparison]:
        return [pair for contest in self.contests.values() for pair in contest.comparisons]

    @cached_property
    def ladders(self) -> list[Ladder]:
        rungs = (block for block in self.blocks if block.position.is_rung)
        groups = grouped(rungs, lambda block: block.position.labels)
        return [Ladder.read(sorted(g, key=lambda block: block.position.budget)) for g in groups]

    @cached_property
    def _stems(self) -> dict[str, Series]:
        return _by_stem(self.all_series)

    @cached_property
    def series_by_stem(self) -> dict[str, Series]:
        return {stem: one for stem, one in self._stems.items() if not one.line.is_single}

    @cached_property
    def singles_by_stem(self) -> dict[str, Series]:
        return {stem: one for stem, one in self._stems.items() if one.line.is_single}

    @cached_property
    def profiles(self) -> dict[str, list[Profile]]:
        """By file stem, one for each measure."""
        groups = grouped(profiles(self.blocks), lambda p: (p.labels, p.key))
        return {file_stem(group[0].name, group[0].key): group for group in groups}

    @cached_property
    def scalings_by_stem(self) -> dict[str, list[Finding]]:
        """Under the stems of `profiles`."""
        return {stem: [*filter(None, map(scaling_of, own))] for stem, own in self.profiles.items()}

    @property
    def scalings(self) -> list[Finding]:
        """The rows of scaling.csv."""
        return [finding for own in self.scalings_by_stem.values() for finding in own]

    def counts(self, blocks: Sequence[Block]) -> Counter[str]:
        """Their runs by state. `stale` and `damaged` are parts of `done` and `pending`."""
        counts, missing = Counter[str](), RunSet()
        for alike in grouped(blocks, lambda block: block.id):
            first, done = alike[0], {seed for b in alike[1:] for seed in b.finished.tolist()}
            count = len(done.union(first.finished.tolist())) if done else len(first.finished)
            counts.update(done=count, stale=count if first.standing.stale else 0)
            for block in (block for block in alike if len(block.finished) < len(block.seeds)):
                missing.add(block.id, {*block.seeds.tolist()} - {*block.finished.tolist()})
        failed, damaged = missing & self.table.failed, self.project.inventory.damaged(missing)
        counts.update(failed=len(failed), pending=len(missing) - len(failed), damaged=len(damaged))
        return counts

    @cached_property
    def setups(self) -> dict[str, list[str]]:
        """The devices and the libraries' versions behind the runs."""
        found: dict[str, set[str]] = {}
        for plan in self.project.plans.values():
            for file in (f for c in plan.cells for f in self.project.inventory.sound_files(c.id)):
                setup = file.setup()
                versions = setup.versions or plan.provenance.versions
                for name, value in {"device": setup.device, **versions}.items():
                    found.setdefault(name, set()).add(value)
        return {name: sorted(values) for name, values in found.items()}
