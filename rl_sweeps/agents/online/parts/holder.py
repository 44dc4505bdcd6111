"""An agent whose settings name parts. A part's own settings are keys with a dot."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import field_serializer, model_validator

from rl_sweeps.agents.online.interface import EpisodicAgent
from rl_sweeps.agents.online.parts.exploration import Exploration, Greedy, as_rule, rule_class
from rl_sweeps.agents.online.parts.regressor import OwnRegressor, as_regressor, named_regressor
from rl_sweeps.core.keys import EXPLORATION, PARTS, REGRESSOR, TARGET
from rl_sweeps.core.settings import as_json

_READERS = {EXPLORATION: as_rule, REGRESSOR: as_regressor}


def _settings_of(part: str, config: Mapping[str, Any]) -> dict[str, Any]:
    return {k.partition(".")[2]: v for k, v in config.items() if k.startswith(f"{part}.")}


def _dotted(part: str, name: str | None, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {part: name} | {f"{part}.{key}": as_json(value) for key, value in settings.items()}


class WithParts(EpisodicAgent):
    added_settings: ClassVar[dict[str, Any]] = {EXPLORATION: "epsilon_greedy"}

    exploration: Any = "epsilon_greedy"

    @classmethod
    def _named(cls, part: str, config: Mapping[str, Any]) -> Any:
        return config.get(part, cls.model_fields[part].default)

    @model_validator(mode="before")
    @classmethod
    def _make_parts(cls, config: Mapping[str, Any]) -> dict[str, Any]:
        parts = [part for part in PARTS if part in cls.model_fields]
        made = {key: value for key, value in config.items() if key.partition(".")[0] not in parts}
        for part in parts:
            named = cls._named(part, config)
            whole = named if isinstance(named, Mapping) else {TARGET: named}
            made[part] = _READERS[part]({**whole, **_settings_of(part, config)})
        return made

    @field_serializer(*PARTS, check_fields=False)
    def _as_given(self, part: Exploration | OwnRegressor | None) -> Any:
        if isinstance(part, Exploration):
            return {TARGET: part.path(), **part.keys_in_use()} if dict(part) else part.path()
        return part and {TARGET: part.path, **part.settings}

    @classmethod
    def key_defaults(cls, config: Mapping[str, Any]) -> dict[str, Any]:
        rule = rule_class(named := cls._named(EXPLORATION, config))
        keys = named.keys_in_use() if isinstance(named, Exploration) else rule.key_defaults({})
        found = super().key_defaults(config) | _dotted(EXPLORATION, rule.path(), keys)
        if REGRESSOR in cls.model_fields and (named := cls._named(REGRESSOR, config)) is not None:
            own = named_regressor(named, _settings_of(REGRESSOR, config))
            found |= _dotted(REGRESSOR, own.path, {**own.defaults, **own.settings})
        return found

    @property
    def rule(self) -> Exploration:
        rule: Exploration = self.exploration
        return rule

    @property
    def own_regressor(self) -> OwnRegressor | None:
        return getattr(self, REGRESSOR, None)

    @property
    def is_epsilon_greedy(self) -> bool:
        return type(self.rule) is Greedy

    def idle_keys(self) -> set[str]:
        """Those that do nothing with its parts. They are no part of a run's identity."""
        return set()

    def keys_in_use(self) -> dict[str, Any]:
        found = self.model_dump(mode="json", exclude={*PARTS, *self.idle_keys()})
        found |= _dotted(EXPLORATION, self.rule.path(), self.rule.keys_in_use())
        if REGRESSOR in type(self).model_fields:
            own = self.own_regressor
            found |= _dotted(REGRESSOR, own.path if own else None, own.settings if own else {})
        return found

    def key_limits(self, name: str) -> dict[str, float]:
        part, _, inner = name.partition(".")
        if part == EXPLORATION and inner:
            return self.rule.limits(inner)
        return {} if part in PARTS else self.limits(name)

    def input_digest(self) -> str:
        own = self.own_regressor
        return self.rule.input_digest() + (own.input_digest() if own else "")

    def part_makers(self) -> list[Any]:
        own = self.own_regressor
        rules = [] if self.is_epsilon_greedy else [type(self.rule)]
        return [*rules, own.maker] if own else rules
