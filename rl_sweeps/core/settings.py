"""Checked, immutable settings: the base of every env, agent and architecture."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import to_jsonable_python

from rl_sweeps.core.errors import InputError, unknown

UNSET = "???"


def as_json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=repr)


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


# 1e4 is an Integer and 10.5 is not.
Integer = Annotated[int, BeforeValidator(_not_a_flag)]
Real = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[Integer, Field(ge=1)]
SEEDS = 2**32
Seed = Annotated[Integer, Field(ge=0, lt=SEEDS)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]

_BOUND_SYMBOLS = {
    "minimum": ">=",
    "exclusiveMinimum": ">",
    "maximum": "<=",
    "exclusiveMaximum": "<",
}
_TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "object": "a mapping such as {key:value}",
    "array": "a list",
    "null": "null",
}


def _bounds(schema: Mapping[str, Any]) -> dict[str, float]:
    # Constraints that follow a validator keep pydantic's own names.
    names = _BOUND_SYMBOLS | {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
    return {symbol: schema[name] for name, symbol in names.items() if name in schema}


def _valid_values(schema: Mapping[str, Any]) -> str:
    """A field's JSON schema in words, such as 'a number > 0 and < 1'."""
    if "anyOf" in schema:
        return ", or ".join(map(_valid_values, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " or ".join(map(str, schema.get("enum") or [schema["const"]]))
    bounds = [f"{symbol} {limit:,}" for symbol, limit in _bounds(schema).items()]
    bounds.sort(key=lambda bound: bound.startswith("<"))
    each = f", each {_valid_values(items)}" if (items := schema.get("items")) else ""
    kind = _TYPE_NAMES.get(schema.get("type", ""), "of the declared type")
    return f"{kind} {' and '.join(bounds)}".strip() + each


class Settings(BaseModel):
    """Fields are the keys of a config group. A check across fields raises `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init_subclass__(cls, **options: Any) -> None:
        if "__init__" in vars(cls):
            raise InputError(
                f"{cls.__name__} must not define __init__: its settings are annotated attributes, "
                "and its state is set up in reset(), start(), learn() or run()"
            )
        super().__init_subclass__(**options)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic would keep what was cached for the old values, such as an env's tables."""
        copied = super().model_copy(update=update, deep=deep)
        for name in list(vars(copied)) if update else ():
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(copied)[name]
        return copied

    @classmethod
    def parse(cls, values: Mapping[str, Any], group: str = "") -> Self:
        """Check `values`; an error names the dotted key and what it accepts."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            if not first["loc"]:  # From a check across fields in a user's class.
                raise InputError(f"{group}: {first['msg']}") from None
            name = str(first["loc"][0])
            prefix = f"{group}." if group else ""
            if name not in cls.model_fields:
                raise unknown(
                    "key", prefix + name, (prefix + f for f in cls.model_fields)
                ) from None
            valid = _valid_values(cls.model_json_schema()["properties"][name])
            given = f"={values[name]} is not valid" if name in values else " is not set"
            if isinstance(text := values.get(name), str) and "," in text:
                valid += f". To sweep values from a file or from Python, list them: [{text}]"
            raise InputError(f"{prefix}{name}{given}: it must be {valid}") from None


@cache
def _defines_measures(kind: type) -> bool:
    return callable(getattr(kind, "measures", None))


class Component(Settings):
    """An agent, env, architecture or trial: settings, and the code that acts on them."""

    numbers_version: ClassVar[int] = 1
    """A packaged class raises it whenever its results change, which makes their runs stale."""
    added_settings: ClassVar[dict[str, Any]] = {}
    """Keys that a packaged class gained later, each with the value that acts as before."""
    may_probe: ClassVar[bool] = True
    """False for a user's class that must run only when asked, and not to check stored runs."""

    @property
    def keeps_state(self) -> bool:
        """If so, each run works on a copy, and may set any attributes on it."""
        return False

    @property
    def has_own_measures(self) -> bool:
        return _defines_measures(type(self))

    def __setattr__(self, name: str, value: Any) -> None:
        (object if self.keeps_state else BaseModel).__setattr__(self, name, value)

    def for_a_run(self) -> Self:
        return self.model_copy(deep=True) if self.keeps_state else self

    @classmethod
    @cache
    def limits(cls, name: str) -> dict[str, float]:
        """Of a numeric setting, by symbol, such as {'>': 0, '<=': 1}."""
        schema = cls.model_json_schema()["properties"][name]
        return {k: v for part in schema.get("anyOf", [schema]) for k, v in _bounds(part).items()}

    @classmethod
    def key_defaults(cls, config: Mapping[str, Any]) -> dict[str, Any]:
        """Every key that it takes beside `config`, with its default as a JSON value."""
        fields = cls.model_fields.items()
        return {
            name: UNSET
            if field.is_required()
            else as_json(field.get_default(call_default_factory=True))
            for name, field in fields
        }

    def keys_in_use(self) -> dict[str, Any]:
        """The settings that it acts on, as JSON values. Those of a part have dotted names."""
        return self.model_dump(mode="json")

    def unused_keys(self, task: Any) -> dict[str, str]:
        """Dotted keys that are part of a run's identity and yet do nothing there, with why."""
        return {}

    def resolved(self, task: Any) -> dict[str, Any]:
        """Its settings, with what they work out to in their place. Equal ones give equal runs."""
        return self.keys_in_use()

    def versions_on(self, task: Any) -> dict[str, int]:
        """Of behaviour that only some of its runs have. They count as `numbers_version` does."""
        return {}

    def key_limits(self, name: str) -> dict[str, float]:
        return self.limits(name)

    def part_makers(self) -> list[Any]:
        """The classes and functions that its settings name, whose code decides its results too."""
        return []

    def input_digest(self) -> str:
        """A digest of whatever decides its results beyond its settings and code, such as a file."""
        return ""
