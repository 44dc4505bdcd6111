"""Composes and checks a whole command, and gives its plan. Nothing is written or started."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import (
    ACCURACY,
    BUDGET_KEYS,
    COMPONENT_GROUPS,
    SAVED_CODE,
    TARGET,
    is_setting,
    top_key,
)
from rl_sweeps.core.records import SUBJECTS
from rl_sweeps.planning.cells import Draft, check_keys, distinct_combinations, drafts, finish
from rl_sweeps.planning.choices import check_named_keys
from rl_sweeps.planning.compose import Combination, Composer
from rl_sweeps.planning.config import DELIVERY_KEYS, Root
from rl_sweeps.planning.gpus import placement
from rl_sweeps.planning.idle import refuse_copies, refuse_idle, skipped_keys
from rl_sweeps.planning.overrides import MAX_CELLS, Override
from rl_sweeps.planning.packing import Room
from rl_sweeps.planning.provenance import provenance
from rl_sweeps.planning.review import Reviewer, reviewing
from rl_sweeps.planning.slurm_settings import parse_launcher
from rl_sweeps.planning.stages import first_round
from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan, Settling, Wandb
from rl_sweeps.trials.base import Mismatch

MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Order:
    """What a command asks for, before any of the user's code has been read."""

    overrides: list[Override]
    config_dir: Path | None
    combinations: list[Combination]
    import_paths: list[str]
    folder_name: str = ""
    """Its folder's within outputs/, if that is not to be named after the command."""
    saved_code: Path | None = None
    """A temporary folder with a notebook's classes, which the sweep's folder does not have yet."""
    vet: Callable[[Plan], None] | None = None
    """It may refuse the plan."""

    @classmethod
    def compose(cls, overrides: Sequence[str | Override], config_dir: Path | None = None) -> Self:
        composer = Composer(config_dir)
        given = composer.read(overrides)
        return cls(given, config_dir, composer.combinations(given), composer.import_paths)

    @cached_property
    def root(self) -> Root:
        root = Root.parse(first := self.combinations[0].config)
        for key in DELIVERY_KEYS:
            if any(one.config.get(key) != first.get(key) for one in self.combinations):
                raise InputError(f"{key} differs between cells: it takes one value a sweep")
        return root

    @property
    def work(self) -> list[str]:
        """The overrides that say what is computed, and not where or how."""
        return [one.text for one in self.overrides if top_key(one.key) not in DELIVERY_KEYS]

    @property
    def arguments(self) -> list[str]:
        own = [f"--config-dir={os.path.relpath(self.config_dir)}"] if self.config_dir else []
        return self.work + own

    def settling(self) -> Settling | None:
        if not self.root.settle:
            return None
        out = Override("out", (str(self.folder.resolve()),), "out=...")
        given = [*(one for one in self.overrides if one.key != "out"), out]
        return Settling(
            overrides=[(one.key, [*one.values], one.text) for one in given],
            config_dir=str(self.config_dir.resolve()) if self.config_dir else None,
            seconds=60 * self.root.settle,
        )

    @property
    def folder(self) -> Path:
        if self.root.out:
            return Path(self.root.out).expanduser()
        first = self.combinations[0]
        name = first.choices.get("experiment") or "-".join(
            first.choices[g] for g in first.groups[:2]
        )
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:60]
        return Path("outputs", self.folder_name or f"{name}-{short_digest(self.arguments)}")


def short_digest(arguments: Sequence[str]) -> str:
    return hashlib.sha256(repr(sorted(arguments)).encode()).hexdigest()[:8]


@contextmanager
def _naming(given: Combination, several: Sequence[str]) -> Iterator[None]:
    """An error says which option it is about, in each group that has `several`."""
    try:
        yield
    except Mismatch:
        raise
    except InputError as error:
        pair = " on ".join(f"{g}={given.choices[g]}" for g in several if g in given.groups)
        raise InputError(f"{pair}: {error}" if pair not in str(error) else str(error)) from None


def _several(combinations: Sequence[Combination]) -> list[str]:
    """The groups with more than one option."""
    classes: dict[tuple[str, str], str] = {}
    for given, group in ((one, group) for one in combinations for group in one.groups):
        name, target = given.choices.get(group), given.config[group].get(TARGET)
        if name is None:
            raise InputError(f"{group}.{TARGET} is set by itself: write {group}={target}")
        known = classes.setdefault((group, name), target)
        if known != target and f"{group}.{TARGET}" not in given.overrides:
            raise InputError(f"{known} and {target} are both called {name}: rename one")
    return [group for group in SUBJECTS if sum(key[0] == group for key in classes) > 1]


