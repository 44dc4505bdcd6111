"""Holds stored cells against today's code and input files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.claims import Standing
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import SOURCE
from rl_sweeps.core.runs import RunSet
from rl_sweeps.planning.components import Builder
from rl_sweeps.planning.identity.origin import Identifier, cell_id, changes
from rl_sweeps.planning.identity.user_code import UserCode
from rl_sweeps.store.folder import Store
from rl_sweeps.store.inventory import Inventory
from rl_sweeps.trials.base import BaseTrial


def _refreshed(cell: Cell, trial: BaseTrial) -> Cell:
    """With today's claims and costs, which are no part of a run's identity."""
    claims = trial.claims(outline := trial.outline())
    packing = cell.packing.but(cost=trial.cost(outline), may_cover_shorter=trial.may_cover_shorter)
    return cell.but(claims=claims, position=trial.position(claims, cell.position), packing=packing)


class Reviewer:
    def __init__(self, code: UserCode) -> None:
        self.code, self.builder, self.identifier = code, Builder(code), Identifier(code)

    def checked_trial(self, cell: Cell) -> BaseTrial:
        """The cell's trial, unless today's code would compute something else under its id."""
        trial = self.builder.trial(cell.recipe.spec)
        if (origin := self.identifier.origin(trial)) != cell.recipe.origin:
            raise InputError(
                f"the code or an input has changed since this sweep was planned "
                f"({changes(cell.recipe.origin, origin)}). Undo the edit, or give its command again"
            )
        return trial

    def successor(self, cell: Cell) -> Cell:
        """What today's code would plan for the same settings."""
        trial = self.builder.trial(cell.recipe.spec)
        origin = self.identifier.origin(trial)
        recipe = cell.recipe.but(id=cell_id(trial, origin), origin=origin, spec=trial.spec)
        return _refreshed(cell.but(recipe=recipe, standing=Standing()), trial)

    def _edits(self, cell: Cell) -> str:
        """What has changed for a cell whose settings its classes no longer take."""
        recipe, now = cell.recipe, dict[str, str]()
        with suppress(Exception):
            for group in recipe.options:
                kind = self.builder.stored_class(group, recipe.spec[group])
                now |= self.identifier.of_class(kind)
        shared = now.keys() & recipe.origin.keys()
        then, now = ({key: origin[key] for key in shared} for origin in (recipe.origin, now))
        return changes(then, now) if then != now else ""

    def reviewed(self, cell: Cell, store: Store, inventory: Inventory, claims: bool = True) -> Cell:
        """Under today's id and claims if it has runs that hold today, or else marked as stale."""
        try:
            trial = self.builder.trial(cell.recipe.spec)
            if self.identifier.origin(trial) == cell.recipe.origin:
                return _refreshed(cell, trial) if claims else cell
            today = self.successor(cell)
        except Exception as error:  # Whatever the user's code does today, the runs must open.
            reason = " ".join(str(error).split())
            return cell.but(standing=Standing(unchecked=reason, stale=self._edits(cell)))
        # An edit that was undone brings the runs from before it back.
        then, now = (inventory.done(RunSet.of_cells([one])).seeds(one.id) for one in (cell, today))
        is_back = now and now >= then and SOURCE not in cell.position.labels
        if is_back or cell.id in store.aliases.of(today.id):
            return today
        return cell.but(standing=Standing(stale=changes(cell.recipe.origin, today.recipe.origin)))


@contextmanager
def reviewing(import_paths: Sequence[str]) -> Iterator[Reviewer]:
    code = UserCode(import_paths)
    with code.installed():
        yield Reviewer(code)
