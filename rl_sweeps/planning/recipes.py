"""Decides which stored runs of a user's code still stand for today's.

The same settings and text can have several recipes in one folder, if something else has changed in
between. Today's is the one whose evidence still holds, or else a new one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from rl_sweeps.core.cell import Cell, Evidence, Probe, Recipe, changes
from rl_sweeps.core.keys import CODE, TARGET, VERSION
from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.core.records import grouped
from rl_sweeps.planning.components import Builder
from rl_sweeps.planning.identity import probe, syntax
from rl_sweeps.planning.identity.origin import Identifier, Origin, cell_id, has_user_code
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.store.migration.code import left_out
from rl_sweeps.trials.base import BaseTrial

# Runs with no evidence are their own probe: the quickest, and others until this time is spent.
_QUICKEST_RERUN_SECONDS, _RERUNS_SECONDS = 10, 0.5

_within_command: list[dict[str, str]] = []


@contextmanager
def probing_once() -> Iterator[None]:
    """For a command that opens its folder several times."""
    _within_command.append({})
    try:
        yield
    finally:
        _within_command.pop()


class Format2Identifier(Identifier):
    def of_code(self, maker: Any) -> Origin:
        trees = {module: self.code.tree(module) for module in self.modules(maker)}
        dropped = left_out(trees, maker.__name__)
        return {
            self.code.file_name(module): CODE + syntax.digest(syntax.plain(tree, dropped))
            for module, tree in trees.items()
        }


def _family(recipe: Recipe) -> str:
    """Cells share a probe unless their classes differ, or a setting that is no number."""
    texts = {k: v for k, v in recipe.settings.items() if isinstance(v, str | bool)}
    return repr((recipe.options, recipe.code, sorted(texts.items())))


def _numbers(cell: Cell) -> list[float]:
    return [v for v in cell.recipe.settings.values() if isinstance(v, int | float)]


def _same_text(recipe: Recipe) -> str:
    targets = [recipe.spec[group][TARGET].rpartition(".")[2] for group in recipe.options]
    return repr((targets, sorted(recipe.settings.items()), sorted(recipe.origin.items())))


class Recipes:
    def __init__(self, builder: Builder, identifier: Identifier, store: Store | None) -> None:
        self._builder, self._identifier, self._store = builder, identifier, store
        self._repeated = _within_command[-1] if _within_command else {}
        self._new: dict[str, Evidence] = {}

    @cached_property
    def inventory(self) -> Inventory:
        assert self._store
        return self._store.inventory()

    @cached_property
    def _stored(self) -> list[Recipe]:
        """The latest first. Shards have them too, in case a plan is lost."""
        if not self._store:
            return []
        plans = self._store.plans().values()
        found = {c.id: c.recipe for plan in plans for c in (*plan.reserve, *plan.cells)}
        found |= {key: links[0].today for key, links in self._store.aliases.links.items()}
        for key in sorted(self.inventory.files.keys() - found.keys()):
            shards = (shard for shard in self.inventory.files[key] if shard.is_sound())
            if (first := next(shards, None)) and (plan := first.about().plan):
                found[key] = plan.cells[0].recipe
        return list(reversed(found.values()))

    @cached_property
    def _versions(self) -> dict[str, list[Recipe]]:
        found = defaultdict(list)
        for recipe in self._stored:
            if recipe.evidence:
                found[_same_text(recipe)].append(recipe)
        return found

    def _key(self, recorded: Probe) -> str:
        return repr((recorded, self._builder.code.import_paths[0]))

    def difference(self, recorded: Probe) -> str:
        if (key := self._key(recorded)) not in self._repeated:
            self._repeated[key] = probe.difference(self._builder, recorded) if recorded.runs else ""
        return self._repeated[key]

    def change(self, recipe: Recipe, trial: BaseTrial) -> str:
        """Why its evidence no longer holds, if it does not. Its text is taken to be today's."""
        if not (evidence := recipe.evidence):
            return ""
        later = self.inventory.files_read(recipe.id) if self._store else []
        for then in (evidence.files, *later):
            if found := changes(then, {n: self._builder.code.opened.digest(n) for n in then}):
                return found
        now = self._identifier.library_versions(trial)
        for name, then_version in evidence.libraries.items():
            if now.get(name, then_version) != then_version:
                return f"{name} went from {then_version} to {now[name]}"
        return self.difference(evidence.probe)

    def _evidence(self, alike: Sequence[Cell]) -> Evidence:
        """Today's, for cells of one family. A trial's first settings tend to be its quickest."""
        if (family := _family(alike[0].recipe)) in self._new:
            return self._new[family]
        most = max(cell.position.budget for cell in alike)
        chosen = sorted(alike, key=_numbers)[len(alike) // 2 if most else 0]
        trial = self._builder.trial(chosen.recipe.spec)
        recorded, files = probe.record(self._builder.code, trial, most)
        self._repeated[self._key(recorded)] = ""
        libraries = {} if recorded.runs else self._identifier.library_versions(trial)
        files = self._identifier.files(trial) | files
        return self._new.setdefault(
            family, Evidence(probe=recorded, files=files, libraries=libraries)
        )

    def _recipe(self, cell: Cell, alike: Sequence[Cell]) -> Recipe:
        bare, trial = cell.recipe, self._builder.trial(cell.recipe.spec)
        versions, reasons = self._versions.get(_same_text(bare), []), []
        for version in versions:
            reasons.append(self.change(version, trial))
            if not reasons[-1]:
                return bare.but(id=version.id, evidence=version.evidence)
        evidence = self._evidence(alike).but(reason=reasons[0] if reasons else "")
        while (found := cell_id(trial, bare.origin, evidence)) in (one.id for one in versions):
            evidence = evidence.but(replaces=found)
        return bare.but(id=found, evidence=evidence)

    @cached_property
    def _format_2(self) -> Identifier:
        return Format2Identifier(self._builder.code)

    @cached_property
    def _format_2_versions(self) -> list[Origin]:
        """Their origins named each packaged class that the user's code could reach."""
        earlier = (recipe.origin.items() for recipe in self._stored if not recipe.evidence)
        found = {tuple(i for i in items if i[1].startswith(VERSION)) for items in earlier}
        return list(map(dict, sorted(found)))

    def _earlier_id(self, cell: Cell) -> str | None:
        """Under which format 2 has runs of these settings and this text, if it has any."""
        trial = self._builder.trial(cell.recipe.spec)
        for versions in self._format_2_versions:
            if all(cell.recipe.origin.get(name, v) == v for name, v in versions.items()):
                found = cell_id(trial, versions | self._format_2.origin(trial))
                if self.inventory.sound_files(found):
                    return found
        return None

    def _adopt(self, alike: Sequence[Cell]) -> str:
        """Count format 2's runs for these cells, or say why not. It kept no evidence."""
        assert self._store
        aliases, runs = self._store.aliases, []
        for cell in alike:
            if (earlier := self._earlier_id(cell)) and earlier not in aliases.of(cell.id):
                runs.append((cell, earlier, self.inventory.sound_files(earlier)[0].runs()))
        runs.sort(key=lambda found: found[2].seconds[0])
        if runs and runs[0][2].seconds[0] > _QUICKEST_RERUN_SECONDS:
            return "rl-sweeps was upgraded, and they are too slow to check unasked"
        spent = 0.0
        for index, (cell, _, stored) in enumerate(runs):
            if (spent := spent + stored.seconds[0]) > _RERUNS_SECONDS and index:
                break
            known = (name for name in stored.measures if name in PACKAGED_MEASURES)
            values = {name: v for name in known if (v := float(stored.measures[name][0])) == v}
            run = cell.position.budget, int(stored.seeds[0]), values
            if found := self.difference(Probe(spec=cell.recipe.spec, runs=(run,))):
                return found
        for cell, earlier, _ in runs:
            aliases.add(cell.recipe, earlier, is_accepted=False)
        return ""

    def current(self, cells: Sequence[Cell]) -> list[Cell]:
        """`cells` have today's text in their origin. This gives them their evidence and ids."""
        found = {}
        for alike in grouped(cells, lambda cell: _family(cell.recipe)):
            if not has_user_code(self._builder.trial(alike[0].recipe.spec)):
                continue
            today = [cell.but(recipe=self._recipe(cell, alike)) for cell in alike]
            refusal = self._adopt(today) if self._format_2_versions else ""
            for bare, recipe in zip(alike, (cell.recipe for cell in today), strict=True):
                assert recipe.evidence
                evidence = recipe.evidence.but(reason=refusal or recipe.evidence.reason)
                found[bare.id] = {"id": recipe.id, "evidence": evidence}
        return [c.but(recipe=c.recipe.but(**found[c.id])) if c.id in found else c for c in cells]
