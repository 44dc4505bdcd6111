"""A user's regressor as a setting: what makes it, and with which arguments."""

import inspect
import sys
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import TARGET
from rl_sweeps.core.naming import load, path_of
from rl_sweeps.core.settings import UNSET

KEY = "agent.regressor"
MIN_ROWS, DEFAULT_MIN_ROWS = "min_rows", 10
SHAPE_KEYS = ("width", "depth")
_KINDS = (
    "a torch.nn.Module's class, a class with fit and predict, or a function that returns either"
)


def _is_module_class(kind: Any) -> bool:
    torch = sys.modules.get("torch")  # Whoever defined a module has imported it.
    return bool(torch and isinstance(kind, type) and issubclass(kind, torch.nn.Module))


def _is_estimator(model: Any) -> bool:
    return all(callable(getattr(model, name, None)) for name in ("fit", "predict"))


@dataclass(frozen=True)
class OwnRegressor:
    path: str
    maker: Callable[..., Any]
    settings: Mapping[str, Any]

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        try:
            return list(inspect.signature(self.maker).parameters.values())
        except ValueError:
            raise InputError(f"{KEY}={self.path} is not valid: it must be {_KINDS}") from None

    @cached_property
    def is_module(self) -> bool:
        """A function that makes one has no defaults for its numbers of inputs and outputs."""
        if isinstance(self.maker, type):
            return _is_module_class(self.maker)
        first = (p for p in self._parameters[:2] if p.kind <= p.POSITIONAL_OR_KEYWORD)
        return sum(p.default is p.empty and p.name not in self.settings for p in first) == 2

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Of each key that it takes."""
        found: dict[str, Any] = {} if self.is_module else {MIN_ROWS: DEFAULT_MIN_ROWS}
        for one in self._parameters[2 * self.is_module :]:
            if one.kind == one.VAR_KEYWORD:
                found |= {key: value for key, value in self.settings.items() if key not in found}
            elif one.kind != one.VAR_POSITIONAL:
                found[one.name] = UNSET if one.default is one.empty else one.default
        return found

    @property
    def shape_keys(self) -> list[str]:
        """Those that the architecture sets."""
        free = self.defaults.keys() - self.settings.keys()
        return [key for key in SHAPE_KEYS if key in free and self.is_module]

    @property
    def min_rows(self) -> int:
        return int(self.settings.get(MIN_ROWS, DEFAULT_MIN_ROWS))

    def check(self) -> None:
        for key in self.settings.keys() - self.defaults.keys():
            raise unknown("key", f"{KEY}.{key}", (f"{KEY}.{name}" for name in self.defaults))
        if type(rows := self.settings.get(MIN_ROWS, 1)) is not int or rows < 1:
            raise InputError(
                f"{KEY}.{MIN_ROWS}={rows} is not valid: it must be a whole number >= 1"
            )

    def make(self, *ends: int, **shape: int) -> Any:
        """A fresh one. A module takes its numbers of inputs and outputs."""
        settings = {k: v for k, v in self.settings.items() if self.is_module or k != MIN_ROWS}
        try:
            model = self.maker(*ends, **shape, **deepcopy(settings))
        except TypeError as error:
            arguments = "its numbers of inputs and outputs, and then " if self.is_module else ""
            raise InputError(
                f"cannot make {KEY}={self.path} ({error}). It gets {arguments}the keys {KEY}.KEY"
            ) from None
        if not (_is_module_class(type(model)) if self.is_module else _is_estimator(model)):
            raise InputError(
                f"{KEY}={self.path} gave a {type(model).__name__}. It must be {_KINDS}, and a "
                "function that returns a module takes its numbers of inputs and outputs"
            )
        # A function may hand out the same estimator each time. A module's weights are copied later.
        return model if self.is_module else deepcopy(model)

    def input_digest(self) -> str:
        digest = inspect.getattr_static(self.maker, "input_digest", None)
        if isinstance(self.maker, type) and inspect.isfunction(digest):
            raise InputError(f"{self.path}.input_digest must be a @staticmethod or a @classmethod")
        return str(self.maker.input_digest()) if digest else ""  # type: ignore[attr-defined]


def _from_estimator(model: Any) -> OwnRegressor:
    """By scikit-learn's rule that its parameters make an equal one."""
    if not hasattr(model, "get_params"):
        raise InputError(f"{KEY} is a {type(model).__name__} that is already made: give {_KINDS}")
    bare = OwnRegressor(path_of(type(model)), type(model), {})
    values = model.get_params(deep=False).items()
    own = {key: value for key, value in values if repr(value) != repr(bare.defaults.get(key))}
    return OwnRegressor(bare.path, bare.maker, own)


def named_regressor(given: Any, settings: Mapping[str, Any]) -> OwnRegressor:
    """Of a dotted path, a class, a function or an estimator. Its settings are not checked."""
    if isinstance(given, str) and "." not in given.strip("."):
        raise InputError(f"{KEY}={given} is not valid: give a path, as in my_file.MyNetwork")
    found = load(given, KEY) if isinstance(given, str) else given
    if isinstance(found, type) or inspect.isfunction(found):
        if isinstance(given, str) and "<" in path_of(found):  # Its code could not be followed.
            raise InputError(
                f"{KEY}={given} is not valid: define it with def, at the top of a file"
            )
        return OwnRegressor(path_of(found), found, settings)
    if isinstance(given, str):
        raise InputError(f"{KEY}={given} is not valid: it must be {_KINDS}")
    own = found if isinstance(found, OwnRegressor) else _from_estimator(found)
    return OwnRegressor(own.path, own.maker, {**own.settings, **settings})


def as_regressor(given: Any) -> OwnRegressor | None:
    """A mapping has the regressor under `_target_`, beside its settings."""
    settings = dict(given) if isinstance(given, Mapping) else {TARGET: given}
    if (named := settings.pop(TARGET, None)) is None:
        if settings:
            raise InputError(f"{KEY}.{min(settings)} is set, and {KEY} is not")
        return None
    (regressor := named_regressor(named, settings)).check()
    return regressor
