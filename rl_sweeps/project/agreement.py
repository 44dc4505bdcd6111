"""Which cells of several folders had the same code and inputs, so that they may meet."""

from collections.abc import Callable, Iterator, Sequence

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.keys import CODE, INPUT, RANDOM_REWARDS, TARGET
from rl_sweeps.core.records import grouped
from rl_sweeps.planning.identity.user_code import PACKAGE, top_package

Facts = dict[str, object]
"""Two sets of them agree if no name has a different value in each."""
Part = tuple[str, list[Cell]]
"""Cells of one agent and env that one command made, with the name of their folder."""


def _inputs(cell: Cell, group: str) -> Facts:
    """One path should be one file, whatever the other settings are."""
    spec, origin = cell.recipe.spec.get(group, {}), cell.recipe.origin
    names = [f"the {group}{INPUT}", *([RANDOM_REWARDS] if group == "env" else [])]
    scope = spec.get("path") or {key: value for key, value in spec.items() if key != TARGET}
    return {f"{name} with {scope}": origin[name] for name in names if name in origin}


def evidence(cell: Cell) -> Facts:
    if not (found := cell.recipe.evidence):
        return {}
    probe = found.probe
    numbers = {
        repr((probe.spec, probe.processor, budget, seed, name)): f"{value:.3g}"
        for budget, seed, measures in probe.runs
        for name, value in measures.items()
    }
    return {**found.files, **found.libraries, **numbers}


def of_env(cell: Cell) -> Facts:
    """For a user's env, any file counts but the agent's own."""
    recipe, facts = cell.recipe, _inputs(cell, "env")
    if "env" in recipe.spec and top_package(recipe.spec["env"][TARGET]) != PACKAGE:
        agents, envs = (recipe.spec[g][TARGET].rpartition(".")[0] for g in ("agent", "env"))
        own = f"{agents.replace('.', '/')}.py" if agents != envs else ""
        code = (i for i in recipe.origin.items() if i[1].startswith(CODE) or i[0][0] == "$")
        facts |= {name: value for name, value in code if name != own} | recipe.files
    return facts


def of_subject(cell: Cell) -> Facts:
    """Of its agent or trial. Two probes that differ in their settings agree if both hold today."""
    facts: Facts = {"its code": cell.recipe.code, "its standing": cell.standing.stale}
    for group in cell.recipe.options.keys() - {"env"}:
        facts |= _inputs(cell, group)
    return facts | evidence(cell)


def agree(first: Facts, second: Facts) -> bool:
    return all(second.get(name, value) == value for name, value in first.items())


def _classes(parts: Sequence[Part], facts_of: Callable[[Cell], Facts]) -> list[int]:
    known: list[Facts] = []
    found = []
    for _, cells in parts:
        facts = {name: value for cell in cells for name, value in facts_of(cell).items()}
        found.append(next((i for i, other in enumerate(known) if agree(facts, other)), len(known)))
        if found[-1] == len(known):
            known.append({})
        known[found[-1]] |= facts
    return found


def labelled(parts: Sequence[Part], classes: Sequence[int], key: str) -> Iterator[Part]:
    """Unless there is only one class, each gets the name of its first folder under `key`."""
    names = {number: parts[classes.index(number)][0] for number in classes}
    for (name, cells), number in zip(parts, classes, strict=True):
        is_shared = [*names.values()].count(label := names[number]) > 1
        own = {key: f"{label} {number + 1}" if is_shared else label} if len(names) > 1 else {}
        yield name, [cell.with_labels(cell.position.labels | own) for cell in cells]


def told_apart(
    parts: Sequence[Part], groups: Sequence[str], facts_of: Callable[[Cell], Facts], key: str
) -> list[Part]:
    """Among the parts that have the same options in `groups`. They keep their order."""
    found: dict[int, Part] = {}
    for places in grouped(
        range(len(parts)), lambda i: [*map(parts[i][1][0].recipe.options.get, groups)]
    ):
        alike = [parts[place] for place in places]
        found |= dict(zip(places, labelled(alike, _classes(alike, facts_of), key), strict=True))
    return [found[place] for place in range(len(parts))]
