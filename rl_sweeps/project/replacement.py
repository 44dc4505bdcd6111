"""Which of a folder's lines give way to those of later commands."""

from collections import defaultdict
from collections.abc import Sequence

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.keys import part_keys
from rl_sweeps.core.records import Label, Labels
from rl_sweeps.stats.lines import Line, chosen_over, single

_VARIES = "\0"


def _settings(line: Line[Cell]) -> Labels:
    """What tells it from another line of its kind, whatever its range."""
    return line.shared(lambda cell: cell.recipe.settings, _VARIES)


def _kind(line: Line[Cell]) -> str:
    recipe = line.items[0].recipe
    return repr(
        (line.key, line.across, recipe.options, chosen_over(line.first), part_keys(recipe.settings))
    )


class _Seen:
    """The settings of some lines. A key that a class has gained or lost tells no two apart."""

    def __init__(self) -> None:
        self._by_keys: dict[tuple[str, ...], set[tuple[Label, ...]]] = defaultdict(set)

    def add(self, settings: Labels) -> None:
        self._by_keys[tuple(settings)].add(tuple(settings.values()))

    def __contains__(self, settings: Labels) -> bool:
        return any(
            tuple(settings.values()) in rows
            if keys == tuple(settings)
            else any(
                all(settings.get(k, v) == v for k, v in zip(keys, r, strict=True)) for r in rows
            )
            for keys, rows in self._by_keys.items()
        )


def latest(by_command: Sequence[Sequence[Line[Cell]]]) -> list[list[Line[Cell]]]:
    """Each command's lines, less those that a later command has too."""
    if len(by_command) == 1:
        return [list(by_command[0])]
    later: dict[tuple[str, bool], _Seen] = defaultdict(_Seen)
    kept: list[list[Line[Cell]]] = []
    later_ids: set[str] = set()

    def is_replaced(line: Line[Cell]) -> bool:
        """A single point replaces no series, and says nothing more once it is part of one."""
        kind, settings = _kind(line), _settings(line)
        if settings in later[kind, False]:
            return True
        is_taken_up = later_ids.issuperset(cell.id for cell in line.items) and not line.first.over
        return line.is_single and (is_taken_up or settings in later[kind, True])

    for lines in reversed(by_command):
        kept.insert(0, [line for line in lines if not is_replaced(line)])
        for line in lines:
            later_ids.update(cell.id for cell in line.items)
            is_of_ladders = line.first.is_rung and not line.across
            for one in (line, *(map(single, line.points) if is_of_ladders else ())):
                later[_kind(one), one.is_single].add(_settings(one))
    return kept
