"""Turns Python values into overrides."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rl_sweeps.agents.online.parts.exploration import Exploration
from rl_sweeps.agents.online.parts.regressor import OwnRegressor, named_regressor
from rl_sweeps.core.commands import typed
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import COMPONENT_GROUPS, REGRESSOR, SAVED_PREFIX, TARGET
from rl_sweeps.core.naming import path_of
from rl_sweeps.core.settings import UNSET, Component
from rl_sweeps.notebook.saved_code import is_importable, module_text
from rl_sweeps.planning.components import packaged_options
from rl_sweeps.planning.identity.origin import is_packaged
from rl_sweeps.planning.overrides import Override

_SHORT_KEYS = {"workers": "launcher.workers"}
_SEQUENCES = list, tuple, range, np.ndarray


class Translator:
    def __init__(self) -> None:
        self.objects: dict[str, Any] = {}
        """The user's classes and functions, by the path at which a worker finds each."""
        self.modules: dict[str, str] = {}
        """The text of a module for each that cannot be imported, by its name."""

    def _path(self, named: Any) -> str:
        name, module = named.__name__, SAVED_PREFIX + named.__name__
        if not name.isidentifier():
            raise InputError(f"a sweep cannot name {name}: define it with def")
        is_saved = not (is_importable(named) and named.__qualname__ == name)
        path = f"{module}.{name}" if is_saved else path_of(named)
        if self.objects.setdefault(path, named) is not named:
            raise InputError(f"two different classes are called {name}: rename one")
        if is_saved and module not in self.modules:
            self.modules[module] = module_text(named)
        return path

    def _name(self, named: Any) -> str:
        if not is_packaged(named):
            return self._path(named)
        if issubclass(named, Exploration):
            return str(named.path())
        options = (packaged_options(group).get(path_of(named)) for group in COMPONENT_GROUPS)
        return next(filter(None, options), path_of(named))

    def _component(self, given: Component | type[Component]) -> dict[str, Any]:
        """With the settings that its file does not give."""
        kind = given if isinstance(given, type) else type(given)
        defaults = {
            name: UNSET if field.is_required() else field.get_default(call_default_factory=True)
            for name, field in kind.model_fields.items()
        }
        values = defaults if isinstance(given, type) else dict(given)
        stated = {
            key: value
            for key, value in values.items()
            if value is not UNSET and self._differs(value, defaults[key])
        }
        return {TARGET: self._name(kind)} | stated

    def _differs(self, value: Any, default: Any) -> bool:
        return bool((self._plain(value) if isinstance(value, Exploration) else value) != default)

    def _plain(self, value: Any) -> Any:
        """As a JSON value."""
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, Path):
            return str(value)
        if isinstance(value, Mapping):
            return {key: self._plain(item) for key, item in value.items()}
        if isinstance(value, _SEQUENCES):
            return list(map(self._plain, value))
        if issubclass(value if isinstance(value, type) else type(value), Component):
            whole = self._component(value)
        elif isinstance(value, type) or inspect.isfunction(value):
            return self._name(value)
        elif isinstance(value, OwnRegressor) or hasattr(value, "get_params"):
            own = named_regressor(value, {})
            if any(hasattr(one, "get_params") for one in _leaves(list(own.settings.values()))):
                raise InputError(f"give a function that returns this {own.maker.__name__}")
            whole = {TARGET: self._name(own.maker), **own.settings}
        else:
            raise InputError(f"a sweep cannot store a setting that is a {type(value).__name__}")
        return self._plain(whole if len(whole) > 1 else whole[TARGET])

    def overrides(self, keys: Mapping[str, Any]) -> Iterator[Override]:
        """A list, tuple, range or array is swept."""
        for key, value in keys.items():
            if key == "seeds" and not isinstance(value, str):
                yield from _seeds(value)
                continue
            # Estimators take tuples, as in hidden_layer_sizes=(64, 32).
            is_one = isinstance(value, tuple) and key.startswith(f"agent.{REGRESSOR}.")
            values = list(value) if isinstance(value, _SEQUENCES) and not is_one else [value]
            if not values:
                raise InputError(f"{key} is given no values")
            yield _override(_SHORT_KEYS.get(key, key), *map(self._plain, values))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        yield from (leaf for item in value for leaf in _leaves(item))
    else:
        yield value


def _override(key: str, *values: Any) -> Override:
    return Override(key.lstrip("+"), values, f"{key}={','.join(map(typed, values))}")


def _seeds(seeds: Any) -> list[Override]:
    if not isinstance(seeds, _SEQUENCES):
        return [_override("seeds.count", np.asarray(seeds).item())]
    if not len(seeds) or list(seeds) != list(range(seeds[0], seeds[0] + len(seeds))):
        raise InputError(
            f"seeds={seeds} is not valid: give a count, or a range such as range(8, 16)"
        )
    return [_override("seeds.first", int(seeds[0])), _override("seeds.count", len(seeds))]
