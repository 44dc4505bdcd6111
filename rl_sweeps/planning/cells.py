"""Expands combinations of overrides into checked cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from rl_sweeps.agents.online.parts.holder import WithParts
from rl_sweeps.core.cell import Cell, Recipe
from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import PARTS, SAMPLES, SAVED_PREFIX, TARGET, as_label, is_setting, top_key
from rl_sweeps.core.position import Choice, Position, SeedGoal
from rl_sweeps.core.records import Label, grouped
from rl_sweeps.planning.choices import choices, listed
from rl_sweeps.planning.components import Builder
from rl_sweeps.planning.compose import Combination
from rl_sweeps.planning.config import Root, Seeds
from rl_sweeps.planning.identity.origin import Identifier, cell_id
from rl_sweeps.planning.packing import Room, check_env_memory, packing
from rl_sweeps.planning.spelling import spelt_out
from rl_sweeps.trials.base import BaseTrial, Brief
from rl_sweeps.trials.kinds import kind_of
from rl_sweeps.trials.ladder import LadderSettings


@dataclass(frozen=True)
class Draft:
    """A cell without its labels. Those are known only once every cell has been drafted."""

    given: Combination
    root: Root
    seeds: Seeds
    trial: BaseTrial
    over: dict[str, Choice]

    def value(self, key: str) -> Label:
        """What this cell uses for a group or a dotted key; None if it has no use for it."""
        if key in self.given.choices:
            return self.given.choices[key] if key in (*self.trial.spec, "experiment") else None
        group, _, name = key.partition(".")
        found: Any = self.trial.spec.get(group)
        for part in [name] if isinstance(found, dict) and name in found else key.split(".")[1:]:
            found = found.get(part) if isinstance(found, dict) else None
        if name in PARTS and str(found).startswith(SAVED_PREFIX):
            return str(found).rpartition(".")[2]
        return as_label(found)

    @cached_property
    def unused_keys(self) -> dict[str, str]:
        return self.trial.unused_keys()

    @cached_property
    def resolved(self) -> str:
        return repr(self.trial.resolved())

    def uses(self, key: str) -> bool:
        group = top_key(key)
        return group in self.trial.spec and (
            "." not in key or _field(self.given, key) in self.trial.spec[group]
        )


def _field(given: Combination, key: str) -> str:
    """The setting that a dotted key is, or lies within. A part's key is a setting by itself."""
    group, _, name = key.partition(".")
    return name if name in given.config[group] else top_key(name)


def _component_keys(given: Combination) -> list[str]:
    return [key for key in given.overrides if is_setting(key)]


def _fields(builder: Builder, given: Combination, group: str) -> set[str]:
    return {TARGET, *builder.keys(group, given.config[group])}


def _restore_mappings(builder: Builder, given: Combination) -> None:
    """An agent of the user's own may have a plain mapping under the name of a part."""
    agent = given.config["agent"]
    for part in given.flattened:
        if not issubclass(builder.settings_class("agent", agent), WithParts):
            inner = [key for key in agent if key.startswith(f"{part}.")]
            agent[part] = {TARGET: agent[part]} | {k.partition(".")[2]: agent.pop(k) for k in inner}


def check_keys(builder: Builder, combinations: Sequence[Combination]) -> None:
    """An override may miss some of the chosen options, but it must fit at least one."""
    valid: dict[str, set[str]] = {}
    fitting = set()
    for given in combinations:
        _restore_mappings(builder, given)
        for key in _component_keys(given):
            valid.setdefault(key, set()).update(fields := _fields(builder, given, top_key(key)))
            fitting |= {key} if _field(given, key) in fields else set()
    for key, fields in valid.items():
        if key not in fitting:
            if key in ("architecture.width", "architecture.depth"):
                raise InputError(f"this architecture has no key '{key}': add architecture=fixed")
            choices = [f"{top_key(key)}.{name}" for name in fields - {TARGET}]
            raise unknown("key", key, choices or [f"(this {top_key(key)} has no keys)"])


def _own_config(builder: Builder, given: Combination, group: str) -> dict[str, Any]:
    """The group's config, less the overrides that are meant for other options."""
    overridden = {_field(given, key) for key in _component_keys(given) if top_key(key) == group}
    foreign = overridden - _fields(builder, given, group)
    return {key: value for key, value in given.config[group].items() if key not in foreign}


def component(builder: Builder, given: Combination, group: str) -> Any:
    """Its agent, env, architecture or trial."""
    return builder.build(group, _own_config(builder, given, group))


def distinct_combinations(
    builder: Builder, combinations: Sequence[Combination]
) -> list[Combination]:
    """A swept key that an option lacks only repeats its combinations."""

    def signature(given: Combination) -> object:
        own = {group: _own_config(builder, given, group) for group in given.groups}
        return given.config | own, given.choices, given.ties, list(given.overrides)

    return [group[0] for group in grouped(combinations, signature)]


def drafts(builder: Builder, given: Combination) -> list[Draft]:
    root = Root.parse(given.config)
    seeds, ladder = Seeds.parse(root.seeds, "seeds"), LadderSettings.parse(root.ladder, "ladder")
    if root.samples is not None and root.accuracy is not None:
        raise InputError(
            "samples and accuracy are both set: choose samples= to measure the error at a budget, "
            "or accuracy= to find the budget that reaches it"
        )
    parts = {group: component(builder, given, group) for group in given.groups}

    def member(changes: dict[str, Any]) -> Any:
        own = parts["env"].model_dump(mode="json", exclude_unset=True)
        return builder.build("env", {TARGET: given.config["env"][TARGET], **own, **changes})

    check = partial(check_env_memory, root=root)
    brief = Brief(root.T, root.samples, root.accuracy, ladder, check, member)
    trials = kind_of(parts).planned(parts, brief)
    over = choices(given, root, trials[0])
    return [Draft(given, root, seeds, trial, over) for trial in trials]


def finish(draft: Draft, label_keys: Sequence[str], identifier: Identifier, room: Room) -> Cell:
    trial, root, seeds, outline = draft.trial, draft.root, draft.seeds, draft.trial.outline()
    origin, claims = identifier.origin(trial), trial.claims(outline)
    options = {group: str(draft.given.choices[group]) for group in trial.parts()}
    goal = seeds.half_width and SeedGoal(half_width=seeds.half_width, most_seeds=seeds.max)
    position = Position(
        labels={key: draft.value(key) for key in label_keys},
        asked=(root.samples or 0) if SAMPLES in trial.spec else 0,
        along=tuple(key for key in listed(root.x) if is_setting(key) and key in trial.settings),
        ties={key: tie for key, tie in draft.given.ties.items() if draft.uses(key)},
        over=draft.over,
        quantile=root.quantile,
        seed_goal=goal or None,
        screen=seeds.screen if draft.over else 0,
    )
    return Cell(
        recipe=Recipe(id=cell_id(trial, origin), spec=trial.spec, origin=origin, options=options),
        seed_ranges=((seeds.first, seeds.first + seeds.first_count),),
        packing=packing(trial, outline, seeds, root, room),
        position=trial.position(claims, position),
        claims=claims,
        keys=spelt_out(draft.given, trial),
    )