def _all_drafts(
    reviewer: Reviewer, combinations: Sequence[Combination], several: Sequence[str]
) -> tuple[list[Draft], list[str]]:
    found = []
    mismatches: dict[str, None] = {}
    for given in distinct_combinations(reviewer.builder, combinations):
        try:
            with _naming(given, several):
                found += drafts(reviewer.builder, given)
        except Mismatch as mismatch:
            mismatches[f"{given.subject}: {mismatch}"] = None
        if len(found) > MAX_CELLS:
            raise InputError(
                f"this sweep has more cells than the limit of {MAX_CELLS:,}, since each budget of "
                "a ladder and each member of a family is one: split it, or raise ladder.ratio"
            )
    if not found:
        raise InputError("no agent and env go together. " + "; ".join(mismatches))
    return found, list(mismatches)


def _unused_claims(found: Sequence[Draft], cells: Sequence[Cell]) -> Iterator[str]:
    for draft, cell in zip(found, cells, strict=True):
        for bound in cell.claims.bounds:
            if is_setting(bound.x) and bound.x not in draft.trial.settings:
                yield f"the claim in {bound.x} for {draft.given.subject}, which has no such key"


def _check_budget_keys(found: Sequence[Draft], overrides: Sequence[Override]) -> None:
    """A budget that nothing uses would silently give a sweep at the default one."""
    for key in {one.key for one in overrides} & {*BUDGET_KEYS}:
        if not any(d.uses(key) or d.given.config[key] is None for d in found):
            raise InputError(
                f"{key} is used by none of these: online agents take T, agents with an oracle take "
                "samples or accuracy, and a trial has only its own keys, such as trial.n"
            )


def _distinct(cells: Sequence[Cell]) -> list[Cell]:
    kept: dict[tuple[object, ...], Cell] = {}
    for cell in cells:
        at = cell.position
        # Budgets that come to the same one are one cell, unless they are points of a worst case.
        key = cell.key if at.over else (cell.id, *at.labels.values())
        if kept.setdefault(key, cell).seeds != cell.seeds:
            raise InputError(f"{cell.name} is in two grids with different seeds")
    if (runs := sum(len(cell.seeds) for cell in kept.values())) > MAX_RUNS:
        raise InputError(f"this sweep has {runs:,} runs, over the limit of {MAX_RUNS:,}: split it")
    return list(kept.values())


def _label_keys(found: Sequence[Draft], keys: Sequence[str]) -> list[str]:
    """What was run, and whatever differs between the cells."""
    subjects = [key for key in SUBJECTS if any(draft.uses(key) for draft in found)]
    swept = [
        key
        for key in ("experiment", *keys)
        if len({d.value(key) for d in found if key == "experiment" or d.uses(key)}) > 1
    ]
    chosen = (key for draft in found for key in draft.over)
    ladders = [ACCURACY] if any(draft.uses(ACCURACY) for draft in found) else []
    return list(dict.fromkeys([*subjects, *swept, *chosen, *ladders]))


def _plan(order: Order, import_paths: list[str], reviewer: Reviewer) -> Plan:
    root, combinations = order.root, order.combinations
    launcher, wandb = parse_launcher(root.launcher), Wandb.parse(root.wandb, "wandb")
    check_keys(reviewer.builder, combinations)
    found, mismatches = _all_drafts(reviewer, combinations, several := _several(combinations))
    _check_budget_keys(found, order.overrides)

    given = dict.fromkeys(key for one in combinations for key in one.overrides)
    keys = [key for key in given if top_key(key) in COMPONENT_GROUPS and key not in SUBJECTS]
    wanted = root.device or ("auto" if any(d.trial.asks_for_gpu for d in found) else None)
    placed = placement(wanted, launcher, any(draft.trial.can_use_gpu for draft in found))
    room = Room(placed.gpu_bytes, sum(draft.seeds.first_count for draft in found))
    labels, cells = _label_keys(found, keys), []
    for draft in found:
        with _naming(draft.given, several):
            cells.append(finish(draft, labels, reviewer.identifier, room))
    check_named_keys([draft.root for draft in found], cells)

    refuse_idle(reviewer.builder, found, keys)
    refuse_copies(found, keys)
    unused = dict.fromkeys([*skipped_keys(found, keys), *_unused_claims(found, cells)])
    cells, reserve = first_round(reviewer.recipes.current(_distinct(cells)))
    return Plan(
        provenance=provenance(order.arguments),
        device=placed.device,
        checkpoint_minutes=root.checkpoint_minutes,
        launcher=placed.launcher.model_dump(),
        wandb=wandb,
        import_paths=import_paths,
        in_project=order.folder.resolve().is_relative_to(Path.cwd()),
        skipped=[*mismatches, *unused],
        cells=cells,
        reserve=reserve,
        settling=order.settling(),
    )


def make_plan(order: Order, store: Store | None = None) -> Plan:
    """The folder is only read. Its stored runs decide the ids of the user's code."""
    store, paths = store or Store(order.folder), order.import_paths
    store.check()
    if (saved := store.folder / SAVED_CODE).is_dir() or order.saved_code:
        paths = [*paths, *map(str, filter(None, [order.saved_code, saved.resolve()]))]
    with reviewing(paths, store) as reviewer:
        return _plan(order, paths, reviewer)
