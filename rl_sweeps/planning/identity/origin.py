"""A cell's origin, which says what computes it, and its id."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from rl_sweeps.agents.online.parts.exploration import Boltzmann
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import COMPONENT_GROUPS, SOME_RUNS_ONLY, TARGET
from rl_sweeps.core.settings import Component
from rl_sweeps.envs.interface import Env
from rl_sweeps.planning.components import packaged_targets, settings_class
from rl_sweeps.planning.identity import syntax
from rl_sweeps.planning.identity.user_code import PACKAGE, UserCode, top_package
from rl_sweeps.trials.base import BaseTrial
from rl_sweeps.trials.own import Trial

Origin = dict[str, str]
_INPUT = "'s input"
_TAKE_NAMES = ("make", "as_gymnasium", "run", "learn")
_VERSION, _CODE = "version ", "code "


def is_packaged(kind: type) -> bool:
    return top_package(kind.__module__) == PACKAGE


def has_user_code(trial: BaseTrial) -> bool:
    return not all(is_packaged(maker) for part in trial.parts().values() for maker in _makers(part))


def _makers(part: Component) -> list[Any]:
    return [type(part), *part.part_makers()]


def user_modules(maker: Any) -> list[str]:
    """Those of a function, or of a class and its bases, a plain mixin's included."""
    bases = getattr(maker, "__mro__", [maker])
    modules = dict.fromkeys(base.__module__ for base in bases if not is_packaged(base))
    return [module for module in modules if module != "builtins"]


def _version(kind: type[Component] | type[BaseTrial]) -> Origin:
    return {kind.__name__: f"{_VERSION}{kind.numbers_version}"}


def _borrowed(name: str) -> Iterator[type[Component]]:
    """The packaged classes that an imported name gives access to."""
    if name.endswith(".Boltzmann"):
        yield Boltzmann
    for group in COMPONENT_GROUPS:
        for target in packaged_targets(group).values():
            module, _, kind = target.rpartition(".")
            if name in (f"{PACKAGE}.api.make", f"{PACKAGE}.api.{kind}", target, module):
                yield settings_class(group, {TARGET: target})


def _settings_that_count(trial: BaseTrial) -> dict[str, Any]:
    """Its spec, less the keys that a packaged class gained later and that act as before."""
    spec = dict(trial.spec)
    for group, part in trial.parts().items():
        added = part.added_settings
        spec[group] = {k: v for k, v in spec[group].items() if k not in added or v != added[k]}
        if is_packaged(type(part)):  # Its module may move.
            spec[group][TARGET] = type(part).__name__
    return spec


class Identifier:
    def __init__(self, code: UserCode) -> None:
        self.code = code
        self.of_class = cache(self._find)
        self.libraries: set[str] = set()
        """The installed packages that the user's modules import."""

    def _find(self, kind: Any) -> Origin:
        """Of a component's class, or of the class or function that makes a regressor."""
        components = [base for base in getattr(kind, "__mro__", ()) if issubclass(base, Component)]
        origin = _version(next(filter(is_packaged, components))) if components else {}
        if is_packaged(kind):
            return origin
        own = (base for base in components if not is_packaged(base))
        self.code.own_packages.update(top_package(base.__module__) for base in own)
        modules = self.code.closure(user_modules(kind))
        self.libraries |= {top_package(kind.__module__)} - {*map(top_package, modules)}
        vouched = (
            getattr(kind, "input_digest", Component.input_digest) is not Component.input_digest
        )
        for module in () if vouched else modules:
            if loader := self.code.loads_by_path(module):
                raise InputError(
                    f"{self.code.file_name(module)} calls {loader}(), so an edit to the code that "
                    f"it loads would go unseen. Import that code, or let {kind.__name__} return a "
                    "digest of it from input_digest()"
                )
        trees = {module: self.code.tree(module) for module in modules}
        names = {name for module in modules for name in self.code.imports(module)}
        # A trial can reach any packaged class by its name, through several functions.
        takers = _TAKE_NAMES if isinstance(kind, type) and issubclass(kind, Trial) else ("make",)
        texts = [self.code.text(module) for module in modules]
        for function in (f"api.{name}" for name in takers):
            if f"{PACKAGE}.{function}" in names or any(f"{function}(".encode() in t for t in texts):
                names.add(f"{PACKAGE}.api.make")
        for name in sorted(names):
            for borrowed in _borrowed(name):
                origin |= _version(borrowed)
        self.libraries |= {top_package(name) for name in names} - {*map(top_package, modules)}
        digests = syntax.digests(trees, kind.__name__)
        files = {self.code.file_name(module): _CODE + own for module, own in digests.items()}
        return origin | files

    def origin(self, trial: BaseTrial) -> Origin:
        engines = {name: f"{_VERSION}{v}" for name, v in trial.engine_versions().items()}
        origin = _version(type(trial)) | engines
        for group, part in trial.parts().items():
            found = (item for maker in _makers(part) for item in self.of_class(maker).items())
            for name, value in found:
                # A module can count differently for an agent and an env that both import it.
                origin[name] = value if origin.get(name, value) == value else origin[name] + value
            if digest := (part.for_seed(0) if isinstance(part, Env) else part).input_digest():
                origin[f"the {group}{_INPUT}"] = digest
        return origin

    def library_versions(self) -> dict[str, str]:
        loaded = (
            sys.modules.get(name) for name in sorted(self.libraries - sys.stdlib_module_names)
        )
        return {m.__name__: str(m.__version__) for m in loaded if m and hasattr(m, "__version__")}


def cell_id(trial: BaseTrial, origin: Origin) -> str:
    spec = _settings_that_count(trial)
    return hashlib.sha256(json.dumps([spec, origin], sort_keys=True).encode()).hexdigest()[:20]


def code_of(origin: Origin) -> list[tuple[str, str]]:
    """Without input files and whatever else the settings of one class can differ in."""
    return sorted(
        item for item in origin.items() if not item[0].endswith((_INPUT, *SOME_RUNS_ONLY))
    )


def changes(then: Mapping[str, str], now: Mapping[str, str]) -> str:
    """Such as 'helper.py has changed'."""
    if not then:
        return "rl-sweeps was upgraded"
    said = []
    for name in {**then, **now}:
        before, after = then.get(name), now.get(name)
        if not (before and after):
            said.append(f"{name} is {'now' if after else 'no longer'} used")
        elif before != after:
            versions = before.startswith(_VERSION)
            said.append(f"{name} went from {before} to {after}" if versions else f"{name} changed")
    return ", ".join(said) or "its class has another name"
