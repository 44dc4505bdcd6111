"""Holds stored cells against today's code and input files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rl_sweeps.core.cell import Cell, changes
from rl_sweeps.core.claims import Standing
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import SOURCES
from rl_sweeps.core.runs import RunSet
from rl_sweeps.planning.components import Builder
from rl_sweeps.planning.identity.origin import Identifier, cell_id, has_user_code
from rl_sweeps.planning.identity.user_code import UserCode
from rl_sweeps.planning.recipes import Recipes
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.trials.base import BaseTrial


def _refreshed(cell: Cell, trial: BaseTrial) -> Cell:
    """With today's claims and costs, which are no part of a run's identity."""
    claims = trial.claims(outline := trial.outline())
    packing = cell.packing.but(cost=trial.cost(outline), may_cover_shorter=trial.may_cover_shorter)
    return cell.but(claims=claims, position=trial.position(claims, cell.position), packing=packing)


def _marked(cell: Cell, inventory: Inventory) -> Cell:
    if not (count := inventory.accepted_runs(cell.id)):
        return cell
    return cell.but(standing=cell.standing.but(accepted=f"{count} run(s) of earlier code"))


class Reviewer:
    def __init__(self, code: UserCode, store: Store | None = None) -> None:
        self.code, self.builder, self.identifier = code, Builder(code), Identifier(code)
        self.recipes = Recipes(self.builder, self.identifier, store)

    def checked_trial(self, cell: Cell) -> BaseTrial:
        """The cell's trial, unless today's code would compute something else under its id."""
        recipe, trial = cell.recipe, self.builder.trial(cell.recipe.spec)
        read = self.identifier.files(trial) if recipe.evidence else {}
        change = (
            changes(recipe.origin, self.identifier.origin(trial))
            or changes(recipe.files, {name: read.get(name, d) for name, d in recipe.files.items()})
            or self.recipes.change(recipe, trial)
        )
        if change:
            raise InputError(
                f"the code or an input is not as it was when this sweep was planned ({change}). "
                "Undo the change, or give its command again on a machine like this one"
            )
        return trial

    def successors(self, cells: Sequence[Cell]) -> list[Cell]:
        """What today's code would plan for the same settings."""
        found = []
        for cell in cells:
            trial = self.builder.trial(cell.recipe.spec)
            origin = self.identifier.origin(trial)
            known = {"id": cell_id(trial, origin), "origin": origin, "spec": trial.spec}
            today = cell.but(recipe=cell.recipe.but(**known, evidence=None), standing=Standing())
            found.append(_refreshed(today, trial))
        return self.recipes.current(found)

    def _edits(self, cell: Cell) -> str:
        """What has changed for a cell whose settings its classes no longer take."""
        recipe, now = cell.recipe, dict[str, str]()
        with suppress(Exception):
            for group in recipe.options:
                kind = self.builder.stored_class(group, recipe.spec[group])
                now |= self.identifier.of_class(kind)
        shared = now.keys() & recipe.origin.keys()
        return changes(*({key: origin[key] for key in shared} for origin in (recipe.origin, now)))

    def _if_it_holds(self, cell: Cell, claims: bool) -> Cell | None:
        recipe = cell.recipe
        try:
            trial = self.builder.trial(recipe.spec)
            is_known = bool(recipe.evidence) == has_user_code(trial)
            holds = is_known and self.identifier.origin(trial) == recipe.origin
            holds = holds and not self.recipes.change(recipe, trial)
            fresh = _refreshed(cell, trial) if claims or not holds else cell
        except Exception as error:  # Whatever the user's code does today, the runs must open.
            reason = " ".join(str(error).split())
            return cell.but(standing=Standing(unchecked=reason, stale=self._edits(cell)))
        return fresh if holds else None

    def reviewed(self, cells: Sequence[Cell], claims: bool = True) -> list[Cell]:
        """Each under today's id and claims if it has runs that hold today, or else as stale."""
        inventory, held = self.recipes.inventory, [self._if_it_holds(c, claims) for c in cells]
        others = [index for index, cell in enumerate(held) if not cell]
        for index, today in zip(others, self.successors([cells[i] for i in others]), strict=True):
            cell = cells[index]
            # An edit that was undone brings the runs from before it back.
            then, now = (inventory.done(RunSet.of_cells([c])).seeds(c.id) for c in (cell, today))
            is_back = now and now >= then and cell.position.labels.keys().isdisjoint(SOURCES)
            if is_back or cell.id in inventory.aliases.of(today.id):
                held[index] = today
            else:
                held[index] = cell.but(
                    standing=Standing(stale=today.recipe.change_from(cell.recipe))
                )
        return [_marked(cell, inventory) for cell in held if cell]


@contextmanager
def reviewing(import_paths: Sequence[str], store: Store | None = None) -> Iterator[Reviewer]:
    code = UserCode(import_paths)
    with code.installed():
        yield Reviewer(code, store)
